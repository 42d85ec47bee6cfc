"""What staff have decided about each student, and for which work. It knows nothing of the sheet."""

import hashlib
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from decimal import Decimal

import msgspec

from fairmark.core.text import number
from fairmark.gradebook.remarks import Remarks
from fairmark.gradebook.roster import Standing


class Mark(msgspec.Struct, frozen=True):
    points: Decimal | None  # None excuses the student, and is only for the override.
    # The `Standing.work` that it was given for, or as much of its start as was known at the time.
    work: str = ""

    def is_for(self, standing: Standing) -> bool:
        return standing.work.startswith(self.work)

    def __str__(self) -> str:
        return "excused" if self.points is None else number(float(self.points))


@dataclass(slots=True)
class StudentMarks:
    given: dict[str, Mark] = field(default_factory=dict)  # By check id, or OVERRIDE.
    extension: datetime | timedelta | None = None
    comment: str = ""
    confirmed: str = ""  # The `review_code` of what a person has looked at and let stand.
    has_error: bool = False
    released: str = ""  # Like `confirmed`, from the app. It covers held work, and not earlier marks.
    remarks: dict[str, Remarks] = field(default_factory=dict)  # By the keys of `given`.
    disputes: dict[str, str] = field(default_factory=dict)  # Where the sheet and the app disagree, in words.

    def copy(self) -> "StudentMarks":
        return replace(self, given=dict(self.given), remarks=dict(self.remarks), disputes=dict(self.disputes))


@dataclass
class Marks:
    students: dict[str, StudentMarks] = field(default_factory=dict)  # By id.
    problems: list[str] = field(default_factory=list)  # Nothing is exported until these are mended.
    notices: list[str] = field(default_factory=list)  # Chiefly what was entered and is not used.
    has_questions: bool = False  # Whether there is a place for confirmations.
    is_unreadable: bool = False  # Then nobody's grade is known.


def review_code(standing: Standing) -> str:
    """Names the work and the reasons to hold it, so that a confirmation covers no later ones."""
    return hashlib.sha256(msgspec.json.encode([standing.work, standing.held])).hexdigest()[:6]
