"""`marks.csv`: manual marks, overrides, extensions and comments. Runs only ever add to it."""

import codecs
import difflib
import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

from fairmark.classroom.directory import Directory, id_as_text
from fairmark.classroom.late import DAY, parse_time
from fairmark.classroom.roll import ManualCheck, Roll
from fairmark.classroom.sheet import (
    Row,
    Sheet,
    as_text,
    label,
    parse_number,
    read_sheet,
    words,
    write_atomically,
)
from fairmark.errors import FairmarkError
from fairmark.text import number, shorten

MARKS = "marks.csv"
ADJUSTMENTS = ("override", "extension", "comment")
MAX_EXTENSION_DAYS = 366


@dataclass(slots=True)
class StudentMarks:
    manual: dict[str, Decimal] = field(default_factory=dict)  # By check id.
    override: Decimal | None = None
    excused: bool = False
    extension: datetime | timedelta | None = None
    comment: str = ""
    has_error: bool = False


@dataclass
class Marks:
    students: dict[str, StudentMarks] = field(default_factory=dict)  # By id, for all who have a row.
    problems: list[str] = field(default_factory=list)
    is_unreadable: bool = False  # Then nobody's grade is known.


def read_marks(folder: Path, roll: Roll) -> Marks:
    return _load(folder / MARKS, roll)[1]


def update_marks(folder: Path, roll: Roll) -> Marks:
    """Read the sheet, and add any rows and columns that it lacks. One with an error is left as it is."""
    path = folder / MARKS
    before = _version(path)
    sheet, marks = _load(path, roll)
    if sheet is None or marks.problems:
        return marks
    present = _find_columns(path, sheet, roll)
    headings = {check.id: _heading(check) for check in roll.manual} | {name: name for name in ADJUSTMENTS}
    lacking = [heading for key, heading in headings.items() if key not in present]
    newcomers = [each.student for each in roll.standings if each.student.id not in marks.students]
    width = len(sheet.header.cells) + len(lacking)
    if lacking:
        for column, heading in enumerate(lacking, len(sheet.header.cells)):
            sheet.header[column] = heading
        for row in sheet.rows:
            if any(row.cells):
                row[width - 1] = ""
    name_column = sheet.column("name")
    for student in newcomers:
        row = Row([""] * width)
        row[present["student"]] = id_as_text(student.id)
        if name_column is not None:
            row[name_column] = as_text(student.name)
        sheet.rows.append(row)
    if lacking or newcomers:
        data = sheet.to_bytes()
        try:
            if _version(path) == before:  # Else the instructor has just saved, and the next run adds them.
                write_atomically(path.resolve(), data)
        except OSError as error:
            marks.problems.append(f"New rows or columns could not be added to {path}: {error.strerror}.")
    return marks


def _version(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


def _heading(check: ManualCheck) -> str:
    points = f"{'extra; ' if check.extra else ''}out of {number(check.points)}"
    return as_text(f"{' '.join(check.title.split()).rstrip('.')} ({points}) [{check.id}]")


def _load(path: Path, roll: Roll) -> tuple[Sheet | None, Marks]:
    try:
        _refuse_newer_workbook(path)
        if path.exists():
            sheet = read_sheet(path, lambda labels: "student" in labels, "a column named student")
        else:
            sheet = Sheet(Row(["student", "name"]), bom=codecs.BOM_UTF8)  # Excel needs the mark.
        return sheet, _read_rows(path, sheet, roll)
    except (FairmarkError, OSError) as error:
        problem = f"{path}: {error.strerror}." if isinstance(error, OSError) else str(error)
        return None, Marks(problems=[problem], is_unreadable=True)


def _refuse_newer_workbook(path: Path) -> None:
    for workbook in (path.with_suffix(suffix) for suffix in (".xlsx", ".xls", ".ods", ".numbers")):
        if (_version(workbook) or (0, 0)) > (_version(path) or (0, 0)):
            raise FairmarkError(f"{workbook} is newer than {path.name}. Save it as {path.name}, or move it.")


def _find_columns(path: Path, sheet: Sheet, roll: Roll) -> dict[str, int]:
    """Where each of our columns is, by its name or its check's id. Any others are the instructor's own."""
    where = f"{path} line {sheet.header.line}"
    ours = ("student", *ADJUSTMENTS, *(check.id for check in roll.manual))
    columns: dict[str, int] = {}
    others = []
    for index, heading in enumerate(map(label, sheet.header.cells)):
        keys = [key for key in ours if heading == label(key) or heading.endswith(f"[{label(key)}]")]
        # A heading that was retyped, or cut down to the check's title, still names its check.
        keys = keys or [
            check.id
            for check in roll.manual
            if words(heading) in (words(check.title), words(_heading(check)))
        ]
        if len(keys) != 1:
            others.append(heading)
        elif columns.setdefault(keys[0], index) != index:
            raise FairmarkError(f"{where}: There are two columns for {keys[0]}. Keep one.")
    for name in ADJUSTMENTS:
        if name not in columns and (close := difflib.get_close_matches(name, others, n=1, cutoff=0.8)):
            raise FairmarkError(f"{where}: If the column {close[0]!r} means {name!r}, spell it so.")
    return columns


def _read_rows(path: Path, sheet: Sheet, roll: Roll) -> Marks:
    columns = _find_columns(path, sheet, roll)
    id_column = columns.pop("student")
    directory = Directory(each.student for each in roll.standings)
    marks = Marks()
    seen: dict[tuple[str, str], Row] = {}
    for row in sheet.rows:
        filled = {key: row[column] for key, column in columns.items() if row[column]}
        students = directory.find(row[id_column])
        problems = [overflow] if (overflow := sheet.overflow(row)) else []
        if not (filled or problems or len(students) == 1) or row.cells == sheet.header.cells:
            continue
        owners = [marks.students.setdefault(student, StudentMarks()) for student in students]
        if len(students) == 1:
            for key, text in filled.items():
                first = seen.setdefault((min(students), key), row)
                try:
                    if first[columns[key]] != text:
                        raise ValueError(f"differs from line {first.line}, which is the same student's")
                    _enter(owners[0], key, text, roll)
                except ValueError as error:
                    problems.append(f"For {row[id_column]}, {key}: {shorten(text, 40)!r} {error}.")
        elif filled:
            who = f"could be {' or '.join(sorted(students))}" if students else "is nobody's id in this class"
            problems.append(f"The student {row[id_column]!r} {who}. Correct it, or clear the row.")
        for owner in owners:
            owner.has_error |= bool(problems)
        marks.problems += [f"{path} line {row.line}: {problem}" for problem in problems]
    return marks


def _enter(marks: StudentMarks, key: str, text: str, roll: Roll) -> None:
    if key == "comment":
        marks.comment = text
    elif key == "extension":
        marks.extension = _extension(text, roll)
    elif key == "override" and text.casefold() in ("ex", "excused"):
        marks.excused = True
    elif key == "override":  # There is room for extra credit, and not for a slip such as 850.
        marks.override = _points(text, 2 * roll.max_score)
    else:
        marks.manual[key] = _points(text, next(each.points for each in roll.manual if each.id == key))


def _points(text: str, limit: float) -> Decimal:
    points = parse_number(text)
    if not 0 <= float(points) <= limit:
        raise ValueError(f"is not between 0 and {number(limit)}")
    return abs(points)  # Never -0.


def _extension(text: str, roll: Roll) -> datetime | timedelta:
    if days := re.fullmatch(r"([+-]?\d*[.,]?\d+)\s*(d|days?)?", text, re.IGNORECASE):
        if not 0 <= (count := parse_number(days[1])) <= MAX_EXTENSION_DAYS:
            raise ValueError(f"is not a number of days up to {MAX_EXTENSION_DAYS}, or a date like 2031-03-04")
        return float(count) * DAY
    moment = parse_time(text)
    if roll.late and roll.late.due(moment) < roll.late.due():
        raise ValueError(f"is before the deadline, {roll.late.due():%Y-%m-%d %H:%M}")
    return moment
