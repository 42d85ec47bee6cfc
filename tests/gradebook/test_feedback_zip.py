"""`export --feedback`, from a download to a zip that is read by the rules of each platform's importer."""

import csv
import html
import io
import re
import zipfile

import pytest
from support.downloads import as_zip

from fairmark.classroom.folder import open_folder
from fairmark.classroom.run import Run
from fairmark.cli import parse
from fairmark.core.errors import FairmarkError
from fairmark.core.result import CheckResult, Result
from fairmark.gradebook.roster import Roster
from fairmark.platforms.download import read_download

COMMENT = '=Très "bien": x < y & z\nSee me.'
AS_HTML = "<p>=Tr&#232;s &#34;bien&#34;: x &#60; y &#38; z<br>See me.</p>"
CANVAS = {
    "samplea_LATE_4101_88002_lab.py": "# one",
    "samplea_LATE_4101_88003_plot.png": "",
    "group_2_4102_88004_lab.py": "# two",
    "samplec_4103_88005_lab.py": "# held",
}
MOODLE = {
    "Sample A_6203_assignsubmission_file/lab.py": "# one",
    "Team Blue_6204_assignsubmission_file/lab.py": "# two",
}
WORKSHEET = """\
{},Full name,Group,Grade,Maximum Grade,Last modified (grade),{}
Participant 6203,Sample A,,,20.00,-,Older.
Participant 6204,Sample B,,,20.00,-,Not ours.
Participant 7,Sample C,Team Blue,,20.00,-,Kept.
Participant 8,Sample D,Team Blue,,20.00,-,
"""
SPANISH = '"Tarea";"SCORE_GRADE_TYPE"\n""\n"Identificador";"ID";"Apellido";"Nombre";"Calificación"\n'


def judge(submission):
    code = submission.files["lab.py"].decode()
    facts = {"target": "f", "verdict": "wrong", "score": 0, "max_score": 1, "repair": "STAFF-REPAIR"}
    checks = [
        CheckResult(id="open", title="Open.", message="f() returned 1", **facts),
        CheckResult(id="secret", title="Hidden.", hidden=True, message="STAFF-HIDDEN", **facts),
    ]
    held = ["STAFF-HELD"] if "held" in code else []
    facts = {"assignment": "lab", "seed": 0, "max_score": 20, "sources": ["lab.py"]}
    return Result(
        score=7.5, checks=checks, held=held, provenance={"submission": submission.digest()}, **facts
    )


@pytest.fixture
def send(tmp_path):
    """Grades a download, then enters a comment and an override, and exports with no second run."""

    def run(files, platform, sheet=None, feedback="back.zip"):
        path, out = as_zip(tmp_path, files), tmp_path / "out"
        download = read_download(path, expected=["lab.py"])
        roster = Roster(assignment="lab", title="Lab 2", max_score=20, layout=download.layout)
        with open_folder(out, path) as folder:
            run = Run(folder, download, roster, [], lambda _: {})
            run.collect(((i, run.work(i, judge)) for i in run.survey(is_first=True)), lambda: None)
            run.finish()
        first = download.entries[0].student.id
        with (out / "marks.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["student", "override", "comment"], [first, "19", COMMENT]])
        words = ["export", str(out), f"--to={platform}", f"--out={tmp_path / 'up.csv'}"]
        if sheet:
            (tmp_path / "sheet.csv").write_text(sheet, encoding="utf-8")
            words.append(f"--sheet={tmp_path / 'sheet.csv'}")
        args = parse(words + [f"--feedback={tmp_path / feedback}"] * bool(feedback))
        assert args.run(args) == 0
        packed = {}
        if feedback:
            with zipfile.ZipFile(tmp_path / feedback) as archive:
                packed = {name: archive.read(name).decode() for name in archive.namelist()}
        assert "STAFF-" not in str(packed)
        return packed, (tmp_path / "up.csv").read_bytes().decode()

    return run


def whose(page):
    [word] = re.findall(r"# (one|two|held)", page)
    return word


def test_canvas_finds_each_user_and_an_attachment_of_theirs(send):
    packed, _ = send(CANVAS, "canvas")
    found = {
        tuple(part for part in name.split("_") if part.isdigit())[:2]: page for name, page in packed.items()
    }
    assert {key: whose(page) for key, page in found.items()} == {
        ("4101", "88002"): "one",
        ("4102", "88004"): "two",
    }
    page = found["4101", "88002"]
    assert "<dd>19 <small>" in page
    assert COMMENT in html.unescape(page)
    assert "feedback.html" in page[:200]  # It arrives under the name lab.py.


def test_canvas_anonymous_work(send):
    packed, _ = send({"LATE_anon_a1B2c_88002_lab.py": "# one"}, "canvas")
    assert list(packed) == ["anon_a1B2c_88002_feedback.html"]


@pytest.mark.parametrize("headings", [("Identifier", "Feedback comments"), ("ID", "Feedback als Kommentar")])
def test_moodle_gets_a_page_for_each_member_and_comments_in_its_worksheet(send, capsys, headings):
    packed, sheet = send(MOODLE, "moodle", WORKSHEET.format(*headings))
    parts = {name: re.fullmatch(r"[^_/]+_(\d+)_assignsubmission_file/feedback.html", name) for name in packed}
    assert {parts[name][1]: whose(page) for name, page in packed.items()} == {
        "6203": "one",
        "7": "two",
        "8": "two",
    }
    assert [row[-1] for row in csv.reader(io.StringIO(sheet))][1:] == [AS_HTML, "Not ours.", "Kept.", ""]
    assert (
        "Replaced a comment that was in the sheet (1):\n  6203 (Sample A): Older.\n"
        in capsys.readouterr().out
    )


def test_sakai_gets_grades_comments_and_pages_in_one_folder(send):
    files = {
        "Lab/Sample, A(sa)/Submission attachment(s)/lab.py": "# one",
        "Lab/Timestamp, Of comments(sb)/Submission attachment(s)/lab.py": "# two",
        "Lab/Sample, A(sa)/Feedback Attachment(s)/": "",
        "Lab/Timestamp, Of comments(sb)/Feedback Attachment(s)/": "",
        "Lab/Timestamp, Of comments(sb)/Feedback Attachment(s) (1)/old.txt": "",
    }
    packed, sheet = send(files, "sakai")
    assert packed.pop("Assignment/grades.csv") == sheet
    assert packed.pop("Assignment/Sample, A(sa)/comments.txt") == AS_HTML
    assert {name: whose(page) for name, page in packed.items()} == {
        "Assignment/Sample, A(sa)/Feedback Attachment(s)/feedback.html": "one",
        "Assignment/Timestamp, Of -(sb)/Feedback Attachment(s)/feedback.html": "two",
    }


@pytest.mark.parametrize(
    ("folder", "login"),
    [("Ejemplo, P(pe)", "pe"), ("5f0c1a2b-0000-4000-8000-000000000001 anónimo",) * 2],
)
def test_sakai_gets_its_folder_in_the_downloads_language(send, tmp_path, folder, login):
    files = {f"Tarea/{folder}/Adjuntos de la entrega/lab.py": "# one", "Tarea/grades.csv": ""}
    sheet = f'{SPANISH}"{login}";"{login}";"";"";""\n'
    with pytest.raises(FairmarkError, match="named in your language"):
        send(files, "sakai", sheet)
    assert not (tmp_path / "up.csv").exists()
    packed, _ = send(files | {f"Tarea/{folder}/Adjuntos al comentario/": ""}, "sakai", sheet)
    assert whose(packed[f"Assignment/{folder}/Adjuntos al comentario/feedback.html"]) == "one"


def test_blackboard_takes_comments_beside_their_own_column_and_no_zip(send, capsys):
    files = {f"Lab 2_{user}_attempt_2031-03-04-21-07-55_lab.py": "# one" for user in ("sa", "sb")}
    comments = "Grading Notes,Notes Format,Feedback to Learner,Feedback Format"
    sheet = "Username,{} [Total Pts: 20] |1,{} [Total Pts: 20] |2,{}\nsa,,,Note,,,\nsb,,,,,Kept,SMART_TEXT\n"
    _, upload = send(files, "blackboard", sheet.format("Quiz", "Lab 2", comments), feedback="")
    assert list(csv.reader(io.StringIO(upload))) == [
        ["Username", "Lab 2 [Total Pts: 20] |2", "Feedback to Learner", "Feedback Format"],
        ["sa", "19", AS_HTML, "HTML"],
        ["sb", "7.5", "Kept", "SMART_TEXT"],
    ]
    _, upload = send(files, "blackboard", sheet.format("Lab 2", "Quiz", comments), feedback="")
    assert "Feedback" not in upload
    assert "no column for 1 comment." in capsys.readouterr().out
    with pytest.raises(FairmarkError, match="Blackboard takes no zip"):
        send(files, "blackboard")


def test_only_an_earlier_zip_of_feedback_is_overwritten(send):
    assert send(CANVAS, "canvas") == send(CANVAS, "canvas")
    with pytest.raises(FairmarkError, match="would overwrite"):
        send(CANVAS, "canvas", feedback="download.zip")
    with pytest.raises(FairmarkError, match=r"ends in \.zip"):
        send(CANVAS, "canvas", feedback="out/marks.csv")


def test_canvas_needs_its_own_download(send):
    with pytest.raises(FairmarkError, match="Canvas needs the number of a file"):
        send({"sa/lab.py": "# one", "sb/lab.py": "# two"}, "canvas")
