from django.contrib import admin
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, include, path, re_path
from django.utils.module_loading import import_string

from config.admin.pages import View
from config.admin.views import (
    approvals,
    board_editing,
    corrections,
    database,
    deletions,
    deliveries,
    disputes,
    final_workbook,
    finals,
    held_results,
    home,
    keys,
    leagues,
    logins,
    player_data,
    players,
    records,
    season,
    season_actions,
    season_editing,
    uploads,
    webhooks,
)


def _on_first_use(name: str) -> View:
    """A view whose libraries are slow to import, so a process loads them only if somebody opens it."""
    return lambda request: import_string(f"config.admin.views.{name}")(request)


_season_pages = [
    path("", season.season, name="season"),
    path("edit/", season_editing.season_form, name="edit_season"),
    path("board/", board_editing.season_board, name="season_board"),
    path("delete/", deletions.season, name="delete_season"),
    path("close/", season_actions.close, name="close"),
    path("finalize/", season_actions.finalize, name="finalize"),
    path("rebuild/", season_actions.rebuild, name="rebuild"),
    path("verify/", season_actions.verify, name="verify"),
    path("player/", players.player, name="player"),
    path("player/past-rank/", players.past_rank, name="past_rank"),
    path("correct/", corrections.correct, name="correct"),
    path("dispute/", disputes.new, name="new_dispute"),
    path("revision/<int:revision>/", finals.revision, name="revision"),
    path("revision/<int:revision>/standings.csv", finals.download, name="download"),
    path("revision/<int:revision>/standings.xlsx", final_workbook.download, name="download_workbook"),
    path("compare/", finals.compare, name="compare"),
]
_pages: list[URLPattern | URLResolver] = [
    path("", home.home, name="home"),
    path("seasons/", home.seasons, name="seasons"),
    path("seasons/new/", season_editing.season_form, name="new_season"),
    path("season/<slug:slug>/", include(_season_pages)),
    path("series/", season_editing.series_list, name="series"),
    path("series/new/", season_editing.series_form, name="new_series"),
    path("series/<slug:series_id>/edit/", season_editing.series_form, name="edit_series"),
    path("series/<slug:series_id>/board/", board_editing.series_board, name="series_board"),
    path("series/<slug:series_id>/divisions/", leagues.divisions, name="divisions"),
    path("series/<slug:series_id>/delete/", deletions.series, name="delete_series"),
    path("players/", players.search, name="players"),
    path("players/everywhere/", player_data.overview, name="player_data"),
    path("players/everywhere/export/", player_data.download, name="export_player"),
    *(
        path(f"players/everywhere/{kind}/", player_data.correct, {"kind": kind}, name=f"{kind}_player")
        for kind in player_data.Kind
    ),
    path("disputes/", disputes.listing, name="disputes"),
    path("disputes/<int:number>/", disputes.detail, name="dispute"),
    path("disputes/<int:number>/reject/", disputes.reject, name="reject_dispute"),
    path("approvals/", approvals.listing, name="approvals"),
    path("approvals/<int:number>/", approvals.detail, name="approval"),
    path("approvals/<int:number>/decline/", approvals.decline, name="decline"),
    path("held/", held_results.listing, name="held"),
    path("corrections/", records.corrections, name="corrections"),
    path("refusals/", records.refusals, name="refusals"),
    path("audit/", records.audit, name="audit"),
    path("database/", database.database, name="database"),
    path("leaderboard/webhook/", webhooks.listing, name="webhooks"),
    path("leaderboard/webhook/add/", webhooks.new, name="new_webhook"),
    path("leaderboard/webhook/<int:number>/change/", webhooks.detail, name="webhook"),
    path("leaderboard/webhook/<int:number>/delete/", webhooks.delete, name="delete_webhook"),
    path("leaderboard/webhook/<int:number>/secret/", webhooks.replace_secret, name="replace_secret"),
    path("leaderboard/delivery/", deliveries.listing, name="deliveries"),
    path("leaderboard/delivery/dismiss/", deliveries.dismiss, name="dismiss"),
    path("leaderboard/delivery/<int:number>/change/", deliveries.detail, name="delivery"),
    path("leaderboard/delivery/<int:number>/resend/", deliveries.resend, name="resend"),
    path("uploads/upload/", uploads.listing, name="uploads"),
    path("uploads/upload/add/", uploads.new, name="new_upload"),
    path("uploads/upload/<int:number>/change/", uploads.report, name="upload"),
    path("keys/", keys.listing, name="keys"),
    path("keys/new/", keys.new, name="new_key"),
    path("keys/<int:number>/revoke/", keys.revoke, name="revoke_key"),
    path("logins/", logins.listing, name="logins"),
    path("logins/new/", logins.new, name="new_login"),
    path("logins/<int:number>/", logins.edit, name="edit_login"),
    path("password_change/", logins.change_password, name="change_password"),
    path("second_factor/", _on_first_use("second_factor.own"), name="second_factor"),
]
_sign_on = [
    path("sso/", _on_first_use("sso.start"), name="sso"),
    path("sso/callback/", _on_first_use("sso.callback"), name="sso_callback"),
]
# A bookmark may hold one of these addresses, which Django gave to the same lists and rows.
_redirects = [
    path("leaderboard/", lambda _: redirect("rankbook:webhooks")),
    path("uploads/", lambda _: redirect("rankbook:uploads")),
    re_path(r"^(\w+/(?:webhook|delivery|upload)/\d+)/(?:history/)?$", lambda _, row: redirect(f"/admin/{row}/change/")),
]
urlpatterns = [path("", include((_pages, "rankbook"))), *_sign_on, *_redirects, path("", admin.site.urls)]
