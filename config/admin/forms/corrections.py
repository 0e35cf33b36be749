"""The form that asks for corrections, for one player or a pasted list."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django import forms
from django.http import QueryDict

from config.admin import league_seats
from config.admin.forms.base import CheckedForm, TimeField, evidence, lines, reason
from config.admin.forms.scores import ScoreField, whole_number
from scores.corrections import approvals, batches, parsing, player_lists, result_names
from scores.corrections.parsing import CorrectionRequest
from scores.models import Dispute
from seasons import leagues, score_text
from seasons.boards import MAIN, BoardRules, split_key
from seasons.common import values
from seasons.models import Season

KINDS = {
    "revoke": "Revoke results",
    "ban": "Ban",
    "unban": "Unban",
    "set_score": "Set the score",
    "set_region": "Set the region",
    "set_division": "Set the division",
}
MAX_PASTED = 500_000
FINAL = "The final"
# The page shows each of these fields only for its kinds.
KINDS_OF_FIELD = {
    "allow_unknown": ("ban", "set_score", "set_region", "set_division"),
    "results": ("revoke",),
    "all_results": ("revoke",),
    "board_id": ("revoke", "set_score"),
    "all_boards": ("revoke",),
    "score": ("set_score",),
    "achieved_at": ("set_score",),
    "region": ("set_region",),
    "division": ("set_division",),
    "whole_series": ("ban", "unban"),
}


class Sorted(NamedTuple):
    """A previewed batch, by what is now to be done with each correction."""

    to_send: list[CorrectionRequest]
    changed: list[str]  # The players to ask about again.
    skipped: dict[str, str]  # By player or standing, why nothing is to be done.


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
    board_id = forms.CharField(label="Board", required=False, widget=forms.TextInput({"list": "board-ids"}))
    all_boards = forms.BooleanField(
        label="On every board", required=False, help_text="A line such as track-1/m7 then names a result on one board."
    )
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
        if season.boards is None:
            del self.fields["board_id"], self.fields["all_boards"]
        self._add_league_fields()
        typed = self["board_id"].value() if "board_id" in self.fields else None
        self.board = season.board_rules.find((typed or "").strip() or MAIN)
        self._add_score_fields(self.board or BoardRules())

    def _add_league_fields(self) -> None:
        kind = self.fields["kind"]
        assert isinstance(kind, forms.ChoiceField)
        if self.season.league is None:
            kind.choices = [choice for choice in KINDS.items() if choice[0] != "set_division"]
        else:
            names = [(name, name) for name in leagues.of(self.season).divisions]
            self.fields["division"] = forms.ChoiceField(choices=[("", "Choose one"), *names], required=False)

    def _add_score_fields(self, board: BoardRules) -> None:
        """The score is typed in the board's format, and each of its tie-breakers has a field."""
        if board.is_formatted or self.season.boards is not None:
            example = f"Type {score_text.describe(board.format, board.decimals or 0)}."
            kept = forms.TextInput({"hx-preserve": True})  # Choosing a board replaces the fields round it.
            self.fields["score"] = ScoreField(lambda: board, required=False, help_text=example, widget=kept)
        self.tiebreaker_names = {f"tiebreaker_{column.name}": column.name for column in board.tiebreakers}
        for field, name in self.tiebreaker_names.items():
            self.fields[field] = whole_number(f"Tie-breaker: {name}", required=False)

    def tiebreaker_fields(self) -> list[forms.BoundField]:
        return [self[field] for field in self.tiebreaker_names]

    def clean(self) -> None:
        """A field of another kind is hidden, so neither its value nor its error counts."""
        super().clean()
        kind = self.cleaned_data.get("kind")
        for name, kinds in (KINDS_OF_FIELD | dict.fromkeys(self.tiebreaker_names, ("set_score",))).items():
            if kind not in kinds and name in self.fields:
                self.errors.pop(name, None)
                self.cleaned_data[name] = self.fields[name].to_python("")
        if kind in KINDS_OF_FIELD["board_id"] and not self.board and not self.cleaned_data.get("all_boards"):
            self.add_error("board_id", "This season has no such board.")
        elif kind == "set_score" and self.board:
            self._check_score(self.board)
        elif kind == "set_division" and self.season.high_water is not None:
            self.add_error("kind", "This season's final is fixed. Set the division in a later season.")
        elif kind == "set_division" and self.cleaned_data.get("division") == "":
            self.add_error("division", "Choose the division.")

    def _check_score(self, board: BoardRules) -> None:
        for field in self.tiebreaker_names:
            if field not in self.errors and self.cleaned_data[field] is None:
                self.add_error(field, "This board needs it with every score.")
        score, low, high = self.cleaned_data.get("score"), board.min_score, board.max_score
        if board.is_formatted and board.policy != "sum" and score is not None and not low <= score <= high:
            self.add_error("score", f"Must be from {board.text(low)} to {board.text(high)}.")

    def keep_only(self, players: list[str]) -> None:
        self.cleaned_data["players"] = self._sent()["players"] = "\n".join(players)

    def batch(self, *, actor: str, now: datetime) -> tuple[list[CorrectionRequest], player_lists.Plan]:
        data, kind = self.cleaned_data, self.cleaned_data["kind"]
        needed, optional = parsing.FIELDS[kind]
        shared = {name: data[name] for name in needed | optional if data.get(name) not in (None, "")}
        if kind == "set_score" and self.tiebreaker_names:
            shared["tiebreakers"] = {name: data[field] for field, name in self.tiebreaker_names.items()}
        plan = player_lists.plan(
            self.season,
            kind,
            data["players"],
            results=player_lists.lines(data["results"]),
            all_results=data["all_results"],
            allow_unknown=data["allow_unknown"] or bool(self.dispute),
            allow_needless=bool(self.dispute or shared.get("whole_series")),
            board_id=None if data.get("all_boards") else data.get("board_id") or MAIN,
        )
        if kind == "set_division":
            plan.basis = league_seats.effects_of_setting(self.season, list(plan.chosen), data["division"])
            for player in [player for player in plan.chosen if player not in plan.basis]:
                del plan.chosen[player]
                plan.left_out[player] = "Already seated, and no season with a league follows."
        shared |= {"kind": kind, "reason": data["reason"], "evidence": data["evidence"]}
        chosen = ((*split_key(key), own) for key, own in plan.chosen.items())
        items = [{**shared, "board_id": board_id, "player_id": player, **own} for board_id, player, own in chosen]
        batch = [parsing.correction(item, actor=actor, now=now) for item in items]
        for key, approval in approvals.already_asked(self.season, batch).items():
            del plan.chosen[key]
            plan.left_out[result_names.standing(key)] = f"This already waits as approval {approval.pk}."
        return [request for request in batch if request.key in plan.chosen], plan

    def facts_of(self, batch: Sequence[CorrectionRequest], plan: player_lists.Plan) -> dict[str, str]:
        players = [asked.player_id for asked in batch if asked.player_id in plan.basis]
        facts = {player_fact(player): plan.basis[player] for player in players}
        if made := final_fact(self.season):
            facts[FINAL] = made
        return facts

    def sort_out(self, previewed: Sequence[CorrectionRequest], *, actor: str, now: datetime) -> Sorted:
        """Plan the corrections again, and compare them with their preview. Hold the batch's locks."""
        _, plan = self.batch(actor=actor, now=now)
        repeated = approvals.sent_before(self.season, previewed)
        skipped, rest = dict.fromkeys(sorted(repeated), "This form was already sent."), []
        for asked in (asked for asked in previewed if asked.player_id not in repeated):
            name = result_names.standing(asked.key)
            if asked.key in plan.chosen:
                rest.append(asked)
            else:
                why = plan.left_out.get(name) or plan.left_out.get(asked.player_id)
                skipped[name] = why or ("Already revoked." if asked.kind == "revoke" else "No longer in the list.")
        stale = set(self.note_changes(self.facts_of(rest, plan)))
        changed = dict.fromkeys(asked.player_id for asked in rest if {FINAL, player_fact(asked.player_id)} & stale)
        return Sorted([asked for asked in rest if asked.player_id not in changed], list(changed), skipped)
