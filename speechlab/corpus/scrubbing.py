"""Removes deleted rows from SQLite's files. PostgreSQL's files are its administrator's to look after."""

import time

from django.db import connection

from speechlab.common.outages import Outage

CHECKPOINT_WAIT_MS = 1000
"""How long emptying the log waits for readers. Writers wait behind it."""
CHECKPOINT_PAUSE_SECONDS = 0.02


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
        deadline = time.monotonic() + CHECKPOINT_WAIT_MS / 1000
        try:
            # SQLite waits for readers, but answers "busy" at once while another checkpoint is running.
            while cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() >= deadline:
                    raise Outage("A long read, such as a backup, is still using the database's log.")
                time.sleep(CHECKPOINT_PAUSE_SECONDS)
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_wait}")
