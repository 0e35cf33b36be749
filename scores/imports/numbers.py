"""Parses scores as people write them. Nothing is rounded."""

import re
from collections.abc import Callable
from contextlib import suppress
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal

from scores.imports.rows import BadValue, NumberCell
from seasons import score_text
from seasons.common.errors import Invalid

MAX_DIGITS = 30
PLAIN = re.compile(rf"[+-]?[0-9]{{1,{MAX_DIGITS}}}")
# A minus sign and an en dash, no-break and thin spaces, and the Swiss apostrophe.
TYPOGRAPHY = str.maketrans("\u2212\u2013\u00a0\u202f\u2009\u2019", "--   '")
EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
SECOND_DIGITS = 9


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    western = rf"[1-9]\d{{0,2}}(?P<gap>[{thousands} '])\d{{3}}(?:(?P=gap)\d{{3}})*"
    indian = rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return re.compile(
        rf"(?P<sign>[+-]?)(?P<whole>\d+|{western}|{indian}|(?=[{decimal}]\d))"
        rf"(?:[{decimal}](?P<fraction>\d*))?(?P<power>[eE][+-]?\d{{1,3}})?"
    )


GRAMMARS = {"point": _grammar(".", ","), "comma": _grammar(",", ".")}


def readings(text: str) -> dict[str, Decimal]:
    """The number under each decimal mark that the text can have been written with."""
    if type(text) is NumberCell:
        return dict.fromkeys(GRAMMARS, Decimal(text)) if text.lstrip("-")[:1].isdigit() else {}
    found = {}
    for mark, grammar in GRAMMARS.items():
        if parts := grammar.fullmatch(text.translate(TYPOGRAPHY)):
            digits = re.sub(r"\D", "", parts["whole"])
            found[mark] = Decimal(f"{parts['sign']}{digits}.{parts['fraction'] or ''}{parts['power'] or ''}")
    return found


def fitting_marks(text: str) -> dict[str, Decimal]:
    """Like `readings`, but a duration such as 1:33,996 shows its decimal mark too."""
    if (length := seconds(text)) is None:
        return readings(text)
    return {mark: length for mark, sign in (("point", "."), ("comma", ",")) if sign in text}


def seconds(text: str) -> Decimal | None:
    """The length of a duration such as 1:33.996 or 2:08:37,5, or None if the text is not one."""
    if ":" in text:
        with suppress(Invalid):
            units = score_text.parse(text.translate(TYPOGRAPHY).replace(",", "."), "duration", SECOND_DIGITS)
            return Decimal(units).scaleb(-SECOND_DIGITS, EXACT)
    return None


def is_score(text: str) -> bool:
    return bool(readings(text)) or seconds(text) is not None


def parse(text: str, mark: str | None, usual_mark: Callable[[], str | None]) -> int:
    return int(text) if PLAIN.fullmatch(text) else whole(exact(text, mark, usual_mark))


def exact(text: str, mark: str | None, usual_mark: Callable[[], str | None], scale: int = 1) -> Decimal:
    """`usual_mark` is asked only when no mark is given and the text reads two ways. `scale` is to make it whole."""
    found = readings(text)
    if not found:
        raise BadValue("is not a number; write a whole number such as 1200 or -35")
    if mark and mark not in found:
        raise BadValue(f"is not a number with --decimal-mark {mark}")
    number = found.popitem()[1] if len(set(found.values())) == 1 else _choose(found, mark or usual_mark(), scale)
    if _abbreviated(text, number):
        raise BadValue(
            "may have lost digits to scientific notation; "
            "format the column as a number with no decimals and save the file again"
        )
    return number


class NotWhole(BadValue):
    pass


def whole(number: Decimal, scale: int = 1) -> int:
    if number and number.adjusted() >= MAX_DIGITS:
        raise BadValue("is too large")
    if not _is_whole(number, scale):
        raise NotWhole("is not a whole number, and nothing is rounded")
    return int(EXACT.multiply(number, scale))


def decimals(number: Decimal) -> int:
    """How many it is written with: 2 for 12.50."""
    return max(0, -int(number.as_tuple().exponent))


def _is_whole(number: Decimal, scale: int) -> bool:
    scaled = EXACT.multiply(number, scale)
    return scaled == scaled.to_integral_value()


def _choose(found: dict[str, Decimal], mark: str | None, scale: int) -> Decimal:
    if mark and _is_whole(found[mark], scale):
        return found[mark]
    choices = " or ".join(f"{n.normalize():f} (--decimal-mark {m})" for m, n in found.items())
    if mark:
        raise BadValue(
            f"has more decimals than the board's `decimals` or --scale allows, and nothing is rounded; "
            f"it can be {choices}"
        )
    raise BadValue(f"can be {choices}; say which")


def _abbreviated(text: str, number: Decimal) -> bool:
    """Spreadsheets (1.2E+11) and C's %g (1.23457e+06) drop digits; R's 1e+05 is exact."""
    digits = len(number.as_tuple().digits)
    return bool(number) and digits <= number.adjusted() and ("E" in text or digits >= 6)
