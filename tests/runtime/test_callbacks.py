"""A check can pass a function, iterate a generator, and expect an exception."""

import pytest


def body(*lines, seconds=20):
    head = f"import pytest\n@check('f', points=1, seconds={seconds})\ndef test_f(student, reference):"
    return "\n    ".join([head, "'It works.'", *lines])


def only(result):
    (check,) = result.checks
    return check.verdict, check.message


APPLY = """
    def f(function, *args, **kwargs): return function(*args, **kwargs)
    def g(x): return 2 * x
    def retry(function):
        try: return function()
        except KeyError: return "caught"
    class Later:
        def __init__(self, function): self.function = function
        def go(self): return self.function(5)
"""


def test_a_callback_runs_where_the_check_does(course):
    checks = "def shared(x): return x + 7\n" + body(
        "seen = []",
        "student.f(seen.append, [1]); expect(seen, [[1]])",
        "expect(student.f(lambda a, b: a - b, 3, b=1), reference.f(lambda x: len(seen) + x, 1))",
        "expect(student.f(lambda x: student.f(lambda y: student.g(y), x) + reference.g(x), 1), 4)",
        "expect(student.f(shared, 1), 8)",
        "expect(student.retry(lambda: {}[0]), 'caught')",
        "expect(student.Later(lambda x: -x).go(), -5)",
        "expect(observe(student.f, lambda: 1).value, 1)",
    )
    grade = course(APPLY, checks)
    assert only(grade()) == ("passed", "")
    assert not grade.grader.context.varying  # The reference's callbacks were replayed.


def test_what_goes_wrong_with_a_callback_is_the_programs_fault(course):
    checks = body(
        "def step(x):",
        "    assert x != 0, 'It was given 0.'",
        "    return x + 1",
        "expect(student.f(lambda x: step(x), 1), 2)",
        seconds=0.3,
    )
    grade = course(APPLY, checks)
    assert only(grade("def f(function, x): return function(2)")) == (
        "wrong",
        "f(lambda x: step(x), 1) returned 3; expected 2.",
    )
    verdict, message = only(grade("def f(function, x): return function('a')"))
    assert (verdict, "raised TypeError" in message, "work.py line" in message) == ("raised", True, True)
    hides = "def f(function, x):\n try: function(0)\n except BaseException: return 2"
    assert "It was given 0." in only(grade(hides))[1]
    assert only(grade("def f(function, x):\n for _ in range(10**6): function(1)"))[0] == "limit"
    assert only(grade("def f(function, x): return type(function)(9, '')(x)"))[0] == "raised"


def test_a_callback_leaves_the_programs_random_numbers_alone(course):
    solution = "import random\ndef f(step):\n random.seed(1); step(); return random.random()"
    grade = course(solution, body("import random", "expect(student.f(lambda: 0), random.Random(1).random())"))
    assert only(grade()) == ("passed", "")


def test_a_generator_is_iterated_lazily(course):
    checks = body(
        "from itertools import islice",
        "expect(list(islice(student.f(), 3)), [0, 1, 2])",
        "running = student.f(); next(running)",
        "expect(running.send(10), 10)",
    )
    solution = "def f():\n for n in range(10**6):\n  if sent := (yield n): yield sent"
    grade = course(solution, checks)
    assert only(grade()) == ("passed", "")
    assert "raised ZeroDivisionError" in only(grade("def f():\n yield 0\n yield 1 / 0"))[1]


RAISES = "class Bad(ValueError): pass\ndef f(n): raise Bad(f'not {n}')\ndef g(): return {}['k']"


@pytest.mark.parametrize(
    ("expected", "cases"),
    [
        (
            "ValueError, match='not'",
            {
                "raise ValueError('not')": ("passed", ""),
                "return n": ("wrong", "f(1) returned 1.\nIt should raise ValueError."),
                "raise KeyError('not')": ("raised", "It should raise ValueError."),
                "raise ValueError('no')": ("raised", "should match 'not'"),
            },
        ),
        (
            "student.Bad",
            {"raise type('B', (Bad,), {})()": ("passed", ""), "raise ValueError": ("raised", "raise Bad")},
        ),
        (
            "BaseException",
            {
                "raise NotImplementedError": ("missing", ""),
                "import os; os._exit(0)": ("raised", "ended Python"),
            },
        ),
    ],
)
def test_pytest_raises(course, expected, cases):
    checks = body(
        f"with pytest.raises({expected}): student.f(1)",
        "with pytest.raises((TypeError, KeyError)) as caught: reference.g()",
        "assert caught.type is KeyError and str(caught.value) == repr('k')",
    )
    grade = course(RAISES, checks)
    assert only(grade()) == ("passed", "")
    for line, (verdict, words) in cases.items():
        got = only(grade(f"def f(n): {line}"))
        assert (got[0], words in got[1]) == (verdict, True), got


def test_an_observed_exception_answers_to_its_bases(course):
    checks = body(
        "raised = observe(student.f, 1, catch=True).raised",
        "expect(raised, 'ValueError')",
        "assert raised == 'Bad' and raised != 'KeyError' and raised != ''",
    )
    grade = course(RAISES, checks)
    assert only(grade()) == ("passed", "")
    assert only(grade("def f(n): raise KeyError"))[0] == only(grade("def f(n): return n"))[0] == "wrong"


def test_except_exception_still_hides_no_failure(course):
    checks = body("try: student.g()", "except Exception: pass")
    grade = course("def f(): pass\ndef g(): return 1", checks)
    assert only(grade("def g(): raise ValueError"))[0] == "raised"
