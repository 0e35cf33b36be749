"""The examples of a page under docs/."""

import re

from tests.support.stack import CHECKOUT


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (CHECKOUT / "docs" / page).read_text())


def source(page):
    """Its Python blocks as one program. Every other line is blank, so that a traceback names the page's own line."""
    pieces = re.split(r"(?ms)(?<=^```python\n)(.*?)(?=^```$)", (CHECKOUT / "docs" / page).read_text())
    assert len(pieces) > 1, f"{page} has no examples"
    return "".join(piece if number % 2 else "\n" * piece.count("\n") for number, piece in enumerate(pieces))


def run(page):
    """Gives the names that the program defines."""
    exec(compile(source(page), CHECKOUT / "docs" / page, "exec"), names := {})
    return names


def promised_output(page):
    """A comment after `print(...)` says what it prints."""
    return re.findall(r"(?m)^\s*print\(.*\)  # (.*)$", source(page))
