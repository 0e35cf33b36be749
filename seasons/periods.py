"""Where a series' periods begin: a cron line in a named time zone."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from seasons.errors import Invalid

NAMED = {"daily": "0 0 * * *", "weekly": "0 0 * * 1", "monthly": "0 0 1 * *"}


class Calendar:
    def __init__(self, cron: str, timezone: str) -> None:
        self.line = NAMED.get(cron.strip().lower().removeprefix("@"), cron)
        self.zone = ZoneInfo(timezone)

    def start_of(self, moment: datetime) -> datetime:
        """The last boundary at or before `moment`."""
        after = (moment.replace(microsecond=0) + timedelta(seconds=1)).astimezone(self.zone)
        return next(CronSim(self.line, after, reverse=True)).astimezone(UTC)

    def end_of(self, start: datetime) -> datetime:
        """The first boundary on a later local day: a period is named after its day, so a day starts only one."""
        local = start.astimezone(self.zone)
        return next(fire for fire in CronSim(self.line, local) if fire.date() > local.date()).astimezone(UTC)

    def day_of(self, start: datetime) -> str:
        return start.astimezone(self.zone).date().isoformat()


def check(cron: str, timezone: str, now: datetime) -> None:
    if timezone not in available_timezones():
        raise Invalid(f"timezone: {timezone!r} is not an IANA name such as Europe/Berlin or UTC.")
    calendar = Calendar(cron, timezone)
    if len(calendar.line.split()) != 5:
        raise Invalid("cron: give five fields (minute hour day month weekday), or daily, weekly or monthly.")
    try:
        parsed = CronSim(calendar.line, now)
        calendar.end_of(calendar.start_of(now))
    except (CronSimError, ValueError) as error:
        raise Invalid(f"cron: {error} in {cron!r}.") from None
    except StopIteration:
        raise Invalid(f"cron: {cron!r} never happens.") from None
    if len(parsed.minutes) * len(parsed.hours) > 1:
        raise Invalid("cron: a series turns daily at most, so give one minute and one hour.")
