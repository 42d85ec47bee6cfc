"""Each platform's layout goes from download to upload through the real commands."""

import csv

import pytest
from support.downloads import as_folder, as_zip, zipped

pytestmark = pytest.mark.slow

LATE = ("--deadline=2031-03-04 23:59", "--timezone=America/Chicago", "--late-penalty=25")
CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (3106),A toy (3107)
    Points Possible,,,,,5.00,12.00
"Sample, A",4101,00417,sample-a,S1,4.50,{}
"Sample, A",4102,00418,sample-b,S1,,{}
"Sample, C",4103,00419,other-c,S1,EX,{}
"""


def canvas_upload(*grades):
    people = [
        '"Sample, A",4101,00417,sample-a',
        '"Sample, A",4102,00418,sample-b',
        '"Sample, C",4103,00419,other-c',
    ]
    rows = [f"{person},S1,{grade}\n" for person, grade in zip(people, grades, strict=True) if grade != ""]
    return "Student,ID,SIS User ID,SIS Login ID,Section,A toy (3107)\nPoints Possible,,,,,12.00\n" + "".join(
        rows
    )


@pytest.fixture
def right(toy_source):
    return toy_source()


@pytest.fixture
def wrong(toy_source):
    """It earns 7 of the 10 automatic points."""
    return toy_source("def countWords(text):\n    return None\n")


class Instructor:
    def __init__(self, fairmark, course, folder):
        self.fairmark, self.course, self.folder = fairmark, course, folder
        self.marks = folder / "out" / "marks.csv"

    def run(self, *words):
        process = self.fairmark(*words, "--course", self.course, cwd=self.folder)
        assert process.returncode == 0, process.stderr
        self.said = process.stdout

    def grade(self, download, *options):
        self.run("grade", "toy", download, "--out=out", "--seed=1", *options)

    def enter(self, heading, values):
        with self.marks.open(encoding="utf-8-sig", newline="") as file:
            header, *rows = csv.reader(file)
        [column] = [index for index, cell in enumerate(header) if heading in cell]
        for row in rows:
            row[column] = values.get(row[0].lstrip("'"), row[column])
        with self.marks.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])

    def export(self, platform, sheet, encoding="utf-8"):
        (self.folder / "sheet.csv").write_bytes(sheet.encode(encoding))
        self.run("export", "out", "--to", platform, "--sheet=sheet.csv", "--out=upload.csv")
        return (self.folder / "upload.csv").read_bytes().decode(encoding)

    def table(self, *columns):
        with (self.folder / "out" / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            return [tuple(row[column] for column in columns) for row in csv.DictReader(file)]


@pytest.fixture
def instructor(fairmark, toy, tmp_path):
    return Instructor(fairmark, toy, tmp_path)


def test_canvas_with_a_bad_zip_and_a_late_arrival(instructor, tmp_path, right, wrong):
    files = {"samplea_4101_801_toy-1.py": right, "samplea_4102_802_toy.zip": zipped({"../toy.py": right})}
    instructor.grade(as_zip(tmp_path, files | {"stray.txt": ""}))
    assert "stray.txt" in instructor.said
    sheet = CANVAS.format("", "", "")
    assert instructor.export("canvas", sheet) == canvas_upload("", "", "")
    assert "waiting for manual marks (1):\n  4101" in instructor.said

    instructor.enter("essay", {"4101": "1.5"})
    instructor.enter("override", {"4102": "6"})
    assert instructor.export("canvas", sheet) == canvas_upload(11.5, 6, "")
    assert instructor.table("score", "status") == [("11.5", "graded"), ("6", "graded")]

    entered = instructor.marks.read_bytes()
    instructor.grade(as_zip(tmp_path, files | {"samplec_LATE_4103_803_toy.py": wrong}))
    assert instructor.marks.read_bytes() == entered + b"4103,samplec,,,,\r\n"
    instructor.enter("essay", {"4103": "2"})
    assert instructor.export("canvas", sheet) == canvas_upload(11.5, 6, 9)


def test_moodle(instructor, tmp_path, right, wrong):
    files = {
        "Sample É_6203_assignsubmission_file/toy.py": right,
        "Sample É_6204_assignsubmission_file/work.zip": zipped({"work/toy.py": wrong}),
        "Sample C_6205_assignsubmission_onlinetext/onlinetext.html": "<p>See my email.</p>",
    }
    sheet = (
        '\ufeffIdentifier,"Full name",Grade,"Maximum Grade","Last modified (grade)"\r\n'
        "Participant 6204,Sample É,{},12.00,-\r\n"
        "Participant 6203,Sample É,{},12.00,-\r\n"
        '"Participant 6205","Sample C",,12.00,-\r\n'
    )
    instructor.grade(as_zip(tmp_path, files))
    instructor.enter("essay", {"6203": "2", "6204": "0.25", "6205": "0"})
    assert instructor.export("moodle", sheet.format("", "")) == sheet.format(7.25, 12)
    assert "handed in no files (1):\n  6205" in instructor.said


def test_blackboard(instructor, tmp_path, right, wrong):
    files = {}
    for user, time, source in [
        ("s_a", "03-09-00", wrong),
        ("s_a", "04-23-59", right),
        ("s_b", "05-00-00", right),
    ]:
        attempt = f"A toy_{user}_attempt_2031-03-{time}-30"
        files |= {
            f"{attempt}.txt": f"Name: Sample ({user})\nAssignment: A toy\n",
            f"{attempt}_toy.py": source,
        }
    sheet = (
        '"Last Name"\t"Username"\t"Total [Total Pts: up to 12 Score] |1"\t"toy [Total Pts: 12 Score] |2"\r\n'
        '"É"\t"s_a"\t""\t"{}"\r\n"É"\t"s_b"\t""\t"{}"\r\n'
    )
    instructor.grade(as_zip(tmp_path, files), *LATE)
    instructor.enter("essay", {"s_a": "1", "s_b": "1"})
    assert instructor.export("blackboard", sheet.format("Needs Grading", ""), "utf-16") == (
        '"Last Name"\t"Username"\t"toy [Total Pts: 12 Score] |2"\r\n"É"\t"s_a"\t"11"\r\n"É"\t"s_b"\t"8"\r\n'
    )
    assert instructor.table("raw", "penalty", "score") == [("11", "0", "11"), ("11", "3", "8")]


def test_sakai(instructor, tmp_path, right, wrong):
    sheet = '"A toy","SCORE_GRADE_TYPE"\n""\n"Display ID","ID","grade"\n"007","007","{}"\n"b","b","{}"\n'
    files = {"A toy/grades.csv": sheet.format("", "")}
    for user, source in [("007", right), ("b", wrong)]:
        files[f"A toy/Sample, A({user})/timestamp.txt"] = "2031-03-06T12:00:00Z"
        files[f"A toy/Sample, A({user})/Submission attachment(s)/toy.py"] = source
    instructor.grade(as_zip(tmp_path, files), *LATE)
    instructor.enter("essay", {"007": "2", "b": "2"})
    instructor.enter("extension", {"007": "6 Mar 2031"})
    assert instructor.export("sakai", sheet.format("", "")) == sheet.format(12, 3)


def test_a_gradescope_group_goes_to_canvas(instructor, tmp_path, right):
    metadata = (
        "submission_7:\n  :submitters:\n  - :name: A\n    :sid: '00417'\n  - :name: C\n    :sid: '00419'\n"
        "  :created_at: 2031-03-04 22:00:00.000000000 -08:00\n"
    )
    files = {"export/submission_metadata.yml": metadata, "export/submission_7/toy.py": right}
    instructor.grade(as_zip(tmp_path, files), *LATE)
    instructor.enter("essay", {"00417": "2", "00419": "1"})
    assert instructor.export("canvas", CANVAS.format("", "", "")) == canvas_upload(9, "", 8)


def test_clones_go_to_canvas(instructor, tmp_path, right, wrong):
    files = {}
    for login, source in [("sample-a", right), ("other-c", wrong), ("auditor", right)]:
        files |= {f"toy-{login}/toy.py": source, f"toy-{login}/.git/HEAD": ""}
    instructor.grade(as_folder(tmp_path, files))
    instructor.enter("essay", {"toy-sample-a": "0", "toy-other-c": "0", "toy-auditor": "0"})
    assert instructor.export("canvas", CANVAS.format("", "", "")) == canvas_upload(10, "", 7)
    assert "no such id (1):\n  toy-auditor" in instructor.said
