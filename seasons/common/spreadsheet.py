"""Keeps text from being run as a formula when a CSV file is opened in a spreadsheet."""

import re

# Text that already begins with quotes and then such a character gets one more, so that taking one off is exact.
_RUNS = re.compile(r"'*[=+\-@\t\r]")


def guard(text: str) -> str:
    return f"'{text}" if _RUNS.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _RUNS.match(text) else text
