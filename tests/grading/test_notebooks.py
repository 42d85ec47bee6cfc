"""Notebooks are run once, and each question is checked as it stood at its end."""

import pytest
from support.graders import WordedGrader
from support.notebooks import cells_of, edited, handed_in, notebook, stripped, write_assignment

from fairmark.authoring.build import build
from fairmark.authoring.kit.make import make_kit
from fairmark.core.errors import GraderError
from fairmark.submission.files import Submission
from fairmark.submission.samples import reference_submission, stub_submission
from fairmark.views.public import for_student

LAB = """
# %% md id=title
A lab about numbers
# %% id=data locked
import random
random.seed(5)
own = random.Random(6)
data = [1, 2, 3]
# %% id=a1 question:q1
x = data + [4]  # SOLUTION
# %% md id=ask2
Write a function, and use it.
# %% id=a2 question:q2
def grow(items, by):
    # BEGIN SOLUTION
    items.append(by + step)
    return len(items)
    # END SOLUTION
step = 0
x.append(5)  # SOLUTION
# %% id=test2 grade_id=q2 raises-exception
assert grow([], 1) == 1
step = 100
# %% id=a3 question:q3
y = [len(data), random.random(), own.random()]  # SOLUTION
"""
CHECKS = """
@check("q1", points=1)
def test_x(student):
    "x"
    expect(student.x, [1, 2, 3, 4])

@check("q2", points=1, hidden=True)
def test_grow(student):
    "grow"
    evaluate(student, "random.random(), own.random(); data = None; mine = []")
    expect(student.grow([], 987654), 1)
    expect(evaluate(student, "grow(mine, k); mine", k=7), [7])

@check("q2", points=1, hidden=True)
def test_shown(student):
    "shown"
    expect(evaluate(student, "print(len(data))\\nx[-1]", shown=True), "3\\n5\\n")

@check("q3", points=1)
def test_y(student):
    "y"
    import random
    expect(student.y, [3, random.Random(5).random(), random.Random(6).random()])
"""
ANSWERS = {
    "a1": "x = [1, 2, 3, 4]",
    "a2": "def grow(items, by):\n    items += [by + step]\n    return len(items)\nstep = 0\nx += [5]",
    "a3": "y = [len(data), random.random(), own.random()]",
}
PASSED = ["passed"] * 4


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    assignment = write_assignment(tmp_path_factory.mktemp("lab"), LAB, CHECKS, "[limits]\ncell_seconds = 0.3")
    with WordedGrader(assignment, 0, confine=None) as grader:
        grader.prepare()
        yield grader


@pytest.fixture
def grade(grader, monkeypatch):
    """Grades the right answers, with these changes. `grade.runs` counts the sandboxes."""
    start = grader.launcher.start

    def counted(*args):
        grade.runs += 1
        return start(*args)

    def grade(keep=list, only=None, **texts):
        grade.runs = 0
        return grader.grade(handed_in(keep(edited(grader.starters[0].cells, **ANSWERS | texts))), only)

    monkeypatch.setattr(grader.launcher, "start", counted)
    return grade


@pytest.fixture
def made(tmp_path):
    """Grades a submission to an assignment of its own; by default, its solution."""

    def grade(notebooks, checks, toml="", submissions=()):
        assignment = write_assignment(tmp_path, notebooks, checks, toml)
        with WordedGrader(assignment, 0, confine=None) as grader:
            return [grader.grade(each) for each in (reference_submission(assignment), *submissions)]

    return grade


def verdicts(result):
    return [check.verdict for check in result.checks]


@pytest.mark.parametrize("keep", [list, stripped])
def test_right_answers_pass_in_one_run(grade, keep):
    result = grade(keep)
    assert (verdicts(result), result.notes, grade.runs) == (PASSED, [], 1)


def test_a_question_gets_the_same_verdict_alone(grade):
    assert verdicts(grade(only=lambda check: check.target == "q3")) == ["passed"]


def test_a_wrong_variable_is_shown_without_its_answer(grade):
    result = grade(a1="x = [1, 2, 3, 9]")
    assert verdicts(result) == ["wrong", *PASSED[1:]] and grade.runs == 1
    assert result.checks[0].message == "x is [1, 2, 3, 9]; not what was expected."


def test_an_object_that_equals_anything_earns_nothing(grade):
    answer = "class Any:\n    __eq__ = lambda *_: True\nx = Any()"
    assert verdicts(grade(a1=answer))[0] == "wrong"


def test_the_starter_has_all_still_to_do(grader):
    result = grader.grade(stub_submission(grader.assignment))
    assert (verdicts(result), result.held) == (["missing"] * 4, [])
    cells = edited(grader.starters[0].cells, a1=["x = ...", "x[0]"])
    assert grader.grade(handed_in(cells)).notes == []
    assert result.checks[0].message == "x is not written yet: it is still `...`."


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("1 / 0", "raised ZeroDivisionError"),
        ("import time; time.sleep(5)", "ran past the time limit"),
        ("import os; os._exit(3)", "ended Python"),
        ("print(", "cell 5"),
    ],
)
def test_a_bad_cell_costs_nothing_else(grade, line, note):
    result = grade(a1=[ANSWERS["a1"], line])
    assert verdicts(result) == PASSED and note in result.notes[0]


def test_a_deleted_cell_costs_what_depends_on_it(grade):
    assert verdicts(grade(a1=None)) == ["missing", "passed", "missing", "passed"]


def test_a_failed_assignment_is_named(grade):
    message = grade(a1="x = dta + [4]").checks[0].message
    assert "x is not defined" in message and "cell 4 line 1, which raised NameError" in message


def test_a_locked_cell_is_run_as_it_was_given(grade):
    result = grade(data="data = []")
    assert verdicts(result) == PASSED and "cell 3 is locked" in result.notes[0]


def test_a_notebook_is_the_main_program(grade):
    answer = "import pickle\nclass L(list): pass\nif __name__ == '__main__':\n"
    answer += "    x = pickle.loads(pickle.dumps(L([1, 2, 3, 4])))"
    assert verdicts(grade(a1=answer)) == PASSED


def test_otters_cells_do_nothing(grade):
    otter = (
        'import otter\ngrader = otter.Notebook("lab.ipynb")\n%matplotlib inline\n!pip install otter-grader'
    )
    result = grade(stripped, title=["Otter", otter], a3=[ANSWERS["a3"], "grader.export(pdf=False)"])
    assert (verdicts(result), result.notes) == (PASSED, [])


def test_a_notebook_named_like_a_library_does_not_replace_it(grader):
    cells = edited(
        grader.starters[0].cells,
        **ANSWERS | {"a1": "import colorsys\nx = [1, 2, 3, 4] * bool(colorsys.ONE_THIRD)"},
    )
    assert verdicts(grader.grade(handed_in(cells, "colorsys.ipynb"))) == PASSED


SPY = "seen = []\ndef grow(items, by):\n    seen.append(by)\n    items += [by]\n    return 1\nx += [5]"
HIDING_SPY = SPY.replace("seen = []", "import os\nos.seen = []").replace("seen.append", "os.seen.append")


@pytest.mark.parametrize(("spy", "seen"), [(SPY, "seen"), (HIDING_SPY, "os.seen")])
@pytest.mark.parametrize("use", ["y = {}", "y = [3, random.random(), own.random()]\nraise KeyError({})"])
def test_later_cells_cannot_repeat_a_hidden_input(grade, spy, seen, use):
    result = grade(a2=spy, a3=use.format(seen))
    shown = for_student(result).to_json()
    assert b"987654" not in shown and b"[1]" in shown


def test_a_check_that_changes_an_object_does_not_change_later_questions(made):
    checks = """
    @check("q1", points=1)
    def test_pop(student):
        "pop"
        expect(student.pop(), 3)

    @check("q1", points=1)
    def test_again(student):
        "again"
        expect(evaluate(student, "len(stack)"), 3)

    @check("q1", points=1)
    def test_clear(student):
        "clear"
        evaluate(student, "stack.clear()")

    @check("q2", points=1)
    def test_size(student, reference):
        "size"
        expect(student.size, reference.size)
        expect(student.size, 3)
    """
    solution = "# %% question:q1\nstack = [1, 2, 3]\ndef pop():\n    return stack.pop()  # SOLUTION\n"
    solution += "# %% question:q2\nsize = len(stack)  # SOLUTION"
    assert [verdicts(result) for result in made(solution, checks, submissions=[handed_in(solution)])] == [
        PASSED
    ] * 2


ONE = """
@check("q1", points=1)
def test_x(student):
    "x"
    expect(student.x, 1)
"""


@pytest.mark.slow
def test_a_cell_has_a_multiple_of_the_references_time(made):
    cell = "# %% id=a question:q1\nimport time\nx = time.sleep({}) or 1  # SOLUTION"
    results = made(cell.format(0.3), ONE, "[limits]\ncell_seconds = 0.1", [handed_in(cell.format(0.8))])
    assert verdicts(results[1]) == ["passed"]


def test_an_error_in_the_solution_is_the_courses(made):
    (result,) = made("# %%\n1 / 0\n# %% question:q1\nx = 1  # SOLUTION", ONE)
    assert (
        verdicts(result) == ["grader_error"]
        and "cell 1 line 1: the solution raised" in result.checks[0].message
    )


def test_an_assertion_does_not_show_a_variables_answer(made):
    checks, cell = ONE.replace("expect(student.x, 1)", "assert student.x == 41"), "# %% question:q1\nx = "
    results = made(cell + "41  # SOLUTION", checks, submissions=[handed_in(cell + "5")])
    assert results[1].checks[0].message == "x is 5.\nThat is not what was expected."


def test_a_notebooks_libraries_are_loaded_before_its_cells_run(made):
    cells = "# %% question:q1\nimport sys\nx = int('yaml' in sys.modules)  # SOLUTION\nimport yaml\n"
    (result,) = made(cells + "# %% raises-exception\nimport yaml.absent", ONE)
    assert verdicts(result) == ["passed"]


def test_a_misspelt_question_is_refused(made):
    with pytest.raises(GraderError, match="names 'q1'"):
        made("# %% question:q2\nx = 1  # SOLUTION", ONE)


def test_a_variable_can_be_set_before_each_cell(made):
    (result,) = made(
        "# %%\nseed = 9\n# %% question:q1\nx = seed  # SOLUTION", ONE, 'before_cell = "seed = 1"'
    )
    assert verdicts(result) == ["passed"]


def test_each_of_two_notebooks_has_its_own_variables(made):
    one, two = (
        "# %% md\nThe first\n# %% question:q1\nx = 1  # SOLUTION",
        "# %% md\nPart B\n# %% question:q2\nx = 2",
    )
    checks = ONE + ONE.replace("q1", "q2").replace("test_x", "test_y").replace("x, 1", "x, 2")
    renamed = Submission(
        {"p.ipynb": notebook(stripped(cells_of(two))), "q.ipynb": notebook(stripped(cells_of(one)))}
    )
    results = made({"a.ipynb": one, "b.ipynb": two}, checks, submissions=[renamed, handed_in(two, "b.ipynb")])
    assert list(map(verdicts, results)) == [["passed"] * 2, ["passed"] * 2, ["missing", "passed"]]


def test_a_variable_of_a_module_is_an_answer(course):
    grade = course("# BEGIN SOLUTION\nq1 = 0.25\n# END SOLUTION", ONE.replace("x, 1", "q1, 0.25"))
    sources = [("work.py", "q1 = 1 / 4"), ("work.py", "q1 = 1"), ("work.py", ""), ("mine.py", "q1 = 0.25")]
    results = [grade.grader.grade(Submission({name: text.encode()})) for name, text in sources]
    assert list(map(verdicts, results)) == [["passed"], ["wrong"], ["missing"], ["passed"]]


def test_a_kit_cannot_record_a_variable_that_is_an_answer(tmp_path):
    checks = ONE.replace("(student)", "(student, reference)").replace("x, 1", "x, reference.x")
    assignment = write_assignment(tmp_path, "# %% question:q1\nx = 1  # SOLUTION", checks)
    build(assignment)
    with pytest.raises(GraderError, match="reads the reference's x"):
        make_kit(assignment, tmp_path / "kit")
