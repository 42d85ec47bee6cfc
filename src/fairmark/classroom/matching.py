"""Pairs the class with the rows of a platform's sheet. Where there is any doubt, there is no pair."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from fairmark.classroom.directory import Directory
from fairmark.classroom.gradebooks import Gradebook
from fairmark.classroom.roll import Roll
from fairmark.classroom.sheet import Row, Sheet, label

# How a row came to be taken for a student's, surest first.
BY_TEAM, BY_ID, BY_TIDIED_ID = range(3)


@dataclass
class Matches:
    rows: dict[str, list[Row]] = field(default_factory=dict)  # By student id. A team has several.
    doubts: dict[str, str] = field(default_factory=dict)  # Why a student who may be there has no row.
    spare: list[str] = field(default_factory=list)  # The ids of rows that are nobody's.


def match_rows(sheet: Sheet, book: Gradebook, roll: Roll) -> Matches:
    matches = Matches()
    columns = book.id_columns(sheet, roll)
    listed = [row for row in sheet.rows if book.ids(row, columns) and row.cells != sheet.header.cells]
    students = {each.student.id: each.student for each in roll.standings}
    directory = Directory(students.values())
    team_column, teams = book.team_column(sheet, roll), defaultdict(list)
    for student in students.values():
        teams[label(student.name)].append(student.id)

    claims: dict[str, dict[int, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in listed:
        # In a download, a team's name has spaces for underscores.
        if row[team_column] and (team := teams.get(label(row[team_column].replace("_", " ")))):
            for each in team:
                claims[each][BY_TEAM].append(row)
            continue
        ids = book.ids(row, columns)
        for each in {each for cell in ids for each in directory.find(cell)}:
            if not book.confirms(row, columns, students[each]):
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
    matches.spare = [book.ids(row, columns)[0] for row in listed if row.line not in claimants]
    return matches
