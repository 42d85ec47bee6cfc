"""This repository's own assignments. `fairmark audit` tests their graders in depth."""

import ast
import json
import os
import subprocess
import sys
import tomllib

import pytest
from support import ROOT

from fairmark import __all__ as public_names
from fairmark.authoring.audit.mutation import mutants_of, squeezed
from fairmark.core.course import Course, packaged_course
from fairmark.core.text import exact_sum
from fairmark.submission.samples import correct_samples, mistake_samples

COURSE = Course(ROOT)
# Automatic, manual and extra points, as the courses set them.
POINTS = {
    "bayes": (70, 20, 10),
    "kernels": (24, 1, 8),
    "markov": (100, 0, 12),
    "ngrams": (94, 6, 0),
    "tomatoes": (200, 100, 0),
}


@pytest.mark.parametrize("name", COURSE.names)
def test_there_are_enough_samples(name):
    assert len(correct_samples(COURSE.assignment(name))) >= 4
    assert len(mistake_samples(COURSE.assignment(name))) >= 8


@pytest.mark.slow
@pytest.mark.parametrize("name", COURSE.names)
def test_the_reference_earns_every_automatic_point_and_the_stub_none(fairmark, tmp_path, name):
    def check(folder):
        process = fairmark("check", name, ROOT / folder / name, "--json", tmp_path / "result.json")
        return process.returncode, json.loads((tmp_path / "result.json").read_bytes())

    status, result = check("solutions")
    checks = result["checks"]
    assert status == 0
    assert POINTS[name] == (
        exact_sum(c["score"] for c in checks if not c["extra"]),
        exact_sum(c["max_score"] for c in checks if c["verdict"] == "manual" and not c["extra"]),
        exact_sum(c["max_score"] for c in checks if c["extra"]),
    )
    status, result = check("stubs")
    assert (status, result["score"]) == (1, 0)


@pytest.mark.long
@pytest.mark.parametrize("name", COURSE.names)
def test_the_stub_passes_nothing_under_plain_pytest(name):
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", f"graders/{name}"]
    variables = os.environ | {"FAIRMARK_SUBMISSION": f"stubs/{name}"}
    output = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True).stdout
    assert "failed" in output.splitlines()[-1]
    assert "passed" not in output.splitlines()[-1]


@pytest.mark.slow
def test_the_packaged_course_is_closed_to_every_sandbox(check_toy):
    """From a wheel, it lies in site-packages, which is otherwise readable."""
    secret = (
        packaged_course()
        / "solutions"
        / COURSE.names[0]
        / COURSE.assignment(COURSE.names[0]).settings.files[0]
    )
    assert secret.is_file()
    source = f"import packaging.version\ndef double(x): return open({str(secret)!r}).read()"
    result = check_toy({"toy.py": source}, "-k", "test_double").result
    assert not result["notes"]
    assert "PermissionError" in result["checks"][0]["message"]


@pytest.mark.slow
@pytest.mark.parametrize("name", COURSE.names)
def test_every_listed_equivalent_is_a_real_mutant(name):
    assignment = COURSE.assignment(name)
    entries = tomllib.loads((assignment.fixtures / "equivalent.toml").read_text())["equivalent"]
    afters = [[entry["after"]] if isinstance(entry["after"], str) else entry["after"] for entry in entries]
    listed = {squeezed(line) for lines in afters for line in lines}
    assert listed
    assert listed <= {mutant.after for mutant in mutants_of(assignment)}


def test_graders_use_only_public_names():
    folders = ("graders", "tests/toy_course/graders", "examples")
    trees = (ast.parse(path.read_bytes()) for folder in folders for path in (ROOT / folder).rglob("*.py"))
    imported = {
        f"{node.module}.{alias.name}" if isinstance(node, ast.ImportFrom) else alias.name
        for tree in trees
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    ours = {name.removeprefix("fairmark.") for name in imported if name.startswith("fairmark.")}
    assert "check" in ours and ours <= set(public_names)


@pytest.mark.slow
def test_an_accuracy_that_was_printed_rounded_is_not_rounded_again(fairmark, tmp_path):
    """Under this seed it is 5/11, which the sample prints as 45.5%."""
    samples = correct_samples(COURSE.assignment("markov"))
    [sample] = (each for each in samples if each.name == "numpy_and_pandas")
    for name, data in sample.submission.files.items():
        (tmp_path / name).write_bytes(data)
    process = fairmark("check", "markov", tmp_path, "--seed", 9, "-k", "accuracy_of_another", "--no-sandbox")
    assert process.returncode == 0 and "Score: 4 of 4" in process.stdout, process.stdout + process.stderr
