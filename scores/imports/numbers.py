"""Parses scores as people write them. Nothing is rounded."""

import re
from collections.abc import Callable
from decimal import Decimal

from scores.imports.rows import BadValue

MAX_DIGITS = 30
PLAIN = re.compile(rf"[+-]?[0-9]{{1,{MAX_DIGITS}}}")
# A minus sign, no-break and thin spaces, and the Swiss apostrophe.
TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2009\u2019", "-   '")


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    western = rf"[1-9]\d{{0,2}}(?P<gap>[{thousands} '])\d{{3}}(?:(?P=gap)\d{{3}})*"
    indian = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(
        rf"(?P<sign>[+-]?)(?P<whole>\d+|{western}|{indian})"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?P<power>[eE][+-]?\d{{1,3}})?"
    )


GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}


def readings(text: str) -> dict[str, Decimal]:
    """The number under each decimal mark that the text can have been written with."""
    found = {}
    for mark, grammar in GRAMMARS.items():
        if parts := grammar.fullmatch(text.translate(TYPOGRAPHY)):
            digits = re.sub(r"\D", "", parts["whole"])
            found[mark] = Decimal(f"{parts['sign']}{digits}.{parts['fraction'] or ''}{parts['power'] or ''}")
    return found


def parse(text: str, mark: str | None, usual_mark: Callable[[], str | None]) -> int:
    """`usual_mark` is asked only when no mark is given and the text reads two ways."""
    if PLAIN.fullmatch(text):
        return int(text)
    found = readings(text)
    if not found:
        raise BadValue("is not a number; write a whole number such as 1200 or -35")
    if mark and mark not in found:
        raise BadValue(f"is not a number with --decimal-mark {mark}")
    number = found.popitem()[1] if len(set(found.values())) == 1 else _choose(found, mark or usual_mark())
    if _abbreviated(text, number):
        raise BadValue(
            "may have lost digits to scientific notation; "
            "format the column as a number with no decimals and save the file again"
        )
    return whole(number)


def whole(number: Decimal) -> int:
    if number and number.adjusted() >= MAX_DIGITS:
        raise BadValue("is too large")
    if number != number.to_integral_value():
        raise BadValue(
            "is not a whole number, and nothing is rounded; use a smaller unit, such as hundredths, for every score"
        )
    return int(number)


def _choose(found: dict[str, Decimal], mark: str | None) -> Decimal:
    if mark and found[mark] == found[mark].to_integral_value():
        return found[mark]
    choices = " or ".join(f"{n.normalize():f} (--decimal-mark {m})" for m, n in found.items())
    if mark:
        raise BadValue(f"is not a whole number with a decimal {mark}; it can be {choices}")
    raise BadValue(f"can be {choices}; say which")


def _abbreviated(text: str, number: Decimal) -> bool:
    """Spreadsheets (1.2E+11) and C's %g (1.23457e+06) drop digits; R's 1e+05 is exact."""
    digits = len(number.as_tuple().digits)
    return bool(number) and digits <= number.adjusted() and ("E" in text or digits >= 6)
