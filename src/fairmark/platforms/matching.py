"""Pairs the class with the rows of a platform's sheet. Where there is any doubt, there is no pair."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from fairmark.platforms.directory import Directory
from fairmark.platforms.entries import Student
from fairmark.platforms.gradebook import Gradebook
from fairmark.platforms.sheet import Row, Sheet

# How a row came to be taken for a student's, surest first.
BY_TEAM, BY_ID, BY_TIDIED_ID = range(3)


@dataclass
class Matches:
    rows: dict[str, list[Row]] = field(default_factory=dict)  # By student id. A team has several.
    doubts: dict[str, str] = field(default_factory=dict)  # Why a student who may be there has no row.
    spare: list[str] = field(default_factory=list)  # The ids of rows that are nobody's.
    listed: set[int] = field(default_factory=set)  # The lines that have anyone's id.


def match_rows(sheet: Sheet, book: Gradebook, everyone: list[Student], is_own: bool) -> Matches:
    matches = Matches()
    columns = book.id_columns(sheet, is_own)
    listed = [row for row in sheet.rows if book.ids(row, columns) and row.cells != sheet.header.cells]
    students = {student.id: student for student in everyone}
    directory = Directory(everyone)
    teams = book.teams(sheet, everyone) if is_own else {}

    claims: dict[str, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in listed:
        if team := teams.get(row.line):
            for each in team:
                claims[each][BY_TEAM].append(row)
            continue
        ids = book.ids(row, columns)
        for each in {each for cell in ids for each in directory.find(cell)}:
            if not book.confirms(row, columns, students[each], is_own):
                matches.doubts[each] = "the row with that id does not have that name"
            else:
                is_tidied = {each, *students[each].aliases}.isdisjoint(ids)
                claims[each][BY_TIDIED_ID if is_tidied else BY_ID].append(row)

    surest = {each: ranked[min(ranked)] for each, ranked in claims.items()}
    claimants = Counter(row.line for rows in surest.values() for row in rows)
    for each, rows in surest.items():
        # A student may be listed twice, but rows that differ in an id are different people.
        is_several = BY_TEAM not in claims[each] and len({tuple(book.ids(row, columns)) for row in rows}) > 1
        if is_several or any(claimants[row.line] > 1 for row in rows):
            matches.doubts[each] = "the id fits more than one person"
        else:
            matches.rows[each] = rows
    matches.listed = {row.line for row in listed}
    matches.spare = [book.ids(row, columns)[0] for row in listed if row.line not in claimants]
    return matches
