"""A student's final grade, from their automatic score, the marks sheet and the late policy."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from fairmark.core.text import exact
from fairmark.gradebook.remarks import Remarks
from fairmark.gradebook.roster import OVERRIDE, ManualCheck, Roster, Standing
from fairmark.gradebook.student_marks import Marks, StudentMarks, review_code
from fairmark.platforms.entries import Student

Status = Literal[
    "graded",
    "needs_marks",
    "held",
    "unconfirmed",
    "disputed",
    "excused",
    "no_files",
    "refused",
    "grader_error",
    "not_graded",
    "marks_error",
]

STATUSES: dict[Status, str] = {
    "graded": "graded",
    "needs_marks": "waiting for manual marks",
    "held": "held until a person looks",
    "unconfirmed": "marked before new work arrived",
    "disputed": "marks.csv and the app disagree",
    "excused": "excused",
    "no_files": "handed in no files",
    "refused": "files could not be read safely",
    "grader_error": "the grader failed",
    "not_graded": "not graded yet",
    "marks_error": "error in the marks sheet",
}


@dataclass(slots=True)
class Grade:
    student: Student
    status: Status
    automatic: float | None
    manual: dict[str, float]  # By check id.
    owed: tuple[ManualCheck, ...]
    raw: float | None  # The automatic score and the manual marks so far.
    due: datetime | None  # The student's own deadline, with any extension.
    days_late: int
    penalty: float
    override: float | None
    # The override, else the raw score less the penalty. Provisional while marks are owed.
    final: float | None
    comment: str
    replaced: dict[str, float]  # Staff's marks for automatic checks, by id. `automatic` includes them.
    doubts: tuple[str, ...]  # For staff: why the grade is held, unconfirmed or disputed.
    question: str  # What staff are then asked to confirm.
    remarks: dict[str, Remarks]  # From the marking app, for the student. By check id, or OVERRIDE.

    @property
    def is_final(self) -> bool:
        return self.status in ("graded", "excused")


def final_grades(roster: Roster, marks: Marks) -> list[Grade]:
    blank = StudentMarks(has_error=marks.is_unreadable)
    return [_grade(roster, each, marks.students.get(each.student.id, blank)) for each in roster.standings]


def _grade(roster: Roster, standing: Standing, marks: StudentMarks) -> Grade:
    student = standing.student
    obstacle = _obstacle(standing)
    points = {key: mark.points for key, mark in marks.given.items() if mark.points is not None}
    override = points.pop(OVERRIDE, None)
    manual = {check.id: points.pop(check.id) for check in roster.manual if check.id in points}
    automatic = None if obstacle else _automatic(roster, standing, points)
    raw = None if automatic is None else automatic + sum(manual.values())
    days_late, penalty = 0, Decimal(0)
    if roster.late and student.submitted:
        days_late = roster.late.days_late(student.submitted, marks.extension)
        penalty = min(raw or penalty, days_late * exact(roster.late.percent) * exact(roster.max_score) / 100)

    owed: tuple[ManualCheck, ...] = ()
    status: Status
    doubts, question = _doubts(standing, marks)
    if marks.has_error:
        status, final, doubts, question = "marks_error", None, (), ""
    elif marks.disputes:
        status, final, doubts, question = "disputed", None, tuple(marks.disputes.values()), ""
    elif raw is None and OVERRIDE not in marks.given:
        status, final, doubts, question = obstacle or "not_graded", None, (), ""
    elif doubts:
        status, final = "held" if question.startswith("held") else "unconfirmed", None
    elif override is not None:
        status, final, penalty = "graded", override, Decimal(0)
    elif raw is None or OVERRIDE in marks.given:
        status, final = "excused", None
    else:
        owed = tuple(check for check in roster.manual if check.id not in manual)
        status, final = "needs_marks" if owed else "graded", raw - penalty
    return Grade(
        student=student,
        status=status,
        automatic=_plain(automatic),
        manual={check: float(mark) for check, mark in manual.items()},
        owed=owed,
        raw=_plain(raw),
        due=roster.late.due(marks.extension) if roster.late else None,
        days_late=days_late,
        penalty=float(penalty),
        override=_plain(override),
        final=_plain(final),
        comment=marks.comment,
        replaced={check: float(mark) for check, mark in points.items()},
        doubts=doubts,
        question=question,
        remarks=marks.remarks,
    )


def _automatic(roster: Roster, standing: Standing, replaced: dict[str, Decimal]) -> Decimal | None:
    if standing.score is None:
        return None
    return exact(standing.score) + sum(
        replaced[check.id] - exact(standing.short.get(check.id, check.points))
        for check in (roster.automatic if replaced else ())
        if check.id in replaced
    )


def _doubts(standing: Standing, marks: StudentMarks) -> tuple[tuple[str, ...], str]:
    """What a person must look at before the grade counts, and the question that stands for it."""
    override = marks.given.get(OVERRIDE)
    earlier = [key for key, mark in marks.given.items() if not mark.is_for(standing)]
    held = () if marks.released and marks.released == review_code(standing) else standing.held
    if not (earlier or held) or (override and override.is_for(standing)):
        return (), ""
    if marks.confirmed == (code := review_code(standing)):
        return (), ""
    new_work = [f"Given for earlier work: {', '.join(earlier)}."] if earlier else []
    return (*held, *new_work), f"{'held' if held else 'new work'} {code}?"


def _obstacle(standing: Standing) -> Status | None:
    if standing.grader_error:
        return "grader_error"
    if standing.refused:
        return "refused"
    return None if standing.student.has_files else "no_files"


def _plain(points: Decimal | None) -> float | None:
    return None if points is None else float(points)
