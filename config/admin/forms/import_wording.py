"""Rewords an import's messages, which name the command's flags, so that they name the fields of the admin's form."""

import re
import shlex

from scores.imports.options import Options

OPTIONS = {
    "timezone": "Time zone",
    "date_order": "Date order",
    "finished_at": "Finished at",
    "units": "Units",
    "decimal_mark": "Decimal mark",
    "scale": "Scale",
    "board": "Board",
    "match_id": "Match id",
    "score_word": "Score words",
    "same_results": "Same results",
    "new_results": "New results",
    "sheet": "Sheet",
    "delimiter": "Delimiter",
    "encoding": "Encoding",
}
IGNORE = "Ignore"
# What a column can hold.
FIELDS = {
    "player_id": "Player id",
    "score": "Score",
    "score_columns": "Score of a round",
    "board_columns": "Score on a board",
    "finished_at": "Finished at",
    "display_name": "Display name",
    "region": "Region",
    "match_id": "Match id",
    "event_id": "Event id",
    "board_id": "Board",
}
GROUPS = {"tiebreakers": "Tie-breaker", "metadata": "Metadata"}
_SHELL_WORD = r"""(?:'[^']*'|"'"|[\w@%+=:./-]|,(?! ))+"""
_PARTS = re.compile(
    # First a user's value as `shown` quotes it, whole or cut short, so that nothing inside it is reworded.
    r"""(?<!\w)(?P<quote>['"])(?:(?:(?!(?P=quote))[^\\]|\\.){0,58}(?P=quote)|.{59}\.\.\.)"""
    rf"|--timezone UTC (?P<zone>)(?=--column)"
    rf"|--column (?P<column>(?=\S*=){_SHELL_WORD})"
    rf"|--(?P<word_flag>score-word)[ =](?P<word>{_SHELL_WORD})"
    r"|(?<![\w-])--(?P<flag>[a-z]+(?:-[a-z]+)*)"
    r"(?: NAME| (?P<value>whole|stored|point|comma|dmy|mdy|ymd|UTC|Europe/Berlin|cp1252|utf-16|\d+)\b)?"
    r"|\b(?P<field>player_id|finished_at|display_name|match_id|event_id|board_id)\b"
)


def field_label(field: str) -> str:
    group, dot, key = field.partition(".")
    return FIELDS.get(field) or GROUPS.get(group, group) + (f": {key}" if dot else "")


def for_form(message: str) -> str:
    return _PARTS.sub(_reword, message)


def _reword(found: re.Match[str]) -> str:
    if found["field"]:
        return FIELDS[found["field"]]
    if found["zone"] is not None:
        return f"a “{OPTIONS['timezone']}”, and "
    if found["column"]:
        field, _, header = _unquoted(found["column"]).partition("=")
        return f"“{field_label(field) if header else IGNORE}” above it"
    if found["word"]:
        return f"“{OPTIONS['score_word']}: {_unquoted(found['word'])}”"
    name = (found["flag"] or "").replace("-", "_")
    if label := OPTIONS.get(name) or FIELDS.get(name):
        return f"“{label}: {found['value']}”" if found["value"] else f"“{label}”"
    return "the choices above the columns" if name == "column" else found[0]


def _unquoted(word: str) -> str:
    return shlex.split(word)[0]


def choices(options: Options) -> list[tuple[str, str]]:
    """The options that were given, by their labels."""
    found = [(field_label(field), f"column {name}") for field, name in options.choices().named if name]
    for name, label in ({name: FIELDS[name] for name in ("score_columns", "board_columns")} | OPTIONS).items():
        if (value := getattr(options, name)) and value != getattr(Options, name):
            found.append((label, "yes" if value is True else ", ".join(value) if name == "score_word" else str(value)))
    return found
