"""An import's options: what the user must say because the file does not, such as its encoding or time zone."""

import io
from dataclasses import dataclass
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from seasons.common import values
from seasons.common.errors import Invalid

DATE_ORDERS = ("dmy", "mdy", "ymd")
DECIMAL_MARKS = ("point", "comma")


@dataclass(frozen=True)
class Options:
    """Text and flags only, so that a form can fill it in and a task can carry it as JSON."""

    dry_run: bool = False
    finished_at: str | None = None
    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    decimal_mark: str | None = None
    date_order: str | None = None
    timezone: str | None = None
    match_id: str | None = None
    same_results: bool = False
    new_results: bool = False

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding)
        except (LookupError, ValueError):
            raise Invalid(
                f"{self.encoding!r} is unknown; use a name like cp1252 or utf-16.", field="--encoding"
            ) from None
        try:
            self.zone()
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise Invalid(
                f"{self.timezone!r} is unknown; use a name like UTC or Europe/Berlin.", field="--timezone"
            ) from None
        if (separator := self.separator()) and (len(separator) != 1 or separator in '"\r\n'):
            raise Invalid("give one character other than a quote, or the word tab.", field="--delimiter")
        if self.decimal_mark and self.decimal_mark not in DECIMAL_MARKS:
            raise Invalid(f"give one of {', '.join(DECIMAL_MARKS)}.", field="--decimal-mark")
        if self.date_order and self.date_order not in DATE_ORDERS:
            raise Invalid(f"give one of {', '.join(DATE_ORDERS)}.", field="--date-order")
        values.optional_identifier(self.match_id, "--match-id")
        if self.same_results and self.new_results:
            raise Invalid("--same-results and --new-results contradict each other; give one.")

    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None

    def separator(self) -> str | None:
        return "\t" if self.delimiter in ("tab", r"\t") else self.delimiter
