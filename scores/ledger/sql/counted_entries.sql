-- The start of a WITH. `entries` has the ledger up to a version, with each entry's rules. Its score and tie-breakers
-- are null if it was revoked, or came before a set_score or an erasure.
corrections AS MATERIALIZED (
    SELECT id, kind, player_id, board_id, correction_id, region, metadata FROM scores_entry
    WHERE season_id = %(season)s AND epoch <= %(version)s AND kind NOT IN ('result', 'region')
      AND (%(everyone)s OR player_id = ANY (%(players)s::text[]))
), corrected AS (
    SELECT player_id, board_id, max(id) FILTER (WHERE kind IN ('set_score', 'erase')) AS reset_id,
           (array_agg(correction_id ORDER BY id DESC))[1] AS correction_id
    FROM corrections WHERE kind IN ('revoke', 'set_score', 'erase') GROUP BY player_id, board_id
), revoked AS (
    SELECT DISTINCT player_id, board_id, jsonb_array_elements_text(metadata->'event_ids') COLLATE "C" AS event_id
    FROM corrections WHERE kind = 'revoke'
), entries AS (
    SELECT e.player_id, e.lane, b.*, e.kind, e.epoch, e.score_version, e.region, coalesce(e.event_id, '') AS event_id,
           e.finished_at, e.metadata,
           CASE WHEN r.player_id IS NULL AND e.id >= coalesce(v.reset_id, 0) THEN e.score END AS score,
           CASE WHEN width > 0 AND r.player_id IS NULL AND e.id >= coalesce(v.reset_id, 0)
                THEN e.tiebreakers END AS tiebreakers
    FROM scores_entry e JOIN {rules} AS b ON b.board_id = e.board_id
    LEFT JOIN corrected v ON (v.player_id, v.board_id) = (e.player_id, e.board_id)
    LEFT JOIN revoked r ON (r.player_id, r.board_id, r.event_id) = (e.player_id, e.board_id, e.event_id)
    WHERE e.season_id = %(season)s AND e.epoch <= %(version)s
      AND (%(everyone)s OR e.player_id = ANY (%(players)s::text[]))
)
