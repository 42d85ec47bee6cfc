"""What one run of `grade` found, as the terminal and the report show it."""

from collections import Counter
from dataclasses import dataclass, field

from fairmark.core.text import number, shorten
from fairmark.gradebook.grades import Grade
from fairmark.gradebook.roster import Roster
from fairmark.platforms.entries import Student, Unplaced

REPORT, LOG = "report.html", "changes.log"


@dataclass(frozen=True)
class Move:
    student: Student
    before: float | None
    after: float | None
    why: str

    def __str__(self) -> str:
        before, after = ("no score" if each is None else number(each) for each in (self.before, self.after))
        return f"{self.student.id}: {before} -> {after}. {self.why}"


@dataclass
class Summary:
    roster: Roster
    grades: list[Grade]
    problems: dict[str, str]  # By id, for those who have no result and no override.
    marks_problems: list[str]
    marks_notices: list[str]
    unplaced: list[Unplaced]
    absent: list[str]  # Those whose work is from an earlier download.
    removed: list[str]  # The files of students who were dropped from the class.
    graded: int  # In this run.
    kept: int  # Results that still stood.
    causes: Counter[str]  # What had changed, for how many of those that did not.
    moves: list[Move] = field(default_factory=list)

    @property
    def exit_status(self) -> int:
        return 2 if any(grade.status == "grader_error" for grade in self.grades) else 0

    @property
    def warnings(self) -> list[str]:
        if self.roster.late and not any(grade.student.submitted for grade in self.grades):
            return ["This download gives no times, so the deadline applies to nobody."]
        students = (grade.student for grade in self.grades if grade.override is None)
        if self.roster.late and (
            untimed := [each.id for each in students if each.has_files and not each.submitted]
        ):
            return [
                f"No late penalty applies without a time of handing in: {shorten(', '.join(untimed), 300)}."
            ]
        return []
