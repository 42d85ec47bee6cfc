"""The statistical checks, on real programs in the sandbox that have to be sampled."""

import pytest
from support.dice import dice_judge

from fairmark.runtime.channels import Live

SOLUTION = """
import random

def pick(): return random.choice("aabc")
def noise(): return random.gauss(0, 1)
def heads(): return sum(random.random() < 0.5 for _ in range(4))
def tenths(): return random.choice([0.3, 0.7])
def stamp(): return 1e12 + random.random()
def name(): return str(random.random())
def generate(model, word, length):
    words = [word]
    while len(words) < length:
        words.append(random.choice(model[words[-1]]))
    return " ".join(words)
"""

HEADER = """
from scipy.stats import binom, norm, uniform
from fairmark import check, draws, expect_distribution, expect_independent
MODEL = {"a": ["b", "b", "b", "c"], "b": ["a"], "c": ["a"]}
"""

CHECKS = {
    "weights": "expect_distribution(draws(student.pick), {'a': 2, 'b': 1, 'c': 1, 'd': 0})",
    "fine": "expect_distribution(draws(student.pick), {'a': 2, 'b': 1, 'c': 1}, shift=0.02)",
    "like_reference": "expect_distribution(draws(student.pick), draws(reference.pick))",
    "normal": "expect_distribution(draws(student.noise), norm())",
    "numbers_like_reference": "expect_distribution(draws(student.noise), draws(reference.noise), shift=0.1)",
    "binomial": "expect_distribution(draws(student.heads), binom(4, 0.5))",
    "floats": "expect_distribution(draws(student.tenths), {0.3: 0.5, 0.7: 0.5})",
    "narrow": "expect_distribution(draws(student.stamp), uniform(1e12, 1))",
    "text": "expect_distribution(draws(student.generate, MODEL, 'a', 2), {'a b': 0.75, 'a c': 0.25})",
    "statistic": "expect_distribution(draws(student.generate, MODEL, 'a', 4), {'b': 3, 'c': 1}, "
    "key=lambda text: text.split()[3], what='the fourth word')",
    "calls": "expect_independent(draws(student.pick))",
    "signs": "expect_independent(draws(student.noise), key=lambda x: x > 0)",
    "steps": "expect_independent(draws(student.generate, MODEL, 'a', 30), steps=str.split, memory=1)",
}
SLIPS = {
    "expect_distribution(student.pick, {'a': 1})": "needs draws(function, *args)",
    "expect_distribution(draws(student.pick), ['a', 'b'])": "not a list",
    "expect_distribution(draws(student.pick), draws(student.pick))": "draws of the reference",
    "expect_distribution(draws(student.pick), {})": "not all 0",
    "expect_distribution(draws(student.pick), {'a': 2, 'b': -1})": "none negative",
    "expect_distribution(draws(student.pick), {'a': float('nan')})": "must be numbers",
    "expect_distribution(draws(student.pick), {'a': 1}, shift=0)": "shift= must be",
    "expect_distribution(draws(student.noise), norm(0, -1))": "parameters are not valid",
    "expect_distribution(draws(student.heads), binom)": "frozen SciPy",
    "expect_distribution(draws(student.name), draws(reference.name))": "Pass a key=",
    "expect_independent(draws(student.pick), memory=1)": "goes with steps=",
    "expect_independent(draws(student.noise))": "over 100 different outcomes",
}
GENERATE = """
def generate(model, word, length):
    words, kept = [word], {}
    while len(words) < length:
        options = model[words[-1]]
        words.append(%s)
    return " ".join(words)
"""


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    bodies = CHECKS | {f"slip_{at}": body for at, body in enumerate(SLIPS)}
    root = tmp_path_factory.mktemp("course")
    with dice_judge(root, SOLUTION, HEADER, bodies) as run, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Live, "steers", False)
        yield run


@pytest.mark.parametrize("name", CHECKS)
def test_the_reference_passes(judge, name):
    result = judge(name)
    assert result.verdict == "passed", result.message


@pytest.mark.parametrize(
    ("name", "patch"),
    [
        ("weights", "import secrets\ndef pick(): return secrets.choice('abca')"),
        ("calls", "def pick(): return random.choice('abc')"),  # Wrong, but independent.
        ("calls", "def pick(): return [random.choice([1, float('nan')])]"),
        ("floats", "def tenths(): return random.choice([0.1 + 0.2, 0.7])"),
        ("normal", "def noise(): return random.normalvariate()"),
        ("binomial", "def heads(): return float(bin(random.getrandbits(4)).count('1'))"),
        ("steps", GENERATE % "random.choice(sorted(set(options)))"),
    ],
)
def test_other_ways_pass(judge, name, patch):
    result = judge(name, patch)
    assert result.verdict == "passed", result.message


@pytest.mark.parametrize("name", ["weights", "like_reference"])
def test_wrong_shares_are_shown_side_by_side(judge, name):
    result = judge(name, "def pick(): return random.choice('abc')")
    assert result.verdict == "wrong"
    assert "pick() was called 4,000 times." in result.message
    assert "the result was 'a', but that should happen in about 50%" in result.message
    rows = result.shares[:3]
    assert [row.outcome for row in rows] == ["'a'", "'b'", "'c'"]
    assert [row.expected for row in rows] == pytest.approx([0.5, 0.25, 0.25], abs=0.01)
    assert [row.observed for row in rows] == pytest.approx([1 / 3] * 3, abs=0.03)


@pytest.mark.parametrize(
    ("name", "patch"),
    [
        ("normal", "def noise(): return random.gauss(0.13, 1)"),
        ("numbers_like_reference", "def noise(): return random.gauss(0, 2)"),
    ],
)
def test_wrong_numbers_are_shown_in_ranges(judge, name, patch):
    result = judge(name, patch)
    assert result.verdict == "wrong"
    assert result.shares[0].outcome.startswith("at most ")
    assert sum(row.expected for row in result.shares) == pytest.approx(1)
    assert sum(row.observed for row in result.shares) == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "patch", "words"),
    [
        ("fine", "def pick(): return random.choices('abc', [52, 24, 24])[0]", "too large to be bad luck"),
        ("like_reference", "def pick(): return random.choice([*'aabc'] * 4 + [None])", "something else"),
        ("statistic", GENERATE % "random.choice(sorted(set(options)))", "the fourth word was"),
        (
            "binomial",
            "def heads(): return random.randint(0, 4)",
            "the result was 2, but that should happen in about 38%",
        ),
        ("statistic", "def generate(*_): return 'a b'", "One call returned 'a b', which is not the kind"),
        ("statistic", "def generate(*_): return None", "returned None"),
        ("statistic", "def generate(*_): return 'a b a a'", "where the fourth word is 'a'"),
        ("weights", "def pick(): random.seed(1); return random.choice('aabc')", "Every time, the result was"),
        ("calls", "def pick(): random.seed(1); return random.choice('aabc')", "Every time, the result was"),
        ("steps", GENERATE % "options[0]", "Every time, the result was 'a b a b"),
        ("steps", "def generate(*_): return random.choice('ab')", "too short"),
        ("calls", "import itertools\nC = itertools.cycle('abac')\ndef pick(): return next(C)", "afresh"),
        ("calls", "import itertools\nC = itertools.cycle('ab')\ndef pick(): return next(C)", "call before"),
        ("signs", "X = [0]\ndef noise(): X[0] = X[0] / 2 + random.gauss(0, 1); return X[0]", "afresh"),
        (
            "steps",
            GENERATE % "kept.setdefault(words[-1], random.choice(options))",
            "After 'a', the next step",
        ),
        (
            "steps",
            GENERATE % "options[len(words) // 2 % len(options)] if random.random() < 0.9 else options[0]",
            "afresh",
        ),
    ],
)
def test_a_wrong_program_is_told_why(judge, name, patch, words):
    result = judge(name, patch)
    assert result.verdict == "wrong"
    assert words in result.message


@pytest.mark.parametrize(
    ("name", "function", "value"),
    [
        *(("weights", "pick", value) for value in ["'d'", "['a']", "{}", "float('nan')", "object()", "None"]),
        *(("normal", "noise", value) for value in ["'1'", "float('nan')", "float('inf')", "[0.0]"]),
        *(("binomial", "heads", value) for value in ["5", "-1", "1.5", "10**400"]),
        ("numbers_like_reference", "noise", "'1'"),
    ],
)
def test_an_impossible_outcome_fails_at_once(judge, name, function, value):
    result = judge(name, f"def {function}(): return {value}")
    assert result.verdict == "wrong"
    assert "should never happen" in result.message
    assert "was called 20 times" in result.message or value == "None"


@pytest.mark.parametrize(("at", "words"), list(enumerate(SLIPS.values())))
def test_an_authors_slip_is_named(judge, at, words):
    result = judge(f"slip_{at}")
    assert result.verdict == "grader_error"
    assert words in result.message
