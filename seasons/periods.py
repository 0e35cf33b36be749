"""Where a series' periods begin: a cron line in a named time zone."""

from datetime import UTC, datetime, timedelta
from itertools import islice
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from seasons.common.errors import Invalid

NAMED = {"daily": "0 0 * * *", "weekly": "0 0 * * 1", "monthly": "0 0 1 * *"}
NO_PLACE = {"localtime", "Factory"}  # These name no place, and localtime differs between machines.


class Calendar:
    def __init__(self, cron: str, timezone: str) -> None:
        self.line = NAMED.get(cron.strip().lower().removeprefix("@"), cron)
        self.zone = ZoneInfo(timezone)

    def start_of(self, moment: datetime) -> datetime:
        """The last boundary at or before `moment`."""
        # Only walking forwards agrees with `end_of` where the clocks change, so start from an earlier boundary.
        earlier = CronSim(self.line, (moment - timedelta(days=3)).astimezone(self.zone), reverse=True)
        start = min(fire.astimezone(UTC) for fire in islice(earlier, 3))
        while (end := self.end_of(start)) <= moment:
            start = end
        return start

    def end_of(self, start: datetime) -> datetime:
        """The first boundary on a later local day: a period is named after its day, so a day starts only one."""
        local = start.astimezone(self.zone)
        return next(fire for fire in CronSim(self.line, local) if fire.date() > local.date()).astimezone(UTC)

    def day_of(self, start: datetime) -> str:
        return start.astimezone(self.zone).date().isoformat()


def check(cron: str, timezone: str, now: datetime) -> None:
    if timezone not in available_timezones() - NO_PLACE:
        raise Invalid(f"{timezone!r} is not an IANA name such as Europe/Berlin or UTC.", field="timezone")
    calendar = Calendar(cron, timezone)
    if len(calendar.line.split()) != 5:
        raise Invalid("give five fields (minute hour day month weekday), or daily, weekly or monthly.", field="cron")
    try:
        parsed = CronSim(calendar.line, now)
        calendar.end_of(now)
        calendar.start_of(now)
    except (CronSimError, ValueError) as error:
        raise Invalid(f"{error} in {cron!r}.", field="cron") from None
    except StopIteration:
        raise Invalid(f"{cron!r} never happens.", field="cron") from None
    if len(parsed.minutes) * len(parsed.hours) > 1:
        raise Invalid("a series turns daily at most, so give one minute and one hour.", field="cron")
