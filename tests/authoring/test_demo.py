"""`fairmark demo`, and the commands that it and the instructors' guide suggest."""

import os
import re
import shlex
import shutil
from collections import Counter
from types import SimpleNamespace

import pytest
from support import ROOT, TOY, needs_root
from support.classes import column, results, started
from support.marking import Window

pytestmark = pytest.mark.slow


def run_all(fairmark, commands, cwd):
    said = []
    for command in commands:
        process = fairmark(*shlex.split(command), cwd=cwd)
        assert process.returncode == 0, f"{command}: {process.stderr}"
        said.append(process.stdout)
    return said


@pytest.fixture(scope="module")
def guide(fairmark, tmp_path_factory):
    """A course in which the guide's commands have run, and what each printed."""
    # The toy course stands in for the packaged one, which is slower.
    course = shutil.copytree(TOY, tmp_path_factory.mktemp("guide") / "my course")
    text = (ROOT / "docs" / "instructors.md").read_text(encoding="utf-8").replace("markov", "toy")
    return course, run_all(fairmark, re.findall(r"^fairmark (.*)", text, re.MULTILINE), course)


def test_the_guide_runs_as_written(guide):
    toy, (_, first, again, exported) = guide
    assert "25 students from Blackboard; 24 graded now" in first
    assert "; 0 graded now" in again
    assert column(toy / "grades", "penalty")["sample-03"] == "1.2"
    assert "Wrote 0 grades" in exported  # The essays are not marked.


def test_the_class_is_varied_and_the_demo_can_be_repeated(fairmark, guide):
    toy, (said, *_) = guide
    out = toy / "fairmark-demo"
    assert (out / "report.html").as_uri() in said
    assert "rubric.pdf" in said
    checks = [check for result in results(out).values() for check in result["checks"]]
    assert {check["verdict"] for check in checks} >= {"passed", "wrong", "limit", "manual"}
    assert {check["mistake"] for check in checks} == {"", "fair_coin", "presence", "squares"}
    assert results(out)["sample-06"]["sources"] == ["toy.ipynb"]
    scores = column(out, "score")
    # Late by a day, in a zip, the stub, a syntax error, late with an extension, and with no files.
    expected = {"03": "10.8", "05": "12", "07": "0", "08": "7", "09": "12", "10": ""}
    assert {student: scores[f"sample-{student}"] for student in expected} == expected

    mark, *commands = re.findall(r"^    fairmark (.*)", said, re.MULTILINE)
    assert mark == "mark fairmark-demo"
    regraded, exported = run_all(fairmark, commands, toy)
    assert "; 0 graded now" in regraded
    assert "Wrote 22 grades" in exported

    marks = (out / "marks.csv").read_bytes().replace(b"an extension", b"more time")
    (out / "marks.csv").write_bytes(marks)
    (out / "submissions" / "toy_other_attempt_2031-03-01-00-00-00_toy.py").touch()
    run_all(fairmark, ["demo"], toy)
    assert (out / "marks.csv").read_bytes() == marks
    assert column(out, "score") == scores


def test_an_assignment_with_no_manual_part_comes_with_a_class_to_mark(fairmark, toy):
    grader = toy / "graders" / "toy" / "test_toy.py"
    grader.write_text(grader.read_text().partition('@check("essay.txt"')[0])
    settings = grader.with_name("assignment.toml")
    settings.write_text(settings.read_text().replace("points = 12", "points = 10"))
    [said] = run_all(fairmark, ["demo"], toy)
    folder = toy / re.findall(r"^    fairmark mark (.*)", said, re.MULTILINE)[0]
    marker = Window(SimpleNamespace(path=folder), question="test_screening.py::test_why")
    assert Counter(marker.column("state").values()) == {"unmarked": 24, "none": 1}
    assert "<math" in marker.answer("sample-01")
    marker.give("No working, or a slip in it", ["sample-02"])
    assert marker.column("score")["sample-02"] == 3


@needs_root
def test_it_needs_no_sandbox(toy):
    with started("fairmark", "demo", unconfinable=toy, env=os.environ | {"HOME": str(toy)}) as process:
        said = "".join(process.communicate(timeout=300))
    assert process.returncode == 0, said
    assert column(toy / "fairmark-demo", "score")["sample-05"] == "12"


def test_a_folder_in_use_is_left_alone(fairmark, toy):
    (toy / "grades" / "submissions").mkdir(parents=True)
    process = fairmark("demo", "--out", "grades", cwd=toy)
    assert process.returncode == 2
    assert "is in use" in process.stderr
    assert [path.name for path in (toy / "grades").rglob("*")] == ["submissions"]
