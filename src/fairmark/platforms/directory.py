"""Finds students by their ids as a sheet has them, which may be after a spreadsheet has tidied them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

from fairmark.platforms.entries import Student
from fairmark.platforms.sheet import as_text

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_AT_RISK = re.compile(rf"(?i)0\d+|\d{{12,}}|\d+([-/.:,e ]\d+)+|(\d+[- ]?)?{_MONTH}[- ]?\d+|\d+[- ]?{_MONTH}")


class Directory:
    def __init__(self, students: Iterable[Student]) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._loose: dict[str, set[str]] = defaultdict(set)
        for student in students:
            for key in (student.id, as_text(student.id), id_as_text(student.id)):
                self._exact[key.strip()].add(student.id)
            for key in (student.id, *student.aliases):
                self._loose[_loosely(key)].add(student.id)

    def find(self, cell: str) -> set[str]:
        """The ids of those whom the cell may mean."""
        return self._exact.get(cell) or self._loose.get(_loosely(cell), set())


def id_as_text(student: str) -> str:
    """The id, with an apostrophe in front if a spreadsheet would rewrite it as a number or a date."""
    return f"'{as_text(student)}" if _AT_RISK.fullmatch(student) else as_text(student)


def _loosely(key: str) -> str:
    key = unicodedata.normalize("NFC", key).casefold().strip().removeprefix("'")
    digits = re.fullmatch(r'(?:=")?0*(\d+?)(?:[.,]00?)?"?', key)
    return digits[1] if digits else key
