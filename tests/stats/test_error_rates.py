"""Both error rates, by simulation. `pytest -m long -s` on this file prints the figures in the docs."""

import random
from math import comb, exp, fsum

import pytest
from scipy.stats import binom
from support.simulation import chain, kink, reference_uniform, reference_weights, tally, uniform, weights

from fairmark.api.scoring import FALSE_ALARM, MAX_STATISTICAL_TESTS
from fairmark.stats.evidence import likelihood, mixture
from fairmark.stats.expectations import of_weights
from fairmark.stats.mean import MeanTest

LEVEL = 0.05  # A false-alarm rate that a simulation can measure.
WATCH = 10_000
COIN, TWO_ONE_ONE, EIGHT = [0.5, 0.5], [0.5, 0.25, 0.25], [1 / 8] * 8
UNEVEN = [0.44, 0.44, *[0.02] * 6]

# Each has its number of runs in the long form, a correct program and one that is off by 0.05.
SCENARIOS = {
    "coin": (20_000, lambda **k: weights(COIN, **k), weights(COIN, [0.55, 0.45])),
    "2:1:1": (20_000, lambda **k: weights(TWO_ONE_ONE, **k), weights(TWO_ONE_ONE, [0.45, 0.275, 0.275])),
    "eight": (10_000, lambda **k: weights(EIGHT, **k), weights(EIGHT, [0.175, *[0.825 / 7] * 7])),
    "uneven eight": (
        10_000,
        lambda **k: weights(UNEVEN, **k),
        weights(UNEVEN, [0.39, 0.44, *[0.17 / 6] * 6]),
    ),
    "scipy": (1000, uniform, uniform(kink(0.505, 0.05))),
    "reference 2:1:1": (
        1000,
        lambda **k: reference_weights(TWO_ONE_ONE, **k),
        reference_weights(TWO_ONE_ONE, [0.45, 0.275, 0.275]),
    ),
    "reference numbers": (100, reference_uniform, reference_uniform(kink(0.505, -0.05))),
    "calls": (500, lambda **k: chain(lambda _: 0.5, **k), chain(lambda s: 0.6 if s[-1] else 0.4)),
    "steps": (
        200,
        lambda **k: chain(lambda s: 0.7 if s[-1] else 0.4, memory=1, **k),
        chain(lambda s: 0.6 if s[-2] else 0.4, memory=1),
    ),
}
FORMS = [pytest.param(25, id="quick"), pytest.param(1, id="full", marks=pytest.mark.long)]


def most(runs, rate):
    """The count that a true `rate` exceeds once in a thousand simulations."""
    return binom.ppf(0.999, runs, rate)


@pytest.mark.parametrize("fewer", FORMS)
@pytest.mark.parametrize("name", SCENARIOS)
def test_error_rates(name, fewer):
    runs, correct, shifted = SCENARIOS[name]
    runs //= fewer
    alarms = tally(correct(alarm=LEVEL, watch=WATCH), runs // 2)
    right, wrong = tally(correct(), runs), tally(shifted, runs)
    print(
        f"\n| {name} | {alarms.rejected} of {alarms.runs:,} | {runs - wrong.rejected} of {runs:,} "
        f"| {right.draws:,.0f} | {wrong.draws:,.0f} |"
    )
    assert alarms.rejected <= most(alarms.runs, LEVEL)
    assert right.rejected == 0
    assert runs - wrong.rejected <= most(runs, 0.001)


@pytest.mark.parametrize(
    "chances", [COIN, TWO_ONE_ONE, EIGHT, UNEVEN, [1 / 3] * 3, [0.25] * 4, [0.49, 0.49, 0.02], [0.99, 0.01]]
)
def test_up_to_eight_outcomes_need_few_draws(chances):
    assert tally(weights(chances), 200).draws <= 3000


def test_a_finer_shift_is_caught_on_request():
    assert tally(weights(COIN, [0.51, 0.49], shift=0.01), 200).rejected >= 199
    assert tally(weights(COIN, [0.51, 0.49]), 200).rejected < 10


@pytest.mark.parametrize("off", [0.015, 0.02, 0.0225, 0.025, 0.03])
def test_a_program_that_is_slightly_off_is_still_decided(off):
    assert tally(weights(COIN, [0.5 + off, 0.5 - off]), 10).draws < 45_000
    assert tally(reference_weights(COIN, [0.5 + off, 0.5 - off]), 3).draws < 300_000
    assert tally(reference_weights([1.0], [1 - off, off]), 3).draws < 300_000


def test_every_count_is_decided_by_45_000_draws():
    for hits in range(20_000, 25_000, 7):
        test = of_weights({"H": 1, "T": 1}, 0.05, FALSE_ALARM).test
        test.add([(0, hits), (1, 45_000 - hits)])
        assert test.decided


def decide_mean(draw, mean, alarm, watch=0):
    test = MeanTest(mean, mean, 0.05, alarm)
    while not test.rejected and (not test.decided or test.total < watch):
        test.add(draw() for _ in range(test.next_batch()))
    return test.rejected


@pytest.mark.parametrize("fewer", FORMS)
@pytest.mark.parametrize("power", [1, 9])  # The second is very skewed.
def test_the_error_rates_of_a_mean(power, fewer):
    rng, runs, mean = random.Random(0), 2500 // fewer, 1 / (power + 1)

    def draw():
        return rng.random() ** power

    alarms = sum(decide_mean(draw, mean, LEVEL, watch=2000) for _ in range(runs))
    misses = sum(not decide_mean(draw, mean + 0.05, FALSE_ALARM) for _ in range(runs))
    print(f"\n| Mean of u^{power} | {alarms} of {runs:,} | {misses} of {runs:,} |")
    assert alarms <= most(runs, LEVEL)
    assert misses <= most(runs, 0.001)


def test_a_rare_outcome_must_come():
    assert tally(weights([0.003, 0.997], [0, 1]), 20).rejected == 20
    assert tally(weights([0.003, 0.997]), 200).rejected == 0


def test_the_evidence_has_mean_one_for_a_correct_program():
    ratios = [exp(mixture(hits, 60) - likelihood(hits, 60, 0.3)) for hits in range(61)]
    chances = [comb(60, hits) * 0.3**hits * 0.7 ** (60 - hits) for hits in range(61)]
    assert fsum(map(float.__mul__, ratios, chances)) == pytest.approx(1)


@pytest.mark.parametrize("chance", [0.5, 0.75, 0.01])
def test_the_exact_chance_of_a_false_alarm_is_within_the_budget(chance):
    """At the real level, which no simulation reaches: sum the binomial tails at every look."""
    total, alarm = 0, 0.0
    pacer = of_weights({0: chance, 1: 1 - chance}, 0.05, FALSE_ALARM).test
    while total < 3000:
        pacer.total = total = total + pacer.next_batch()
        rejected = []
        for hits in range(total + 1):
            test = of_weights({0: chance, 1: 1 - chance}, 0.05, FALSE_ALARM).test
            test.add([(0, hits), (1, total - hits)])
            rejected += [hits] * test.rejected
        alarm += binom.pmf(rejected, total, chance).sum()
    assert 0 < alarm <= FALSE_ALARM
    assert pytest.approx(1e-9) == FALSE_ALARM * MAX_STATISTICAL_TESTS
