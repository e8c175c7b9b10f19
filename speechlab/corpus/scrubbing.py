"""Removes deleted rows from SQLite's files. PostgreSQL's files are its administrator's to look after."""

from django.db import connection

from speechlab.common.outages import Outage

CHECKPOINT_WAIT_MS = 1000
"""How long emptying the log waits for readers. Writers wait behind it."""


def _possible() -> bool:
    return connection.vendor == "sqlite" and not connection.in_atomic_block


def rebuild_database() -> None:
    """Write every page afresh. `secure_delete` misses the copies that rows leave when they change page."""
    if _possible():
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")


def empty_write_ahead_log() -> None:
    """Raises `Outage` while a reader still needs the old pages."""
    if not _possible():
        return
    with connection.cursor() as cursor:
        (usual_wait,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {CHECKPOINT_WAIT_MS}")
        try:
            busy, _, _ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_wait}")
    if busy:
        raise Outage("A long read, such as a backup, is still using the database's log.")
