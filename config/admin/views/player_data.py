"""One player across all seasons: where they have played, and their export, global ban and erasure."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin.forms.base import OnceForm, evidence, reason
from config.admin.pages import actor, newest_first, page, render_page
from config.admin.views.players import query_player_id
from config.templatetags.admin_tags import counted
from leaderboard.players import export, global_corrections
from scores.corrections.parsing import Justification
from scores.ledger import global_bans
from scores.models import GlobalCorrection
from scores.players import history, profiles, whereabouts
from seasons.models import Season

Kind = GlobalCorrection.Kind

SEASONS_LISTED = 100
TITLES = {Kind.BAN: "Ban from every season", Kind.UNBAN: "Lift the global ban", Kind.ERASE: "Erase the player"}
DONE = {
    Kind.BAN: "The player is banned from every season. The ban was added to {}.",
    Kind.UNBAN: "The global ban is lifted. The player was unbanned in {}.",
    Kind.ERASE: "The player is erased. Their standings were cleared in {}.",
}
UNFINISHED = "This is recorded, but a season was busy, so it is not finished yet. A worker will finish it."


class GlobalCorrectionForm(OnceForm):
    reason = reason()
    evidence = evidence()


class ErasureForm(OnceForm):
    reason = reason(help_text="The audit trail keeps this, so put no personal data in it.")
    typed_id = forms.CharField(label="The player's id", strip=False, help_text="Type it to confirm.")


def _url(player_id: str) -> str:
    return reverse("rankbook:player_data", query={"id": player_id})


@page()
def overview(request: HttpRequest) -> HttpResponse:
    player_id = query_player_id(request)
    seasons = whereabouts.seasons_of(player_id, Season.objects.all())[::-1]
    return render_page(
        request,
        "player_data",
        "A player in every season",
        player_id=player_id,
        card=profiles.cards([player_id], unranked=[player_id])[player_id],
        ban=global_bans.current([player_id]).get(player_id),
        seasons=[(season, history.any_standing(season, player_id)) for season in seasons[:SEASONS_LISTED]],
        older_seasons=len(seasons[SEASONS_LISTED:]),
        page=newest_first(request, GlobalCorrection.objects.filter(player_id=player_id)),
    )


@page()
def download(request: HttpRequest) -> StreamingHttpResponse:
    chunks = export.stream(query_player_id(request), actor=actor(request), now=timezone.now())
    headers = {"Content-Disposition": 'attachment; filename="player.json"'}
    return StreamingHttpResponse(chunks, content_type="application/json", headers=headers)


@page(OPERATE)
def correct(request: HttpRequest, kind: Kind) -> HttpResponse:
    player_id = query_player_id(request)
    form = (ErasureForm if kind == Kind.ERASE else GlobalCorrectionForm).from_request(request)
    if form.is_valid() and form.cleaned_data.get("typed_id", player_id) != player_id:
        form.add_error("typed_id", "This is not the player's id.")
    if form.is_valid():
        with form.showing_errors():
            given = form.cleaned_data
            why = Justification(correction_id=given["token"], reason=given["reason"], evidence=given.get("evidence"))
            done = global_corrections.apply(kind.value, player_id, why, actor=actor(request), now=timezone.now())
            if not done.correction.finished_at:
                messages.warning(request, UNFINISHED)
            elif done.duplicate:
                messages.warning(request, "This form was already sent, so nothing more was done.")
            else:
                messages.success(request, DONE[kind].format(counted(len(done.seasons), "season")))
            return redirect(_url(player_id))
    seasons = whereabouts.seasons_of(player_id, Season.objects.all())
    fixed = sum(season.high_water is not None for season in seasons)
    return render_page(
        request,
        "global_correction",
        TITLES[kind],
        form=form,
        kind=kind.value,
        player_id=player_id,
        banned=bool(global_bans.current([player_id])),
        live=len(seasons) - fixed,
        fixed=fixed,
        button=TITLES[kind],
        dangerous=kind != Kind.UNBAN,
        cancel=_url(player_id),
    )
