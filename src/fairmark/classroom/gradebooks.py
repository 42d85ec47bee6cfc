"""What is particular to each platform's grade sheet: its header, its ids, its maximum and its blank form."""

import re
from abc import ABC, abstractmethod
from collections import defaultdict

from fairmark.classroom.directory import Directory
from fairmark.classroom.sheet import Row, Sheet, as_text, label, words
from fairmark.errors import FairmarkError
from fairmark.intake.entries import Student
from fairmark.text import number

_COLUMN_ID = re.compile(r"\|\d+$")
# The heading `grade` in those of Sakai's languages that write a decimal comma.
_GRADE_WITH_COMMA = re.compile(
    "not[ae]?|qualificació|bewertung|valutazione|beoordeling|ocena|betyg|оценка|điểm"
)


class Gradebook(ABC):
    """One platform's sheet. Below, `is_own` says that the class was downloaded from this platform."""

    name: str
    download: str  # Where an instructor finds the sheet.
    id_headings: tuple[str, ...]  # The first holds the id that the platform's own download uses.
    id_positions: tuple[int, ...] = ()  # Where those are in a translated sheet.
    has_private_ids = False  # Its download names students by numbers that mean nothing elsewhere.
    is_for_one_assignment = False  # Its sheet has one grade column, which is not named for the assignment.
    skips_stale_rows = False  # Otherwise an upload puts back every old cell that it holds.
    excused = ""  # What excuses a student, if a cell can.
    caps = False  # It skips a grade over the maximum.
    advice = ""  # For every upload.
    blank_warning = ""

    @abstractmethod
    def is_header(self, labels: list[str]) -> bool: ...

    def id_columns(self, sheet: Sheet, is_own: bool) -> list[int]:
        if sheet.column(self.id_headings[0]) is None:
            return [column for column in self.id_positions if column not in self.grade_columns(sheet)]
        columns = [column for heading in self.id_headings for column in sheet.columns(heading)]
        return columns[:1] if self.has_private_ids and is_own else columns

    def ids(self, row: Row, columns: list[int]) -> list[str]:
        return [row[column] for column in columns if row[column]]

    def confirms(self, row: Row, columns: list[int], student: Student, is_own: bool) -> bool:
        """Whether a row that has the student's id is theirs."""
        return True

    def teams(self, sheet: Sheet, students: list[Student]) -> dict[int, list[str]]:
        """By line, the ids of the teams that a row may be in, if the download names teams and not people."""
        return {}

    @abstractmethod
    def grade_columns(self, sheet: Sheet) -> list[int]: ...

    def upload_columns(self, sheet: Sheet, column: int) -> list[int]:
        """The columns that go back to the platform, with the grades in `column`."""
        return list(range(len(sheet.header.cells)))

    @abstractmethod
    def maximum(self, sheet: Sheet, column: int) -> str:
        """The column's maximum as the sheet has it, or nothing. A column that takes no points is refused."""

    def decimal_mark(self, sheet: Sheet, column: int) -> str:
        """The mark that the sheet's own numbers have, if any has one."""
        columns = {column, *self.grade_columns(sheet)}
        numbers = (self.maximum(sheet, column), *(row[each] for row in sheet.rows for each in columns))
        return next((match[1] for text in numbers if (match := re.fullmatch(r"\d+([.,])\d\d?", text))), "")

    def blank(self, students: list[Student], title: str, points: float, is_own: bool) -> Sheet:
        """A sheet that ends in a row for each student, for an instructor who gives none."""
        raise FairmarkError(
            f"Only {self.name}'s own sheet says who is who. Give --sheet, from {self.download}."
        )


def text_row(*cells: str) -> Row:
    return Row([as_text(cell) for cell in cells])


class Canvas(Gradebook):
    name = "Canvas"
    download = "Grades > Export"
    id_headings = ("ID", "SIS User ID", "SIS Login ID", "Integration ID")
    has_private_ids = True
    excused = "EX"

    def is_header(self, labels: list[str]) -> bool:
        return "id" in labels and "section" in labels

    def grade_columns(self, sheet: Sheet) -> list[int]:
        total = re.compile(r"^$|(current|final|override) (score|points|grade)")
        headings = {column: label(cell) for column, cell in enumerate(sheet.header.cells)}
        others = [column for column, text in headings.items() if not total.search(text)]
        assignments = [column for column in others if re.search(r"\(\d+\)$", headings[column])]
        return assignments or [column for column in others if column > (sheet.column("section") or 0)]

    def upload_columns(self, sheet: Sheet, column: int) -> list[int]:
        # In the one order that Canvas takes.
        headings = ("student", "lastname", "firstname", *self.id_headings, "root account", "section")
        return [each for heading in headings for each in sheet.columns(heading)[:1]] + [column]

    def maximum(self, sheet: Sheet, column: int) -> str:
        first = sheet.column("student", "lastname") or 0
        return next((row[column] for row in sheet.rows if "points possible" in label(row[first])), "")

    def blank(self, students: list[Student], title: str, points: float, is_own: bool) -> Sheet:
        rows = [Row(["Points Possible", "", "", "", "", number(points)])]
        for student in students:
            # Another kind of id in the column ID could be a classmate's number in Canvas.
            ids = [student.id, "", ""] if is_own else ["", student.id, student.id]
            rows.append(text_row(student.name or student.id, *ids, ""))
        return Sheet(text_row("Student", *self.id_headings[:3], "Section", title), rows)


class Moodle(Gradebook):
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


def _as_downloaded(name: str) -> str:
    """A name as it is in Moodle's download, which drops some characters and has spaces for underscores."""
    return label(re.sub(r"""&?amp;|['&:"<>|/\\`]""", "", name).replace("_", " "))


class Blackboard(Gradebook):
    name = "Blackboard"
    download = "Grade Center > Work Offline > Download"
    id_headings = ("Username", "Student ID")
    id_positions = (2, 3)
    blank_warning = "Without --sheet, Blackboard makes a new text column, which its totals ignore."

    def is_header(self, labels: list[str]) -> bool:
        return "username" in labels or any(map(_COLUMN_ID.search, labels[3:]))

    def grade_columns(self, sheet: Sheet) -> list[int]:
        # A calculated column's maximum reads `up to 100`.
        graded = [(column, label(cell)) for column, cell in enumerate(sheet.header.cells)]
        return [column for column, text in graded if _COLUMN_ID.search(text) and ": up to " not in text]

    def upload_columns(self, sheet: Sheet, column: int) -> list[int]:
        graded = [each for each, cell in enumerate(sheet.header.cells) if _COLUMN_ID.search(label(cell))]
        return sorted({*range(min([column, *graded])), *self.id_columns(sheet, is_own=True), column})

    def maximum(self, sheet: Sheet, column: int) -> str:
        points = re.search(r"\[[^\[\]:]+: ?([\d.,]+) ?([^\[\]]*)\] *\|\d+$", label(sheet.header[column]))
        if points and points[2] in ("percentage", "letter", "complete/incomplete"):
            raise FairmarkError(
                f"The column {sheet.header[column]!r} does not hold points. "
                "Set its primary display to Score, and download it again."
            )
        return points[1] if points else ""

    def blank(self, students: list[Student], title: str, points: float, is_own: bool) -> Sheet:
        return Sheet(text_row("Username", title), [text_row(each.id) for each in students], quote_all=True)


class Sakai(Gradebook):
    name = "Sakai"
    download = "grades.csv in Download All"
    id_headings = ("ID", "Display ID")
    id_positions = (1, 0)
    is_for_one_assignment = True
    blank_warning = "Without --sheet, grades have a decimal point. A site that writes 7,5 refuses them."

    def is_header(self, labels: list[str]) -> bool:
        is_translated = len(labels) > 3 and labels[1] in ("id", "ida", "identifiant", "kodu", "आईडी", "معرف")
        return is_translated or ("id" in labels and "grade" in labels)

    def id_columns(self, sheet: Sheet, is_own: bool) -> list[int]:
        return super().id_columns(sheet, is_own) if sheet.columns("grade") else list(self.id_positions)

    def grade_columns(self, sheet: Sheet) -> list[int]:
        if sheet.columns("grade") or len(sheet.above) != 2:
            return sheet.columns("grade")
        # Sakai itself goes by position. A sheet of groups has one column where people have two names.
        return [3 if sum(map(bool, sheet.header.cells)) in (4, 6) else 4]

    def maximum(self, sheet: Sheet, column: int) -> str:
        for cell in (cell.strip() for row in sheet.above for cell in row.cells):
            if cell.endswith("_GRADE_TYPE") and cell != "SCORE_GRADE_TYPE":
                raise FairmarkError(f"Sakai grades this assignment as {cell}. Set its scale to points.")
        return ""

    def decimal_mark(self, sheet: Sheet, column: int) -> str:
        # Sakai takes only the mark of the instructor's language.
        has_comma = sheet.delimiter == ";" or _GRADE_WITH_COMMA.fullmatch(label(sheet.header[column]))
        return super().decimal_mark(sheet, column) or ("," if has_comma else ".")

    def blank(self, students: list[Student], title: str, points: float, is_own: bool) -> Sheet:
        if is_own and any("," not in student.name for student in students):  # Groups, or anonymous work.
            return super().blank(students, title, points, is_own)
        rows = []
        for student in students:
            last, _, first = student.name.partition(", ")
            rows.append(text_row(student.id, student.id, last, first))
        header = text_row("Display ID", "ID", "Last Name", "First Name", "grade")
        return Sheet(header, rows, [text_row(title, "SCORE_GRADE_TYPE"), Row([""])], quote_all=True)


GRADEBOOKS = {book.name.lower(): book for book in (Canvas(), Moodle(), Blackboard(), Sakai())}
