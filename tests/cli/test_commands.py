"""`list`, `check`, `build` and the pytest plugin, as users call them."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from support import TOY
from support.downloads import zipped
from support.messy import GOOD, STUB

from fairmark.core.errors import GraderError
from fairmark.submission.starter import make_stub

SQUARES = GOOD.replace("2 * x", "x * x")


def test_list(fairmark):
    assert fairmark("list", "--course", TOY).stdout == "toy  A toy (12 points): toy.py\n"


@pytest.mark.parametrize("word", ["list", "--help"])
def test_no_heavy_library_is_imported(fairmark, word):
    process = fairmark(word, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in process.stderr.split("\n")}
    assert process.returncode == 0
    assert "argparse" in imported
    assert imported.isdisjoint(
        {"numpy", "scipy", "pandas", "sklearn", "nltk", "matplotlib", "pytest", "hypothesis"}
    )


def test_what_a_student_sees(check_toy, unhurried):
    process = check_toy({"toy.py": SQUARES})
    assert process.returncode == 1
    assert "wrong       0/2  double: A number is doubled.\n" in process.stdout
    told = r"double\(1\) returned 1; expected 2.\n    Look at toy.py line \d+: .*\n    Hint: Is a square"
    assert re.search(told, process.stdout), process.stdout
    assert process.stdout.endswith("Score: 5 of 12 (2 more to be marked by a person)\n")
    assert "987654321" not in process.stdout
    assert process.result.items() >= {"format": 1, "assignment": "toy", "seed": 0, "score": 5.0}.items()


def test_shares_are_shown_side_by_side(check_toy):
    output = check_toy({"toy.py": GOOD.replace("< p", "< 0.2")}, "-k", "flip").stdout
    assert "outcome  expected  observed" in output
    assert "75.0%" in output
    assert "double" not in output


def test_a_file_or_a_zip_is_checked_like_a_folder(fairmark, tmp_path):
    (tmp_path / "toy.py").write_text(GOOD)
    (tmp_path / "work.zip").write_bytes(zipped({"toy.py": GOOD}))
    for name in ("toy.py", "work.zip"):
        assert fairmark("check", "toy", name, "--course", TOY, cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["toyy"], "There is no assignment 'toyy'. Did you mean 'toy'?"),
        (["toy"], "There is no Python file or notebook in"),
        (["toy", "nowhere"], "nowhere does not exist."),
        (["toy", TOY / "solutions", "-k", "zzz"], "No check's name"),
    ],
)
def test_a_wrong_call_gets_a_clear_message(fairmark, tmp_path, words, says):
    process = fairmark("check", *words, "--course", TOY, cwd=tmp_path)
    assert process.returncode == 2
    assert says in process.stderr
    assert "Traceback" not in process.stderr


def test_the_search_for_work_stays_out_of_the_solutions(fairmark, toy):
    process = fairmark("check", "toy", "--course", ".", "--json", "result.json", cwd=toy)
    assert process.returncode == 1
    assert json.loads((toy / "result.json").read_bytes())["sources"] == ["stubs/toy/toy.py"]


def test_the_graders_hash_seed_is_fixed(fairmark, toy):
    with (toy / "graders/toy/test_toy.py").open("a") as grader:
        grader.write('\n@check("double", points=0)\ndef test_hash(student):\n    "Hash."\n')
        grader.write('    expect(student.double(hash("a")), 2 * hash("a"))\n')
    (toy / "stubs/toy/toy.py").write_text(SQUARES)
    runs = [
        fairmark("check", "toy", "stubs", "-k", "hash", cwd=toy, env={"PYTHONHASHSEED": n}).stdout
        for n in "12"
    ]
    assert "returned" in runs[0]
    assert runs[0] == runs[1]


def test_build_makes_stubs_and_golden_files(fairmark, toy):
    shutil.rmtree(toy / "stubs")
    (toy / "graders/toy/build.py").write_text(
        'def build(course, reference):\n    yield "fixtures/toy/six.out", f"{reference.double(3)}\\n"\n'
    )
    assert "stubs/toy/toy.py, fixtures/toy/six.out" in fairmark("build", cwd=toy).stdout
    assert (toy / "stubs/toy/toy.py").read_text() == STUB
    assert (toy / "fixtures/toy/six.out").read_text() == "6\n"
    assert fairmark("build", cwd=toy).stdout == "toy: up to date\n"


def test_a_stub_has_none_of_the_solution(tmp_path):
    path = tmp_path / "work.py"
    block = "{0}# BEGIN SOLUTION\n{0}{1}\n{0}# END SOLUTION\n".format
    path.write_text(
        f"class A:\n    def f(self):\n{block(' ' * 8, 'return 1')}\n{block(' ' * 4, 'def g(s): 2')}"
    )
    assert make_stub(path) == "class A:\n    def f(self):\n        raise NotImplementedError\n"
    path.write_text("def f():\n    # Begin solution\n    return 1\n")
    with pytest.raises(GraderError, match="line 2"):
        make_stub(path)


@pytest.mark.parametrize(
    ("source", "summary"),
    [
        (None, "5 passed, 1 skipped"),
        (STUB, "5 failed, 1 skipped"),
        (SQUARES, "3 failed, 2 passed, 1 skipped"),
    ],
    ids=["reference", "stub", "mistake"],
)
def test_plain_pytest(toy, tmp_path, source, summary):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/toy.py").write_text(source or "")
    variables = {"FAIRMARK_SUBMISSION": str(tmp_path / "work")} if source else {}
    command = [sys.executable, "-m", "pytest", "graders/toy"]
    output = subprocess.run(
        command, cwd=toy, env=os.environ | variables, capture_output=True, text=True
    ).stdout
    assert summary in output
    assert ("Hint: Is a square" in output) == (source == SQUARES)
