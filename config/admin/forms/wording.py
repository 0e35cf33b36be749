"""Rewords the API's messages about a value's shape, such as "Expected `int` >= 1", for the admin's users."""

import re

_BOUNDS = {">=": "at least", "<=": "at most", ">": "more than", "<": "less than"}
_TYPES = {"int": "a whole number", "float": "a number", "str": "text", "datetime": "a time"}
_EXPECTED = re.compile(
    r"Expected `(?P<type>\w+)[^`]*`(?P<length> of length)?(?: (?P<bound>[<>]=?) (?P<limit>\S+))?.*\."
)


def plain(message: str) -> str:
    return _EXPECTED.sub(_reword, message)


def _reword(found: re.Match[str]) -> str:
    if not found["bound"]:
        return f"must be {_TYPES[found['type']]} in the usual form." if found["type"] in _TYPES else "is not valid."
    limit = found["limit"].removesuffix(".0")
    amount = f"{_BOUNDS[found['bound']]} {f'{int(limit):,}' if limit.isdigit() else limit}"
    if not found["length"]:
        return f"must be {amount}."
    unit = "character" if found["type"] == "str" else "item"
    return f"must have {amount} {unit}{'' if limit == '1' else 's'}."
