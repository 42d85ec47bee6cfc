"""What a platform says of its grade sheet: its header, ids, maximum and blank form, and its feedback."""

import re
from abc import ABC, abstractmethod
from typing import NamedTuple

from fairmark.core.errors import FairmarkError
from fairmark.platforms.entries import Student
from fairmark.platforms.sheet import Row, Sheet, as_text

PAGE = "feedback.html"


class Returned(NamedTuple):
    """What goes back to the person, or the group, in one row of the sheet."""

    student: Student
    row: Row
    page: bytes
    comment: str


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
    comment_advice = ""  # How to get comments to students, if the sheet has no column for them.
    feedback_advice = ""  # How to upload the zip of feedback. It is empty if the platform takes none.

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

    def comment_column(self, sheet: Sheet, column: int) -> int | None:
        """The column of comments to students that goes with the grades in `column`."""
        return None

    def comment_cells(self, sheet: Sheet, comments: int, comment: str) -> dict[int, str]:
        """By column, the cells that give a comment."""
        return {comments: as_html(comment)}

    def feedback_files(self, returned: Returned, sheet: Sheet) -> dict[str, bytes]:
        """One row's files in the zip. The text of a FairmarkError completes "No feedback, as"."""
        raise FairmarkError(f"{self.name} takes no zip of feedback")

    def shared_files(self, upload: Sheet) -> dict[str, bytes]:
        """What the zip holds besides each student's files."""
        return {}


def as_html(comment: str) -> str:
    """Plain text as a paragraph in ASCII. References are by number, since Sakai undoes `&lt;`."""
    escaped = re.sub(
        r"""[&<>"]|[^\n -~]""", lambda match: f"&#{ord(match[0])};", "\n".join(comment.splitlines())
    )
    return "<p>" + escaped.replace("\n", "<br>") + "</p>"


def text_row(*cells: str) -> Row:
    return Row([as_text(cell) for cell in cells])
