"""The search for the line to look at, the repair behind it, and the trace that stands in for both."""

import json
import shutil
import subprocess
import textwrap

import msgspec
import pytest
from support import TOY
from support.notebooks import cells_of, edited, notebook, write_assignment

from fairmark.authoring.build import build
from fairmark.core.course import Course
from fairmark.core.result import Location
from fairmark.grading.grader import Grader
from fairmark.grading.repair.finder import Finder
from fairmark.submission.files import Submission
from fairmark.submission.samples import patched, reference_submission
from fairmark.views import gradescope
from fairmark.views.lines import near_misses, pointer
from fairmark.views.public import for_student
from fairmark.views.wording import message


def searched(grader, files, finder=None):
    submission = Submission({name: text.encode() for name, text in files.items()})
    result = grader.grade(submission)
    (finder or Finder(grader)).add_lines(submission, result)
    return result


def failed(result, target):
    return next(check for check in result.checks if check.target == target and check.is_mendable)


def line_of(source, text):
    [number] = (number for number, line in enumerate(source.split("\n"), 1) if text in line)
    return number


def changes(check):
    return [f"{line[0]}{line[1:].strip()}" for line in check.repair.splitlines()[2:] if line[0] in "+-"]


def counting(body):
    return "def countWords(text):\n" + textwrap.indent(textwrap.dedent(body).strip("\n"), "    ") + "\n"


STARTS_AT_ONE = counting("""
    counts = {}
    for word in text.split():
        counts[word] = counts.get(word, 1) + 1
    return counts
""")
RETURNS_EARLY = counting("""
    counts = {}
    for word in text.split():
        counts[word] = counts.get(word, 0) + 1
        return counts
""")
TWO_FAULTS = counting("""
    counts = {}
    for word in text.split():
        counts[word] = counts.get(word, 0) - 1
    print(counts)
""")
NO_IMPORT = counting("return dict(Counter(text.split()))")
GLOBAL = "seen = {}\n" + counting("for word in text.split():\n    seen[word] = seen.get(word, 0) + 1")
ENDLESS = counting("""
    words, counts, at = text.split(), {}, 0
    while at < len(words):
        counts[words[at]] = words.count(words[at])
    return counts
""")
HOPELESS = counting("""
    total = 0
    for letter in text + "...":
        total = total * 2 + ord(letter)
    return total
""")


@pytest.mark.parametrize(
    ("patch", "line", "edit"),
    [
        (STARTS_AT_ONE, "get(word, 1)", "+counts[word] = counts.get(word, 0) + 1"),
        (RETURNS_EARLY, "return counts", "+return counts"),
        (TWO_FAULTS, "print(counts)", "+counts[word] = counts.get(word, 0) + 1"),
        (NO_IMPORT, "Counter", "+from collections import Counter"),
        (GLOBAL, "seen[word] =", "+return seen"),
        pytest.param(ENDLESS, "counts[words[at]] =", "+at += 1", marks=pytest.mark.slow),
    ],
    ids=["constant", "indent", "two faults", "import", "global", "endless"],
)
def test_the_line_is_found_from_the_public_checks(toy_grader, toy_source, patch, line, edit):
    source = toy_source(patch)
    check = failed(searched(toy_grader, {"toy.py": source}), "countWords")
    assert check.location == Location("toy.py", line_of(source, line))
    assert line in check.location_text
    assert not check.location_is_private
    assert edit in changes(check)
    assert (check.score, check.repair_points, check.trace) == (0, 3, [])


@pytest.mark.skipif(not shutil.which("patch"), reason="Needs patch.")
def test_a_repair_is_a_diff_that_earns_its_points(toy_grader, toy_source, tmp_path):
    source = toy_source(TWO_FAULTS + "def double(x):\n    return x * x\n")
    result = searched(toy_grader, {"toy.py": source})
    misses = near_misses(result)
    assert [(miss.targets, miss.points) for miss in misses] == [
        (["double", "quadruple"], 5),
        (["countWords"], 3),
    ]
    (tmp_path / "toy.py").write_text(source)
    for miss in misses:
        subprocess.run(["patch", "toy.py"], input=miss.repair, text=True, cwd=tmp_path, check=True)
    assert result.score == 2
    assert toy_grader.grade(Submission({"toy.py": (tmp_path / "toy.py").read_bytes()})).score == 10


def test_a_biased_draw_gets_its_line(toy_grader, toy_source):
    source = toy_source('def flip(p):\n    return "H" if random.random() > p else "T"')
    assert failed(searched(toy_grader, {"toy.py": source}), "flip").location.line == line_of(source, "> p")


def test_a_line_in_a_notebook_is_counted_within_its_cell(toy_grader):
    texts = ["x = 1", f"# Words\n\n{STARTS_AT_ONE}"]
    cells = [
        {"cell_type": "code", "source": text, "metadata": {}, "outputs": [], "execution_count": None}
        for text in texts
    ]
    notebook = json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
    check = failed(searched(toy_grader, {"toy.ipynb": notebook}), "countWords")
    assert msgspec.to_builtins(check.location) == {"file": "toy.ipynb", "line": 6, "cell": 2}


def test_the_search_changes_nothing_but_its_own_fields(toy_grader, toy_source):
    files = {"toy.py": toy_source(HOPELESS + "def double(x):\n    return x * x\n")}
    before = msgspec.to_builtins(toy_grader.grade(Submission({"toy.py": files["toy.py"].encode()})))
    after = msgspec.to_builtins(searched(toy_grader, files))
    pairs = [(before, after), *zip(before.pop("checks"), after.pop("checks"), strict=True)]
    moved = {key for old, new in pairs for key in old if old[key] != new[key]}
    assert moved == {
        "searched",
        "location",
        "location_text",
        "location_is_private",
        "repair",
        "repair_points",
        "trace",
    }


def test_the_same_code_under_other_names_is_searched_once(toy_grader, toy_source):
    finder, renamed = Finder(toy_grader), "\n\n" + toy_source(STARTS_AT_ONE.replace("counts", "tally"))
    searched(toy_grader, {"toy.py": toy_source(STARTS_AT_ONE)}, finder)
    again = searched(toy_grader, {"toy.py": renamed}, finder)
    assert len(finder.memory.searches) == 1
    assert again == searched(toy_grader, {"toy.py": renamed})
    assert "+tally[word] = tally.get(word, 0) + 1" in changes(failed(again, "countWords"))


def test_with_no_time_to_wait_there_is_no_line(toy_grader, toy_source):
    submission = Submission({"toy.py": toy_source(STARTS_AT_ONE).encode()})
    result = toy_grader.grade(submission)
    Finder(toy_grader).add_lines(submission, result, wait=0)
    assert (failed(result, "countWords").location, result.score) == (None, 7)


def test_what_only_a_hidden_check_shows_is_for_staff(toy_grader, toy_source):
    source = toy_source("def double(x):\n    if x > 10**8:\n        return 3 * x\n    return 2 * x")
    result = searched(toy_grader, {"toy.py": source})
    check = failed(result, "double")
    assert (check.hidden, check.location_is_private, check.repair_points) == (True, True, 1)
    shown = failed_view(result, check)
    assert (shown.location, shown.location_text, shown.repair, shown.repair_points) == (None, "", "", 0)
    assert not list(pointer(check))
    public = searched(toy_grader, {"toy.py": source}, Finder(toy_grader, public_only=True))
    assert failed(public, "double").location is None


def failed_view(result, check):
    return next(each for each in for_student(result).checks if each.id == check.id)


def test_a_trace_stands_in_for_a_line(toy_grader, toy_source):
    source = toy_source(HOPELESS)
    check, first = (
        failed(searched(toy_grader, {"toy.py": source}), "countWords"),
        line_of(source, "total = 0"),
    )
    assert check.failures[0].call == "countWords('')"
    steps = [(step.where.line - first, step.changed) for step in check.trace]
    assert steps[:4] == [(0, [("total", "0")]), (1, [("letter", "'.'")]), (2, [("total", "46")]), (1, [])]
    assert steps[-3:] == [(2, [("total", "322")]), (1, []), (3, [])]
    assert "total = total * 2 + ord(letter)  # total = 138" in "\n".join(pointer(check))


@pytest.mark.parametrize(("turns", "words"), [(20, "... 31 more lines ..."), (10**5, "and many more lines")])
def test_a_long_trace_is_cut_short(toy_grader, toy_source, turns, words):
    source = toy_source(HOPELESS.replace('text + "..."', f'"." * {turns}').replace("total * 2", "total"))
    check = failed(searched(toy_grader, {"toy.py": source}), "countWords")
    assert len(check.trace) == 12
    assert words in "\n".join(pointer(check))


def test_an_exception_shows_the_calls_that_led_to_it(toy_grader, toy_source):
    helpers = "def inner(n):\n    return inner(n - 1) if n else {}[n]\ndef outer(n):\n    found = inner(n)\n"
    source = toy_source(helpers + counting("return outer(3)"))
    result = toy_grader.grade(Submission({"toy.py": source.encode()}))
    assert message(failed(result, "countWords")).split("\n")[1:4] == [
        f"at toy.py line {line_of(source, '{}[n]')}: return inner(n - 1) if n else {{}}[n]",
        f"called from toy.py line {line_of(source, 'found =')}: found = inner(n)",
        f"called from toy.py line {line_of(source, 'outer(3)')}: return outer(3)",
    ]


SOLUTION = """
    def scale(x):
        # BEGIN SOLUTION
        return x * 7919 + 104729
        # END SOLUTION

    def low(x):
        # BEGIN SOLUTION
        return x + 1
        # END SOLUTION

    def high(x):
        # BEGIN SOLUTION
        return x + 2
        # END SOLUTION

    class Tally:
        def __init__(self):
            self.total = 0

        def add(self, x):
            # BEGIN SOLUTION
            self.total += x
            return self.total
            # END SOLUTION
"""
CHECKS = """
    @pytest.mark.parametrize("x", [0, 3])
    @check("scale", points=1)
    def test_scale(student, reference, x):
        "Scale."
        expect(student.scale(x), reference.scale(x))

    @check("low", points=1)
    def test_low(student):
        "Low."
        assert [student.low(x) for x in (1, 5)] == [2, 6]

    @check("high", points=1)
    def test_high(student):
        "High."
        assert [student.high(x) for x in (1, 5)] == [3, 7]

    @check("Tally.add", points=1)
    def test_add(student):
        "Add."
        tally = student.Tally()
        tally.add(2)
        expect(tally.add(5), 7)
"""


@pytest.fixture
def search_mini(course):
    grader = course(SOLUTION, CHECKS).grader

    def search(patch):
        source = patched(reference_submission(grader.assignment), patch).files["work.py"].decode()
        return searched(grader, {"work.py": source})

    return search


def test_a_line_of_the_reference_reaches_only_staff(search_mini):
    result = search_mini("def scale(n):\n    m = n\n    return n * 8 + 100")
    check = failed(result, "scale")
    assert "+return n * 7919 + 104729" in changes(check)
    assert check.location_is_private
    assert failed_view(result, check).location is None
    assert failed_view(result, check).trace
    assert b"7919" not in for_student(result).to_json()


def test_a_method_is_mended(search_mini):
    result = search_mini(
        "class Tally:\n    def add(self, x):\n        self.total -= x\n        return self.total"
    )
    assert changes(failed(result, "Tally.add")) == ["-self.total -= x", "+self.total += x"]


def test_a_helper_is_not_bent_against_its_other_users(search_mini):
    patch = "def up(x):\n    return x + 1\ndef low(x):\n    return up(x)\ndef high(x):\n    return up(x)\n"
    check = failed(search_mini(patch), "high")
    assert changes(check) == ["-return up(x)", "+return up(x + 1)"]


def test_no_edit_makes_up_for_a_function_that_has_no_repair(toy_grader, toy_source):
    source = toy_source(
        "def double(x):\n    return 'twice'\ndef quadruple(x):\n    return 4 * x * len(double(x))"
    )
    result = searched(toy_grader, {"toy.py": source})
    assert failed(result, "quadruple").location is None


def test_an_unconfined_edit_cannot_write_over_a_file_elsewhere(tmp_path, toy_source):
    (precious := tmp_path / "thesis.txt").write_text("Chapter 1")
    body = f"""
        source, copy = {str(precious)!r}, "copy.txt"
        with open(copy, "w") as file:
            file.write(open(source).read())
        return str(len(text)).center(9)
    """
    with Grader(Course(TOY).assignment("toy"), 0, confine=False) as grader:
        result = searched(grader, {"toy.py": toy_source(counting(body))}, Finder(grader, public_only=True))
    assert failed(result, "countWords").trace[-1].where.text.startswith("return")
    assert precious.read_text() == "Chapter 1"


LAB = """
# %% id=a1 question:q1
def total(items):
    # BEGIN SOLUTION
    return sum(items) * 2
    # END SOLUTION
# %% id=a2 question:q2
def total(items):
    # BEGIN SOLUTION
    return sum(items)
    # END SOLUTION
"""
LAB_CHECKS = """
@check("q1", points=1)
def test_total(student):
    "Total."
    expect([student.total([1, 5]), student.total([3])], [12, 6])
"""


def test_a_question_of_a_notebook_gets_the_line_in_its_own_cell(tmp_path):
    assignment = write_assignment(tmp_path, LAB, LAB_CHECKS)
    build(assignment)
    cells = edited(cells_of(LAB), a1="def total(items):\n    return sum(items) + 2")
    with Grader(assignment, 0, confine=None) as grader:
        check = failed(searched(grader, {"lab.ipynb": notebook(cells).decode()}), "q1")
    assert check.location == Location("lab.ipynb", 2, 1)
    assert changes(check) == ["-return sum(items) + 2", "+return sum(items) * 2"]


def test_gradescope_shows_no_trace_of_the_secret_cases(toy_grader, toy_source):
    secret = searched(toy_grader, {"toy.py": toy_source(HOPELESS + "def double(x):\n    return 3 * x")})
    shown = toy_grader.grade(Submission({"toy.py": toy_source().encode()}))
    assert failed(secret, "countWords").trace
    page = json.dumps(gradescope.results(secret, shown, "visible"))
    assert gradescope.OTHER_INPUTS in page
    assert "toy.py" not in page
