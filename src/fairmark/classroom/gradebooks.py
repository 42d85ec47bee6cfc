"""What is particular to each platform's grade sheet: its header, its ids, its maximum and its blank form."""

import re
from abc import ABC, abstractmethod

from fairmark.classroom.roll import Roll
from fairmark.classroom.sheet import Row, Sheet, as_text, label, words
from fairmark.errors import FairmarkError
from fairmark.intake.entries import Student
from fairmark.text import number


class Gradebook(ABC):
    name: str
    download: str  # Where an instructor finds the sheet.
    id_headings: tuple[str, ...]  # The first holds the id that the platform's own download uses.
    id_positions: tuple[int, ...] = ()  # Where those are in a translated sheet.
    has_private_ids = False  # Its download names students by numbers that mean nothing elsewhere.
    excused = ""  # What excuses a student, if a cell can.
    caps = False  # It skips a grade over the maximum.
    blank_warning = ""

    def is_header(self, labels: list[str]) -> bool:
        return label(self.id_headings[0]) in labels

    def id_columns(self, sheet: Sheet, roll: Roll) -> list[int]:
        if sheet.column(self.id_headings[0]) is None:
            return list(self.id_positions)
        columns = [column for heading in self.id_headings for column in sheet.columns(heading)]
        return columns[:1] if self.has_private_ids and roll.layout == self.name.lower() else columns

    def ids(self, row: Row, columns: list[int]) -> list[str]:
        return [row[column] for column in columns if row[column]]

    def confirms(self, row: Row, columns: list[int], student: Student) -> bool:
        """Whether a row that has the student's id is theirs."""
        return True

    def team_column(self, sheet: Sheet, roll: Roll) -> int | None:
        """The column of team names, if the download may name teams in place of students."""
        return None

    def grade_columns(self, sheet: Sheet) -> list[int]:
        return sheet.columns("grade")

    @abstractmethod
    def maximum(self, sheet: Sheet, column: int) -> str:
        """The column's maximum as the sheet has it, or nothing."""

    @abstractmethod
    def blank(self, roll: Roll, students: list[Student], heading: str | None) -> Sheet:
        """A sheet for these students, for an instructor who gives none."""


class Canvas(Gradebook):
    name = "Canvas"
    download = "Grades > Export"
    id_headings = ("ID", "SIS User ID", "SIS Login ID", "Integration ID")
    has_private_ids = True
    excused = "EX"

    def is_header(self, labels: list[str]) -> bool:
        return "id" in labels and "section" in labels

    def grade_columns(self, sheet: Sheet) -> list[int]:
        headings = [label(cell) for cell in sheet.header.cells]
        assignments = [column for column, text in enumerate(headings) if re.search(r"\(\d+\)$", text)]
        after = range((sheet.column("section") or 0) + 1, len(headings))
        total = re.compile(r"^$|(current|final) (score|points|grade)")
        return assignments or [column for column in after if not total.search(headings[column])]

    def maximum(self, sheet: Sheet, column: int) -> str:
        first = sheet.column("student", "lastname") or 0
        return next((row[column] for row in sheet.rows if "points possible" in label(row[first])), "")

    def blank(self, roll: Roll, students: list[Student], heading: str | None) -> Sheet:
        rows = [Row(["Points Possible", "", "", "", "", number(roll.max_score)])]
        for student in students:
            # Another kind of id in the column ID could be a classmate's number in Canvas.
            ids = [student.id, "", ""] if roll.layout == "canvas" else ["", student.id, student.id]
            rows.append(_text_row(student.name or student.id, *ids, ""))
        return Sheet(_text_row("Student", *self.id_headings[:3], "Section", heading or roll.title), rows)


class Moodle(Gradebook):
    name = "Moodle"
    download = "Download grading worksheet"
    id_headings = ("Identifier", "Email address", "ID number", "Username")
    id_positions = (0,)
    has_private_ids = True
    caps = True
    blank_warning = "Without --sheet, this is right only for an English site and work that is not in teams."

    def ids(self, row: Row, columns: list[int]) -> list[str]:
        # The identifier is `Participant 6203`, with the word translated.
        return re.findall(r"\d+$", row[columns[0]]) + super().ids(row, columns[1:])

    def confirms(self, row: Row, columns: list[int], student: Student) -> bool:
        # A team's number may also be some participant's, so the name in the download has to agree.
        if not (student.name and student.id in self.ids(row, columns[:1])):
            return True
        known = set(words(f"{student.name} {student.id}"))
        return any(known.issuperset(words(cell)) for cell in row.cells if any(map(str.isalpha, cell)))

    def team_column(self, sheet: Sheet, roll: Roll) -> int | None:
        return sheet.column("group") if roll.layout == "moodle" else None

    def maximum(self, sheet: Sheet, column: int) -> str:
        is_translated = sheet.column("identifier") is None
        beside = column + 1 if is_translated else sheet.column("maximum grade")
        return next((row[beside] for row in sheet.rows if row[beside]), "")

    def blank(self, roll: Roll, students: list[Student], heading: str | None) -> Sheet:
        if roll.layout != "moodle":
            raise FairmarkError(f"Only Moodle's own sheet has its ids. Give --sheet, from {self.download}.")
        rows = [
            Row([as_text(f"Participant {student.id}"), as_text(student.name), "", "-"])
            for student in students
        ]
        return Sheet(_text_row("Identifier", "Full name", heading or "Grade", "Last modified (grade)"), rows)


class Blackboard(Gradebook):
    name = "Blackboard"
    download = "Grade Center > Work Offline > Download"
    id_headings = ("Username", "Student ID")
    id_positions = (2, 3)
    blank_warning = "Without --sheet, Blackboard makes a new text column, which its totals ignore."

    def grade_columns(self, sheet: Sheet) -> list[int]:
        # A calculated column's maximum reads `up to 100`.
        graded = [(column, label(cell)) for column, cell in enumerate(sheet.header.cells)]
        return [column for column, text in graded if re.search(r"\|\d+$", text) and ": up to " not in text]

    def maximum(self, sheet: Sheet, column: int) -> str:
        points = re.search(r"\[[^\[\]:]+: ([\d.,]+)[^\[\]]*\] *\|\d+$", label(sheet.header[column]))
        return points[1] if points else ""

    def blank(self, roll: Roll, students: list[Student], heading: str | None) -> Sheet:
        rows = [_text_row(student.id) for student in students]
        return Sheet(_text_row("Username", heading or roll.title), rows, quote_all=True)


class Sakai(Gradebook):
    name = "Sakai"
    download = "grades.csv in Download All"
    id_headings = ("ID", "Display ID")
    id_positions = (0, 1)

    def is_header(self, labels: list[str]) -> bool:
        return "id" in labels and "grade" in labels

    def maximum(self, sheet: Sheet, column: int) -> str:
        for cell in (cell.strip() for row in sheet.above for cell in row.cells):
            if cell.endswith("_GRADE_TYPE") and cell != "SCORE_GRADE_TYPE":
                raise FairmarkError(f"Sakai grades this assignment as {cell}. Set its scale to points.")
        return ""

    def blank(self, roll: Roll, students: list[Student], heading: str | None) -> Sheet:
        rows = []
        for student in students:
            last, _, first = student.name.partition(", ")
            rows.append(_text_row(student.id, student.id, last, first))
        header = _text_row("Display ID", "ID", "Last Name", "First Name", heading or "grade")
        return Sheet(header, rows, [_text_row(roll.title, "SCORE_GRADE_TYPE"), Row([""])], quote_all=True)


GRADEBOOKS = {book.name.lower(): book for book in (Canvas(), Moodle(), Blackboard(), Sakai())}


def _text_row(*cells: str) -> Row:
    return Row([as_text(cell) for cell in cells])
