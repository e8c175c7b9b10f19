"""What several apps share: guards, tokens, admin bases, tables and charts."""
