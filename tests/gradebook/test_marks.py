"""The marks sheet, the late policy and the final grades that follow from them."""

import argparse
import os
import re
from datetime import datetime

import pytest
from support.downloads import roster_of, standing

from fairmark.core.errors import FairmarkError
from fairmark.gradebook import late
from fairmark.gradebook.grades import final_grades
from fairmark.gradebook.marks import read_marks, update_marks
from fairmark.gradebook.roster import ManualCheck

ESSAY = ManualCheck("test_lab.py::test_essay", "The essay.", 5)
HEADER = "student,name,The essay (out of 5) [test_lab.py::test_essay],override,extension,comment\r\n"
CLASS = roster_of(standing("00417", 12.1, name="=1+1"), standing("b", 15), manual=[ESSAY])


def policy(*words, previous=None):
    parser = argparse.ArgumentParser()
    late.add_arguments(parser)
    return late.policy_from(parser.parse_args(words), previous)


# Chicago's clocks go forward on 9 March 2031.
POLICY = policy("--deadline=2031-03-08 23:59", "--timezone=America/Chicago", "--late-penalty=10%")


@pytest.fixture
def sheet(tmp_path):
    return tmp_path / "marks.csv"


def grades_with(sheet, text, roster=CLASS, encoding="utf-8"):
    sheet.write_bytes(text.encode(encoding))
    return final_grades(roster, read_marks(sheet.parent, roster))


def test_a_new_sheet_keeps_ids_and_names_as_text(sheet):
    assert not update_marks(sheet.parent, CLASS).problems
    assert sheet.read_bytes().decode() == f"\ufeff{HEADER}'00417,'=1+1,,,,\r\nb,,,,,\r\n"


@pytest.mark.parametrize(
    "student", ["007", "1234567890123456", "3-4", "1e5", "mar1", "-x", "@a", "a;=b", "é"]
)
def test_every_id_is_found_again(sheet, student):
    roster = roster_of(standing(student, 1), standing("7", 2))
    update_marks(sheet.parent, roster)
    written = sheet.read_bytes()
    assert set(update_marks(sheet.parent, roster).students) == {student, "7"}
    assert sheet.read_bytes() == written
    assert ("'" in written.decode()) == (student != "é")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f"{HEADER}'00417,,4.2,,,Très bien\r\n", "utf-8-sig"),
        (f"{HEADER}417,,4.2,,,Très bien", "cp1252"),
        (f"{HEADER}417,,4.2,,,Très bien".replace(",", "\t"), "utf-16"),
        (f"sep=;\nMarks\n\n{HEADER.replace(',', ';')};;;;;\n 00417 ;;4,2;;;Très bien\r", "utf-8"),
        ('Comment, Mine, test_lab.py::test_essay, STUDENT\n"Très bien", x, "4,2", 417.0', "utf-8"),
        ("Student,The Essay,Comment\n417,\uff14\uff0e\uff12,Très bien", "utf-8"),
        (f"{HEADER.replace('_', ' ').title()}417,,4.2,,,Très bien", "utf-8"),
        (f"{HEADER}417,,4.2\n{HEADER}00417,,,,,Très bien,,\n", "utf-8"),
    ],
)
def test_sheets_as_people_save_them(sheet, text, encoding):
    first, second = grades_with(sheet, text, encoding=encoding)
    assert (first.status, first.final, first.comment) == ("graded", 16.3, "Très bien")
    assert (second.status, second.final, second.owed) == ("needs_marks", 15, (ESSAY,))


def test_late_students_are_only_appended(sheet):
    before = f'Mine;{HEADER.replace(",", ";")}"é";b;;"4,5";;;"two\nlines"'.encode("cp1252")
    sheet.write_bytes(before)
    update_marks(sheet.parent, CLASS)
    assert sheet.read_bytes() == before + b"\r\n;'00417;'=1+1;;;;\r\n"


def test_a_new_check_and_a_name_outside_the_code_page(sheet):
    sheet.write_bytes(f'{HEADER}b,,4,,,"é, bien"\r\n'.encode("cp1252"))
    roster = roster_of(
        standing("b", 1), standing("c", 1, name="样本"), manual=[ManualCheck("plot", "A plot", 2, True)]
    )
    update_marks(sheet.parent, roster)
    header = f"\ufeff{HEADER.strip()},A plot (extra; out of 2) [plot]\r\n"
    assert sheet.read_bytes().decode() == f'{header}b,,4,,,"é, bien",\r\nc,样本,,,,,\r\n'


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("b,,five", "line 2: For b, test_lab.py::test_essay: 'five' is not a number"),
        ("b,,nan", "not a number"),
        ("b,,5.5", "not between 0 and 5"),
        ("b,,-1", "not between 0 and 5"),
        ("b,,,170", "not between 0 and 40"),
        ('b,,"1,250"', "could be 1250 or 1.250"),
        ("b,,4,5,,,good", "more cells than the header"),
        ("b,,4\nb,,3", "line 3: .* differs from line 2"),
        ("b,,,,3/10/2031", "could be 10 Mar 2031 or 03 Oct 2031"),
        ("b,,,,10 March", "needs a year"),
        ("b,,,,47917", "not a number of days"),
        ("b,,,,2031-03-10 12:00 CST", "is not a date"),
        ("b,,,,2031-03-01", "before the deadline"),
    ],
)
def test_a_slip_withholds_one_grade_and_changes_nothing(sheet, row, message):
    roster = roster_of(standing("b", 15), standing("c", 9), manual=[ESSAY], late=POLICY)
    first, second = grades_with(sheet, HEADER + row, roster)
    assert (first.status, first.final, second.final) == ("marks_error", None, 9)
    [problem] = update_marks(sheet.parent, roster).problems
    assert re.search(message, problem)
    assert sheet.read_bytes() == (HEADER + row).encode()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("PK\x03\x04", "workbook"),
        (f'{HEADER}b,,4,,,"oops\n417,,3', "line 2: A quote"),
        ("student,overide\nb,3", "'overide' means 'override'"),
        ("student,override,Override\nb,3,4", "two columns"),
    ],
)
def test_an_unreadable_sheet_withholds_every_grade(sheet, text, message):
    assert [grade.final for grade in grades_with(sheet, text)] == [None, None]
    assert message in update_marks(sheet.parent, CLASS).problems[0]
    assert sheet.read_bytes() == text.encode()


def test_marks_for_nobody_are_reported(sheet):
    sheet.write_text(f"{HEADER}gone,,,,,\n4.17E+02,,3,,,\n", newline="")
    [problem] = read_marks(sheet.parent, CLASS).problems
    assert "line 3: The student '4.17E+02' is nobody's id" in problem


def test_a_new_column_never_covers_a_stray_cell(sheet):
    sheet.write_text("student,override\n,,a note\n")
    assert "more cells" in update_marks(sheet.parent, CLASS).problems[0]
    assert sheet.read_text() == "student,override\n,,a note\n"


def test_edits_saved_as_a_workbook_are_not_overlooked(sheet):
    update_marks(sheet.parent, CLASS)
    os.utime(sheet, (0, 1))
    sheet.with_suffix(".xlsx").touch()
    assert "marks.xlsx is newer" in read_marks(sheet.parent, CLASS).problems[0]


def test_no_score_is_never_a_zero(sheet):
    roster = roster_of(
        standing("a", 3, grader_error=True),
        standing("b", refused=True),
        standing("c"),
        standing("d", 0, has_files=False),
        standing("e", 0),
    )
    grades = grades_with(sheet, "student,override\n", roster)
    assert [grade.status for grade in grades] == [
        "grader_error",
        "refused",
        "not_graded",
        "no_files",
        "graded",
    ]
    assert [grade.final for grade in grades] == [None, None, None, None, 0]
    grades = grades_with(sheet, "student,override\na,0\nb,7\nc,ex", roster)
    assert [(grade.is_final, grade.final) for grade in grades[:3]] == [(True, 0), (True, 7), (True, None)]


@pytest.mark.parametrize(
    ("submitted", "extension", "days"),
    [
        ("2031-03-09T05:59:59Z", "", 0),
        ("2031-03-09T06:00:00Z", "", 1),
        ("2031-03-08T23:59:59", "", 0),
        ("2031-03-09T00:00:00", "", 1),
        ("2031-03-10T04:59:59Z", "", 1),
        ("2031-03-10T05:00:00Z", "", 2),
        ("2031-03-10T05:00:00Z", "1", 1),
        ("2031-03-10T05:00:00Z", "2 days", 0),
        ("2031-03-10T12:00:00", "1.5", 1),
        ("2031-03-10T23:00:00", "2031-03-10", 0),
        ("2031-03-10T23:00:00", "10.03.2031 12:00", 1),
        ("2031-03-14T23:00:00", "3/13/31 11:59 PM", 1),
        ("2031-03-14T23:00:00", "14-Mar-31", 0),
        ("2031-03-12T23:00:00", "11-Mar-31", 1),
    ],
)
def test_days_late(sheet, submitted, extension, days):
    roster = roster_of(standing("a", 15.1, submitted=datetime.fromisoformat(submitted)), late=POLICY)
    [grade] = grades_with(sheet, f"student,extension\na,{extension}", roster)
    assert (grade.raw, grade.days_late, grade.penalty) == (15.1, days, 2 * days)
    assert grade.final == [15.1, 13.1, 11.1][days]


def test_a_penalty_stops_at_zero_and_spares_an_override(sheet):
    roster = roster_of(*(standing(name, 3, submitted=datetime(2031, 3, 20)) for name in "ab"), late=POLICY)
    grades = grades_with(sheet, "student,override\nb,10", roster)
    assert [(grade.raw, grade.penalty, grade.final) for grade in grades] == [(3, 3, 0), (3, 0, 10)]


def test_the_policy_is_remembered_and_changed_in_part():
    assert policy(previous=POLICY) == POLICY
    assert policy("--deadline=none", previous=POLICY) is None
    gentler = policy("--grace=15", previous=POLICY)
    assert gentler.percent == 10
    assert [gentler.days_late(datetime(2031, 3, 9, 0, minute)) for minute in (14, 15)] == [0, 1]
    assert policy("--deadline=2031-03-08T23:59-06:00").due() == POLICY.due()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--deadline=2031-03-08"], "which clock"),
        (["--deadline=soon"], "is not a date"),
        (["--deadline=2031-03-08", "--timezone=Mars"], "no time zone 'Mars'"),
        (["--deadline=2031-03-08", "--timezone=UTC", "--late-penalty=nan"], "from 0 to 100"),
        (["--late-penalty=10"], "need a --deadline"),
    ],
)
def test_a_wrong_policy(words, message):
    with pytest.raises(FairmarkError, match=message):
        policy(*words)
