"""What a download becomes: one small entry a student, and a list of what could not be placed."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime

import msgspec

from fairmark.submission.files import Submission


class Student(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str  # Unique in the class, and the platform's own where there is one.
    stem: str  # The id as a file's name: safe on every system, and unique even ignoring case.
    name: str = ""
    aliases: tuple[str, ...] = ()  # Other ids that a platform's sheet may use.
    group: tuple[str, ...] = ()  # The ids of the others who handed in this work.
    submitted: datetime | None = None  # With no zone where the platform gives none.
    flagged_late: bool = False  # The platform calls it late and gives no time.
    has_files: bool = True  # False where a platform lists a student who attached nothing.
    notes: tuple[str, ...] = ()  # For the instructor.
    reply_to: str = ""  # What only the download says of where feedback goes, in the platform's own terms.


@dataclass(frozen=True, slots=True)
class Entry:
    student: Student
    # Reads the files, less the provided ones that it is given. It is safe in a forked worker, and
    # raises SubmissionRefused for this student alone.
    read: Callable[[Collection[str]], Submission]
    # A digest of the files' names and sizes, which tells one refused hand-in from the next.
    fingerprint: Callable[[], str] = str


class Unplaced(msgspec.Struct, frozen=True):
    path: str
    reason: str


@dataclass(frozen=True)
class Download:
    layout: str  # canvas, moodle, blackboard, sakai, gradescope or folders.
    entries: list[Entry]  # In order of id.
    unplaced: list[Unplaced]
