"""Form fields for a score in its board's format, and for a board's tie-breakers."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.utils.text import capfirst

from seasons import score_text
from seasons.boards import MAX_TIEBREAKERS, BoardRules
from seasons.common import values
from seasons.common.errors import Invalid

ORDERS = [("desc", "Higher wins"), ("asc", "Lower wins")]


class ScoreField(forms.IntegerField):
    """`rules` is asked each time, as the same form may also set the format."""

    widget = forms.TextInput

    def __init__(self, rules: Callable[[], BoardRules], **options: Any) -> None:
        super().__init__(**options)
        self.rules = rules

    def prepare_value(self, value: Any) -> Any:
        rules = self.rules()
        return rules.text(value) if isinstance(value, int) and rules.is_formatted else value

    def to_python(self, value: Any) -> int | None:
        rules = self.rules()
        if not (rules.is_formatted and isinstance(value, str) and value):
            return super().to_python(value)
        try:
            return score_text.parse(value, rules.format, rules.decimals or 0)
        except Invalid as problem:
            raise forms.ValidationError(capfirst(problem.message)) from None


def whole_number(label: str, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=-values.MAX_INTEGER, max_value=values.MAX_INTEGER, **options)


class TiebreakerRows(forms.MultiWidget):
    def __init__(self) -> None:
        widgets: list[forms.Widget] = []
        for number in range(1, MAX_TIEBREAKERS + 1):
            widgets.append(forms.TextInput({"aria-label": f"Tie-breaker {number}", "placeholder": f"Column {number}"}))
            widgets.append(forms.Select({"aria-label": f"Direction of tie-breaker {number}"}, ORDERS))
        super().__init__(widgets)

    def decompress(self, value: Any) -> list[Any]:
        return []


class TiebreakersField(forms.Field):
    """A name and an order for each column. A row without a name is left out."""

    widget = TiebreakerRows

    def prepare_value(self, value: Any) -> list[Any]:
        columns = self.to_python(value)
        columns += [{"name": "", "order": "desc"}] * (MAX_TIEBREAKERS - len(columns))
        return [cell for column in columns for cell in (column["name"], column["order"])]

    def to_python(self, value: Any) -> list[dict[str, Any]]:
        if not value or isinstance(value[0], dict):
            return list(value or [])
        rows = zip(value[::2], value[1::2], strict=True)
        return [{"name": name.strip(), "order": order or "desc"} for name, order in rows if name and name.strip()]
