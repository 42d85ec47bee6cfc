"""A course and an output folder that the first release wrote still open, whole.

`first_release.zip` was made with commit 43652c7: `new lab`, a manual check added, and `grade` with a late
policy, before and after `marks.csv` was filled in. Only the cache was taken out. Never make it again.
"""

import csv
import shutil
from pathlib import Path

import pytest
from support.classes import column

# Essays are added to 10, 4 and 10. sample-2 is two days late at 1.2 a day; sample-3 has an extension.
SCORES = {"sample-1": "12", "sample-2": "3.1", "sample-3": "11", "sample-4": "0", "sample-5": ""}


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("first_release.zip"), tmp_path)
    return tmp_path


@pytest.fixture
def run(fairmark, old):
    def command(*words):
        process = fairmark(*words, cwd=old)
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    return command


def exported(run, old):
    run("export", "out", "--to", "blackboard", "--out", "upload.csv")
    with (old / "upload.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row[0]: row[-1] for row in list(csv.reader(file))[1:]}


def regrade(run):
    return run("grade", "lab", "download", "--out", "out", "--course", "course", "--jobs", 1)


def test_it_is_exported_as_it_was(run, old):
    grades = (old / "out/grades.csv").read_bytes()
    assert exported(run, old) == {student: score for student, score in SCORES.items() if score}
    assert (old / "out/grades.csv").read_bytes() == grades


def test_its_automatic_checks_take_marks(run, old):
    (old / "out/marks.csv").write_text("student,test_essay,test_any_values,extension\nsample-2,2,4,2\n")
    assert exported(run, old) == {"sample-2": "10"}


@pytest.mark.slow
def test_a_rerun_keeps_the_seed_the_policy_and_every_mark(run, old):
    kept = {path: path.read_bytes() for path in map((old / "out").joinpath, ("marks.csv", "run.json"))}
    assert "4 graded now" in regrade(run)
    assert column(old / "out", "score") == SCORES
    assert set(column(old / "out", "status").values()) == {"graded", "excused"}
    assert {path: path.read_bytes() for path in kept} == kept
    assert "Clear." in (old / "out/feedback/sample-1.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_its_marks_are_for_the_work_in_its_results(run, old):
    [work] = old.glob("download/*sample-1*.py")
    shutil.copy(work, str(work).replace("sample-1", "sample-4"))
    work.write_bytes(work.read_bytes() + b"# Again.\n")
    assert "Marked before new work arrived (2)" in regrade(run)
    assert exported(run, old) == {"sample-2": "3.1", "sample-3": "11"}
