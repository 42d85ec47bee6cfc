"""The example course, whose assignments are packages: its audit, its kit, and ways to hand one in."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from urllib.parse import unquote

import pytest
from support import ROOT
from support.graders import WordedGrader

from fairmark.core.course import Course
from fairmark.submission.files import Submission
from fairmark.submission.samples import reference_submission

COURSE = ROOT / "examples" / "networks"
NAMES = [
    "numpy_net",
    pytest.param("torch_net", marks=pytest.mark.skipif(not find_spec("torch"), reason="Needs PyTorch.")),
]


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_audit_passes(fairmark, name):
    process = fairmark("audit", name, "--course", COURSE, "--jobs", 1)
    assert process.returncode == 0, process.stdout + process.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_the_kit_can_be_solved(fairmark, tmp_path, name):
    kit = tmp_path / "kit"
    process = fairmark("handout", name, "--course", COURSE, "--out", kit)
    assert process.returncode == 0, process.stderr
    assert ("torch" in (kit / ".fairmark" / "requirements.txt").read_text()) == ("torch" in name)
    shutil.copytree(COURSE / "solutions" / name, kit, dirs_exist_ok=True)
    process = subprocess.run(
        [sys.executable, "check.py"], cwd=kit, capture_output=True, text=True, timeout=600
    )
    assert "10 of 10" in process.stdout, process.stdout + process.stderr


@pytest.fixture(scope="module")
def grader():
    with WordedGrader(Course(COURSE).assignment("numpy_net"), 0, confine=None, hints=False) as grader:
        yield grader


@pytest.mark.parametrize(
    "place",
    [
        lambda path: f"hw 1/code/{path}",
        lambda path: path.removeprefix("net/"),
        lambda path: path.replace("net/", "my net/"),
        lambda path: "" if "__init__" in path else path,
        lambda path: "" if "__init__" in path else path.removeprefix("net/"),
        lambda path: path.replace("layers", "layers (1)"),
    ],
)
def test_a_package_is_found_however_it_is_handed_in(grader, place):
    files = reference_submission(grader.assignment).files
    result = grader.grade(Submission({place(path): data for path, data in files.items() if place(path)}))
    assert (result.score, result.held) == (10, [])
    assert set(result.sources) <= {place(path) for path in files}


def test_one_modules_trouble_costs_only_what_needs_it(grader):
    files = reference_submission(grader.assignment).files
    files["net/layers.py"] = b"input()\n" + files["net/layers.py"].replace(b"(scores, y):", b"(scores, y)")
    files["net/training.py"] = files["net/training.py"].replace(
        b"import numpy as np", b"from .mine.tools import np"
    )
    result = grader.grade(Submission(files | {"net/mine/tools.py": b"import numpy as np\nexit()"}))
    assert {check.target for check in result.checks if not check.score} == {
        "softmax_loss",
        "TwoLayerNet.loss",
    }
    assert "net/layers.py line 1 calls input(); the line was skipped." in result.notes
    assert "tools.py line 2 calls exit(); the line was skipped." in result.notes


@pytest.mark.slow
def test_a_class_of_packages_gets_pages_that_link_to_the_line(fairmark, tmp_path):
    for student in ("ana", "bo"):
        shutil.copytree(COURSE / "solutions" / "numpy_net", tmp_path / "class" / student / "hw")
    layers = tmp_path / "class" / "bo" / "hw" / "net" / "layers.py"
    layers.write_text(layers.read_text().replace("W + b\n", "W - b\n"))
    process = fairmark(
        "grade", "numpy_net", tmp_path / "class", "--course", COURSE, "--out", tmp_path / "out"
    )
    assert process.returncode == 0, process.stderr
    page = (tmp_path / "out" / "feedback" / "bo.html").read_text(encoding="utf-8")
    target = unquote(re.search(r'Look at <a href="#([^"]+)"', page)[1])
    assert target == "hw/net/layers.py:0:13"
    assert f'id="{target}"' in page
