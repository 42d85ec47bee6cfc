"""A graded folder that needs no sandbox, and a marker's window on it that needs no browser."""

import csv
import io
from contextlib import contextmanager

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from fairmark.classroom.folder import open_folder
from fairmark.classroom.refresh import catching_up
from fairmark.classroom.run import Run
from fairmark.core.result import Cells, CheckResult, Location, Result
from fairmark.gradebook.grades import final_grades
from fairmark.gradebook.marks import read_marks
from fairmark.gradebook.roster import ROSTER, Check, ManualCheck, Roster, read_roster
from fairmark.marking.app import create_app
from fairmark.marking.desk import Desk
from fairmark.platforms.entries import Download, Entry, Student
from fairmark.submission.files import Submission
from support.classes import started

ESSAY, ADD = "t.py::test_essay", "t.py::test_add"
RUBRIC = (("Names the cause", 2.0), ("Gives an example", 1.5), ("Too long", -0.1))
RIGHT, WRONG = (
    "def add(a, b):\n    return a + b\n",
    "import os\n\ndef add(a, b):\n    return a - b\n\nx = 1\n",
)
TOKEN = "the-token"


class Lab:
    """An essay for 4 points and a function for 6. Work is an essay's text, or a dict of files."""

    def __init__(self, path, works, rubric=RUBRIC):
        self.path, self.rubric, self.points = path, rubric, 4.0
        self.grade(works)

    def grade(self, works, meanwhile=lambda: None):
        manual = [ManualCheck(ESSAY, "Why?", self.points, target="essay.md", rubric=self.rubric)]
        about = {"assignment": "lab", "title": "Lab", "max_score": 10.0, "layout": "folders"}
        roster = Roster(**about, manual=manual, automatic=[Check(ADD, "It adds.", 6.0, target="add")])
        download = Download("folders", [_entry(*each) for each in works.items()], [])
        with catching_up(self.path), open_folder(self.path, self.path.with_name("download")) as folder:
            previous = read_roster(self.path) if (self.path / ROSTER).exists() else None
            run = Run(folder, download, roster, [], lambda _: {}, previous)
            pending = run.survey(is_first=True)
            meanwhile()
            run.collect(((index, run.work(index, _result)) for index in pending), lambda: None)
            return run.finish()

    def marks(self):
        return read_marks(self.path, read_roster(self.path))

    def finals(self):
        """Each final grade as `export` finds it, or else the status."""
        grades = final_grades(read_roster(self.path), self.marks())
        return {each.student.id: each.final if each.status == "graded" else each.status for each in grades}

    def type_in_sheet(self, column, **cells):
        with (self.path / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        index = next(index for index, heading in enumerate(header) if column in heading)
        for row in rows:
            row[index] = cells.get(row[0], row[index])
        with (self.path / "marks.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])

    def page(self, student):
        return (self.path / "feedback" / f"{student}.html").read_text(encoding="utf-8")


def _entry(student, work):
    files = {"lab.py": RIGHT} | (work if isinstance(work, dict) else {"essay.md": work})
    files = {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
    return Entry(Student(id=student, stem=student, name=f"Name of {student}"), lambda _: Submission(files))


def _result(submission):
    source = min(name for name in submission.files if name.endswith("lab.py"))
    code = submission.files[source].decode()
    added = CheckResult(id=ADD, title="It adds.", target="add", verdict="passed", score=6, max_score=6)
    if "a + b" not in code:
        added.verdict, added.score, added.message = "wrong", 0, "add(1, 1) was not 2."
        added.behaviour = "minus" if "a - b" in code else "other"
    if "a - b" in code:
        added.location = Location("lab.py", code[: code.index("a - b")].count("\n") + 1)
        added.repair, added.repair_points = "@@ -4 +4 @@\n-    return a - b\n+    return a + b\n", 6
    essay = CheckResult(id=ESSAY, title="Why?", target="essay.md", verdict="manual", score=0, max_score=4)
    if "questions.ipynb" in submission.files:  # The essay is its second cell, unless that is untouched.
        essay.answer = Cells("questions.ipynb", [] if b"TODO" in submission.files["questions.ipynb"] else [2])
    return Result(
        assignment="lab",
        seed=1,
        score=added.score,
        max_score=10,
        checks=[added, essay],
        held=["It looks labels up."] if "suspect" in code else [],
        sources=[source],
        provenance={"submission": submission.digest()},
    )


class Window:
    """Speaks to the app as its script does. It sees others' changes only when it looks or edits."""

    def __init__(self, lab, marker="Ana", question=ESSAY, desk=None):
        self.desk = desk or Desk(lab.path)
        self.client = create_app(self.desk, TOKEN).test_client()
        self.place = {"marker": marker, "window": f"{marker}'s", "question": question}
        self.rows, self.reply = {}, {"stamp": "", "version": 0}
        self.look()

    def look(self, **more):
        body = self.place | {"stamp": self.reply["stamp"], "version": self.reply["version"]} | more
        response = self.client.post(f"/{TOKEN}/visit", json=body, headers={"Origin": "http://localhost"})
        assert response.status_code == 200, response.text
        self.reply = response.json
        self.rows |= {row["id"]: row for row in self.reply["rows"]}
        return self.rows

    def do(self, action, students="", /, **details):
        """Gives the reason for a refusal, if there is one. `students` has a letter for each."""
        works = {student: self.rows[student]["work"] for student in students}
        self.look(edit={"do": action, **details}, students=works, seen=self.reply["version"])
        return self.reply["refusal"]

    def item(self, text):
        return next(item["id"] for item in self.reply["rubric"]["items"] if item["text"] == text)

    def give(self, text, students, is_given=True):
        return self.do("Give", students, item=self.item(text), is_given=is_given)

    def column(self, name):
        return {student: row.get(name) for student, row in self.look().items()}

    def get(self, address, **query):
        return self.client.get(f"/{TOKEN}/{address}", query_string=query)

    def answer(self, student, file=""):
        response = self.get("answer", question=self.place["question"], student=student, file=file)
        assert response.status_code == 200, response.text
        return response.text


@contextmanager
def serving(folder, *options):
    """The real command. Gives its process and its address."""
    with started("fairmark", "mark", folder, *(options or ("--port", 0))) as process:
        address = process.stdout.readline().strip()
        assert address.startswith("http://127.0.0.1:"), process.stderr.read()
        yield process, address


def pdf_of(*colours):
    """A PDF with a page of each colour."""
    data = io.BytesIO()
    with PdfPages(data) as pages:
        for colour in colours:
            pages.savefig(Figure(figsize=(4, 5), facecolor=colour))
    return data.getvalue()
