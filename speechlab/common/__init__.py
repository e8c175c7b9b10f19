"""What several apps share: guards, tokens, command and admin bases, tables and charts."""
