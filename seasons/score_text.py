"""A score as text. A score is stored as an integer, in units of its board's last decimal place."""

import re

from seasons.common.errors import Invalid

MAX_LENGTH = 40
NUMBER = re.compile(r"([-+]?)([0-9]+)(?:\.([0-9]+))?")
DURATION = re.compile(r"([-+]?)([0-9]+(?::[0-5][0-9]){0,2})(?:\.([0-9]+))?")


def show(score: int, score_format: str | None, decimals: int) -> str:
    """283000 is `4:43.000` as a duration with 3 decimals, and 1250 is `12.50` as a number with 2."""
    whole, fraction = divmod(abs(score), 10**decimals)
    text = str(whole)
    if score_format == "duration":
        minutes, seconds = divmod(whole, 60)
        hours, minutes = divmod(minutes, 60)
        text = f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
    return ("-" if score < 0 else "") + text + (f".{fraction:0{decimals}}" if decimals else "")


def parse(text: str, score_format: str | None, decimals: int) -> int:
    """The inverse of `show`. A duration may also be plain seconds. Nothing is rounded, and the range is not checked."""
    text = text.strip()
    pattern = DURATION if score_format == "duration" else NUMBER
    match = pattern.fullmatch(text) if len(text) <= MAX_LENGTH else None
    if not match:
        raise Invalid(f"{text[:MAX_LENGTH]!r} is not {describe(score_format, decimals)}.", field="score")
    sign, whole, fraction = match.groups(default="")
    if fraction[decimals:].strip("0"):
        allowed = f"more decimals than the board's {decimals}" if decimals else "decimals, but the board has none"
        raise Invalid(f"{text!r} has {allowed}. A score is never rounded.", field="score")
    units = 0
    for part in whole.split(":"):
        units = units * 60 + int(part)
    return int(f"{sign}{units}{fraction[:decimals].ljust(decimals, '0')}")


def describe(score_format: str | None, decimals: int) -> str:
    """What to type, with an example."""
    unit = 10**decimals
    if score_format == "duration":
        return f"a time such as {show(283 * unit, 'duration', decimals)} or {show(3723 * unit, 'duration', decimals)}"
    return f"a number such as {show(25 * unit // 2, None, decimals)}" if decimals else "a whole number such as 1250"
