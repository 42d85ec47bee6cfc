"""The examples in the authors' and students' pages, run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import ROOT, TOY
from support.autograders import Autograder
from support.graders import WordedGrader
from support.leaks import leaks

from fairmark.authoring.kit.make import make_kit
from fairmark.core.course import Course
from fairmark.submission.samples import mistake_samples, patched, reference_submission

pytestmark = pytest.mark.slow


def blocks(page):
    """Each block's language and text, with the path on the line above it if there is one."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"(?:^`(\S+)`\n\n)?^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def texts(page, language):
    return [text for _, kind, text in blocks(page) if kind == language]


def shell(command, cwd, status=0):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    process = subprocess.run(
        command, shell=True, cwd=cwd, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert process.returncode == status, f"{command}\n{process.stdout}{process.stderr}"
    return process.stdout


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def test_the_tutorial_from_new_to_gradescope(tmp_path):
    for name, kind, text in blocks("authors.md"):
        if kind == "sh":
            for command in text.splitlines():
                shell(command, tmp_path)
        else:
            write(tmp_path / name, text)
    assert len((tmp_path / "graders/waits/test_waits.py").read_text().splitlines()) < 40
    assert list(leaks(Course(tmp_path).assignment("waits"), tmp_path / "kit")) == []

    work = (tmp_path / "kit/waits.py").read_text()
    for answer in (
        "random.gammavariate(1, 1 / rate)",
        "sum(limit < wait(rate) for _ in [0] * trials) / trials",
    ):
        work = work.replace("raise NotImplementedError", f"return {answer}", 1)
    write(tmp_path / "kit/waits.py", work)
    assert "Score: 8 of 8" in shell("python check.py", tmp_path / "kit")

    image = Autograder(tmp_path / "waits-autograder.zip", tmp_path / "image")
    image.set_up_with_this_python()
    assert image.grade({"waits.py": work})["score"] == 10


def test_the_gradescope_page(toy):
    [command] = texts("gradescope.md", "sh")
    assert "set the autograder's points to 10" in shell(command.replace("markov", "toy"), toy)


def test_the_students_page(tmp_path, toy_source, unhurried):
    make_kit(Course(TOY).assignment("toy"), tmp_path)
    write(tmp_path / "toy.py", toy_source("def double(x):\n    return x ** 2"))
    check, selected, watch, run, where = texts("students.md", "sh")
    [feedback] = texts("students.md", "text")
    assert feedback in shell(check, tmp_path, status=1)
    assert "countWords" not in shell(selected, tmp_path, status=1)
    assert shell(run, tmp_path) == ""
    assert Path(shell(where, tmp_path).strip()).is_file()
    command = [sys.executable, *watch.split()[1:]]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert any("Watching for changes" in line for line in process.stdout)
        finally:
            process.terminate()


SOLUTION = """
def mean(values):
    # BEGIN SOLUTION
    return sum(values) / len(values)
    # END SOLUTION


def train(s):
    # BEGIN SOLUTION
    words, model = s.split(), {}
    for word, following in zip(words, words[1:] + words[:1]):
        model.setdefault(word, []).append(following)
    return model
    # END SOLUTION
"""
TRAIN = '''

@check("train", points=96)
def test_train(student):
    """The text wraps round."""
    expect(student.train("a b"), {"a": ["b"], "b": ["a"]})
'''


def test_the_reference_page(tmp_path):
    """Its check, settings and mistake make one assignment."""
    check, mistake = texts("api.md", "python")
    [settings] = texts("api.md", "toml")
    files = {
        "graders/markov/test_api_page.py": check + TRAIN,
        "graders/markov/assignment.toml": settings,
        "fixtures/markov/mistakes/no_wrap.py": mistake,
        "solutions/markov/markov.py": SOLUTION,
        "data/markov/poems.txt": "",
        "data/nltk_data/README": "",
    }
    for name, text in files.items():
        write(tmp_path / name, text)
    assignment = Course(tmp_path).assignment("markov")
    reference, [sample] = reference_submission(assignment), mistake_samples(assignment)
    with WordedGrader(assignment, 0, confine=None) as grader:
        assert grader.grade(reference).score == 100
        assert grader.grade(patched(reference, "def mean(values):\n    return values[0]")).score == 96
        assert grader.grade(sample.submission).checks[1].hint == "Which word follows the last one?"
