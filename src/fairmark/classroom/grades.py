"""A student's final grade, from their automatic score, the marks sheet and the late policy."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from fairmark.classroom.marks import Marks, StudentMarks
from fairmark.classroom.roll import ManualCheck, Roll, Standing
from fairmark.intake.entries import Student

Status = Literal[
    "graded", "needs_marks", "excused", "no_files", "refused", "grader_error", "not_graded", "marks_error"
]

STATUSES: dict[Status, str] = {
    "graded": "graded",
    "needs_marks": "waiting for manual marks",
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
    days_late: int
    penalty: float
    override: float | None
    final: (
        float | None
    )  # The override, else the raw score less the penalty. Provisional while marks are owed.
    comment: str

    @property
    def is_final(self) -> bool:
        return self.status in ("graded", "excused")


def final_grades(roll: Roll, marks: Marks) -> list[Grade]:
    blank = StudentMarks(has_error=marks.is_unreadable)
    return [_grade(roll, each, marks.students.get(each.student.id, blank)) for each in roll.standings]


def _grade(roll: Roll, standing: Standing, marks: StudentMarks) -> Grade:
    student = standing.student
    obstacle = _obstacle(standing)
    automatic = None if obstacle else standing.score
    raw = None if automatic is None else _exact(automatic) + sum(marks.manual.values())
    days_late, penalty = 0, Decimal(0)
    if roll.late and student.submitted:
        days_late = roll.late.days_late(student.submitted, marks.extension)
        penalty = min(raw or penalty, days_late * _exact(roll.late.percent) * _exact(roll.max_score) / 100)

    owed: tuple[ManualCheck, ...] = ()
    status: Status
    if marks.has_error or marks.excused:
        status, final = "marks_error" if marks.has_error else "excused", None
    elif marks.override is not None:
        status, final, penalty = "graded", marks.override, Decimal(0)
    elif raw is None:
        status, final = obstacle or "not_graded", None
    else:
        owed = tuple(check for check in roll.manual if check.id not in marks.manual)
        status, final = "needs_marks" if owed else "graded", raw - penalty
    return Grade(
        student=student,
        status=status,
        automatic=automatic,
        manual={check: float(points) for check, points in marks.manual.items()},
        owed=owed,
        raw=_plain(raw),
        days_late=days_late,
        penalty=float(penalty),
        override=_plain(marks.override),
        final=_plain(final),
        comment=marks.comment,
    )


def _obstacle(standing: Standing) -> Status | None:
    if standing.grader_error:
        return "grader_error"
    if standing.refused:
        return "refused"
    return None if standing.student.has_files else "no_files"


def _exact(points: float) -> Decimal:
    return Decimal(repr(points))


def _plain(points: Decimal | None) -> float | None:
    return None if points is None else float(points)
