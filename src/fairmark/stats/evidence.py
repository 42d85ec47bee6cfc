"""Log-likelihoods of `hits` in `trials`, from which every test here is built."""

from math import inf, lgamma, log, pi

MISS = 1e-3  # The chance with which a test may pass a program that is off by the whole shift.


def likelihood(hits: int, trials: int, chance: float) -> float:
    """If each trial hits with this chance."""
    misses = trials - hits
    if (hits and chance <= 0) or (misses and chance >= 1):
        return -inf
    return (hits * log(chance) if hits else 0) + (misses * log(1 - chance) if misses else 0)


def best_likelihood(hits: int, trials: int, low: float = 0, high: float = 1) -> float:
    """At the chance from `low` to `high` that fits best."""
    return likelihood(hits, trials, min(max(hits / trials, low), high))


def mixture(hits: int, trials: int) -> float:
    """Averaged over all chances, with Jeffreys' weights."""
    return lgamma(hits + 0.5) + lgamma(trials - hits + 0.5) - lgamma(trials + 1) - log(pi)
