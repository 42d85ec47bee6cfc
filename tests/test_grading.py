"""The engine's promises, each on a course of a few lines."""

import os
import pickle
import shutil
import textwrap
from contextlib import ExitStack

import pytest
from conftest import ROOT, TOY

from fairmark.authoring.samples import patched, reference_submission
from fairmark.course import Course
from fairmark.errors import GraderError
from fairmark.grading.grader import Grader
from fairmark.grading.pool import run_parallel
from fairmark.submission.files import Submission
from fairmark.submission.source import Source
from fairmark.submission.stateless import is_stateless

HEADER = """import pytest
from hypothesis import *
from hypothesis import strategies as st
from fairmark import *
"""


@pytest.fixture
def course(tmp_path):
    """Makes an assignment, and gives a function that grades the solution with a patch laid over it."""
    with ExitStack() as stack:

        def make(solution, checks, mistakes=None, toml="", **options):
            files = {
                "solutions/mini/work.py": textwrap.dedent(solution),
                "graders/mini/test_mini.py": HEADER + textwrap.dedent(checks),
                "graders/mini/assignment.toml": f'title = ""\npoints = 1\nfiles = ["work.py"]\n{toml}',
                **{f"fixtures/mini/mistakes/{name}.py": text for name, text in (mistakes or {}).items()},
            }
            for name, text in files.items():
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_text(text)
            assignment = Course(tmp_path).assignment("mini")
            grader = stack.enter_context(Grader(assignment, 0, confine=None, **options))

            def grade(patch="", files=None):
                submission = patched(reference_submission(assignment), textwrap.dedent(patch))
                return grader.grade(Submission(submission.files | (files or {})))

            grade.grader = grader
            return grade

        yield make


def toy_result(grader, patch, only=None):
    submission = patched(reference_submission(Course(TOY).assignment("toy")), textwrap.dedent(patch))
    return {check.id.partition("::")[2]: check for check in grader.grade(submission, only).checks}


def test_the_smallest_failing_call_is_shown_with_its_hint(toy_grader):
    check = toy_result(toy_grader, "def countWords(s): return {w: 1 for w in set(s.split())}")["test_counts"]
    assert check.message.startswith("countWords('a a') returned {'a': 1}; expected {'a': 2}.")
    assert check.hint == "What if a word comes twice?"


def test_another_mistake_with_the_same_first_failure_gets_no_hint(toy_grader):
    patch = "def countWords(s): return {w: max(s.split().count(w) - 1, 1) for w in s.split()}"
    check = toy_result(toy_grader, patch)["test_counts"]
    assert check.message.startswith("countWords('a a') returned {'a': 1}")
    assert not check.hint


def test_a_biased_sampler_gets_a_hint_only_for_the_same_bias(toy_grader):
    fair = toy_result(toy_grader, "def flip(p): return 'TH'[random.getrandbits(1)]")["test_flip"]
    reversed_ = toy_result(toy_grader, "def flip(p): return 'TH'[random.random() > p]")["test_flip"]
    assert (fair.verdict, fair.hint) == ("wrong", "Does p change anything?")
    assert (reversed_.verdict, reversed_.hint) == ("wrong", "")


def test_the_root_cause_is_named(toy_grader):
    check = toy_result(toy_grader, "def double(x): return 0", lambda check: check.target == "quadruple")
    assert check["test_quadruple"].cause == "double"


def test_an_endless_loop_costs_only_its_function_and_names_the_line(toy_grader):
    checks = toy_result(toy_grader, "def countWords(text):\n    for _ in range(10**10): pass")
    assert [name for name, check in checks.items() if check.verdict == "limit"] == ["test_counts"]
    assert "for _ in range(10**10): pass" in checks["test_counts"].message
    assert sum(check.score for check in checks.values()) == 7


def test_after_a_timeout_the_functions_other_checks_still_run(toy_grader):
    checks = toy_result(
        toy_grader, "def double(x):\n    for _ in range(10**10 * (x < 0)): pass\n    return 2 * x"
    )
    assert [checks[name].verdict for name in ("test_double", "test_double_large")] == ["limit", "passed"]


def test_leftover_state_is_shown_as_a_sequence(toy_grader):
    patch = """
        def countWords(text, counts={}):
            counts.update({word: text.split().count(word) for word in text.split()})
            return counts
    """
    lines = toy_result(toy_grader, patch)["test_counts"].message.split("\n")
    assert lines[:2] == ["countWords('a')", "countWords('b') returned {'a': 1, 'b': 1}; expected {'b': 1}."]
    assert "left over" in lines[-1]


def test_one_functions_damage_does_not_cost_another(toy_grader):
    patch = """
        def countWords(text):
            random.random = None
            return {word: text.split().count(word) for word in text.split()}
    """
    assert toy_result(toy_grader, patch)["test_flip"].verdict == "passed"


def test_hidden_inputs_cannot_be_repeated_in_a_public_message(toy_grader):
    patch = """
        seen = []
        def double(x):
            seen.append(x)
            return 2 * x
        def flip(p): raise ValueError(seen)
    """
    assert "987654321" not in toy_result(toy_grader, patch)["test_flip"].message


def test_the_sandbox_has_a_clean_environment_and_no_answers_in_memory(toy_grader):
    patch = """
        import gc, os, sys
        def countWords(text):
            loaded = [name for name in sys.modules if "test_toy" in name or "fairmark.grading" in name]
            raise ValueError(loaded, [name for name in os.environ if "PYTEST" in name], hash("a"))
    """
    first, second = (toy_result(toy_grader, patch)["test_counts"].message for _ in range(2))
    assert "ValueError: ([], [], " in first
    assert first == second


def test_random_code_gets_the_same_result_each_time(toy_grader):
    patch = "import numpy\ndef double(x): return [random.random(), numpy.random.rand()]"
    assert toy_result(toy_grader, patch) == toy_result(toy_grader, patch)


def test_points_are_summed_exactly(course):
    checks = """
        @check("f", points=0.1)
        @pytest.mark.parametrize("n", range(10))
        def test_f(student, n):
            "It gives back {n}."
            assert student.f(n) == n
    """
    result = course("def f(n): return n", checks)()
    assert (result.score, result.max_score, result.checks[3].title) == (1, 1, "It gives back 3.")


def test_parts_extra_credit_manual_marks_and_the_leaderboard(course):
    checks = """
        @check("f", points=6)
        def test_parts(student):
            "Each answer counts."
            answers = student.f()
            for key in range(3):
                with part(2, f"Answer {key}"):
                    expect(answers[key], 10 * key, secret=True)
            leaderboard("size", len(answers))

        @check("f", points=3, extra=True)
        def test_extra(student):
            "A bonus."
            assert student.f()

        @check("essay.pdf", points=4, manual=True)
        def test_essay():
            "An essay."
    """
    grade = course("def f(): return [0, 10, 20]", checks)
    assert (grade().score, grade().max_score, grade().checks[2].verdict) == (9, 10, "manual")
    result = grade("def f(): return [0, 11]")
    assert (result.checks[0].score, result.leaderboard) == (2, {"size": 2})
    assert "Answer 1 (-2)" in result.checks[0].message
    assert "10" not in result.checks[0].message
    assert grade("def f(): 1 / 0").score == 0


TALLY = """
    class Tally:
        def __init__(self, start): self.total = start
        def addUp(self, n):
            self.total += n
            return self.total
    def read(tally): return tally.total
    def greet(): return "hello"
"""


def test_objects_stay_behind_handles(course):
    checks = """
        @check("Tally.addUp", points=1)
        @given(n=st.integers(0, 5))
        def test_tally(student, reference, n):
            "It adds."
            theirs, ours = student.Tally(1), reference.Tally(1)
            assert is_a(theirs, "Tally") and not hasattr(theirs, "other")
            expect(theirs.addUp(n), ours.addUp(n))
            expect(student.read(theirs), ours.total)

        @check("greet", points=1)
        def test_greet(student):
            "It greets."
            assert student.greet().startswith("h")
    """
    grade = course(TALLY, checks)
    assert grade().score == 2
    assert grade(files={"work.py": textwrap.dedent(TALLY).replace("addUp", "add_up").encode()}).score == 2
    wrong = grade("class Tally:\n    def addUp(self, n): return n").checks[0]
    assert wrong.message == "tally = Tally(1)\ntally.addUp(0) returned 0; expected 1."
    assert grade(files={"work.py": b"class Tally:\n  def __init__(s, n): n"}).checks[0].verdict == "missing"
    yes_man = "class Yes:\n    def startswith(self, text): return True\ndef greet(): return Yes()"
    assert grade(yes_man).checks[1].verdict == "wrong"


def test_examining_a_wrong_value_is_the_students_fault(course):
    checks = """
        @check("f", points=1)
        def test_f(student):
            "It has two words."
            expect(len(student.f().split()), 2, what="the number of words")
    """
    grade = course("def f(): return 'a b'", checks)
    check = grade("def f(): print('a b')").checks[0]
    assert check.verdict == "wrong"
    assert check.message.startswith("f() returned None.")
    assert "printing a value does not return it" in check.message
    assert grade("def f(): return 'a'").checks[0].message == (
        "f() returned 'a'.\nThe number of words is 1; expected 2."
    )


def test_a_check_that_the_reference_fails_is_the_graders_fault(course):
    checks = """
        @check("f", points=1)
        def test_f(student):
            "A slip."
            assert student.f() == undefined
    """
    check = course("def f(): return 1", checks)().checks[0]
    assert check.verdict == "grader_error"
    assert "test_mini.py line 9" in check.message
    assert "NameError" in check.message


def test_the_reference_runs_when_its_arguments_are_the_students(course):
    checks = """
        @check("pick", points=1)
        def test_pick(student, reference):
            "It picks an even number."
            assert reference.is_even(student.pick())
    """
    grade = course("def pick(): return 2\ndef is_even(n): return n % 2 == 0  # secret", checks)
    assert [grade(f"def pick(): return {n}").score for n in (2, 4, 3, 2)] == [1, 1, 0, 1]
    check = grade("def pick(): return None").checks[0]
    assert check.verdict == "wrong"
    assert "secret" not in check.message


def test_files_scripts_and_observations(course):
    solution = """
        import sys
        def copy(items):
            print("copying")
            open("out.txt", "w").write(open("in.txt").read())
            items.append(1)
        def apply(function, x): return function(x)
        def refuse(): raise ValueError
        if __name__ == "__main__":
            print(2 * float(sys.stdin.read()))
    """
    checks = """
        @check("copy", points=1)
        def test_copy(student):
            "It copies."
            seen = observe(fresh(student, {"in.txt": "text"}).copy, [])
            expect((seen.printed, seen.changed, seen.written), ("copying\\n", True, {"out.txt": b"text"}))

        @check("work.py", points=1)
        def test_script(student):
            "It runs."
            expect_output(run(student, "work.py", "21"), "42")

        @check("apply", points=1)
        def test_apply(student):
            "It applies."
            expect(student.apply(code("math.sqrt"), 9), 3)
            expect(observe(student.refuse, catch=True).raised, "ValueError")
            assert "eval" not in names_used(student.apply), "Do without eval."
    """
    grade = course(solution, checks)
    assert grade().score == 3
    assert grade(files={"in.txt": b"the student's own"}).score == 3
    assert "# in.txt holds 'text'" in grade("def copy(items): pass").checks[0].message
    indirect = "def helper(x): return eval('3')\ndef apply(function, x): return helper(x)"
    assert grade(indirect).checks[2].message.endswith("Do without eval.")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_is_handed_in(course, tmp_path, encoding):
    checks = """
        @check("answer.txt", points=1)
        def test_answer(student):
            "It is 42."
            expect_output(submitted(student, "answer.txt"), "42 é")
    """
    grade = course("", checks)
    (tmp_path / "solutions/mini/answer.txt").write_text("42 é", encoding="utf-8")
    assert grade(files={"answer.txt": "42.0 é\r\n".encode(encoding)}).score == 1
    assert grade.grader.grade(Submission({"work.py": b""})).checks[0].verdict == "missing"


@pytest.mark.parametrize("protocol", range(6))
def test_pickles_can_be_kept_out(course, protocol):
    checks = """
        @check("f", points=1)
        def test_f(student):
            "It sees only notes."
            expect(student.f(), ["notes", "work.py"])
    """
    solution = "import os, pickle\ndef f(): return sorted(os.listdir())\nopen('notes', 'w').write('(x).')"
    grade = course(
        f"{solution}\nopen('demo', 'wb').write(pickle.dumps(1))", checks, toml="drop_pickles = true"
    )
    assert grade(files={"pos.txt": pickle.dumps({"a": 1}, protocol)}).score == 1


def test_own_fixtures_examples_and_assumptions(course):
    checks = """
        @pytest.fixture
        def items(seed):
            return [seed]

        @check("f", points=1)
        @example(n=123456)
        @given(n=st.integers(0, 9))
        def test_f(student, items, n):
            "It inverts."
            assume(n)
            items.append(n)
            assert len(items) == 2
            expect(student.f(n), 1 / n)
    """
    grade = course("def f(n): return 1 / n", checks)
    assert grade().score == 1
    assert grade("def f(n): return 1 / n if n < 99 else 0").checks[0].message.startswith("f(123456)")


def test_interactive_draws_are_refused(course):
    checks = """
        @check("f", points=1)
        @given(data=st.data())
        def test_f(student, data):
            "It draws."
    """
    assert "st.data()" in course("def f(): pass", checks)().checks[0].message


def test_a_grader_with_no_checks_is_an_error(course):
    with pytest.raises(GraderError, match="No checks were found"):
        course("def f(): pass", "")()


def test_a_recording_is_kept_until_the_course_changes(toy, tmp_path):
    def unrecorded(seed=0):
        with Grader(Course(toy).assignment("toy"), seed, confine=None, cache=tmp_path / "cache") as grader:
            missing = len(grader.unrecorded())
            grader.prepare(lambda check: check.target == "quadruple")
        return missing

    assert [unrecorded(), unrecorded(), unrecorded(seed=1)] == [5, 4, 5]
    (toy / "data/toy/words.txt").write_text("changed")
    assert unrecorded() == 5


def test_a_worker_that_dies_costs_only_its_own_item():
    def work(n):
        return os._exit(1) if n == 5 else 10 // n

    done = dict(run_parallel(work, range(40), 2))
    assert isinstance(done.pop(5), GraderError)
    assert isinstance(done.pop(0), ZeroDivisionError)
    assert done == {n: 10 // n for n in range(1, 40) if n != 5}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import random\nN = 2\ndef f(x=1): return [random.random() for _ in range(N)]", True),
        ("from sklearn.svm import SVC\ndef f(X, y): return SVC().fit(X, y)", True),
        ("seen = []\ndef f(x): seen.append(x)", False),
        ("def f(x, seen=[]): seen.append(x)", False),
        ("def f():\n    def g():\n        global n\n        n = 1", False),
        ("def f(): f.calls = 1", False),
        ("def f(): open('cache', 'w')", False),
        ("def f():\n    import os", False),
        ("import functools\n@functools.cache\ndef f(): return []", False),
        ("import pandas\ndef f(): pandas.set_option('a', 1)", False),
        ("from numpy import save as keep\ndef f(x): keep('x', x)", False),
        ("import helper\ndef f(): helper.count()", False),
        ("class A:\n    seen = []", False),
    ],
)
def test_only_code_with_nowhere_to_keep_state_goes_unconfirmed(source, expected):
    assert is_stateless(Source("work.py", source.encode())) == expected


@pytest.mark.slow
@pytest.mark.parametrize("libraries", [[], ["nltk", "matplotlib.pyplot"]], ids=["imported", "warm"])
def test_downloads_and_windows_return_at_once(course, tmp_path, libraries):
    solution = """
        import matplotlib.pyplot as plt
        import nltk
        from nltk.corpus import stopwords
        assert nltk.download("punkt") and nltk.download("stopwords", quiet=True)
        plt.plot([1, 2])
        plt.show(block=True)
        def f(text):
            assert not plt.get_fignums()
            return [word for word in nltk.word_tokenize(text) if word not in stopwords.words("english")]
    """
    checks = """
        @check("f", points=1)
        def test_f(student):
            "It tokenizes."
            expect(student.f("the cat's hat."), ["cat", "'s", "hat", "."])
    """
    shutil.copytree(ROOT / "data/nltk_data", tmp_path / "data/nltk_data")
    result = course(
        solution, checks, toml=f'libraries = {libraries}\nprovides.nltk_data = "data/nltk_data"'
    )()
    assert (result.score, result.notes) == (1, [])
