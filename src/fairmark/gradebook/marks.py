"""`marks.csv`: manual marks, overrides, extensions and comments. A run never changes one of them."""

import codecs
import re
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

from fairmark.core.errors import FairmarkError
from fairmark.core.files import write_atomically
from fairmark.core.text import number, shorten
from fairmark.gradebook.app_marks import with_app_marks
from fairmark.gradebook.late import DAY, parse_time
from fairmark.gradebook.mark_columns import (
    ADJUSTMENTS,
    CONFIRMED,
    CONFIRMED_HEADING,
    Columns,
    find_columns,
    heading_of,
)
from fairmark.gradebook.mark_history import note_marks, read_history, tie_to_work
from fairmark.gradebook.roster import OVERRIDE, REMOVED, RESULTS, ROSTER, Roster
from fairmark.gradebook.student_marks import Mark, Marks, StudentMarks
from fairmark.platforms.directory import Directory, id_as_text
from fairmark.platforms.entries import Student
from fairmark.platforms.sheet import Row, Sheet, as_text, label, parse_number, read_sheet

MARKS = "marks.csv"
MAX_EXTENSION_DAYS = 366


def read_marks(folder: Path, roster: Roster) -> Marks:
    """All that staff have entered, in the sheet and in the marking app."""
    return with_app_marks(folder, roster, read_sheet_marks(folder, roster))


def read_sheet_marks(folder: Path, roster: Roster) -> Marks:
    return _load(folder, roster)[1]


def update_marks(folder: Path, roster: Roster) -> Marks:
    """Read the marks, note that they are for the work in `roster`, and add any missing rows and columns."""
    return with_app_marks(folder, roster, _update_sheet(folder, roster))


def _update_sheet(folder: Path, roster: Roster) -> Marks:
    path = folder / MARKS
    before = _version(path)
    sheet, marks = _load(folder, roster)
    note_marks(folder, marks, roster)
    if sheet is None or marks.problems:  # A sheet with an error is left as it is.
        return marks
    present = find_columns(sheet, roster).places
    headings = {check.id: heading_of(check) for check in roster.manual} | {name: name for name in ADJUSTMENTS}
    lacking = [heading for key, heading in headings.items() if key not in present]
    for heading in lacking:
        _add_column(sheet, heading)
    newcomers = [each.student for each in roster.standings if each.student.id not in marks.students]
    for student in newcomers:
        row = Row([""] * len(sheet.header.cells))
        row[present["student"]] = id_as_text(student.id)
        if "name" in present:
            row[present["name"]] = as_text(student.name)
        sheet.rows.append(row)
    if lacking or newcomers:
        marks.problems += _save(path, sheet, before)
    return marks


def ask_to_confirm(folder: Path, roster: Roster, questions: dict[str, str]) -> list[str]:
    """Put each student's question in their row, and take out those that have lapsed. Gives any problem."""
    path = folder / MARKS
    before = _version(path)
    sheet, marks = _load(folder, roster)
    if sheet is None or marks.problems:
        return []
    places, directory = (
        find_columns(sheet, roster).places,
        Directory(each.student for each in roster.standings),
    )
    if CONFIRMED not in places and not questions:
        return []
    column = places[CONFIRMED] if CONFIRMED in places else _add_column(sheet, CONFIRMED_HEADING)
    is_changed = False
    for row in sheet.rows:
        if len(students := directory.find(row[places["student"]])) == 1:
            cell = questions.get(min(students)) or ("" if row[column].endswith("?") else row[column])
            if cell != row[column]:
                row[column], is_changed = cell, True
    return _save(path, sheet, before) if is_changed else []


def _add_column(sheet: Sheet, heading: str) -> int:
    column = len(sheet.header.cells)
    repeats = [row for row in sheet.rows if row.cells == sheet.header.cells]
    for row in sheet.rows:
        if any(row.cells):
            row[column] = ""
    for row in (sheet.header, *repeats):
        row[column] = heading
    return column


def _save(path: Path, sheet: Sheet, version: tuple[int, int] | None) -> list[str]:
    data = sheet.to_bytes()
    try:
        if _version(path) == version:  # Else the instructor has just saved, and the next run adds to it.
            write_atomically(path.resolve(), data)
    except OSError as error:
        return [f"{path} could not be added to: {error.strerror}. If it is open, close it and grade again."]
    return []


def _version(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


def _load(folder: Path, roster: Roster) -> tuple[Sheet | None, Marks]:
    path = folder / MARKS
    try:
        sheet = _open(path)
        try:
            columns = find_columns(sheet, roster)
        except FairmarkError as error:
            raise FairmarkError(f"{path} line {sheet.header.line}: {error}") from None
        marks = _read_rows(path, sheet, columns, roster)
        marks.notices += [f"{copy} is not read. Only {MARKS} is." for copy in _copies(folder)]
        tie_to_work(marks, roster, read_history(folder))
        return sheet, marks
    except (FairmarkError, OSError) as error:
        problem = f"{error.filename or path}: {error.strerror}." if isinstance(error, OSError) else str(error)
        return None, Marks(problems=[problem], is_unreadable=True)


def _open(path: Path) -> Sheet:
    for workbook in (path.with_suffix(suffix) for suffix in (".xlsx", ".xls", ".ods", ".numbers")):
        if (_version(workbook) or (0, 0)) > (_version(path) or (0, 0)):
            raise FairmarkError(f"{workbook} is newer than {path.name}. Save it as {path.name}, or move it.")
    if path.exists():
        return read_sheet(path, lambda labels: "student" in labels, "a column named student")
    if path.with_name(ROSTER).exists() and path.with_name(RESULTS).exists():  # A run has made a sheet.
        guess = "".join(f" Is it now {copy.name}?" for copy in _copies(path.parent)[:1])
        raise FairmarkError(
            f"{path} is missing, with any marks that were in it.{guess} Put it back, or start again by "
            f"saving a {MARKS} with the one line: student,name"
        )
    return Sheet(Row(["student", "name"]), bom=codecs.BOM_UTF8)  # Excel needs the mark.


def _copies(folder: Path) -> list[Path]:
    """What "Save as" and a second download leave beside the sheet."""
    named = re.compile(r"(?![.~]).*marks.+(csv|txt|xlsx?|ods|numbers)")
    return sorted(
        path for path in folder.iterdir() if named.fullmatch(name := path.name.lower()) and name != MARKS
    )


def _read_rows(path: Path, sheet: Sheet, columns: Columns, roster: Roster) -> Marks:
    id_column = columns.places["student"]
    places = {key: column for key, column in columns.places.items() if key not in ("student", "name")}
    directory = Directory(each.student for each in roster.standings)
    dropped = Directory(Student(id=page.stem, stem=page.stem) for page in path.parent.glob(f"{REMOVED}/*"))
    limits = roster.limits()
    marks = Marks(notices=columns.notices, has_questions=CONFIRMED in places)
    seen: dict[tuple[str, str], Row] = {}
    for row in sheet.rows:
        filled = {key: row[column] for key, column in places.items() if row[column]}
        if filled.get(CONFIRMED, "").endswith("?"):  # Our own question, unanswered.
            del filled[CONFIRMED]
        students = directory.find(row[id_column])
        problems = [overflow] if (overflow := sheet.overflow(row)) else []
        if not (filled or problems or len(students) == 1) or row.cells == sheet.header.cells:
            continue
        owners = [marks.students.setdefault(student, StudentMarks()) for student in students]
        if len(students) == 1:
            for key, text in filled.items():
                first = seen.setdefault((min(students), key), row)
                try:
                    if first[places[key]] != text:
                        raise ValueError(f"differs from line {first.line}, which is the same student's")
                    _enter(owners[0], key, text, limits, roster)
                except ValueError as error:
                    problems.append(f"For {row[id_column]}, {key}: {shorten(text, 40)!r} {error}.")
        elif filled and students:
            problems.append(f"The student {row[id_column]!r} could be {' or '.join(sorted(students))}.")
        elif filled and dropped.find(row[id_column]):
            marks.notices.append(f"The marks of {row[id_column]} wait for a download with that student.")
        elif filled:
            problems.append(
                f"The student {row[id_column]!r} is nobody's id in this class. "
                "Correct it, or grade that student's work into this folder."
            )
        for owner in owners:
            owner.has_error |= bool(problems)
        marks.problems += [f"{path} line {row.line}: {problem}" for problem in problems]
    return marks


def _enter(marks: StudentMarks, key: str, text: str, limits: dict[str, float], roster: Roster) -> None:
    if key == "comment":
        marks.comment = text
    elif key == "extension":
        marks.extension = _extension(text, roster)
    elif key == CONFIRMED:
        if not (answer := re.fullmatch(r"(?:new work|held) ([0-9a-f]{6})", label(text))):
            raise ValueError(
                "does not say which work it is about. Clear it and grade again, "
                "then delete only the ? from what appears there"
            )
        marks.confirmed = answer[1]
    elif key == OVERRIDE and text.casefold() in ("ex", "excused"):
        marks.given[key] = Mark(None)
    else:
        marks.given[key] = Mark(_points(text, limits[key]))


def _points(text: str, limit: float) -> Decimal:
    points = parse_number(text)
    if not 0 <= float(points) <= limit:
        raise ValueError(f"is not between 0 and {number(limit)}")
    return abs(points)  # Never -0.


def _extension(text: str, roster: Roster) -> datetime | timedelta:
    if days := re.fullmatch(r"([+-]?\d*[.,]?\d+)\s*(d|days?)?", text, re.IGNORECASE):
        if not 0 <= (count := parse_number(days[1])) <= MAX_EXTENSION_DAYS:
            raise ValueError(f"is not a number of days up to {MAX_EXTENSION_DAYS}, or a date like 2031-03-04")
        return float(count) * DAY
    moment = parse_time(text)
    if roster.late and roster.late.due(moment) < roster.late.due():
        raise ValueError(f"is before the deadline, {roster.late.due():%Y-%m-%d %H:%M}")
    return moment
