"""Slips that authors make are named with their file and line."""

import re

import pytest
from support.graders import WordedGrader

from fairmark.authoring.rehearsal import rehearse
from fairmark.core.course import Course
from fairmark.core.errors import FairmarkError

FILES = {
    "graders/a/assignment.toml": """\
title = "A"
points = 3
files = ["work.py"]
extra = 0

[provides]
"words.txt" = "data/words.txt"

[limits]
seconds = 1
""",
    "graders/a/test_slip.py": '''\
from hypothesis import given, strategies as st
from fairmark import check, expect

@check("double", points=2)
@given(x=st.integers(1, 2))
def test_any(student, reference, x):
    """Any."""
    expect(student.double(x), reference.double(x))

@check("double", points=1, hidden=True)
def test_three(student):
    """Three."""
    assert student.double(3) == 6
''',
    "solutions/a/work.py": """\
import math

def double(x):
    # BEGIN SOLUTION
    return math.floor(2 * x)
    # END SOLUTION
""",
    "fixtures/a/mistakes/squares.py": '''\
"""A square?"""
def double(x):
    return x * x
''',
    "data/words.txt": "",
}
TOML, GRADER, SOLUTION, MISTAKE, _ = FILES

# The file, the text and its replacement, then the line and a word that the message must have.
SLIPS = [
    (TOML, "points =", "point =", 2, "point"),
    (TOML, "= 3", '= "3"', 2, "points"),
    (TOML, "= 3", "= -3", 2, "points"),
    (TOML, '"A"', "“A”", 1, ""),
    (TOML, 'title = "A"', "", 1, "title"),
    (TOML, '["work.py"]', '"work.py"', 3, "files"),
    (TOML, "work.py", "work", 3, "module"),
    (TOML, "work.py", "works.py", 3, "works.py"),
    (TOML, "extra = 0", "notebook = True", 4, ""),
    (TOML, "extra = 0", 'public = ["nope.json"]', 4, "nope.json"),
    (TOML, "extra = 0", 'libraries = ["numpyy"]', 4, "numpyy"),
    (TOML, "extra = 0", 'libraries = ["os.pathh"]', 4, "os.pathh"),
    (TOML, "extra = 0", 'warm_up = "import nope"', 4, "nope"),
    (TOML, "data/words", "data/word", 7, "word.txt"),
    (TOML, '"data/words.txt"', "3", 7, ""),
    (TOML, "seconds = 1", "seconds = -1", 10, "seconds"),
    (TOML, "seconds = 1", "notebook = true", 10, "above"),
    (GRADER, "import check,", "import chek,", 2, "chek"),
    (GRADER, "strategies as st", "strategies", 5, "'st'"),
    (GRADER, "test_three(student):", "test_three(student)", 11, "SyntaxError"),
    (GRADER, ", points=2", "", 4, "points"),
    (GRADER, "points=2", 'points="2"', 4, "points"),
    (GRADER, '"double", points=2', '"doubel", points=2', 4, "doubel"),
    (GRADER, '@check("double", points=2)', "", 5, "@check"),
    (GRADER, "hidden=True", 'hidden="no"', 10, "hidden"),
    (GRADER, "hidden=True", 'needs="half"', 10, "half"),
    (GRADER, "hidden=True", 'rubric={"Right": 1}', 10, "manual=True"),
    (GRADER, "hidden=True", 'manual=True, rubric=["Right"]', 10, "rubric such as"),
    (GRADER, "hidden=True", 'manual=True, rubric={1: "Right"}', 10, "text and a number"),
    (GRADER, "hidden=True", 'manual=True, rubric={"Wrong": -2}', 10, "more than the whole check"),
    (GRADER, "hidden=True", "needs=2", 10, ""),
    (GRADER, "hidden=True", 'seconds="5"', 10, "seconds"),
    (GRADER, "def test_three", "def test_any", "(4|6|10|11)", "test_any"),
    (GRADER, "def test_three", "def three", "1[01]", "test_"),
    (GRADER, "def test_three", "async def test_three", "1[01]", "async"),
    (GRADER, '"""Three."""', "", 10, "docstring"),
    (GRADER, "three(student)", "three(studnet)", 10, "studnet"),
    (GRADER, "three(student)", "three(student, tmp_path)", 10, "tmp_path"),
    (GRADER, "assert student", "return student", "1[03]", "return"),
    (GRADER, "assert student", "yield student", 11, "test_three"),
    (GRADER, "student.double(3)", "student.doubel(3)", 13, "doubel"),
    (GRADER, "== 6", "== 7", 13, "the reference fails"),
    (GRADER, "given(x=", "given(y=", "[56]", "'y'"),
    (GRADER, "st.integers(1, 2)", "[1, 2]", "[45]", "sampled_from"),
    (GRADER, "st.integers(1, 2)", "st.data()", 4, "st.data"),
    (GRADER, "double(x))", "double(x), tol=1)", 8, "tol"),
    (GRADER, ", reference.double(x)", "", 8, "expected"),
    (SOLUTION, "    # END SOLUTION\n", "", 4, "marker"),
    (SOLUTION, "BEGIN SOLUTION", "begin solution", 4, "BEGIN SOLUTION"),
    (SOLUTION, "2 * x", "2 *", 5, "syntax"),
    (SOLUTION, "2 * x", "2 * y", 5, "NameError"),
    (SOLUTION, "import math", "import maths", 1, "maths"),
    (MISTAKE, '"""A square?"""', "", 1, "docstring"),
    (MISTAKE, "def double", "def doubel", "[12]", ""),
    (MISTAKE, "x * x", "x *", 3, "syntax"),
]


def rehearse_course(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    with WordedGrader(Course(root).assignment("a"), 0, confine=False) as grader:
        rehearse(grader)
        return grader.checks


def test_the_course_is_sound_without_a_slip(tmp_path):
    assert len(rehearse_course(tmp_path, FILES)) == 2


@pytest.mark.parametrize(("file", "old", "new", "line", "word"), SLIPS)
def test_a_slip_is_named_with_its_file_and_line(tmp_path, file, old, new, line, word):
    assert FILES[file].count(old) == 1
    with pytest.raises(FairmarkError) as refusal:
        rehearse_course(tmp_path, FILES | {file: FILES[file].replace(old, new)})
    message = str(refusal.value).replace(str(tmp_path), "")
    assert re.search(rf"{file.rpartition('/')[2]}(:.* \(at)? line {line}\b", message), message
    assert word in message
