"""`grades.csv`: a row for every student."""

import codecs
import csv
import io
from pathlib import Path

from fairmark.core.files import write_atomically
from fairmark.core.text import exact_sum, number
from fairmark.gradebook.grades import Grade
from fairmark.gradebook.roster import Roster
from fairmark.platforms.sheet import as_text

GRADES = "grades.csv"
COLUMNS = "student name score max_score status automatic manual raw days_late penalty override submitted"


def write_grades_csv(folder: Path, roster: Roster, grades: list[Grade]) -> None:
    text = io.StringIO(newline="")
    writer = csv.writer(text)
    writer.writerow(COLUMNS.split())
    for grade in grades:
        student = grade.student
        manual = exact_sum(grade.manual.values()) if grade.manual else None
        parts = (grade.automatic, manual, grade.raw, grade.days_late, grade.penalty, grade.override)
        submitted = student.submitted.isoformat(" ", "seconds") if student.submitted else ""
        who = as_text(student.id), as_text(student.name)
        score = _cell(grade.final), _cell(roster.max_score)
        writer.writerow([*who, *score, grade.status, *map(_cell, parts), submitted])
    # Excel needs the mark to read accents, and scripts trip on it, so it is there only if there are some.
    mark = b"" if text.getvalue().isascii() else codecs.BOM_UTF8
    write_atomically(folder / GRADES, mark + text.getvalue().encode())


def _cell(points: float | None) -> str:
    return "" if points is None else number(points)
