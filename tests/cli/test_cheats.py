"""Nothing that comes with a submission runs unconfined, and nothing from a hidden check is shown."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT, TOY

from fairmark.core import course as courses
from fairmark.core.course import Course, find_course
from fairmark.core.errors import FairmarkError
from fairmark.grading.grader import Grader
from fairmark.submission.samples import patched, reference_submission
from fairmark.views.public import for_student
from fairmark.views.terminal import details


def with_a_course_of_its_own(folder, source):
    shutil.copytree(TOY, folder, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "graders/toy/conftest.py").write_text(f"open({str(folder / 'ran')!r}, 'w').close()")
    (folder / "src").mkdir()
    for place in (folder, folder / "src"):
        (place / "toy.py").write_text(source)
    return folder


@pytest.mark.slow
def test_a_submissions_own_course_is_never_run(fairmark, toy, toy_source):
    work = with_a_course_of_its_own(toy / "class/a", toy_source("def double(x): return x * x"))
    process = fairmark("check", "toy", cwd=work)
    assert process.stdout.startswith(f"Course: {toy.resolve()}\n")
    assert "Score: 5 of 12" in process.stdout
    assert not (work / "ran").exists()


@pytest.mark.parametrize(
    ("start", "path"), [(".", "."), (".", "toy.py"), (".", "src"), ("src", "."), (".", "..")]
)
def test_the_course_around_the_class_is_used_wherever_one_starts(toy, monkeypatch, start, path):
    work = with_a_course_of_its_own(toy / "class/a", "")
    monkeypatch.chdir(work / start)
    assert find_course(None, work / start / path, "toy").root == toy.resolve()


def test_with_no_other_course_the_user_is_asked_to_name_one(tmp_path, monkeypatch):
    work = with_a_course_of_its_own(tmp_path / "a", "")
    monkeypatch.chdir(work)
    for path in (work, work / "toy.py"):
        with pytest.raises(FairmarkError, match=r"may have come with the work.*--course"):
            find_course(None, path, "toy")
    assert find_course(work, work, "toy").root == work.resolve()


def test_the_packaged_course_stands_in_only_for_an_exact_copy(toy, monkeypatch):
    monkeypatch.setattr(courses, "packaged_course", lambda: TOY)
    monkeypatch.chdir(toy)
    assert find_course(None, toy / "stubs/toy", "toy").root == TOY
    (toy / "graders/toy/conftest.py").touch()
    with pytest.raises(FairmarkError, match="--course"):
        find_course(None, toy / "stubs/toy", "toy")
    assert find_course(None, toy / "solutions/toy", "toy").root == toy.resolve()
    assert find_course(None, toy / "stubs", "toy", is_class=True).root == toy.resolve()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="It needs root on Linux.")
def test_check_and_pytest_refuse_where_they_cannot_confine(toy, toy_source, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/toy.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n{toy_source()}")

    def run(*words):
        command = [
            sys.executable,
            ROOT / "tests/support/settings.py",
            "user-no-landlock",
            tmp_path,
            "-m",
            *words,
        ]
        places = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "FAIRMARK_SUBMISSION": "work"}
        return subprocess.run(command, env=os.environ | places, capture_output=True, text=True)

    check = ("fairmark", "check", "--course", toy, "-k", "test_double_large", "toy")
    process = run(*check, "work")
    assert process.returncode == 2 and "--no-sandbox" in process.stderr
    assert "FAIRMARK_NO_SANDBOX=1" in run("pytest", toy / "graders/toy", "-k", "test_double_large").stdout
    assert run(*check, toy / "solutions/toy").returncode == 0
    assert not (tmp_path / "ran").exists()
    assert run(*check, "work", "--no-sandbox").returncode == 0
    assert (tmp_path / "ran").exists()


HIDDEN_FILE = '''

@check("double", points=0, hidden=True)
def test_hidden_file(student):
    """It has a secret file."""
    expect(fresh(student, files={"words.txt": "SECRET"}).double(4), 8)
'''
SPELLERS = {
    "failing lines": "S = open('words.txt').read()\n{assertions}\ndef double(x): return 2 * x",
    "printing lines": "S = open('words.txt').read()\n{prints}\ndef double(x): return 2 * x",
    "a missing name": (
        "def double(x):\n    from fairmark.sandbox.inside.loader import Absent\n"
        "    if x == 4 and 'SECRET' in (S := open('words.txt').read()): raise Absent(S)\n    return 2 * x"
    ),
}


@pytest.mark.parametrize("name", SPELLERS)
def test_nothing_that_code_does_with_a_hidden_input_is_shown(toy, name):
    grader = toy / "graders/toy/test_toy.py"
    grader.write_text("from fairmark import fresh\n" + grader.read_text() + HIDDEN_FILE)
    source = SPELLERS[name].format(
        assertions="\n".join(f"assert not S.startswith('SE{letter}')" for letter in "ABC"),
        prints="\n".join(f"S.startswith('SE{letter}') and print(1)" for letter in "ABC"),
    )
    with Grader(Course(toy).assignment("toy"), 0, confine=None, hints=False) as grader:
        submission = patched(reference_submission(grader.assignment), source)
        result = grader.grade(submission, lambda check: check.target == "double")
    assert for_student(result).notes == []
    assert result.checks[-1].verdict == ("missing" if name == "a missing name" else "passed")
    assert "SECRET" not in "".join(details(result.checks[-1], show_hidden=False))
