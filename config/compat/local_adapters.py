"""Stand-ins for methods of the first release's local PostgreSQL that Rankbook itself no longer needs."""

from typing import Any

import psycopg
from psycopg import sql


def url_of(self: Any, database: str) -> str:
    return f"{self.url.rpartition('/')[0]}/{database}"


def create_database(self: Any, name: str) -> str:
    with psycopg.connect(url_of(self, "postgres"), autocommit=True) as connection:
        connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
    return url_of(self, name)
