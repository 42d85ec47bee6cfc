"""Runs the sequential tests on simulated programs, with no sandbox."""

import random
from collections import Counter
from copy import copy
from statistics import median
from typing import NamedTuple

import numpy as np
from scipy import stats

from fairmark.api.scoring import FALSE_ALARM
from fairmark.stats import expectations
from fairmark.stats.dependence import MAX_OUTCOMES, DependenceTest

SHIFT = 0.05


class Tally(NamedTuple):
    runs: int
    rejected: int
    draws: float  # The median.


def tally(run, runs):
    rng = np.random.default_rng(0)
    results = [run(rng) for _ in range(runs)]
    return Tally(runs, sum(rejected for rejected, _ in results), median(draws for _, draws in results))


def _decide(test, chances, rng, watch):
    """`watch` keeps the test going for so many draws, past its acceptance."""
    while not test.rejected and (not test.decided or test.total < watch):
        test.add(enumerate(rng.multinomial(test.next_batch(), chances).tolist()))
    return test.rejected, test.total


def weights(expected, actual=None, shift=SHIFT, alarm=FALSE_ALARM, watch=0):
    def run(rng):
        test = expectations.of_weights(dict(enumerate(expected)), shift, alarm).test
        return _decide(test, actual or expected, rng, watch)

    return run


def _cell_chances(cuts, cdf):
    return np.diff([0, *np.repeat(cdf(np.array(cuts)), 2), 1])


def kink(at, by):
    """The uniform CDF, but `by` higher at one point, and closer everywhere else."""
    return lambda x: np.interp(x, [0, at - 0.06, at, at + 0.06, 1], [0, at - 0.06, at + by, at + 0.06, 1])


def uniform(cdf=lambda x: x, alarm=FALSE_ALARM, watch=0):
    expectation = expectations.of_scipy(stats.uniform(), SHIFT, alarm)

    def run(rng):
        test = copy(expectation.test)
        test.counts = list(test.counts)
        return _decide(test, _cell_chances(expectation.cuts, cdf), rng, watch)

    return run


def reference_weights(expected, actual=None, alarm=FALSE_ALARM, watch=0):
    def run(rng):
        expectation = expectations.of_reference(
            lambda count: rng.choice(len(expected), count, p=expected).tolist(), SHIFT, alarm
        )
        chances = Counter()
        for outcome, chance in enumerate(actual or expected):
            chances[expectation.cell(outcome)] += chance
        return _decide(expectation.test, [chances[at] for at in range(len(expectation.chances))], rng, watch)

    return run


def reference_uniform(cdf=lambda x: x, alarm=FALSE_ALARM, watch=0):
    def run(rng):
        expectation = expectations.of_reference(lambda n: np.sort(rng.random(n)).tolist(), SHIFT, alarm)
        return _decide(expectation.test, _cell_chances(expectation.cuts, cdf), rng, watch)

    return run


def chain(chance_of_one, memory=0, alarm=None, watch=0):
    """Chains of 0 and 1. `chance_of_one` sees the steps so far."""
    # The test pays for 100 outcomes. With that refunded, its false alarms can be counted.
    alarm = alarm * (MAX_OUTCOMES / 2) ** (memory + 2) if alarm else FALSE_ALARM / 2

    def run(rng):
        test, draw = DependenceTest(memory, SHIFT, alarm), random.Random(int(rng.integers(2**32))).random
        steps = [0, 1]
        while not test.link and (not test.decided or test.steps < watch):
            start = len(steps)
            for _ in range(test.next_batch()):
                steps.append(int(draw() < chance_of_one(steps)))
            test.add(steps, start)
            test.look()
        return bool(test.link), test.steps

    return run
