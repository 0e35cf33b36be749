"""The form that asks for corrections, for one player or a pasted list."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict

from config.admin.forms.base import CheckedForm, TimeField, evidence, lines, reason
from scores.corrections import approvals, batches, parsing, player_lists
from scores.corrections.parsing import CorrectionRequest
from scores.models import Dispute
from seasons.common import values
from seasons.models import Season

KINDS = {
    "revoke": "Revoke results",
    "ban": "Ban",
    "unban": "Unban",
    "set_score": "Set the score",
    "set_region": "Set the region",
}
MAX_PASTED = 500_000
FINAL = "The final"
# The page shows each of these fields only for its kinds.
KINDS_OF_FIELD = {
    "allow_unknown": ("ban", "set_score", "set_region"),
    "results": ("revoke",),
    "all_results": ("revoke",),
    "score": ("set_score",),
    "achieved_at": ("set_score",),
    "region": ("set_region",),
    "whole_series": ("ban", "unban"),
}


class Sorted(NamedTuple):
    """A previewed batch, by what is now to be done with each correction."""

    to_send: list[CorrectionRequest]
    changed: list[str]  # The players to ask about again.
    skipped: dict[str, str]  # By player, why nothing is to be done.


def player_fact(player_id: str) -> str:
    return f"Player {player_id}"


def final_fact(season: Season) -> str | None:
    """Whether the final is made. None if a second operator would see that a correction has become an amendment."""
    if batches.second_approver():
        return None
    return "not made" if season.high_water is None else "made"


class CorrectionForm(CheckedForm):
    kind = forms.ChoiceField(label="Correction", choices=list(KINDS.items()), widget=forms.RadioSelect, initial="ban")
    players = lines("Players", MAX_PASTED, rows=5, help_text=f"One id to a line, up to {values.MAX_BATCH:,}.")
    results = lines(
        "Results",
        MAX_PASTED,
        required=False,
        help_text="Event or match ids, one to a line. Or paste two columns above: player, then event.",
    )
    all_results = forms.BooleanField(label="Revoke every result of these players", required=False)
    score = forms.IntegerField(required=False, min_value=-values.MAX_INTEGER, max_value=values.MAX_INTEGER)
    achieved_at = TimeField(label="Achieved (UTC)", required=False, help_text="Empty: the time stays as it is.")
    region = forms.CharField(required=False)
    whole_series = forms.BooleanField(label="Also in this series' running and later seasons", required=False)
    allow_unknown = forms.BooleanField(label="Include ids that have no result in this season", required=False)
    reason = reason(help_text="Kept for ever, with your name.")
    evidence = evidence()

    def __init__(self, data: QueryDict | None, *, season: Season, dispute: Dispute | None, **options: Any) -> None:
        super().__init__(data, **options)
        self.season, self.dispute = season, dispute
        if dispute:
            self.fields["players"].disabled, self.fields["players"].help_text = True, ""
            self.fields["players"].widget.attrs["rows"] = 1

    def clean(self) -> None:
        """A field of another kind is hidden, so neither its value nor its error counts."""
        super().clean()
        for name, kinds in KINDS_OF_FIELD.items():
            if self.cleaned_data.get("kind") not in kinds:
                self.errors.pop(name, None)
                self.cleaned_data[name] = self.fields[name].to_python("")

    def keep_only(self, players: list[str]) -> None:
        self.cleaned_data["players"] = self._sent()["players"] = "\n".join(players)

    def batch(self, *, actor: str, now: datetime) -> tuple[list[CorrectionRequest], player_lists.Plan]:
        data, kind = self.cleaned_data, self.cleaned_data["kind"]
        needed, optional = parsing.FIELDS[kind]
        shared = {name: data[name] for name in needed | optional if data.get(name) not in (None, "")}
        plan = player_lists.plan(
            self.season,
            kind,
            data["players"],
            results=player_lists.lines(data["results"]),
            all_results=data["all_results"],
            allow_unknown=data["allow_unknown"] or bool(self.dispute),
            allow_needless=bool(self.dispute or shared.get("whole_series")),
        )
        shared |= {"kind": kind, "reason": data["reason"], "evidence": data["evidence"]}
        items = [{**shared, "player_id": player, **own} for player, own in plan.chosen.items()]
        batch = [parsing.correction(item, actor=actor, now=now) for item in items]
        for player, approval in approvals.already_asked(self.season, batch).items():
            del plan.chosen[player]
            plan.left_out[player] = f"This already waits as approval {approval.pk}."
        return [request for request in batch if request.player_id in plan.chosen], plan

    def facts_of(self, batch: Sequence[CorrectionRequest], plan: player_lists.Plan) -> dict[str, str]:
        players = [asked.player_id for asked in batch if asked.player_id in plan.basis]
        facts = {player_fact(player): plan.basis[player] for player in players}
        if made := final_fact(self.season):
            facts[FINAL] = made
        return facts

    def sort_out(self, previewed: Sequence[CorrectionRequest], *, actor: str, now: datetime) -> Sorted:
        """Plan the corrections again, and compare them with their preview. Hold the batch's locks."""
        _, plan = self.batch(actor=actor, now=now)
        dropped = [asked.player_id for asked in previewed if asked.player_id not in plan.chosen]
        skipped = {player: plan.left_out.get(player, "No longer in the list.") for player in dropped}
        skipped |= dict.fromkeys(sorted(approvals.sent_before(self.season, previewed)), "This form was already sent.")
        rest = [asked for asked in previewed if asked.player_id not in skipped]
        stale = set(self.note_changes(self.facts_of(rest, plan)))
        changed = [asked.player_id for asked in rest if {FINAL, player_fact(asked.player_id)} & stale]
        return Sorted([asked for asked in rest if asked.player_id not in changed], changed, skipped)
