"""The deadline, and what it costs to miss it."""

import argparse
import math
import re
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

import msgspec

from fairmark.core.errors import FairmarkError
from fairmark.core.text import number, plural

DAY, MINUTE = timedelta(days=1), timedelta(minutes=1)


class LatePolicy(msgspec.Struct, frozen=True, kw_only=True):
    deadline: datetime  # Where `zone` is empty, it has its own offset.
    zone: str = ""
    percent: float = 0  # Of the maximum score, for each day begun.
    grace: int = 0  # Minutes.

    @property
    def tzinfo(self) -> tzinfo:
        return ZoneInfo(self.zone) if self.zone else self.deadline.tzinfo or UTC

    def local(self, moment: datetime) -> datetime:
        """The moment on the course's clock. One with no zone is taken to be on it already."""
        return moment.astimezone(self.tzinfo) if moment.tzinfo else moment.replace(tzinfo=self.tzinfo)

    def due(self, extension: datetime | timedelta | None = None) -> datetime:
        if isinstance(extension, datetime):
            return self.local(extension)
        return self.local(self.deadline) + (extension or timedelta())

    def days_late(self, submitted: datetime, extension: datetime | timedelta | None = None) -> int:
        due = self.due(extension)
        # A deadline of 23:59 lasts until that minute is over.
        if submitted.tzinfo and submitted.timestamp() < due.timestamp() + 60 * (self.grace + 1):
            return 0
        # Days are counted on the wall clock, so that a change to summer time costs nobody one.
        minutes = (self.local(submitted) - due) // MINUTE - self.grace
        return max(1 if submitted.tzinfo else 0, math.ceil(minutes * MINUTE / DAY))

    def describe(self) -> str:
        grace = f", with {plural(self.grace, 'minute')} of grace" if self.grace else ""
        cost = f"Each day begun after that costs {number(self.percent)}% of the maximum."
        return f"Due {self.due():%Y-%m-%d %H:%M} {self.tzinfo}{grace}. " + (
            cost if self.percent else "Late work is shown, and costs nothing."
        )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("late work (remembered in the output folder)")
    group.add_argument("--deadline", metavar="TIME", help="such as '2031-03-04 23:59', or 'none'")
    group.add_argument("--timezone", metavar="ZONE", help="the course's, such as America/Chicago")
    group.add_argument(
        "--late-penalty",
        metavar="PERCENT",
        type=percent,
        help="the share of the maximum score that each day begun costs (default: 0)",
    )
    group.add_argument("--grace", metavar="MINUTES", type=int, help="added to every deadline (default: 0)")


def percent(text: str) -> float:
    return float(text.removesuffix("%"))


def policy_from(args: argparse.Namespace, previous: LatePolicy | None) -> LatePolicy | None:
    """The previous policy, with whatever the command line changes."""
    if args.deadline is not None and args.deadline.lower() == "none":
        return None
    try:
        deadline = None if args.deadline is None else parse_time(args.deadline)
    except ValueError as error:
        raise FairmarkError(f"--deadline {args.deadline!r} {error}.") from None
    given = {"deadline": deadline, "zone": args.timezone, "percent": args.late_penalty, "grace": args.grace}
    changes = {name: value for name, value in given.items() if value is not None}
    if previous is None and deadline is None:
        if changes:
            raise FairmarkError("--timezone, --late-penalty and --grace need a --deadline.")
        return None
    policy = msgspec.structs.replace(previous, **changes) if previous else LatePolicy(**changes)
    if not policy.zone and not policy.deadline.tzinfo:
        raise FairmarkError(
            "Say which clock the deadline is on, with --timezone America/Chicago or the like."
        )
    if not (0 <= policy.percent <= 100 and 0 <= policy.grace <= 10**6):
        raise FairmarkError("--late-penalty is a percentage from 0 to 100, and --grace a number of minutes.")
    try:
        policy.due()
    except (KeyError, ValueError, OSError):
        raise FairmarkError(f"There is no time zone {policy.zone!r}. Name one like Europe/Paris.") from None
    return policy


def parse_time(text: str) -> datetime:
    """A date as people and spreadsheets write it. With no time of day, it is that day's last minute.

    The text of the ValueError completes a sentence about the value.
    """
    from dateutil import parser

    def known_zone(name: str | None, offset: int | None) -> tzinfo | None:
        if name and offset is None:  # CST is in China, Cuba and Chicago.
            raise ValueError(name)
        return None if offset is None else timezone(timedelta(seconds=offset))

    def read(day_first: bool, filler: int) -> datetime:
        default = datetime(2000 + 4 * filler, filler, filler, filler)
        return parser.parse(text, default=default, dayfirst=day_first, tzinfos=known_zone)

    is_year_first, is_dotted = bool(re.match(r"\d{4}", text)), bool(re.match(r"\d\d?\.\d+\.", text))
    try:
        # Reading twice, with other defaults, exposes a part that was left out.
        first, second, other = read(is_dotted, 1), read(is_dotted, 3), read(not is_year_first, 1)
    except (ValueError, OverflowError):
        raise ValueError("is not a date; write one like 2031-03-04 23:59") from None
    if first.date() != second.date() or not 2000 <= first.year < 2200:
        raise ValueError("needs a year, a month and a day, like 2031-03-04")
    if other != first:
        # A spreadsheet would turn 2031-03-04 back into this form, but it keeps a month's name.
        raise ValueError(f"could be {first:%d %b %Y} or {other:%d %b %Y}; write the month's name")
    return first if first == second else datetime.combine(first, time(23, 59), first.tzinfo)
