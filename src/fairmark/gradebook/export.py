"""Fills final grades into a platform's sheet, by id, and accounts for everyone who is left out."""

import re
from collections import defaultdict
from dataclasses import dataclass, replace
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from fairmark.core.errors import FairmarkError
from fairmark.core.text import number
from fairmark.gradebook.grades import STATUSES, Grade
from fairmark.gradebook.roster import Roster
from fairmark.platforms import GRADEBOOKS
from fairmark.platforms.gradebook import Gradebook
from fairmark.platforms.matching import Matches, match_rows
from fairmark.platforms.sheet import Row, Sheet, label, parse_number, read_sheet


@dataclass(frozen=True)
class Export:
    sheet: Sheet  # To upload.
    source: Sheet  # With all its rows and columns.
    graded: list[tuple[Grade, list[Row]]]  # Those who got a number, with their rows in `source`.
    unsent: int  # How many of them have a comment for which the sheet has no column.
    heading: str
    filled: int  # Rows.
    remarks: dict[str, list[str]]  # Each with the students that it is about.


def export(
    roster: Roster,
    grades: list[Grade],
    book: Gradebook,
    path: Path | None = None,
    *,
    heading: str | None = None,
    scale: bool | None = None,
    unfinished: bool = False,
) -> Export:
    source = GRADEBOOKS.get(roster.layout)
    if source and source.has_private_ids and source is not book:
        raise FairmarkError(f"This class has {source.name}'s ids, which mean nothing to {book.name}.")
    is_own = source is book
    wanted = {"graded", "excused" if book.excused else "", "needs_marks" if unfinished else ""}
    if path is None:
        students = [grade.student for grade in grades if grade.status in wanted]
        sheet = book.blank(students, heading or roster.title, roster.max_score, is_own)
        column = len(sheet.header.cells) - 1
        own_rows = sheet.rows[len(sheet.rows) - len(students) :]
        matches = Matches({student.id: [row] for student, row in zip(students, own_rows, strict=True)})
    else:
        sheet = _read(path, book, heading)
        column = _choose_column(path, sheet, book, roster, heading)
        matches = match_rows(sheet, book, [each.student for each in roster.standings], is_own)
        if grades and not matches.rows and not matches.doubts:
            raise FairmarkError(
                f"Nobody in the class is in {path}. The class has ids such as {grades[0].student.id!r}. "
                "Is this the sheet of the same course and assignment?"
            )

    maximum = book.maximum(sheet, column)
    limit = _limit(maximum, sheet.header[column], roster, scale)
    point = book.decimal_mark(sheet, column) or "."
    filled, graded = [], []
    remarks: dict[str, list[str]] = defaultdict(list)
    for grade in grades:
        student = grade.student
        if grade.status not in wanted:
            remarks[f"Left out, {STATUSES[grade.status]}"].append(who(grade))
        if path and student.id not in matches.rows:
            remarks[f"Unmatched, as {matches.doubts.get(student.id, 'the sheet has no such id')}"].append(
                who(grade)
            )
        if grade.status not in wanted or student.id not in matches.rows:
            continue
        cell = book.excused
        if grade.final is not None:
            points = Decimal(repr(grade.final))
            if scale:
                points = points * limit / Decimal(repr(roster.max_score))
            if book.caps and 0 < limit < points:
                points = limit
                remarks[f"Cut to {maximum}, as {book.name} skips a grade over the maximum"].append(who(grade))
            cell = number(float(points.quantize(Decimal("0.01"), ROUND_HALF_UP))).replace(".", point)
            graded.append((grade, matches.rows[student.id]))
        if not grade.is_final:
            remarks["Exported unfinished, with nothing for the manual marks still owed"].append(who(grade))
        for row in matches.rows[student.id]:
            if _is_another_grade(row[column], cell, book):
                remarks["Replaced a grade that was in the sheet"].append(
                    f"{who(grade)}: {row[column]} is now {cell}"
                )
            row[column] = cell
            filled.append(row.line)
    spare = {"In the sheet, with no submission": matches.spare} if matches.spare else {}
    commented = [(grade, rows) for grade, rows in graded if grade.comment]
    comment_columns = _fill_comments(sheet, book, column, commented, remarks)
    upload = sheet
    if not book.skips_stale_rows:
        columns = [*book.upload_columns(sheet, column), *comment_columns]
        upload = _cut(sheet, list(dict.fromkeys(columns)), matches.listed.difference(filled))
    unsent = 0 if comment_columns else len(commented)
    return Export(upload, sheet, graded, unsent, sheet.header[column], len(filled), {**remarks, **spare})


def who(grade: Grade) -> str:
    return f"{grade.student.id} ({grade.student.name})" if grade.student.name else grade.student.id


def _fill_comments(
    sheet: Sheet,
    book: Gradebook,
    column: int,
    commented: list[tuple[Grade, list[Row]]],
    remarks: dict[str, list[str]],
) -> list[int]:
    """Gives the columns that it filled. A blank would erase a comment, so the others' cells stay."""
    comments, cells = book.comment_column(sheet, column), {}
    if comments is None:
        return []
    for grade, rows in commented:
        cells = book.comment_cells(sheet, comments, grade.comment)
        for row in rows:
            if row[comments] not in ("", grade.comment, cells[comments]):
                remarks["Replaced a comment that was in the sheet"].append(f"{who(grade)}: {row[comments]}")
            for each, cell in cells.items():
                row[each] = cell
    return list(cells)


def _is_another_grade(old: str, new: str, book: Gradebook) -> bool:
    try:
        return parse_number(old) != parse_number(new)
    except ValueError:
        return old != new and (any(map(str.isdigit, old)) or old.upper() == book.excused != "")


def _cut(sheet: Sheet, columns: list[int], lines: set[int]) -> Sheet:
    """The sheet with only these columns and without these lines, so that an upload reverts nothing."""

    def narrow(row: Row) -> Row:
        return (
            row if columns == list(range(len(sheet.header.cells))) else Row([row[each] for each in columns])
        )

    rows = [narrow(row) for row in sheet.rows if row.line not in lines]
    return replace(sheet, header=narrow(sheet.header), rows=rows)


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


def _choose_column(path: Path, sheet: Sheet, book: Gradebook, roster: Roster, heading: str | None) -> int:
    offered = book.grade_columns(sheet)
    titles = {column: _title(sheet.header[column]) for column in offered}
    if heading is not None:
        part = re.compile(rf"(?<!\d){re.escape(label(heading))}(?!\d)")  # `Quiz 1` is not `Quiz 10`.
        chosen = (
            sheet.columns(heading)
            or [column for column in offered if titles[column] == label(heading)]
            or [column for column in offered if part.search(label(sheet.header[column]))]
        )
    else:
        ours = (label(roster.title), label(roster.assignment))
        chosen = [column for column in offered if book.is_for_one_assignment or titles[column] in ours]
    # The other columns of an upload are the platform's own, such as names and ids.
    reserved = (
        [each for each in book.upload_columns(sheet, offered[0]) if each not in offered] if offered else []
    )
    if len(chosen) != 1 or chosen[0] in (*reserved, *book.id_columns(sheet, is_own=False)):
        shown = chosen if len(chosen) > 1 else offered or range(len(sheet.header.cells))
        choices = ", ".join(repr(sheet.header[column]) for column in shown)
        raise FairmarkError(f"Say which column of {path} takes the grades, with --column. It has {choices}.")
    return chosen[0]


def _title(heading: str) -> str:
    """An assignment's title, less the maximum and the number that a platform puts after it."""
    return re.sub(r"\s*(\(\d+\)|(\[[^\[\]]*\])?\s*\|\d+)$", "", label(heading))


def _limit(maximum: str, heading: str, roster: Roster, scale: bool | None) -> Decimal:
    """The column's maximum, or 0 if it has none. One that is not the assignment's needs a decision."""
    try:
        limit = parse_number(maximum or "0")
    except ValueError as error:
        raise FairmarkError(f"The maximum of the column {heading!r}, {maximum!r}, {error}.") from None
    if limit and float(limit) != roster.max_score and scale is None:
        raise FairmarkError(
            f"The column {heading!r} is out of {maximum}, and the assignment is out of "
            f"{number(roster.max_score)}. Give --scale to convert the grades, or --no-scale to keep them."
        )
    if scale and not (limit and roster.max_score):
        raise FairmarkError(f"--scale needs a maximum, and the sheet gives none for {heading!r}.")
    return limit
