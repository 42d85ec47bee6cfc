"""Fills final grades into a platform's sheet, by id, and accounts for everyone who is left out."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

from fairmark.classroom.directory import Directory
from fairmark.classroom.gradebooks import GRADEBOOKS, Gradebook
from fairmark.classroom.grades import STATUSES, Grade
from fairmark.classroom.roll import Roll
from fairmark.classroom.sheet import Row, Sheet, label, parse_number, read_sheet
from fairmark.errors import FairmarkError
from fairmark.intake.entries import Student
from fairmark.text import number


@dataclass
class Export:
    sheet: Sheet
    heading: str
    filled: int = 0  # Rows.
    remarks: dict[str, list[str]] = field(
        default_factory=lambda: defaultdict(list)
    )  # Each with its students.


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
    book = GRADEBOOKS[platform]
    source = GRADEBOOKS.get(roll.layout)
    if source and source.has_private_ids and source is not book:
        raise FairmarkError(f"This class has {source.name}'s ids, which mean nothing to {book.name}.")
    ready = {
        grade.student.id: grade
        for grade in grades
        if (book.excused if grade.status == "excused" else grade.is_final)
        or (unfinished and grade.status == "needs_marks")
    }
    rows: dict[str, list[Row]]
    if path is None:
        sheet = book.blank(roll, [grade.student for grade in ready.values()], heading)
        column = next(iter(sheet.columns("grade")), len(sheet.header.cells) - 1)
        done = Export(sheet, sheet.header[column])
        rows = {student: [row] for student, row in zip(ready, sheet.rows[-len(ready) :], strict=False)}
    else:
        sheet = _read(path, book, heading)
        column = _choose_column(path, sheet, book, roll, heading)
        done = Export(sheet, sheet.header[column])
        rows = _match(path, book, roll, done)

    maximum = book.maximum(sheet, column)
    limit = _limit(maximum, done.heading)
    if limit and float(limit) != roll.max_score and scale is None:
        raise FairmarkError(
            f"The column {done.heading!r} is out of {maximum}, and the assignment is out of "
            f"{number(roll.max_score)}. Give --scale to convert the grades, or --no-scale to keep them."
        )
    if scale and not (limit and roll.max_score):
        raise FairmarkError(f"--scale needs a maximum, and the sheet gives none for {done.heading!r}.")
    has_commas = any(re.fullmatch(r"\d+,\d\d?", text) for text in (maximum, *(r[column] for r in sheet.rows)))

    for grade in grades:
        who = _who(grade.student)
        if grade.student.id not in ready:
            done.remarks[f"Left out, {STATUSES[grade.status]}"].append(who)
            continue
        if grade.student.id not in rows:
            continue  # `_match` has said why.
        cell = book.excused
        if grade.final is not None:
            points = Decimal(repr(grade.final))
            if scale:
                points = points * limit / Decimal(repr(roll.max_score))
            if book.caps and 0 < limit < points:
                points = limit
                done.remarks[f"Cut to {maximum}, as {book.name} skips a grade over the maximum"].append(who)
            cell = number(float(points.quantize(Decimal("0.01"), ROUND_HALF_UP)))
        if not grade.is_final:
            done.remarks["Exported unfinished, with nothing for the manual marks still owed"].append(who)
        for row in rows[grade.student.id]:
            row[column] = cell.replace(".", ",") if has_commas else cell
            done.filled += 1
    return done


def _read(path: Path, book: Gradebook, heading: str | None) -> Sheet:
    # A translated header is known by the heading that the instructor names.
    sheet = read_sheet(
        path,
        lambda labels: (
            book.is_header(labels) or bool(book.id_positions and heading and label(heading) in labels)
        ),
        f"{book.name}'s column {book.id_headings[0]!r}. Use the sheet from {book.download}"
        + ("; if it is not in English, name its grade column with --column" if book.id_positions else ""),
    )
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


def _limit(maximum: str, heading: str) -> Decimal:
    try:
        return parse_number(maximum or "0")
    except ValueError as error:
        raise FairmarkError(f"The maximum of the column {heading!r}, {maximum!r}, {error}.") from None


def _match(path: Path, book: Gradebook, roll: Roll, done: Export) -> dict[str, list[Row]]:
    """Each student's row, or a team's rows. Where there is any doubt, there is no match."""
    students = {each.student.id: each.student for each in roll.standings}
    directory = Directory(students.values())
    columns, team_column = book.id_columns(done.sheet, roll), book.team_column(done.sheet, roll)
    teams = defaultdict(set)
    for student in students.values():
        teams[label(student.name)].add(student.id)
    claims: dict[str, list[tuple[int, Row]]] = defaultdict(list)  # With a rank: lower is surer.
    listed = [
        row for row in done.sheet.rows if book.ids(row, columns) and row.cells != done.sheet.header.cells
    ]
    for row in listed:
        cells = book.ids(row, columns)
        if row[team_column] and (team := teams.get(label(row[team_column].replace("_", " ")))):
            ranks = dict.fromkeys(team, 0)
        else:
            found = (students[each] for cell in cells for each in directory.find(cell))
            ranks = {
                student.id: 2 if {student.id, *student.aliases}.isdisjoint(cells) else 1
                for student in found
                if book.confirms(row, columns, student)
            }
        for each, rank in ranks.items():
            claims[each].append((rank, row))

    rows, owners = {}, defaultdict(set)
    for each, ranked in claims.items():
        best = min(rank for rank, _ in ranked)
        rows[each] = [row for rank, row in ranked if rank == best]
        for row in rows[each]:
            owners[row.line].add(each)
    if not rows:
        raise FairmarkError(
            f"Nobody in the class is in {path}. The class has ids such as "
            f"{next(iter(students), '')!r}. Is this the sheet of the same course and assignment?"
        )
    for each, student in students.items():
        if each not in rows:
            done.remarks["Unmatched, with no row in the sheet"].append(_who(student))
        elif any(len(owners[row.line]) > 1 for row in rows[each]) or (
            # A student may be listed twice, but rows that differ in an id are different people.
            min(rank for rank, _ in claims[each])
            and len({tuple(book.ids(r, columns)) for r in rows[each]}) > 1
        ):
            lines = ", ".join(str(row.line) for row in rows.pop(each))
            done.remarks["Unmatched, as the id fits more than one person"].append(
                f"{_who(student)} line {lines}"
            )
    for row in listed:
        if row.line not in owners:
            done.remarks["In the sheet, with no submission"].append(book.ids(row, columns)[0])
    return rows


def _who(student: Student) -> str:
    return f"{student.id} ({student.name})" if student.name else student.id
