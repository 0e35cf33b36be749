"""The part of a season's or a series' form that sets its league."""

import re
from typing import Any

from django import forms

from config.admin.forms.scoring import ScoringForm
from scores.corrections import player_lists
from seasons import leagues
from seasons.boards import MAIN
from seasons.common.errors import Invalid
from seasons.models import Season, Series

NUMBERS = ("cohort_size", "promote", "relegate")
FIELDS = ("divisions", *NUMBERS, "league_board")
EXAMPLE = "gold: promote 3, relegate 10"


def _number(label: str, help_text: str, lowest: int = 0) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, help_text=help_text, required=False, min_value=lowest, max_value=leagues.MAX_COHORT
    )


def _line(division: str | dict[str, Any]) -> str:
    if isinstance(division, str):
        return division
    zones = ", ".join(f"{zone} {division[zone]}" for zone in ("promote", "relegate") if zone in division)
    return f"{division['name']}: {zones}" if zones else str(division["name"])


def _division(line: str) -> str | dict[str, Any]:
    name, _, zones = (part.strip() for part in line.partition(":"))
    found = [re.fullmatch(r"(promote|relegate)\s*([0-9]{1,3})", z.strip()) for z in zones.lower().split(",")]
    own = {match[1]: int(match[2]) for match in found if match}
    if re.search("[,;]", name) or (zones and len(own) < len(found)):
        raise forms.ValidationError(f"“{line[:80]}” is not one division. Write its name alone, or as in “{EXAMPLE}”.")
    if max(own.values(), default=0) > leagues.MAX_COHORT:
        raise forms.ValidationError(f"In “{line[:80]}”, a number is above {leagues.MAX_COHORT}.")
    return {"name": name, **own} if own else name


class DivisionsField(forms.CharField):
    """Its value is the stored list. A line that was left as it stood keeps its division, whatever its name holds."""

    stored: list[Any] = []

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(map(_line, value)) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[Any]:
        known = {_line(division): division for division in self.stored}
        typed = player_lists.lines(super().clean(self.prepare_value(value)))
        if len(typed) > leagues.MAX_DIVISIONS:
            raise forms.ValidationError(f"Give at most {leagues.MAX_DIVISIONS} divisions.")
        return [known.get(line) or _division(line) for line in typed]

    def has_changed(self, initial: Any, data: Any) -> bool:
        return not self.disabled and player_lists.lines(data or "") != list(map(_line, initial or []))


class LeagueForm(ScoringForm):
    """Its fields become one value, `league`, in `cleaned_data`."""

    item: Season | Series

    divisions = DivisionsField(
        required=False,
        max_length=10_000,
        widget=forms.Textarea({"rows": 4}),
        help_text=f"One to a line, from the lowest up. Empty: no league. For its own numbers, write “{EXAMPLE}”.",
    )
    cohort_size = _number("Players in a cohort", "Such as 30.", lowest=2)
    promote = _number("Promote", "How many of a cohort go up.")
    relegate = _number("Relegate", "How many of a cohort go down.")
    league_board = forms.CharField(label="The league's board", required=False, help_text=f"Empty: {MAIN}.")

    def league_initial(self, stored: dict[str, Any] | None) -> dict[str, Any]:
        stored = stored or {"divisions": [], "board_id": MAIN}
        field = self.fields["divisions"]
        assert isinstance(field, DivisionsField)
        field.stored = stored["divisions"]
        board = "" if stored["board_id"] == MAIN else stored["board_id"]
        return {"divisions": field.stored, "league_board": board, **{name: stored.get(name) for name in NUMBERS}}

    def clean(self) -> None:
        super().clean()
        sent = self.cleaned_data
        if self.errors.keys() & FIELDS:
            return
        if not sent["divisions"]:
            sent["league"] = None
            if not self.initial["divisions"] and any(sent.get(name) for name in FIELDS):
                self.add_error("divisions", "Name the divisions, or empty the league's other fields.")
        elif missing := [name for name in NUMBERS if sent[name] is None]:
            for name in missing:
                self.add_error(name, "A league needs this number.")
        else:
            self._clean_league({name: sent[name] for name in ("divisions", *NUMBERS)})

    def _clean_league(self, league: dict[str, Any]) -> None:
        try:
            self.cleaned_data["league"] = leagues.clean(
                {**league, "board_id": self.cleaned_data.get("league_board") or MAIN}, self.item.board_rules
            )
        except Invalid as problem:
            with self.showing_errors():
                raise Invalid(
                    problem.message, field="league_board" if problem.field == "league.board_id" else "divisions"
                ) from None
