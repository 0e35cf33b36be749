"""Stores a revision. It is one transaction, so a worker that dies leaves nothing, and the next makes the same bytes."""

from typing import Any, NamedTuple

from django.db import transaction

from leaderboard.finals import chunks, csv_format, ranking, rows, sections
from leaderboard.jobs.progress import Progress
from leaderboard.models import Final, Verification
from scores.ledger import board_order
from seasons import audit, epochs, lifecycle
from seasons.boards import MAIN
from seasons.common import citus, raw_sql
from seasons.models import Season


class Draft(NamedTuple):
    """A revision whose rows, file and changes are written."""

    season: Season
    revision: int
    tiers: list[dict[str, Any]]
    total_players: int
    sha256: str


@transaction.atomic
def store(season: Season, previous: Final | None, verified: Verification, progress: Progress) -> Final:
    """Call this inside `scores.ledger.recompute.table`, for the version that has been verified."""
    return finish(draft(season, previous, "TABLE recomputed", progress), verified)


def draft(season: Season, previous: Final | None, standings: str, progress: Progress) -> Draft:
    """`standings` is a query. Call this inside `board_order.rules_table`, and in one transaction with `finish`."""
    revision = previous.revision + 1 if previous else 1
    tiers = previous.tiers if previous else season.tiers
    table = rows.table(season.pk, revision)
    progress.step("Ranking every player")
    query, params = ranking.sql(season, standings, tiers, regions=True)
    params |= {"season": season.pk, "revision": revision}
    raw_sql.results(raw_sql.load("leaderboard.finals", "create_final_rows").format(table=table), params)
    if citus.shard_count():
        rows.place_on_worker(season.pk, revision)
    lines, total = _store_rows(season, table, query, params)
    pages = progress.over("Storing the final", ranking.pages(table, season=season), lines)
    sha256, _ = chunks.store(season, revision, pages)
    if previous:
        progress.step("Comparing with the revision before")
        changes = raw_sql.load("leaderboard.finals", "record_final_changes")
        raw_sql.results(changes.format(old=rows.table(season.pk, previous.revision), new=table), params)
    return Draft(season, revision, tiers, total, sha256)


def finish(drafted: Draft, verified: Verification) -> Final:
    season, revision, tiers, total, sha256 = drafted
    final = Final.objects.create(
        season=season,
        revision=revision,
        format=csv_format.Layout(season).format,
        version=verified.version,
        sealed_at=epochs.sealed_at(season, verified.version),
        total_players=total,
        sha256=sha256,
        tiers=tiers,
        checks=verified.checks,
    )
    rows.guard(season.pk, revision, distributed=bool(citus.shard_count()))
    facts: dict[str, Any] = {
        "revision": revision,
        "leaderboard_version": final.version,
        "total_players": total,
        "sha256": sha256,
        **sections.sizes(final),
    }
    if season.cancelled:
        facts["cancelled"] = True
    event = "season.amended" if revision > 1 else "season.finalized"
    audit.record(event, actor=audit.SYSTEM, season=season, **facts)
    audit.announce(event, season, board_id=MAIN, **facts)
    lifecycle.mark_final(season, version=final.version)
    return final


def _store_rows(season: Season, table: str, ranked: str, params: raw_sql.Params) -> tuple[int, int]:
    """Gives the number of rows, and of those on `main`."""
    layout = csv_format.Layout(season)
    parts = {"before": "", "after": ""} if season.is_plain else {"before": "board_id, ", "after": ", board_id"}
    parts["more"] = layout.columns.removeprefix(csv_format.COLUMNS)
    fill = raw_sql.load("leaderboard.finals", "fill_final_rows").format(table=table, ranking=ranked, **parts)
    raw_sql.script(fill, params)
    on_main = raw_sql.scalar(f"SELECT coalesce(max(position), 0) FROM {table} WHERE board_id = '{MAIN}'")
    if layout.format == csv_format.FORMAT:
        return on_main, on_main
    record = raw_sql.load("leaderboard.finals", "record_sections").format(table=table, boards=board_order.BOARDS)
    return sum(total for (total,) in raw_sql.rows(f"{record} RETURNING total_players", params)), on_main
