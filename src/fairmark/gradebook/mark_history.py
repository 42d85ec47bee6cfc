"""`marked.json`: which work each mark was given for.

The work in a folder changes only during a run, and each run starts by noting the marks. So a mark that
is not noted here, or has another value, was given for the work that the last run left.
"""

from pathlib import Path

import msgspec

from fairmark.core.errors import FairmarkError
from fairmark.core.files import write_atomically
from fairmark.gradebook.roster import Roster
from fairmark.gradebook.store import STORE
from fairmark.gradebook.student_marks import Mark, Marks, StudentMarks

HISTORY = "marked.json"


class History(msgspec.Struct):
    given: dict[str, dict[str, Mark]] = {}  # By student, then as in `StudentMarks.given`.
    # While an error may hide some marks: each student's work as it was when the error was first met.
    unread_since: dict[str, str] = {}
    has_store: bool = False  # Whether the app has been used, so that the loss of its marks is noticed.


def read_history(folder: Path) -> History:
    path = folder / HISTORY
    try:
        return msgspec.json.decode(path.read_bytes(), type=History) if path.exists() else History()
    except msgspec.DecodeError:
        raise FairmarkError(
            f"{path} is damaged. Delete it, and every mark will count for the work that was graded last."
        ) from None


def note_store(folder: Path) -> None:
    """Note that the app's store exists. A run does so too, and this must not overlap with one."""
    if not (history := read_history(folder)).has_store:
        history.has_store = True
        write_atomically(folder / HISTORY, msgspec.json.encode(history))


def tie_to_work(marks: Marks, roster: Roster, history: History) -> None:
    """Set the work of each mark, and report those that have vanished."""
    for standing in roster.standings:
        student = standing.student.id
        entered, noted = marks.students.get(student) or StudentMarks(), history.given.get(student, {})
        for key, mark in entered.given.items():
            is_noted = key in noted and noted[key].points == mark.points
            tied = noted[key] if is_noted else Mark(mark.points, history.unread_since.get(student, ""))
            entered.given[key] = Mark(mark.points, standing.work) if tied.is_for(standing) else tied
        for key, mark in noted.items():
            if key not in entered.given and not entered.has_error:
                value = "excused" if mark.points is None else mark.points
                marks.notices.append(f"For {student}, {key}: {value} was entered earlier, and is gone.")


def note_marks(folder: Path, marks: Marks, roster: Roster) -> None:
    """Store the ties. `roster` has the work as it was before this run."""
    try:
        history = read_history(folder)
    except FairmarkError:  # It is among the problems, and holds up every grade.
        return
    before = msgspec.json.encode(history)
    history.has_store |= (folder / STORE).exists()
    for standing in roster.standings:
        student = standing.student.id
        given = marks.students[student].given if student in marks.students else {}
        if marks.problems:
            given = history.given.get(student, {}) | given
            if standing.work:
                history.unread_since.setdefault(student, standing.work)
        else:
            history.unread_since.pop(student, None)
        if given:
            history.given[student] = given
        else:
            history.given.pop(student, None)
    if (after := msgspec.json.encode(history)) != before:
        write_atomically(folder / HISTORY, after)
