"""Pages for import, export and releases."""
