"""Fills final grades into a platform's sheet, by id, and accounts for everyone who is left out."""

import re
from collections import defaultdict
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from fairmark.classroom.gradebooks import GRADEBOOKS, Gradebook
from fairmark.classroom.grades import STATUSES, Grade
from fairmark.classroom.matching import Matches, match_rows
from fairmark.classroom.roll import Roll
from fairmark.classroom.sheet import Sheet, label, parse_number, read_sheet
from fairmark.errors import FairmarkError
from fairmark.text import number


@dataclass(frozen=True)
class Export:
    sheet: Sheet
    heading: str
    filled: int  # Rows.
    remarks: dict[str, list[str]]  # Each with the students that it is about.


def export(
    roll: Roll,
    grades: list[Grade],
    platform: str,
    path: Path | None = None,
    *,
    heading: str | None = None,
    scale: bool | None = None,
    unfinished: bool = False,
) -> Export:
    book, source = GRADEBOOKS[platform], GRADEBOOKS.get(roll.layout)
    if source and source.has_private_ids and source is not book:
        raise FairmarkError(f"This class has {source.name}'s ids, which mean nothing to {book.name}.")
    wanted = {"graded", "excused" if book.excused else "", "needs_marks" if unfinished else ""}
    if path is None:
        students = [grade.student for grade in grades if grade.status in wanted]
        sheet = book.blank(roll, students, heading)
        column = next(iter(sheet.columns("grade")), len(sheet.header.cells) - 1)
        own_rows = sheet.rows[len(sheet.rows) - len(students) :]
        matches = Matches({student.id: [row] for student, row in zip(students, own_rows, strict=True)})
    else:
        sheet = _read(path, book, heading)
        column = _choose_column(path, sheet, book, roll, heading)
        matches = match_rows(sheet, book, roll)
        if grades and not matches.rows and not matches.doubts:
            raise FairmarkError(
                f"Nobody in the class is in {path}. The class has ids such as {grades[0].student.id!r}. "
                "Is this the sheet of the same course and assignment?"
            )

    maximum = book.maximum(sheet, column)
    limit = _limit(maximum, sheet.header[column], roll, scale)
    numbers = (maximum, *(row[column] for row in sheet.rows))
    point = "," if any(re.fullmatch(r"\d+,\d\d?", text) for text in numbers) else "."
    filled, remarks = 0, defaultdict(list)
    for grade in grades:
        student = grade.student
        who = f"{student.id} ({student.name})" if student.name else student.id
        if grade.status not in wanted:
            remarks[f"Left out, {STATUSES[grade.status]}"].append(who)
        if path and student.id not in matches.rows:
            remarks[f"Unmatched, as {matches.doubts.get(student.id, 'the sheet has no such id')}"].append(who)
        if grade.status not in wanted or student.id not in matches.rows:
            continue
        cell = book.excused
        if grade.final is not None:
            points = Decimal(repr(grade.final))
            if scale:
                points = points * limit / Decimal(repr(roll.max_score))
            if book.caps and 0 < limit < points:
                points = limit
                remarks[f"Cut to {maximum}, as {book.name} skips a grade over the maximum"].append(who)
            cell = number(float(points.quantize(Decimal("0.01"), ROUND_HALF_UP))).replace(".", point)
        if not grade.is_final:
            remarks["Exported unfinished, with nothing for the manual marks still owed"].append(who)
        for row in matches.rows[student.id]:
            row[column] = cell
            filled += 1
    spare = {"In the sheet, with no submission": matches.spare} if matches.spare else {}
    return Export(sheet, sheet.header[column], filled, {**remarks, **spare})


def _read(path: Path, book: Gradebook, heading: str | None) -> Sheet:
    def is_header(labels: list[str]) -> bool:
        # A translated header is known by the heading that the instructor names.
        return book.is_header(labels) or bool(book.id_positions and heading and label(heading) in labels)

    advice = f"{book.name}'s column {book.id_headings[0]!r}. Use the sheet from {book.download}"
    if book.id_positions:
        advice += "; if it is not in English, name its grade column with --column"
    sheet = read_sheet(path, is_header, advice)
    for row in sheet.rows:
        if overflow := sheet.overflow(row):
            raise FairmarkError(f"{path} line {row.line}: {overflow}")
    return sheet


def _choose_column(path: Path, sheet: Sheet, book: Gradebook, roll: Roll, heading: str | None) -> int:
    offered = book.grade_columns(sheet)
    titles = {column: _title(sheet.header[column]) for column in offered}
    if heading is not None:
        chosen = (
            sheet.columns(heading)
            or [column for column in offered if titles[column] == label(heading)]
            or [column for column in offered if label(heading) in label(sheet.header[column])]
        )
    else:
        ours = (label(roll.title), label(roll.assignment))
        chosen = [column for column in offered if titles[column] in ours] or offered
    if len(chosen) != 1 or chosen[0] in book.id_columns(sheet, roll):
        shown = chosen if len(chosen) > 1 else offered or range(len(sheet.header.cells))
        choices = ", ".join(repr(sheet.header[column]) for column in shown)
        raise FairmarkError(f"Say which column of {path} takes the grades, with --column. It has {choices}.")
    return chosen[0]


def _title(heading: str) -> str:
    """An assignment's title, less the maximum and the number that a platform puts after it."""
    return re.sub(r"\s*(\(\d+\)|(\[[^\[\]]*\])?\s*\|\d+)$", "", label(heading))


def _limit(maximum: str, heading: str, roll: Roll, scale: bool | None) -> Decimal:
    """The column's maximum, or 0 if it has none. One that is not the assignment's needs a decision."""
    try:
        limit = parse_number(maximum or "0")
    except ValueError as error:
        raise FairmarkError(f"The maximum of the column {heading!r}, {maximum!r}, {error}.") from None
    if limit and float(limit) != roll.max_score and scale is None:
        raise FairmarkError(
            f"The column {heading!r} is out of {maximum}, and the assignment is out of "
            f"{number(roll.max_score)}. Give --scale to convert the grades, or --no-scale to keep them."
        )
    if scale and not (limit and roll.max_score):
        raise FairmarkError(f"--scale needs a maximum, and the sheet gives none for {heading!r}.")
    return limit
