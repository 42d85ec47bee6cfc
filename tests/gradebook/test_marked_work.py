"""Marks over several runs: none is dropped, and none counts for work that it was not given for."""

import csv
from datetime import datetime

import pytest
from support.classes import column

from fairmark.classroom.folder import open_folder
from fairmark.classroom.run import Run
from fairmark.core.errors import FairmarkError, SubmissionRefused
from fairmark.core.result import CheckResult, Result
from fairmark.gradebook.grades import final_grades
from fairmark.gradebook.marks import read_marks
from fairmark.gradebook.roster import ROSTER, Check, ManualCheck, Roster, read_roster
from fairmark.platforms.entries import Download, Entry, Student
from fairmark.submission.files import Submission
from fairmark.views.summary import describe

ESSAY = "The essay (out of 2) [t.py::test_essay]"
CONFIRMED = "Delete the ? to let the grade stand [confirmed]"
LAB = Roster(
    assignment="lab",
    title="Lab",
    max_score=12,
    layout="folders",
    manual=[ManualCheck("t.py::test_essay", "The essay.", 2, target="essay.txt")],
    automatic=[
        Check("t.py::test_sum", "Numbers are added.", 6, target="add"),
        Check("t.py::test_small", "Few words are counted.", 3, target="count"),
        Check("t.py::test_large", "Many words are counted.", 1, target="count"),
    ],
)


class Folder:
    """An output folder. Work is one line of text, which says how its grading goes; None is no files."""

    def __init__(self, path):
        self.path, self.sheet, self.provenance = path, path / "marks.csv", {"grader": "1"}
        self.suspicion = "It looks labels up."

    def grade(
        self, works, layout="folders", drop_absent=False, stop=False, meanwhile=lambda: None, **details
    ):
        download = Download(layout, [self._entry(*each, details) for each in works.items()], [])
        with open_folder(self.path, self.path.with_name("download")) as folder:
            previous = read_roster(self.path) if (self.path / ROSTER).exists() else None
            run = Run(folder, download, LAB, [], lambda _: self.provenance, previous, drop_absent)
            pending = run.survey(is_first=True)
            if stop:
                return None
            meanwhile()
            run.collect(((index, self._attempt(run, index)) for index in pending), lambda: None)
            return describe(run.finish(), self.path)

    def _entry(self, student, work, details):
        def read(_):
            if work.startswith("unsafe"):
                raise SubmissionRefused("It leads out of the submission.")
            return Submission({"lab.py": work.encode()})

        who = Student(id=student, stem=student, has_files=work is not None, **details)
        return Entry(who, read, lambda: work)

    def _attempt(self, run, index):
        try:
            return run.work(index, self._result)
        except RuntimeError as error:
            return error

    def _result(self, submission):
        work = submission.files["lab.py"].decode()
        if "crash" in work:
            raise RuntimeError("The worker died.")
        checks = [
            CheckResult(
                id=check.id,
                title=check.title,
                target=check.target,
                verdict="wrong" if check.target in work else "passed",
                score=0 if check.target in work else check.points,
                max_score=check.points,
            )
            for check in LAB.automatic
        ]
        return Result(
            assignment="lab",
            seed=1,
            score=sum(check.score for check in checks),
            max_score=12,
            checks=checks,
            held=[self.suspicion] if "suspect" in work else [],
            leaderboard={"accuracy": 1},
            sources=["lab.py"],
            provenance=self.provenance | {"submission": submission.digest()},
        )

    def rows(self):
        with self.sheet.open(encoding="utf-8-sig", newline="") as file:
            return {row["student"]: row for row in csv.DictReader(file)}

    def enter(self, heading, **cells):
        rows = [row | {heading: cells.get(id, row.get(heading, ""))} for id, row in self.rows().items()]
        with self.sheet.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)

    def confirm(self, student):
        self.enter(CONFIRMED, **{student: self.rows()[student][CONFIRMED].removesuffix("?")})

    def marks(self):
        return read_marks(self.path, read_roster(self.path))

    def finals(self):
        """Each final grade as `export` finds it, or else the status."""
        grades = final_grades(read_roster(self.path), self.marks())
        return {each.student.id: each.final if each.status == "graded" else each.status for each in grades}

    def text(self, name):
        return (self.path / name).read_text(encoding="utf-8")


CLASS = {"a": "right", "b": "add is wrong"}


@pytest.fixture
def out(tmp_path):
    """A class whose essays are marked, which makes 12 and 5."""
    folder = Folder(tmp_path / "out")
    folder.grade(CLASS)
    folder.enter(ESSAY, a="2", b="1")
    return folder


@pytest.mark.parametrize(
    ("override", "extension"),
    [
        ("Override grade", "Extension (days)"),
        ("FINAL SCORE OVERRIDE", "Extension date"),
        ("overrides", "Extensions"),
    ],
)
def test_retyped_headings_are_read(out, override, extension):
    text = f"student,{ESSAY},{override},{extension},Comments\na,2,3,,\nb,1,,2,Ill\n"
    out.sheet.write_text(text)
    out.grade(CLASS)
    marks = out.marks()
    assert out.finals() == {"a": 3, "b": 5}
    assert (marks.students["b"].extension.days, marks.students["b"].comment) == (2, "Ill")
    assert out.sheet.read_text() == text


@pytest.mark.parametrize(
    ("headings", "complaint"),
    [
        ("Note finale,extension,x", "No column is headed 'override'. If the column 'Note finale'"),
        (",extension,x", "the unnamed column 2"),
        ("Extension (hours),extension,override", "'Extension (hours)' means 'extension'"),
        ("Override grade,extension,override", "two columns for override"),
        ("count,extension,override", "[t.py::test_small] or [t.py::test_large]"),
    ],
)
def test_a_doubtful_heading_is_refused_by_name(out, headings, complaint):
    out.sheet.write_text(f"student,{headings}\na,2,,\n")
    assert complaint in out.grade(CLASS)
    assert set(out.finals().values()) == {"marks_error"}


@pytest.mark.parametrize("heading", ["Bonus", "Score", "Gone (out of 2) [t.py::test_gone]"])
def test_any_other_column_is_reported_until_it_is_called_ones_own(out, heading):
    out.enter(heading, a="1")
    out.enter("# Section", a="3")
    said = out.grade(CLASS)
    assert f"The column {heading!r} is not used" in said
    assert "is not used" in out.text("report.html")
    assert "Section" not in said
    assert out.finals() == {"a": 12, "b": 5}


@pytest.mark.parametrize("new_name", ["marks final.csv", None])
def test_a_missing_sheet_is_not_taken_for_a_blank_one(out, fairmark, new_name):
    saved = out.sheet.read_bytes()
    out.sheet.rename(out.path / new_name) if new_name else out.sheet.unlink()
    process = fairmark("export", out.path, "--to", "blackboard", "--out", out.path / "upload.csv")
    assert process.returncode == 2
    assert "marks.csv is missing" in process.stderr
    assert (new_name or "Put it back") in out.grade(CLASS)
    assert not out.sheet.exists()
    out.sheet.write_bytes(saved)
    assert out.finals() == {"a": 12, "b": 5}


def test_a_fresh_start_says_what_was_lost(out):
    out.grade(CLASS)
    out.sheet.write_text("student,name\n")
    assert "For b, t.py::test_essay: 1 was entered earlier, and is gone." in out.grade(CLASS)
    assert list(out.rows()) == ["a", "b"]


def test_export_reports_a_copy_of_the_sheet(out, fairmark):
    (out.path / "Copy of marks.csv").write_bytes(out.sheet.read_bytes())
    process = fairmark("export", out.path, "--to", "blackboard", "--out", out.path / "upload.csv")
    assert "Copy of marks.csv is not read" in process.stdout


@pytest.mark.parametrize(
    "heading", ["t.py::test_sum", "Mine [t.py::test_sum]", "test_sum", "Numbers are added (out of 6)", "add"]
)
def test_a_mark_replaces_an_automatic_score(out, heading):
    out.enter(heading, a="5.5", b="4")
    assert out.finals() == {"a": 11.5, "b": 9}
    assert "replace the automatic score of t.py::test_sum" in out.grade(CLASS)
    assert column(out.path, "automatic") == {"a": "9.5", "b": "8"}
    assert "Marked by the course staff" in out.text("feedback/b.html")
    out.enter(heading, a="", b="7")
    assert out.finals() == {"a": 12, "b": "marks_error"}


@pytest.mark.parametrize(
    ("before", "heading", "mark", "final"),
    [
        (None, "override", "0", 0),
        (None, "override", "excused", "excused"),
        ("unsafe", "override", "3", 3),
        ("crash", "override", "3", 3),
        ("first", ESSAY, "1", 11),
        ("add is wrong", "test_sum", "2", "needs_marks"),
    ],
)
def test_a_mark_for_earlier_work_waits_to_be_confirmed(tmp_path, before, heading, mark, final):
    out = Folder(tmp_path / "out")
    out.grade({"c": before})
    out.enter(heading, c=mark)
    for _ in range(2):
        assert "Marked before new work arrived (1):\n  c: Given for earlier work" in out.grade(
            {"c": "second"}
        )
        assert (out.finals(), column(out.path, "score")) == ({"c": "unconfirmed"}, {"c": ""})
    assert "Given for earlier work" in out.text("report.html")
    assert "marked an earlier version" in out.text("feedback/c.html")
    assert out.rows()["c"][heading] == mark
    out.confirm("c")
    assert out.finals() == {"c": final}
    out.grade({"c": "second"})
    assert out.finals() == {"c": final}

    confirmed = out.sheet.read_bytes()
    out.grade({"c": "third"})
    out.sheet.write_bytes(confirmed)  # It was open in a spreadsheet all along.
    assert out.finals() == {"c": "unconfirmed"}


def test_a_new_mark_or_the_old_work_answers_the_question(out):
    out.grade({"a": "new", "b": "new"})
    out.enter(ESSAY, a="1.5")
    assert out.finals() == {"a": 11.5, "b": "unconfirmed"}
    out.grade({"a": "new", "b": CLASS["b"]})
    assert out.finals() == {"a": 11.5, "b": 5}
    assert [row[CONFIRMED] for row in out.rows().values()] == ["", ""]


def test_a_bare_yes_confirms_nothing(out):
    out.grade({"a": "new"})
    out.enter(CONFIRMED, a="yes")
    assert "does not say which work" in out.marks().problems[0]


def test_a_new_grader_leaves_the_marks_standing(out):
    out.provenance = {"grader": "2"}
    assert "2 graded now" in out.grade(CLASS)
    assert out.finals() == {"a": 12, "b": 5}


def test_new_work_is_noticed_while_the_sheet_is_unreadable(out):
    saved = out.sheet.read_bytes()
    out.sheet.write_bytes(saved + b'"')
    for _ in range(2):
        out.grade(CLASS | {"a": "new"})
    out.sheet.write_bytes(saved)
    assert out.finals() == {"a": "unconfirmed", "b": 5}


def test_new_work_is_noticed_by_a_run_that_is_killed(out):
    out.grade(CLASS | {"c": None})
    out.enter("override", c="0")
    out.grade(CLASS | {"c": "late"}, stop=True)
    assert out.finals()["c"] == "unconfirmed"


def test_a_mark_saved_during_a_run_is_for_the_earlier_work(out):
    out.grade(CLASS | {"a": "new"}, meanwhile=lambda: out.enter("override", a="3"))
    assert out.finals() == {"a": "unconfirmed", "b": 5}


def test_one_refused_hand_in_is_told_from_another(out):
    out.grade({"a": "unsafe.zip"})
    out.enter("override", a="3")
    out.grade({"a": "unsafe.zip"})
    assert out.finals()["a"] == 3
    out.grade({"a": "unsafe again.zip"})
    assert out.finals()["a"] == "unconfirmed"


def test_a_damaged_history_holds_every_grade(out):
    (out.path / "marked.json").write_text("{")
    assert "marked.json is damaged" in out.grade(CLASS)
    assert set(out.finals().values()) == {"marks_error"}


@pytest.mark.parametrize("late", [{"c": "late"}, {"a": None, "b": None, "c": "late"}])
def test_a_late_download_joins_the_class(out, late):
    out.enter("comment", b="See me.")
    said = out.grade(late)
    assert "3 students; 1 graded now, 2 unchanged" in said
    assert "Kept from an earlier download: 2 students" in said
    assert out.finals() == {"a": 12, "b": 5, "c": "needs_marks"}
    page = out.text("feedback/b.html")
    assert "See me." in page
    assert page.count("add is wrong") == 1
    assert "0 graded now" in out.grade(CLASS)
    assert list(out.finals()) == ["a", "b", "c"]


def test_an_absent_student_gets_no_score_from_an_outdated_grader(out):
    out.provenance = {"grader": "2"}
    assert "a: Changed since it was graded: the grader. Grade the download" in out.grade({"c": "late"})
    assert out.finals() == {"a": "not_graded", "b": "not_graded", "c": "needs_marks"}
    out.grade(CLASS)
    assert out.finals() == {"a": 12, "b": 5, "c": "needs_marks"}


def test_emailed_work_joins_a_platforms_class(tmp_path):
    out = Folder(tmp_path / "out")
    out.grade(CLASS, "moodle", name="A Sample", submitted=datetime(2031, 3, 4))
    out.grade({"a": "new"})
    roster = read_roster(out.path)
    assert (roster.layout, roster.standings[0].student.name) == ("moodle", "A Sample")
    with pytest.raises(FairmarkError, match="The class is from Moodle"):
        out.grade({"c": "late"}, "canvas")
    with pytest.raises(FairmarkError, match="has 'A' and the class has 'a'"):
        out.grade({"A": "late"})


def test_the_marks_of_a_dropped_student_wait(out):
    out.grade({"c": "late"}, drop_absent=True)
    assert "The marks of a wait" in out.grade({"c": "late"})
    assert not out.marks().problems
    out.grade(CLASS | {"b": "new"})
    assert out.finals() == {"a": 12, "b": "unconfirmed", "c": "needs_marks"}


def test_held_work_has_no_grade_until_a_person_looks(out, fairmark):
    works = CLASS | {"c": "suspect, and add is wrong"}
    out.grade(works)
    out.enter(ESSAY, c="2")
    for download in (works, {"a": CLASS["a"]}):
        assert "Held until a person looks (1):\n  c: It looks labels up." in out.grade(download)
        assert (out.finals()["c"], column(out.path, "score")["c"]) == ("held", "")
    attention, _, leaderboard = out.text("report.html").partition('<section id="leaderboard">')
    assert "It looks labels up." in attention
    assert ("b.html" in leaderboard, "c.html" in leaderboard) == (True, False)
    assert "will look at this work" in out.text("feedback/c.html")
    assert "labels" not in out.text("feedback/c.html")
    fairmark("export", out.path, "--to", "blackboard", "--unfinished", "--out", out.path / "upload.csv")
    assert ('"b"' in out.text("upload.csv"), '"c"' in out.text("upload.csv")) == (True, False)

    out.confirm("c")
    out.grade(works)
    assert out.finals()["c"] == 6
    out.provenance, out.suspicion = {"grader": "2"}, "Another reason."
    out.grade(works)
    assert out.finals()["c"] == "held"
    out.enter("override", c="12")
    assert out.finals()["c"] == 12
