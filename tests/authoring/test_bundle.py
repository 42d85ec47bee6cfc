"""`fairmark bundle`, run in Gradescope's layout."""

import json
import os
import pickle
import shutil
import subprocess
import sys
import zipfile

import pytest
from support import TOY
from support.autograders import Autograder

from fairmark.authoring.gradescope.autograder import seed_to_show
from fairmark.core.course import Course
from fairmark.core.result import CheckResult, Result, Share
from fairmark.grading.grader import Grader
from fairmark.views import gradescope

BOARD = '''

@check("double", points=1, extra=True)
def test_board(student):
    """Extra."""
    leaderboard("twice four", student.double(4))
    expect(student.double(4), 8)


@check("quadruple", points=0)
def test_stop(student):
    """Stands for the platform, which stops the grader."""
    if (answer := student.quadruple(1)) in ("SIGTERM", "SIGKILL"):
        import os, signal
        os.kill(os.getpid(), getattr(signal, answer))
'''
ENDLESS = "def countWords(text):\n    import time; time.sleep(60)"


@pytest.fixture(scope="module")
def bundle(fairmark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bundle")
    course = shutil.copytree(TOY, folder / "course", ignore=shutil.ignore_patterns("__pycache__"))
    grader, settings = course / "graders/toy/test_toy.py", course / "graders/toy/assignment.toml"
    grader.write_text(grader.read_text().replace("import check,", "import leaderboard, check,") + BOARD)
    settings.write_text(settings.read_text().replace("memory_mb = 300", "").replace("\nseconds = 1", ""))
    process = fairmark("bundle", "toy", "--course", course, "--out", folder / "toy.zip", "--memory", 400)
    assert "points to 10, and enable manual grading for the other 2" in process.stdout, process.stderr
    return folder / "toy.zip"


@pytest.fixture(scope="module")
def image(bundle):
    image = Autograder(bundle, bundle.parent / "image")
    image.set_up_with_this_python()
    return image


@pytest.fixture
def platform(image, tmp_path):
    """A copy of the image for a test to damage."""
    return image.copy(tmp_path / "copy")


def by_name(results):
    return {test["name"].partition(": ")[2] or test["name"]: test for test in results["tests"]}


def assert_alarm(results, status):
    assert results["extra_data"] == {"status": status}
    assert results["output"].startswith("THIS ")
    assert results["tests"][0]["status"] == "failed"
    assert "instructor" in results["tests"][0]["output"]


@pytest.mark.slow
def test_the_zip_is_laid_out_for_gradescope(bundle):
    with zipfile.ZipFile(bundle) as archive:
        for script in ("setup.sh", "run_autograder"):
            text = archive.read(script)
            assert text.startswith(b"#!") and b"\r" not in text
            assert archive.getinfo(script).external_attr >> 16 == 0o100755
            subprocess.run(["bash", "-n"], input=text, check=True)
        assert f"pytest=={pytest.__version__}" in archive.read("pins.txt").decode().split()
        assert b"distributed" not in archive.read("requirements.txt")
        assert not [name for name in archive.namelist() if "_course" in name]
    assert bundle.stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_a_correct_submission(image, toy_source):
    results = image.grade({"upload/toy.py": toy_source()})
    tests = by_name(results)
    assert (results["score"], results["extra_data"], results["output"]) == (11, {"status": "graded"}, "")
    assert sum(test.get("max_score", 0) for test in tests.values()) == 10
    assert tests["Extra. (extra credit)"]["score"] == 1
    assert "score" not in tests["The essay explains the code."]
    assert results["leaderboard"] == [{"name": "twice four", "value": 8}]


@pytest.mark.slow
def test_a_hidden_check_shows_its_inputs_to_staff_alone(image, toy_source):
    results = image.grade({"toy.py": toy_source("def double(x):\n    return x * x")})
    tests = by_name(results)
    assert results["score"] == 5
    assert "Hint: Is a square the same as a double?" in tests["A number is doubled."]["output"]
    assert [name for name, test in tests.items() if test["visibility"] != "visible"] == [
        "A large number is doubled."
    ]
    assert tests["A large number is doubled."]["visibility"] == "after_published"
    assert results["stdout_visibility"] == "hidden"
    seed = image.stdout.partition("seed: ")[2].split()[0]
    assert int(seed) > 2**20
    for secret in ("987654321", seed):
        assert secret in image.stdout and secret not in json.dumps(results)


@pytest.mark.slow
def test_students_code_is_confined_and_held_to_the_platforms_memory(image, toy_source):
    patch = f"def double(x):\n    return len(open({str(image.root / 'source/course.zip')!r}, 'rb').read())\n"
    patch += "def countWords(text):\n    import time; held = b'x' * 150_000_000; time.sleep(0.3)"
    tests = by_name(image.grade({"toy.py": toy_source(patch)}))
    assert "PermissionError" in tests["A number is doubled."]["output"]
    assert "memory limit of 80 MB" in tests["Each word is counted."]["output"]


@pytest.mark.slow
def test_nothing_useful_handed_in(image, tmp_path):
    results = image.grade({"essay.txt": "I ran out of time."})
    assert (results["score"], results["extra_data"]) == (0, {"status": "graded"})
    assert "toy.py was not found" in results["tests"][0]["output"]
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr("../toy.py", "")
    results = image.grade({"work.zip": (tmp_path / "bad.zip").read_bytes()})
    assert "leads out of the submission" in results["output"]
    assert_alarm(results, "needs_review")


@pytest.mark.slow
def test_pasting_in_the_expected_values_gains_nothing(image, toy_source):
    """Here the table has all that resubmitting would show: every case that feedback is drawn from."""
    seed = json.loads((image.root / "source/installed.json").read_bytes())[1]
    with Grader(Course(TOY).assignment("toy"), seed_to_show(seed), confine=None) as grader:
        cases = {check.target: grader.recorder.record(check).cases for check in reversed(grader.checks[:3])}
    numbers, texts = (
        [value for case in cases[name] for value in pickle.loads(case.inputs).values()]
        for name in ("double", "countWords")
    )
    patch = f"def double(x):\n    return 2 * x if x in {numbers} else None\n"
    patch += f"def countWords(s):\n    return {{w: s.split().count(w) for w in s.split() if s in {texts}}}"
    tests = by_name(image.grade({"toy.py": toy_source(patch)}))
    assert [tests[title]["score"] for title in ("A number is doubled.", "Each word is counted.")] == [0, 0]
    assert tests["A number is doubled."]["output"] == gradescope.OTHER_INPUTS


def test_only_the_shown_cases_reach_the_student():
    def result(call):
        fields = {"id": "a", "title": "T", "target": "f", "verdict": "wrong", "score": 0, "max_score": 2}
        check = CheckResult(**fields, message=call, shares=[Share(call, 1, 0)])
        return Result(assignment="toy", seed=1, score=0, max_score=2, checks=[check], notes=[call])

    secret = result("f(41)")
    assert "f(41)" not in json.dumps(gradescope.results(secret, None, "visible"))
    page = json.dumps(gradescope.results(secret, result("f(7)"), "visible"))
    assert "f(7)" in page and "f(41)" not in page


def test_only_staff_learn_that_work_is_held_on_suspicion():
    result = Result(assignment="toy", seed=1, score=0, max_score=2, held=["It knows the labels."])
    page = gradescope.results(result, result, "visible")
    assert (page["extra_data"], page["output"]) == ({"status": "needs_review"}, "")
    assert [(test["output"], test["visibility"]) for test in page["tests"]] == [(result.held[0], "hidden")]


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["tools/venv", "autograder/source/course/graders/toy/test_toy.py"])
def test_a_broken_image_is_no_silent_zero(platform, toy_source, lost):
    (platform.folder / lost).rename(platform.folder / "lost")
    assert_alarm(platform.grade({"toy.py": toy_source()}), "grader_error")


@pytest.mark.slow
@pytest.mark.parametrize(("signal", "status"), [("SIGTERM", "out_of_time"), ("SIGKILL", "grader_error")])
def test_a_run_that_is_cut_short_keeps_the_points_so_far(image, toy_source, signal, status):
    results = image.grade({"toy.py": toy_source(f"def quadruple(x):\n    return {signal!r}")})
    assert_alarm(results, status)
    assert results["score"] == 8
    assert "not graded" in by_name(results)["A large number is doubled."]["output"]


@pytest.mark.slow
def test_the_script_stops_the_grader_before_the_platform_does(platform, toy_source):
    script = platform.root / "run_autograder"
    assert " 540 " in script.read_text()
    script.write_text(script.read_text().replace(" 540 ", " 2 "))
    results = platform.grade({"toy.py": toy_source(ENDLESS)})
    assert "status 124" in platform.stdout
    assert results["output"].startswith("THIS ")


@pytest.mark.long
def test_the_real_setup_script(bundle, toy_source, tmp_path):
    """It installs the pinned libraries, so it needs a package index, and a Python for uv to find or fetch."""
    image = Autograder(bundle, tmp_path / "image")
    path = f"{sys.base_prefix}/bin:{os.environ['PATH']}"  # A virtual environment's Python may lack pip.
    subprocess.run([image.root / "source/setup.sh"], env=image.environment | {"PATH": path}, check=True)
    assert image.grade({"toy.py": toy_source()})["score"] == 11


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        (["--out", "toy.tar"], "ends in .zip"),
        (["--out", "toy.zip", "--seed", 0], "the students' kit"),
        (["--out", "toy.zip", "--minutes", "nan"], "--minutes"),
        (["--out", "toy.zip", "--minutes", 600], "at most 40"),
        (["--out", "toy.zip", "--minutes", 40.5], "at most 40"),
        (["--out", "toy.zip", "--memory", 100], "--memory"),
    ],
)
def test_wrong_calls(fairmark, tmp_path, words, problem):
    process = fairmark("bundle", "toy", "--course", TOY, *words, cwd=tmp_path)
    assert process.returncode == 2 and problem in process.stderr
    assert not list(tmp_path.iterdir())


def test_a_graders_fault_is_announced_without_its_text():
    fault = CheckResult(
        id="a", title="T", target="f", verdict="grader_error", score=0, max_score=2, message="return 2 * x"
    )
    result = Result(assignment="toy", seed=1, score=0, max_score=2, checks=[fault], notes=["<b>\x1b[2J"])
    results = gradescope.results(result, result, "visible")
    assert_alarm(results, "grader_error")
    assert "2 * x" not in json.dumps(results)
    assert results["output"].endswith("Note: <b>\\x1b[2J")
    assert {results[f"{key}_format"] for key in ("output", "test_output", "test_name")} == {"text"}
