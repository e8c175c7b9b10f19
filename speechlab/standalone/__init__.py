"""Commands that need no instance. They run without settings, a database or a data folder."""
