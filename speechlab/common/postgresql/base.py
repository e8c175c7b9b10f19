from typing import Any

from django.db.backends.postgresql import base
from psycopg.pq import TransactionStatus


class DatabaseWrapper(base.DatabaseWrapper):
    def chunked_cursor(self) -> Any:
        """Stream rows only within a transaction, outside which PgBouncer may change the server connection.

        Django's DISABLE_SERVER_SIDE_CURSORS would also make a backup read each whole table into memory.
        """
        self.ensure_connection()
        if self.in_atomic_block or self.connection.info.transaction_status == TransactionStatus.INTRANS:
            return super().chunked_cursor()
        return self.cursor()
