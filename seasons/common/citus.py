"""What Rankbook asks of Citus, PostgreSQL's distributed extension. Each function also works where there is none."""

from typing import NamedTuple

from seasons.common import raw_sql


def is_installed() -> bool:
    return bool(raw_sql.scalar("SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')"))


def shard_count() -> int:
    """The number of shards that the ledger is cut into, or 0 if it is not distributed."""
    shards = "SELECT count(*) FROM pg_dist_shard WHERE logicalrelid = to_regclass('scores_entry')"
    return int(raw_sql.scalar(shards)) if is_installed() else 0


class Node(NamedTuple):
    address: str
    role: str  # coordinator or worker
    shards: int  # of the ledger
    answers: bool

    def __str__(self) -> str:
        held = f" holds {self.shards} of the ledger's shards, and" if self.role == "worker" else ""
        return f"The {self.role} {self.address}{held} {'answers' if self.answers else 'does not answer'}."


def nodes() -> list[Node]:
    """The servers of a distributed ledger, or none. Each worker is asked, for up to citus.node_connection_timeout."""
    return list(map(Node._make, raw_sql.rows(raw_sql.load("seasons", "nodes")))) if shard_count() else []
