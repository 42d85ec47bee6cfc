"""Where each student stands on one question, as the browser gets it."""

import hashlib
from collections.abc import Iterator
from typing import Literal

import msgspec

from fairmark.gradebook.app_marks import mark_of
from fairmark.gradebook.grades import STATUSES, Grade
from fairmark.gradebook.remarks import Comment
from fairmark.gradebook.roster import OVERRIDE, Check, ManualCheck, Standing
from fairmark.gradebook.store import StoredMark
from fairmark.gradebook.student_marks import StudentMarks, review_code
from fairmark.marking.snapshot import Snapshot
from fairmark.marking.work import PASSED, Likeness

# A failed automatic check is `open`: it may be looked at, and need not be. `none` needs nothing.
State = Literal["unmarked", "open", "new_work", "disputed", "held", "marked", "none"]
OWED = ("unmarked", "new_work", "disputed", "held")


class Row(msgspec.Struct, omit_defaults=True):
    id: str
    name: str
    key: str  # Stands for the student where names are hidden.
    work: str
    state: State
    why: str = ""  # Of `none`: why nothing is needed.
    group: str = ""
    score: float | Literal["excused"] | None = None  # The mark that staff gave, in the app or the sheet.
    automatic: float | None = None  # The score that stands without it.
    repaired: float | None = None
    sheet: str = ""  # The mark in marks.csv.
    is_in_app: bool = False  # Whether the score is the app's.
    items: tuple[str, ...] = ()
    adjustment: float = 0
    reason: str = ""
    comments: tuple[Comment, ...] = ()


def key_of(student: str) -> str:
    return hashlib.sha256(student.encode()).hexdigest()[:10]


def rows(now: Snapshot, check: Check, likenesses: dict[str, dict[str, Likeness]]) -> Iterator[Row]:
    entered, rubric, limit = (
        now.stored.marks.get(check.id, {}),
        now.rubric(check),
        now.roster.limits()[check.id],
    )
    nothing = StudentMarks()
    for standing, grade in zip(now.roster.standings, now.grades, strict=True):
        student = standing.student
        entry = entered.get(student.id) or StoredMark(standing.work)
        likeness = likenesses.get(student.id, {}).get(check.id) or Likeness()
        in_app, in_sheet = (
            mark_of(entry, rubric, limit),
            now.sheet.students.get(student.id, nothing).given.get(check.id),
        )
        state, why = _state(
            check, standing, grade, now.marks.students.get(student.id, nothing), entry, likeness
        )
        row = Row(student.id, student.name, key_of(student.id), standing.work, state, why, *likeness[:1])
        if mark := in_app or in_sheet:
            row.score = "excused" if mark.points is None else float(mark.points)
        if check.id == OVERRIDE:
            row.automatic = None if grade.raw is None else round(grade.raw - grade.penalty, 9)
        elif standing.score is not None and not isinstance(check, ManualCheck):
            row.automatic = standing.short.get(check.id, check.points)
        row.repaired, row.sheet, row.is_in_app = likeness.repaired, str(in_sheet or ""), in_app is not None
        row.items, row.adjustment, row.reason = entry.items, entry.adjustment, entry.reason
        row.comments = (
            entry.comments
            if entry.work == standing.work
            else tuple(each.unpinned() for each in entry.comments)
        )
        yield row


def _state(
    check: Check, standing: Standing, grade: Grade, marks: StudentMarks, entry: StoredMark, likeness: Likeness
) -> tuple[State, str]:
    mark, override = marks.given.get(check.id), marks.given.get(OVERRIDE)
    if check.id in marks.disputes:
        return "disputed", ""
    if (
        check.id != OVERRIDE
        and override
        and override.is_for(standing)
        and not (mark and mark.is_for(standing))
    ):
        return "none", "excused" if override.points is None else "the whole grade is set"
    if mark and not mark.is_for(standing) and marks.confirmed != review_code(standing):
        return "new_work", ""
    if mark:
        return "marked", ""
    if check.id == OVERRIDE:
        return ("held", "") if grade.status == "held" else ("none", STATUSES[grade.status])
    if standing.refused or not standing.student.has_files or not standing.work:
        return "none", STATUSES[grade.status]
    if isinstance(check, ManualCheck):
        return "unmarked", ""
    if entry.comments:  # They hold up no grade, but may no longer fit.
        return "marked" if entry.work == standing.work else "new_work", ""
    if likeness.group in ("", PASSED):
        return "none", "passed" if likeness.group else STATUSES[grade.status]
    return "open", ""
