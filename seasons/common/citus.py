"""What Rankbook asks of Citus, PostgreSQL's distributed extension. Each function also works where there is none."""

from seasons.common import raw_sql


def is_installed() -> bool:
    return bool(raw_sql.scalar("SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')"))


def shard_count() -> int:
    """The number of shards that the ledger is cut into, or 0 if it is not distributed."""
    shards = "SELECT count(*) FROM pg_dist_shard WHERE logicalrelid = 'scores_entry'::regclass"
    return int(raw_sql.scalar(shards)) if is_installed() else 0
