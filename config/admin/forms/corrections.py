"""The form that asks for corrections, for one player or a pasted list."""

from datetime import datetime
from typing import Any

from django import forms
from django.http import QueryDict

from config.admin.forms.base import Form, TimeField, evidence, lines, reason
from scores.corrections import parsing, player_lists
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


class CorrectionForm(Form):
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
        return [parsing.correction(item, actor=actor, now=now) for item in items], plan
