"""Moves the ledger, the standings and the finals' rows onto the workers of a Citus cluster. See docs/citus.md."""

from collections.abc import Callable, Sequence

from django.db import transaction

from leaderboard.finals import rows
from scores.ledger import partitions
from seasons import audit, catalog
from seasons.common import citus, raw_sql
from seasons.common.errors import Problem
from seasons.models import Season

Address = tuple[str, int]
PARENTS = ("scores_entry", "scores_standing")
SETTINGS = {
    # The guards are triggers.
    "citus.enable_unsafe_triggers": "on",
    # Writers lock their players themselves. Citus would otherwise let only one at a time write to several shards.
    "citus.enable_deadlock_prevention": "off",
    # A close passes whole seasons through files on the coordinator.
    "citus.max_intermediate_result_size": "-1",
    # One connection to each worker for each of Rankbook's own, so that their number has a bound.
    "citus.max_adaptive_executor_pool_size": "1",
}
_CHILDREN = "SELECT inhrelid::regclass::text FROM pg_inherits WHERE inhparent = %(parent)s::regclass ORDER BY inhrelid"
# In a dump of a cluster, they are not partitions.
_FINAL_TABLES = r"SELECT tablename FROM pg_tables WHERE tablename ~ '^leaderboard_finalrow_\d+_\d+$' ORDER BY 1"


def add_nodes(coordinator: Address | None, workers: Sequence[Address]) -> None:
    """A node that the cluster already has is left as it is."""
    if not raw_sql.rows("SELECT FROM pg_available_extensions WHERE name = 'citus'"):
        raise Problem("no_citus", "This PostgreSQL has no Citus. Point DATABASE_URL at a Citus coordinator.")
    raw_sql.results("CREATE EXTENSION IF NOT EXISTS citus")
    if not raw_sql.scalar("SELECT citus_is_coordinator() OR NOT EXISTS (SELECT FROM pg_dist_node)"):
        raise Problem("no_citus", "This server is a Citus worker. Point DATABASE_URL at the coordinator.")
    database = raw_sql.scalar("SELECT quote_ident(current_database())")
    for name, value in SETTINGS.items():
        raw_sql.results(f"SET {name} = {value}")
        raw_sql.results(f"ALTER DATABASE {database} SET {name} = {value}")
    if coordinator:
        raw_sql.results("SELECT citus_set_coordinator_host(%(host)s, %(port)s)", _params(coordinator))
    for worker in workers:
        raw_sql.results("SELECT citus_add_node(%(host)s, %(port)s)", _params(worker))


def _params(address: Address) -> raw_sql.Params:
    return {"host": address[0], "port": address[1]}


@transaction.atomic
def distribute(shards: int, *, actor: str, say: Callable[[str], object]) -> bool:
    """It is one transaction, so a failure changes nothing. False if the tables were already distributed."""
    raw_sql.results(f"SET LOCAL statement_timeout = 0; LOCK seasons_season, {', '.join(PARENTS)}, leaderboard_finalrow")
    if citus.shard_count():
        return False
    if not raw_sql.rows("SELECT FROM pg_dist_node WHERE groupid > 0 AND isactive AND noderole = 'primary'"):
        raise Problem("no_citus", "The cluster has no worker. Name each with --worker.")
    raw_sql.results("CREATE SCHEMA undistributed")
    set_aside = {table for parent in PARENTS for table in _detach_children(parent)}
    for table in set_aside:
        raw_sql.results(f"ALTER TABLE {table} SET SCHEMA undistributed")
    Season.objects.update(lanes=shards)
    raw_sql.script(raw_sql.load("leaderboard", "distribute"), {"shards": shards})
    for season in Season.objects.order_by("pk"):
        if f"scores_entry_{season.pk}" in set_aside:
            say(f"Copied {_copy_season(season):,} entries of {season}.")
        catalog.changed(season)
    raw_sql.results("DROP SCHEMA undistributed CASCADE")
    _detach_children("leaderboard_finalrow")
    for (table,) in raw_sql.rows(_FINAL_TABLES):
        _move_final(table)
    audit.record("ledger.distributed", actor=actor, shards=shards)
    return True


def _detach_children(parent: str) -> list[str]:
    children = [name for (name,) in raw_sql.rows(_CHILDREN, {"parent": parent})]
    for child in children:
        raw_sql.results(f"ALTER TABLE {parent} DETACH PARTITION {child}")
    return children


def _copy_season(season: Season) -> int:
    """Entries keep their ids and epochs, so cursors, versions and the index stay valid."""
    partitions.create(season.pk)
    for parent in PARENTS:
        table = f"{parent}_{season.pk}"
        names = "SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute WHERE attrelid = %(table)s::regclass"
        columns = raw_sql.scalar(f"{names} AND attnum > 0 AND NOT attisdropped AND attname <> 'lane'", {"table": table})
        old = f"SELECT {columns}, rankbook_lane(player_id, {season.lanes}) FROM undistributed.{table}"
        raw_sql.script(f"INSERT INTO {table} ({columns}, lane) {old}; ANALYZE {table}")
    return int(raw_sql.scalar(f"SELECT count(*) FROM scores_entry_{season.pk}"))


def _move_final(table: str) -> None:
    season_id, revision = map(int, table.split("_")[-2:])
    raw_sql.results(f"DROP TRIGGER never_refilled ON {table}; DROP TRIGGER IF EXISTS permanent ON {table}")
    rows.place_on_worker(season_id, revision)
    raw_sql.script(f"SELECT truncate_local_data_after_distributing_table('{table}'); ANALYZE {table}")
    rows.guard(season_id, revision, distributed=True)
