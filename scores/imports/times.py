"""Parses times as people write them. Neither a zone nor the order of day and month is guessed."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from zoneinfo import ZoneInfo

from dateutil import parser

from scores.imports.rows import BadValue

MAX_LENGTH = 100
EXAMPLE = "write it like 2026-01-31T12:00:00Z"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NUMBER = re.compile(r"(\d+)([.,]\d+)?")
# By its count of digits: seconds, milliseconds or microseconds, from 2001 on.
MICROSECONDS_PER_UNIT = {10: 1_000_000, 13: 1_000, 16: 1}
ISO = re.compile(r"\d{4}-?\d\d-?\d\d($|[T ]\d\d:?\d\d)")
ISO_DATE = re.compile(r"\d{4}([./-])\d\d?\1\d\d?")
SHORT_DATE = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# In 26-Jan-13 either number can be the year.
NAMED_SHORT_DATE = re.compile(
    rf"(?<![\d:./-])(\d\d?)[ ./-]*({'|'.join(MONTHS)})[a-z]*[ ,./-]*(\d\d?)(?![\d:])", re.IGNORECASE
)
WEEKDAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
# In 2026-01-13-05:00 the end is a time of day or, as XML Schema has it, the date's offset. No zone is past -12.
DATE_WITH_SIGNED_END = re.compile(
    r"(?:\d{8}|\d{4}([./-])\d\d?\1\d\d?|(?:(?!\d{4})[^:])*[A-Z]{3}(?:(?!\d{4})[^:])*\d{4}|\d{4}\W*[A-Z]{3,9}\W*\d\d?)"
    r"[T, ]*(?:UTC|GMT)? ?(?P<end>\+\d\d?(?::?\d\d)?|-(?:0?\d|1[0-2])(?::?\d\d)?)"
)
YEAR_FIRST_OR_MONTH_NAME = re.compile(rf"\d{{4}}([./-])\d\d?\1\d|{'|'.join(MONTHS)}", re.IGNORECASE)
# dateutil reads GMT+1 as POSIX does, west of Greenwich; people and JavaScript mean east.
# A zone's name after its offset, as JavaScript and Go write it, adds nothing.
ZONE_NOISE = re.compile(r"(?:UTC|GMT) ?(?=[+-]\d)|(?<=[ TC][+-]\d{4}) (?:\([^()]*\)|[A-Z]{3,5})$")


def parse(text: str, zone: ZoneInfo | None, order: str | None, usual_order: Callable[[], str | None]) -> datetime:
    """`usual_order` is asked only when no order is given and the date reads two ways."""
    try:
        if len(text) > MAX_LENGTH:
            raise ValueError(text)
        if number := NUMBER.fullmatch(text):
            if unit := MICROSECONDS_PER_UNIT.get(len(number[1])):
                return EPOCH + timedelta(microseconds=int(Decimal(text.replace(",", ".")) * unit))
            if len(text) != len("YYYYMMDD") or number[2]:
                raise BadValue(
                    "is a number but no Unix time; in a spreadsheet, format the column "
                    "as yyyy-mm-dd hh:mm:ss and save the file again"
                )
        moment, abbreviation = _read(_year_first(text, order, usual_order))
        return (moment if moment.tzinfo else _in_zone(moment, abbreviation, zone)).astimezone(UTC)
    except (ValueError, ArithmeticError):
        raise BadValue(f"is not a time; {EXAMPLE}") from None


def microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // timedelta(microseconds=1)


def is_midnight(moment: datetime, zone: tzinfo) -> bool:
    """Whether this is what a date alone is read as, in UTC or in the zone."""
    return any(moment.astimezone(place).time() == time.min for place in (UTC, zone))


def readings(text: str) -> dict[str, date]:
    """The day under each order in which a date like 01/02/2026 or 26-Jan-13 exists."""
    found: dict[str, date] = {}
    if parts := SHORT_DATE.search(text):
        year = "%Y" if len(parts[4]) == len("YYYY") else "%y"
        layouts = {"dmy": f"%d %m {year}", "mdy": f"%m %d {year}", "ymd": "%y %m %d"}
        for order, layout in layouts.items():
            with suppress(ValueError):
                found[order] = datetime.strptime(" ".join(parts.group(1, 3, 4)), layout).date()  # noqa: DTZ007
    elif parts := NAMED_SHORT_DATE.search(text):
        numeric = f"{parts[1]} {MONTHS.index(parts[2].lower()) + 1} {parts[3]}"
        for order, layout in {"dmy": "%d %m %y", "ymd": "%y %m %d"}.items():
            with suppress(ValueError):
                found[order] = datetime.strptime(numeric, layout).date()  # noqa: DTZ007
        fitting = {order: day for order, day in found.items() if WEEKDAYS[day.weekday()] in text.lower()}
        return fitting or found
    return found


def _year_first(text: str, order: str | None, usual_order: Callable[[], str | None]) -> str:
    pattern = SHORT_DATE if SHORT_DATE.search(text) else NAMED_SHORT_DATE
    if ISO.match(text) or ISO_DATE.match(text) or not pattern.search(text):
        return text
    if pattern is NAMED_SHORT_DATE and order == "mdy":
        order = "dmy"  # Where the month has a name, an order says only at which end the year is.
    found = readings(text)
    if not found:
        raise ValueError(text)
    if order and order not in found:
        raise BadValue(f"is not a date with --date-order {order}")
    if not order:
        order = next(iter(found)) if len(set(found.values())) == 1 else usual_order()
    if order not in found:
        choices = " or ".join(f"{day:%d %B %Y} (--date-order {o})" for o, day in found.items())
        raise BadValue(f"can be {choices}; say which")
    return pattern.sub(found[order].isoformat(), text, count=1)


def _read(text: str) -> tuple[datetime, str | None]:
    """The time as written, and its zone's abbreviation if it has one."""
    if signed := DATE_WITH_SIGNED_END.fullmatch(text.upper()):
        raise BadValue(
            f"ends in {signed['end']}, which can be a time of day or the date's offset; "
            "write it like 2026-01-31 05:00 for a time, or 2026-01-31T00:00-05:00 for an offset"
        )
    if ISO.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text), None
    if not YEAR_FIRST_OR_MONTH_NAME.search(text):
        raise ValueError(text)
    text = ZONE_NOISE.sub("", text.upper())
    abbreviation = None

    # Left to itself, dateutil drops an abbreviation or takes this machine's zone for it.
    def offset_only(name: str | None, offset: int | None) -> tzinfo | None:
        nonlocal abbreviation
        abbreviation = name
        return None if offset is None else timezone(timedelta(seconds=offset))

    # It also fills in whatever is missing, which two different defaults bring to light.
    moment = parser.parse(text, default=datetime(2000, 1, 1), tzinfos=offset_only)  # noqa: DTZ001
    other = parser.parse(text, default=datetime(2004, 3, 3, 0, 1), ignoretz=True)  # noqa: DTZ001
    if moment.date() != other.date():
        raise BadValue(f"lacks the day, the month or the year; {EXAMPLE}")
    # An hour with no minutes is "3 PM", or else what dateutil made of 12.30.
    if moment.minute != other.minute and re.search(r"\s\d\d?\.\d\d(?!\S*\d{4})", text):
        raise ValueError(text)
    # Of 12-05 or 12-05-00 it makes noon at an offset.
    if moment.minute != other.minute and moment.tzinfo and re.search(r"\d-\d\d$", text):
        raise ValueError(text)
    return moment, abbreviation


def _in_zone(local: datetime, abbreviation: str | None, zone: ZoneInfo | None) -> datetime:
    if zone is None:
        cause = f"has the zone {abbreviation}, which is" if abbreviation else "has no offset, so is"
        raise BadValue(
            f"{cause} not one instant everywhere; name the zone, as in --timezone UTC or --timezone Europe/Berlin"
        )
    first, second = (local.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if first.astimezone(UTC).astimezone(zone).replace(tzinfo=None) != local:
        raise BadValue(f"never happened in {zone}, where the clocks went forward; add its offset")
    if abbreviation:
        for moment in (first, second):
            if moment.tzname() == abbreviation:
                return moment
        raise BadValue(f"says {abbreviation}, but {zone} was on {first.tzname()}; write its offset")
    if first.utcoffset() != second.utcoffset():
        raise BadValue(
            f"happened twice in {zone}, where the clocks went back; add its offset, {first:%z} or {second:%z}"
        )
    return first
