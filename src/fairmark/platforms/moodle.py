"""Moodle: folders or files named `<name>_<participant or team id>_assignsubmission_<kind>[_<file>]`."""

import re
from collections import defaultdict

from fairmark.core.errors import FairmarkError
from fairmark.platforms.directory import Directory
from fairmark.platforms.entries import Student
from fairmark.platforms.gradebook import PAGE, Gradebook, Returned
from fairmark.platforms.sheet import Row, Sheet, label, words
from fairmark.platforms.tree import Node
from fairmark.platforms.work import Listing

_NAME = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z]+)_?(?P<file>.*)")


def recognise(nodes: list[Node]) -> int:
    return sum(bool(_NAME.fullmatch(node.name)) for node in nodes)


def place(nodes: list[Node], listing: Listing) -> None:
    for match, node in listing.matching(_NAME, nodes):
        work = listing.work(match["id"] or match["name"], match["name"])  # The default team has no id.
        if match["kind"] != "file":
            listing.leave(node, "It is typed text, which a person must read.")
        elif work.parts.setdefault(match["file"] or "files", node) is not node:
            listing.leave(node, f"It has the same id as {work.parts[match['file'] or 'files'].path}.")


class MoodleGradebook(Gradebook):
    name = "Moodle"
    download = "Download grading worksheet"
    id_headings = ("Identifier", "Email address", "ID number", "Username")
    id_positions = (0,)
    has_private_ids = is_for_one_assignment = skips_stale_rows = caps = True
    advice = (
        "Moodle skips a grade that is locked, or that has changed since the worksheet was downloaded, "
        "also by an earlier upload. To upload again, export into a new worksheet, and allow overwriting: "
        'tick "Allow updating records that have been modified more recently in Moodle".'
    )
    comment_advice = 'Turn on "Feedback comments" for the assignment, and download the worksheet again.'
    feedback_advice = (
        'Turn on "Feedback files" for the assignment. Upload the worksheet first, and then the zip with '
        '"Upload multiple feedback files in a zip". Otherwise Moodle skips the grades as stale.'
    )

    def is_header(self, labels: list[str]) -> bool:
        # In other languages, `Last modified (grade)` keeps its brackets.
        is_translated = len(labels) > 5 and any(re.search(r"\(\D+\)$", text) for text in labels[4:])
        return "identifier" in labels or is_translated

    def id_columns(self, sheet: Sheet, is_own: bool) -> list[int]:
        columns = super().id_columns(sheet, is_own)
        if is_own or sheet.column("identifier") is not None:
            return columns
        others = range(1, len(sheet.header.cells))
        emails = [each for each in others if any(re.fullmatch(r"\S+@\S+", row[each]) for row in sheet.rows)]
        return columns + emails[:1]

    def ids(self, row: Row, columns: list[int]) -> list[str]:
        # The identifier is `Participant 6203`, with the word translated.
        return re.findall(r"\d+$", row[columns[0]]) + super().ids(row, columns[1:])

    def confirms(self, row: Row, columns: list[int], student: Student, is_own: bool) -> bool:
        if not is_own:  # A student number from elsewhere could be some participant's, so that is no match.
            return any(map(Directory([student]).find, super().ids(row, columns[1:])))
        # A team's number may also be some participant's, so the name in the download has to agree.
        known = set(words(f"{_as_downloaded(student.name)} {student.id}"))
        names = (_as_downloaded(cell) for cell in row.cells if any(map(str.isalpha, cell)))
        return not student.name or any(known.issuperset(words(name)) for name in names)

    def teams(self, sheet: Sheet, students: list[Student]) -> dict[int, list[str]]:
        named = defaultdict(list)
        for student in students:
            named[_as_downloaded(student.name)].append(student.id)
        if sheet.column("identifier") is not None:
            columns = sheet.columns("group")
        else:  # It lies between the person's own name and the grade.
            columns = list(range(2, next(iter(self.grade_columns(sheet)), 0)))
        cells = ((row.line, _as_downloaded(row[column])) for row in sheet.rows for column in columns)
        return {line: named[name] for line, name in cells if name and name in named}

    def grade_columns(self, sheet: Sheet) -> list[int]:
        if sheet.column("identifier") is not None:
            return sheet.columns("grade")
        # The grade comes just before the maximum or the scale, which is the same in every row.
        rows = [row for row in sheet.rows if re.search(r"\d$", row[0])]
        for column in reversed(range(2, len(sheet.header.cells))):
            cells = {row[column] for row in rows}
            if len(cells) == 1 and re.fullmatch(r"\d+[.,]\d+|(.{1,40}\n)+.{1,40}", cells.pop()):
                return [column - 1]
        return []

    def maximum(self, sheet: Sheet, column: int) -> str:
        is_translated = sheet.column("identifier") is None
        beside = column + 1 if is_translated else sheet.column("maximum grade")
        maximum = next((row[beside] for row in sheet.rows if row[beside] and row[0]), "")
        if "\n" in maximum or sheet.columns("scale"):
            raise FairmarkError(
                "Moodle grades this assignment on a scale, and would skip every number. "
                "Set its grade type to Point, and download the worksheet again."
            )
        return maximum

    def decimal_mark(self, sheet: Sheet, column: int) -> str:
        # An English site would read `7,5` as 7, whatever a spreadsheet has made of the other numbers.
        return super().decimal_mark(sheet, column) if sheet.column("identifier") is None else "."

    def comment_column(self, sheet: Sheet, column: int) -> int | None:
        if sheet.column("identifier") is not None:
            return sheet.column("feedback comments")
        # It ends the row, after `Last modified (grade)`.
        *_, before, last = (label(cell).endswith(")") for cell in ["", *sheet.header.cells])
        return len(sheet.header.cells) - 1 if before and not last else None

    def feedback_files(self, returned: Returned, sheet: Sheet) -> dict[str, bytes]:
        # The number is the row's, as Moodle looks up no teams. It ignores a name with no underscore.
        number = re.search(r"\d+$", returned.row[sheet.column("identifier") or 0])
        if not number:
            raise FairmarkError("the worksheet gives no participant number")
        name = " ".join(re.findall(r"[^\W_]+", returned.student.name))[:60] or "Participant"
        return {f"{name}_{number[0]}_assignsubmission_file/{PAGE}": returned.page}


def _as_downloaded(name: str) -> str:
    """A name as it is in Moodle's download, which drops some characters and has spaces for underscores."""
    return label(re.sub(r"""&?amp;|['\u2019&:"<>|/\\`]""", "", name).replace("_", " "))


GRADEBOOK = MoodleGradebook()
