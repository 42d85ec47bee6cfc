"""Which of a student's files is graded, what holds a grade, and which markers keep an answer from a stub."""

import pytest
from support import ROOT
from support.downloads import zipped
from support.messy import GOOD, STUB, WRONG, tarred

from fairmark.core.course import Course
from fairmark.core.errors import GraderError
from fairmark.submission.files import MAX_FILE_BYTES, gather_submission
from fairmark.submission.locate import Locator
from fairmark.submission.starter import make_stub, read_starters

BINARY = b"\x01\x00\xfe"
PARTIAL = GOOD.partition("def flip")[0]


def gathered(files):
    data = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
    return gather_submission((name, len(it), lambda it=it: it) for name, it in data.items())


@pytest.mark.parametrize("beside", [{}, {"essay.txt": "Words."}, {"toy.py": STUB}])
@pytest.mark.parametrize(
    ("name", "data"),
    {
        "hw.zip": zipped({"toy.py": GOOD})[:90],
        "hw.tar.gz": tarred({"toy.py": GOOD}, "gz")[:90],
        "hw.rar": BINARY,
        "hw.7z": BINARY,
        "hw.docx": BINARY,
        "hw.pdf": BINARY,
        "hw.ipynb": '{"cells": [',
        "hw.txt": GOOD,
        "toy.py.html": f"<pre>{GOOD}</pre>",
    }.items(),
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_unread_work_is_held(toy_grader, name, data, beside):
    result = toy_grader.grade(gathered({name: data} | beside))
    assert name in "".join(result.held)
    assert name in "".join(result.notes)


def test_a_huge_notebook_is_held(toy_grader):
    result = toy_grader.grade(gather_submission([("toy.ipynb", MAX_FILE_BYTES + 1, bytes)]))
    assert "toy.ipynb is too large" in result.held[0]


@pytest.mark.parametrize(
    "files",
    [
        {"toy.py": GOOD, "a.rar": BINARY},
        {"toy.py": PARTIAL, "essay.pdf": BINARY, "fast.pyx": BINARY},
        {"essay.txt": "Hi."},
    ],
)
def test_what_cannot_be_the_missing_work_holds_nothing(toy_grader, files):
    assert not toy_grader.grade(gathered(files)).held


@pytest.mark.parametrize("files", [{"a.py": GOOD, "b.py": WRONG}, {"toy.py": PARTIAL, "b.py": WRONG}])
def test_rival_versions_are_held(toy_grader, files):
    assert "double is written differently" in toy_grader.grade(gathered(files)).held[0]


def test_the_digest_covers_unread_files():
    extras = [{}, {"a.zip": b"1"}, {"a.zip": b"12"}, {"a.rar": b"1"}, {"a.rar": b"2"}]
    assert len({gathered({"toy.py": GOOD} | extra).digest() for extra in extras}) == len(extras)


@pytest.mark.parametrize("name", ["bestBayes.py", "best.py", "bayes_improved.py"])
def test_a_second_classifier_is_found_under_another_name(name):
    model = "class Bayes_Classifier:\n    n = {}\n".format
    starters = read_starters(Course(ROOT).assignment("bayes"))
    homes = Locator(gathered({"bayes.py": model(1), name: model(2)}), starters).locate().homes
    assert (homes["bayes.py"].path, homes["bayes_best.py"].path) == ("bayes.py", name)


@pytest.mark.parametrize(
    "body",
    [
        "return 41  # SOLUTION",
        "y = 41 # SOLUTION NO PROMPT\n    return y  # solution",
        "return max(\n        41,\n        x)  # SOLUTION",
        "for y in x:  # SOLUTION\n        return 41",
    ],
)
def test_a_marked_statement_is_stripped(tmp_path, body):
    (tmp_path / "w.py").write_text(f"def f(x):\n    {body}\n")
    assert make_stub(tmp_path / "w.py") == "def f(x):\n    raise NotImplementedError\n"


@pytest.mark.parametrize(
    "line",
    [
        "### BEGIN SOLUTION",
        "# BEGIN SOLUTION NO PROMPT",
        "# SOLUTION",
        '""" # BEGIN PROMPT"""',
        "### BEGIN HIDDEN TESTS",
        "# HIDDEN TEST",
        "'BEGIN MARK SCHEME'",
        "x = 1  # SEED",
        "x = 1  # IGNORE",
        "def g(): return 41  # SOLUTION",
    ],
)
def test_other_markers_are_refused(tmp_path, line):
    (tmp_path / "w.py").write_text(f"def f(x):\n    {line}\n    return 41\n")
    with pytest.raises(GraderError, match="line 2"):
        make_stub(tmp_path / "w.py")


@pytest.mark.parametrize(
    "comment",
    ["# Solution", "# Solution:", "# ignore", "# HIDDEN layer size", "# SOLUTION space", "# End tests"],
)
def test_a_comment_in_prose_is_no_marker(tmp_path, comment):
    solution = (
        f"def f(x):\n    {comment}\n    # BEGIN SOLUTION\n    # SOLUTION\n    return 41\n    # END SOLUTION\n"
    )
    (tmp_path / "w.py").write_text(solution)
    assert make_stub(tmp_path / "w.py") == f"def f(x):\n    {comment}\n    raise NotImplementedError\n"


@pytest.mark.parametrize("header", ["for i in range(3):", "class A:", "if x:\n    pass\nelse:"])
def test_a_block_of_nothing_but_solution_gets_a_placeholder(tmp_path, header):
    path = tmp_path / "w.py"
    path.write_text(f"{header}\n    # BEGIN SOLUTION\n    secret = 1\n    # END SOLUTION\n")
    assert make_stub(path) == f"{header}\n    ...  # Write your code here.\n"
