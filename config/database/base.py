"""Extends Django's PostgreSQL backend to treat two more errors as an outage.

After a failover the old primary may go on answering, but is read-only. A connection to it has to be given up, as only a
new one can reach the server that took over. And in some places Citus reports a lost worker as an internal error.
"""

from functools import cached_property
from types import TracebackType

import psycopg
from django.db import OperationalError
from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper
from psycopg.errors import InternalError_, ReadOnlySqlTransaction

_TALK_TO_WORKERS = ("multi_copy.c", "placement_connection.c", "remote_transaction.c")  # files of Citus


class _AsOutage(DatabaseErrorWrapper):
    wrapper: "DatabaseWrapper"

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if isinstance(error, ReadOnlySqlTransaction):
            self.wrapper.close()
            raise OperationalError(*error.args) from error
        if isinstance(error, InternalError_) and error.diag.source_file in _TALK_TO_WORKERS:
            raise OperationalError(*error.args) from error
        super().__exit__(kind, error, traceback)


class DatabaseWrapper(base.DatabaseWrapper):
    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        """Unlike an execute wrapper, this also sees the errors of COPY, of a fetch and of a commit."""
        return _AsOutage(self)

    def is_usable(self) -> bool:
        """A read-only connection is unusable. Otherwise a thread that only reads would never leave the old primary."""
        if self.connection is None:
            return False
        try:
            # Asked each time, because a pool may repeat the parameters that an earlier server reported.
            return bool(self.connection.execute("SHOW transaction_read_only").fetchone() == ("off",))
        except psycopg.Error:
            return False
