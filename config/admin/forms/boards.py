"""The form for one board, or one pattern, of a season or a series."""

from collections.abc import Mapping
from typing import Any

import msgspec
from django import forms
from django.http import QueryDict
from django.utils import timezone

from config.admin.forms.scoring import LABELS, ScoringForm
from seasons import board_editing, series
from seasons.boards import BoardRules
from seasons.models import Rules, Season, Series


class BoardForm(ScoringForm):
    """`key` is the id of the entry that is edited, or empty for a new one."""

    SECTIONS = {"Name": ("board_id", "name"), **ScoringForm.SECTIONS}

    board_id = forms.CharField(
        help_text="Letters, digits, hyphens and underscores. With a * at its end, such as track-*, it is a pattern: "
        "each board that fits comes into being with its first result."
    )

    def __init__(self, data: QueryDict | None, *, item: Season | Series, key: str) -> None:
        super().__init__(data)
        self.item, self.key = item, key
        self.fields |= forms.fields_for_model(Season, ("name", *Rules.FIXED), labels=LABELS)
        stored = item.board_rules.listed.get(key, {"board_id": ""})
        rules = msgspec.json.decode(msgspec.json.encode(msgspec.convert(stored, BoardRules)))
        self.start_from({name: rules[name] for name in (*self.fields, "tiers") if name != "shown"})
        if key:
            self.disable("Fixed at creation.", "board_id")
        if key and isinstance(item, Season):
            self.settle(board_editing.settled_rules(item, key))
        running = series.running(item, timezone.now()) if isinstance(item, Series) else None
        self.running = running if running and running.boards is not None else None
        if self.running:
            label = f"Apply this to the running season, {self.running}, too"
            self.fields["apply_to_running"] = forms.BooleanField(required=False, label=label)

    def facts(self) -> Mapping[str, object]:
        """Which season is running decides the outcome only if the edit is to reach it."""
        matters = not self.is_bound or "apply_to_running" in self.data
        return {**super().facts(), **({"The running season": self.running} if matters else {})}

    def check_against(self, locked: Season | Series) -> None:
        current = BoardForm(self._sent(), item=locked, key=self.key)
        self.check_unchanged(current.facts())
        current.refuse_settled_edits()

    def changed_rules(self) -> dict[str, Any]:
        sent = self.cleaned_data
        return {name: sent[name] for name, old in self.initial.items() if sent.get(name, old) != old}
