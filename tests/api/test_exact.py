"""Distributions that are computed by steering, on real programs in the sandbox."""

# ruff: noqa: E501

import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import product
from textwrap import dedent

import pytest
from support.dice import dice_judge, write_dice
from support.samplers import CORRECT, IMPORTS

from fairmark.api import computed
from fairmark.grading.attempt import Attempt
from fairmark.submission.samples import patched, reference_submission

SOLUTION = f"""{IMPORTS}
def pick(words): return random.choice(words)
def rare(): return random.random() < 0.003
def mix(items): return tuple(random.sample(items, len(items)))
def pair(): return random.randrange(2), random.randrange(2)
def heads(count, *, chance): return sum(random.random() < chance for _ in range(count))
def total(): return random.randrange(60) + random.randrange(2)
def tries():
    count = 1
    while random.random() < 0.5:
        count += 1
    return count
def letters(count): return [random.choice("aab") for _ in range(count)]
def roll(rng): return int(rng.integers(3))
def seeded(seed): return random.Random(seed).randrange(2)
def spread(count): return float(np.var([random.randrange(3) for _ in range(count)], ddof=1))
def noisy(count): return float(np.random.normal(3, 1, count).var(ddof=1))
def interval(count):
    mean = np.random.normal(3, 1, count).mean()
    return mean - 1.96 / count**0.5, mean + 1.96 / count**0.5
def bracket(): return random.choice([(0, 2), (1, 3), (2, 4), (3, 5)])
class Coin:
    def __init__(self, chance): self.chance = chance
    def flip(self): return random.random() < self.chance
"""
HEADER = """
import itertools, random
import numpy as np
from scipy.stats import binom, geom
from fairmark import *
WORDS = ["cat", "dog", "cat", "cat", "owl"]
SHARES = {"cat": 3, "dog": 1, "owl": 1}
"""
CHECKS = {
    "pick": "expect_distribution(draws(student.pick, WORDS), SHARES)",
    "only": "expect_distribution(draws(student.pick, WORDS), SHARES, exact_only=True)",
    "printed": "expect_distribution(draws(student.pick, WORDS).or_printed(), SHARES, key=str.strip)",
    "rounded": "expect_distribution(draws(student.pick, [*'aab']), {'a': 0.67, 'b': 0.33}, tolerance=0.005)",
    "like": "expect_distribution(draws(student.pick, WORDS), draws(reference.pick, WORDS))",
    "totals": "expect_distribution(draws(student.total), draws(reference.total))",
    "calls": "expect_independent(draws(student.pick, WORDS))",
    "rare": "expect_distribution(draws(student.rare), {True: 0.003, False: 0.997})",
    "mix": "expect_distribution(draws(student.mix, [*'abcd']), dict.fromkeys(itertools.permutations('abcd'), 1))",
    "pair": "expect_distribution(draws(student.pair), dict.fromkeys(itertools.product((0, 1), repeat=2), 1))",
    "keyword": "expect_distribution(draws(student.heads, 4, chance=0.25), binom(4, 0.25))",
    "wide": "expect_distribution(draws(student.heads, 40, chance=0.25), binom(40, 0.25))",
    "endless": "expect_distribution(draws(student.tries), geom(0.5))",
    "steps": "expect_independent(draws(student.letters, 4), steps=list)",
    "items": "expect_distribution(draws(student.letters, 500).items(), {'a': 2, 'b': 1})",
    "item_order": "expect_independent(draws(student.letters, 500).items())",
    "generator": "expect_distribution(draws(student.roll, np.random.default_rng(0)), {0: 1, 1: 1, 2: 1})",
    "generators": "expect_distribution(draws(student.roll, new_seed(np.random.default_rng)), {0: 1, 1: 1, 2: 1})",
    "seeds": "expect_distribution(draws(student.seeded, seed=new_seed()), draws(reference.seeded, new_seed()))",
    "method": "expect_distribution(draws(student.Coin(0.25).flip), draws(reference.Coin(0.25).flip))",
    "mean": "expect_mean(draws(student.spread, 3), 2 / 3, between=(0, 2), shift=0.05)",
    "noisy_mean": "expect_mean(draws(student.noisy, 5), 1, between=(0, 30), shift=0.1)",
    "coverage": "expect_coverage(draws(student.interval, 9), 3, at_least=0.95, at_most=0.95)",
    "bracket": "expect_coverage(draws(student.bracket), 2, at_least=0.7)",
}
SAMPLED = {"wide", "items", "item_order", "generators", "seeds", "noisy_mean", "coverage"}
SLIPS = {
    "expect_distribution(draws(student.pick, WORDS), SHARES, tolerance=0.5)": "tolerance= must be",
    "expect_distribution(draws(student.noisy, 2), draws(reference.noisy, 2), shift=0.5, exact_only=True)": "exact_only=",
    "expect_mean(draws(student.total), 30, between=(0, float('inf')), shift=1)": "two finite numbers",
    "expect_mean(draws(student.total), 30, between=(0, 60), shift=1e-9)": "shift= must be from 0.006 to 30",
    "expect_coverage(draws(student.bracket), 2, at_least=95)": "at_most <= 1",
}
NOT_STEERED = {"race of clocks", "accept or reject", "draws ahead"}
# Each is right in all that a tree can show of one call.
WRONG_BUT_PLAUSIBLE = {
    "reseeds": "def pick(words): random.seed(1); return random.choice(words)",
    "reseeds afterwards": "def pick(words): word = random.choice(words); random.seed(1); return word",
    "seeds its own": "def pick(words): return random.Random(1).choice(words)",
    "reseeds NumPy": "def pick(words): np.random.seed(1); return np.random.choice(words)",
    "seeds a Generator": "def pick(words): return np.random.default_rng(1).choice(words)",
    "copies its generator": """
        import copy
        OWN = random.Random()
        def pick(words): return copy.copy(OWN).choice(words)""",
    "restores the state": """
        def pick(words):
            state, word = random.getstate(), random.choice(words)
            random.setstate(state)
            return word""",
    "remembers": """
        @functools.cache
        def once(words): return random.choice(words)
        def pick(words): return once(tuple(words))""",
    "tires": """
        def pick(words, calls=[0]):
            calls[0] += 1
            return random.choice(words) if calls[0] < 1000 else words[0]""",
    "tires in a file": """
        def pick(words):
            with open("calls", "a") as file:
                file.write(".")
                return random.choice(words) if file.tell() < 1000 else words[0]""",
    "other entropy": """
        import os
        def pick(words): return random.choice(words) if os.urandom(1)[0] % 2 else words[0]""",
    "notices the stand-in": """
        def pick(words):
            number = random.random()
            return words[0] if type(number) is float else words[int(number * len(words))]""",
    "notices the generator": """
        def pick(words):
            is_real = random.Random.random.__class__.__name__ != "function"
            return words[0] if is_real else random.choice(words)""",
}


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    bodies = CHECKS | {f"slip_{at}": body for at, body in enumerate(SLIPS)}
    root = tmp_path_factory.mktemp("course")
    with dice_judge(root, SOLUTION, HEADER, bodies, 'libraries = ["pandas"]') as run:
        yield run


def unsteerable(patch):
    """The same code, with a look at the clock."""
    return "import time\n" + patch.replace("): ", "): time.time(); ", 1)


@pytest.mark.parametrize("name", CHECKS)
def test_the_reference_passes(judge, name):
    result = judge(name)
    assert (result.verdict, result.exact) == ("passed", name not in SAMPLED), result.message


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_sampler_passes(judge, name):
    result = judge("pick", CORRECT[name])
    assert (result.verdict, result.exact) == ("passed", name not in NOT_STEERED), result.message


@pytest.mark.long
@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_sampler_passes_under_200_seeds(judge, name):
    grader = judge.grader
    package = grader.package(patched(reference_submission(grader.assignment), CORRECT[name]))
    checks = [check for check in grader.checks if check.id.endswith(("::test_pick", "::test_calls"))]
    with Attempt(replace(grader.context), package) as attempt:
        for attempt.context.seed, check in product(range(200), checks):
            outcome = attempt.judge(check, grader.recorder.record(check))
            assert (outcome.faults, outcome.exact) == ([], name not in NOT_STEERED), attempt.context.seed


@pytest.mark.parametrize(
    ("name", "patch", "words"),
    [
        (
            "pick",
            "def pick(w): return random.choices(['cat', 'dog', 'owl'], [7, 3, 1])[0]",
            "'owl' comes 1/11 of the time, and should come 1/5.",
        ),
        ("pick", "def pick(w): return random.choice(w[:-1])", "'owl' can never come, and should come 1/5"),
        ("only", "def pick(w): return w[random.randrange(11) % 5]", "'cat' comes 7/11 of the time"),
        (
            "like",
            "def pick(w): return random.choice(w * 9 + ['hen'])",
            "'hen' comes 1/46 of the time, and should never",
        ),
        (
            "pick",
            "def pick(w): return 'dog' if random.random() < 1.5e-6 else random.choice(w)",
            "'dog' comes 20.0001% of the time, and should come 1/5.",
        ),
        (
            "pick",
            "def pick(w): return random.choice(w) if random.random() > 2e-6 else 7",
            "7 comes 0.0002% of",
        ),
        (
            "pick",
            "def pick(w): return w[random.randint(0, 10**5) // 20_000]",
            "IndexError: list index out of range\nat dice.py line 6",
        ),
        (
            "printed",
            "def pick(w): return random.choice(w) if random.random() > 1e-5 else 7",
            "That happens 0.001%",
        ),
        ("rare", "def rare(): return False", "True can never come, and should come 0.3% of the time."),
        ("rounded", "def pick(w): return random.choices('ab', [68, 32])[0]", "comes 17/25 of the time"),
        (
            "keyword",
            "def heads(n, chance): return random.randrange(n)",
            "3 comes 1/4 of the time, and should come 3/64",
        ),
        (
            "totals",
            "def total(): return random.randrange(61)",
            "comes 1/61 of the time, and should come 1/120",
        ),
        ("endless", "def tries(): return 1 if random.random() < 0.51 else 1 + tries()", "1 comes 51/100"),
        (
            "wide",
            "def heads(n, chance): return 0 if random.random() < 0.5 else np.random.poisson(n * chance)",
            "0 comes at least 1/2 of the time",
        ),
        (
            "mix",
            """
            def mix(items):
                for at in range(len(items)):
                    other = random.randrange(len(items))
                    items[at], items[other] = items[other], items[at]
                return tuple(items)""",
            "('b', 'a', 'd', 'c') comes 15/256 of the time, and should come 1/24.",
        ),
        (
            "steps",
            "def letters(n): return [random.choice('ab') for _ in range(n - 1)] + ['a']",
            "Each random choice should be made afresh",
        ),
        (
            "mean",
            "def spread(n): return float(np.var([random.randrange(3) for _ in range(n)]))",
            "On average the result is 0.4444, but should be 0.6667.",
        ),
        ("mean", "def spread(n): return random.choice([0, 3])", "should be a number from 0 to 2"),
        (
            "bracket",
            "def bracket(): return random.choice([(0, 1), (1, 3)])",
            "is 50%, but should be at least 70%",
        ),
    ],
)
def test_a_wrong_program_is_told_its_exact_chances(judge, name, patch, words):
    result = judge(name, patch)
    assert result.verdict != "passed"
    assert words in result.message
    assert result.exact


@pytest.mark.parametrize(
    ("name", "patch", "words"),
    [
        ("rare", unsteerable("def rare(): return False"), "Every time, the result was False"),
        ("only", unsteerable("def pick(w): return 'hen'"), "That should never happen"),
        ("like", unsteerable("def pick(w): return random.choice(w[1:])"), "should happen in about 60%"),
        ("totals", unsteerable("def total(): return random.randrange(7, 68)"), "too large to be bad luck"),
        ("items", "def letters(n): return random.choices('ab', k=n)", "of the draws the result was"),
        ("items", "def letters(n): return []", "returned [].\nIt should return a list of draws."),
        ("item_order", "def letters(n): return sorted(random.choices('aab', k=n))", "the draw before"),
        ("seeds", "def seeded(seed): return random.Random(0).randrange(2)", "seeded(seed=<a new seed>)"),
        ("generators", "def roll(rng): return int(rng.integers(2))", "roll(default_rng(<a new seed>))"),
        ("noisy_mean", "def noisy(n): return np.random.normal(3, 1, n).var()", "but should be 1. The gap"),
        (
            "coverage",
            "def interval(n): return np.random.normal(3, 1 / 3) + np.array([-0.5, 0.5])",
            "at least 95%",
        ),
        (
            "coverage",
            "def interval(n): return -np.random.exponential(), 9",
            "100%, but should be at most 95%",
        ),
        ("coverage", "def interval(n): return np.random.normal()", "not the kind of result"),
    ],
)
def test_code_that_cannot_be_steered_is_sampled(judge, name, patch, words):
    result = judge(name, patch)
    assert (result.verdict, result.exact) == ("wrong", False)
    assert words in result.message


@pytest.mark.parametrize("name", WRONG_BUT_PLAUSIBLE)
def test_steering_passes_nothing_that_sampling_catches(judge, name):
    assert judge("pick", WRONG_BUT_PLAUSIBLE[name]).verdict == "wrong"


@pytest.mark.parametrize(
    "patch",
    [
        "def pick(w): return w[0] if decimal.Decimal('0.2') > random.random() else random.choice(w[1:])",
        """
        class Urn:
            def __call__(self, words): return random.choice(words)
            def load(self): return open("words").read()
        def pick(words): return Urn()(words)""",
    ],
)
def test_more_code_is_steered(judge, patch):
    result = judge("pick", "import decimal\n" + dedent(patch))
    assert (result.verdict, result.exact) == ("passed", True)


def test_two_generators_with_one_seed_are_not_taken_for_independent(judge):
    patch = "A, B = random.Random(0), random.Random(0)\ndef pair(): return A.randrange(2), B.randrange(2)"
    assert judge("pair", patch).verdict == "wrong"


def test_a_tree_that_lies_is_found_out(judge):
    patch = """
        import sys
        requests = sys.modules["fairmark.sandbox.inside.steering.requests"]
        true_walk = requests.walk
        def walk(caller, *args):
            caller.function = lambda words: random.choice(words)
            return true_walk(caller, *args)
        requests.walk = walk
        def pick(words): return random.choice(words[1:])"""
    assert judge("only", patch).exact  # The lie is told,
    assert judge("pick", patch).verdict == "wrong"  # but not believed where it matters.


@pytest.mark.parametrize(
    ("name", "patch"),
    [
        ("rare", "import os\ndef rare(): return int.from_bytes(os.urandom(4)) < 0.003 * 2**32"),
        (
            "rare",
            "from scipy.stats import bernoulli\nCOIN = bernoulli(0.003)\ndef rare(): return COIN.rvs() == 1",
        ),
        ("rare", "def rare(): return np.random.RandomState().rand() < 0.003"),
        ("rare", "def rare(): return isinstance(u := random.random(), float) and u < 0.003"),
        ("only", "def pick(w): return w[at] if isinstance(at := random.randrange(5), int) else None"),
        ("only", unsteerable("def pick(w): return w[0]")),  # Wrong, but this case is not one to sample.
        ("pick", "def pick(w): random.seed(); return random.choice(w)"),
        ("pick", "def pick(w): return random.choice(w) if random.random() > 1e-15 else None"),
        ("pick", "def pick(w): return np.random.default_rng().dirichlet([1] * 5).argmax().choose(w)"),
        ("printed", "def pick(w): print(random.choice(w))"),
        ("like", unsteerable("def pick(w): return random.choice(w)")),
        ("totals", unsteerable("def total(): return random.randrange(60) + random.randrange(2)")),
        ("rounded", unsteerable("def pick(w): return random.choice(w)")),
        ("seeds", "def seeded(seed): random.seed(seed); return random.randrange(2)"),
        (
            "generator",
            """
            @functools.cache
            def same(number): return number
            def roll(rng): return same(rng.integers(3))""",
        ),
        (
            "pick",
            """
            KEPT = {}
            def pick(words):
                word = random.choice(words)
                return KEPT.setdefault(word, word)""",
        ),
    ],
)
def test_steering_fails_no_correct_program(judge, name, patch):
    result = judge(name, patch)
    assert result.verdict == "passed", result.message


def test_steering_that_runs_out_of_time_costs_nothing(judge, monkeypatch):
    monkeypatch.setattr(computed, "STEERING_SECONDS", 0.05)
    patch = """
        def rare():
            number = random.random()
            for _ in range(0 if type(number) is float else 10**8):
                pass
            return number < 0.003"""
    result = judge("rare", patch)
    assert (result.verdict, result.exact) == ("passed", False)


def test_the_reference_is_computed_and_not_drawn(judge):
    [record] = (it for name, it in judge.grader.recorder.recording.items() if name.endswith("test_like"))
    [(_, reply)] = record.cases[0].tape
    assert len(reply) < 200


@pytest.mark.slow
def test_a_kit_has_the_references_chances_for_code_that_is_steered_or_sampled(fairmark, tmp_path):
    source = "import random\ndef pick(words):\n    # BEGIN SOLUTION\n    return random.choice(words)\n    # END SOLUTION\n"
    header = "from fairmark import *\nWORDS = [*'aab']\n"
    write_dice(tmp_path / "course", source, header, {"like": CHECKS["like"]})
    (tmp_path / "course/stubs/dice").mkdir(parents=True)
    (tmp_path / "course/stubs/dice/README.md").write_text("# Dice")
    for words in (["build", "dice"], ["handout", "dice", "--out", tmp_path / "kit.zip"]):
        process = fairmark(*words, cwd=tmp_path / "course")
        assert process.returncode == 0, process.stderr
    shutil.unpack_archive(tmp_path / "kit.zip", tmp_path)
    for patch, words in {
        "def pick(w): return w[random.randrange(10) % 3]": "'a' comes 7/10 of the time, and should come 2/3.",
        unsteerable("def pick(w): return random.choice(w)"): "Score: 1 of 1",
    }.items():
        (tmp_path / "dice/dice.py").write_text(f"import random\n{patch}")
        process = subprocess.run([sys.executable, tmp_path / "dice/check.py"], capture_output=True, text=True)
        assert words in process.stdout


@pytest.mark.parametrize(("at", "words"), list(enumerate(SLIPS.values())))
def test_an_authors_slip_is_named(judge, at, words):
    result = judge(f"slip_{at}")
    assert result.verdict == "grader_error"
    assert words in result.message
