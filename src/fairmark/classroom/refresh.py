"""Brings grades.csv, the feedback pages and the report up to date from the output folder alone."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from fairmark.classroom.folder import OutputFolder, writing_pages
from fairmark.gradebook.grades import Grade, final_grades
from fairmark.gradebook.marks import read_marks
from fairmark.gradebook.roster import Roster, Standing, read_roster
from fairmark.gradebook.store import STORE
from fairmark.gradebook.student_marks import Marks
from fairmark.gradebook.summary import Summary
from fairmark.gradebook.table import write_grades_csv
from fairmark.views.feedback import Feedback

WAIT_SECONDS = 10  # A marking app that is writing the same files takes less.


def refresh(path: Path) -> bool:
    """Gives False, with nothing done, while `grade` is at work in the folder."""
    with writing_pages(path, WAIT_SECONDS) as folder:
        if folder:
            roster = read_roster(path)
            publish(folder, roster, read_marks(path, roster))
        return folder is not None


@contextmanager
def catching_up(path: Path) -> Iterator[None]:
    """Goes round a run, so that its files also show what was marked in the app meanwhile."""
    before = file_stamp(path / STORE)
    yield
    if file_stamp(path / STORE) != before:
        refresh(path)


def file_stamp(path: Path | str) -> str:
    """Changes when the file does, or when a folder gains or loses one. Empty if there is no such file."""
    try:
        status = os.stat(path)  # noqa: PTH116  Paths are slow by the thousand.
    except OSError:
        return ""
    return f"{status.st_ino:x}-{status.st_mtime_ns:x}-{status.st_size:x}"


def publish(folder: OutputFolder, roster: Roster, marks: Marks, shown: Iterable[Grade] = ()) -> list[Grade]:
    """Write all that follows from the marks. Pages that are known to show a grade in `shown` are skipped."""
    grades, run = final_grades(roster, marks), folder.last_run()
    renew_pages(folder, roster, grades, shown)
    if folder.report.exists():  # A run that was stopped has none.
        open_cases = {grade.student.id for grade in grades if not grade.is_final}
        problems = {student: problem for student, problem in run.problems.items() if student in open_cases}
        summary = Summary(
            roster,
            grades,
            problems,
            marks.problems,
            marks.notices,
            run.unplaced,
            run.absent,
            run.removed,
            run.graded,
            run.kept,
            Counter(run.causes),
            run.moves,
        )
        folder.write_report(summary)
    write_grades_csv(folder.path, roster, grades)  # Last, as it may be open in a spreadsheet.
    return grades


def renew_pages(
    folder: OutputFolder, roster: Roster, grades: list[Grade], shown: Iterable[Grade] = ()
) -> None:
    feedback, problems = Feedback(replace(roster, standings=[])), folder.last_run().problems
    earlier = {grade.student.id: grade for grade in shown}
    for standing, grade in zip(roster.standings, grades, strict=True):
        if grade != earlier.get(grade.student.id):
            _renew_page(folder, feedback, standing, grade, problems.get(grade.student.id, ""))


def _renew_page(
    folder: OutputFolder, feedback: Feedback, standing: Standing, grade: Grade, problem: str
) -> None:
    stem, is_judged = standing.student.stem, standing.score is not None or standing.grader_error
    result = folder.result(stem) if is_judged else None
    page, refusal = folder.page(stem), problem if standing.refused else ""
    if not (page or result or problem):  # The run has not come to this student.
        return
    work = folder.work(standing.work) if result else None
    if renewed := feedback.renew(page, grade, result, work, refusal):
        folder.keep_page(stem, renewed)
