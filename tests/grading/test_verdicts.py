"""Verdicts, hints and recordings, on the toy course."""

import textwrap

from support import TOY

from fairmark.core.course import Course
from fairmark.grading.grader import Grader
from fairmark.submission.samples import patched, reference_submission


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
    check = toy_result(toy_grader, "def double(x): return x * x", lambda check: check.target == "quadruple")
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


def test_a_recording_is_kept_until_the_course_changes(toy, tmp_path):
    def unrecorded(seed=0):
        with Grader(Course(toy).assignment("toy"), seed, confine=None, cache=tmp_path / "cache") as grader:
            missing = len(grader.recorder.unrecorded())
            grader.prepare(lambda check: check.target == "quadruple")
        return missing

    assert [unrecorded(), unrecorded(), unrecorded(seed=1)] == [5, 4, 5]
    (toy / "data/toy/words.txt").write_text("changed")
    assert unrecorded() == 5


TABLE = """
@check("f", points=1)
@given(x=st.sampled_from([3, 4, 5, 6]))
def test_table(student, reference, x):
    "It doubles."
    expect(student.f(x), reference.f(x))
"""


def test_mistakes_are_studied_only_once_a_program_fails_and_give_the_same_hint(course):
    square = "def f(x): return x * x"
    grade = course("def f(x): return 2 * x", TABLE, {"squares": f'"Is that a square?"\n{square}'})
    grade.grader.prepare(lazily=True)
    [record] = grade.grader.recorder.recording.values()
    assert grade().score == 1 and not record.mistakes
    lazy = grade(square)
    assert lazy.checks[0].hint == "Is that a square?"
    grade.grader.reseed(0)
    grade.grader.prepare()
    assert grade(square) == lazy
