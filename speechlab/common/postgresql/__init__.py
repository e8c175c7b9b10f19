"""The database backend for PostgreSQL, whether reached directly or through PgBouncer."""
