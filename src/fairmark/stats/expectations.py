"""Each way to state a distribution, turned into cells and the events that are tested on them."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise
from math import ceil, fsum, inf, isfinite, log, sqrt
from numbers import Real
from typing import Any

from fairmark.core.errors import GraderError
from fairmark.stats.evidence import MISS
from fairmark.stats.exact import ROUNDING
from fairmark.stats.fit import Event, FitTest

MAX_REFERENCE_OUTCOMES = 50
GRID = 5  # Cuts for each `shift` of probability.
RAREST = 50  # An outcome must be seen to come if its chance is at least the shift over this.


@dataclass
class Expectation:
    test: FitTest
    chances: Sequence[float]  # Of each cell.
    cell: Callable[[Any], int | None]  # None for an outcome that is impossible.
    # Either the outcomes of the cells, with one more cell for all others if there are more chances,
    outcomes: Sequence[Hashable] = ()
    # or numbers in order: cell 2i + 1 is cut i itself, and the even cells lie between the cuts.
    cuts: Sequence[float] = ()
    # The chance of any one outcome, unless the distribution is continuous or is known only from draws.
    chance: Callable[[Any], float] | None = None


def is_number(value: Any) -> bool:
    real: bool = isinstance(value, Real)
    return real and -inf < value < inf


def _singles(chances: Iterable[float], shift: float) -> list[Event]:
    return [Event(at, at + 1, chance, chance - shift, chance + shift) for at, chance in enumerate(chances)]


def _sure_singles(chances: Iterable[float], shift: float) -> list[Event]:
    """Where the chances are known exactly, it must also be ruled out that a rare outcome never comes."""
    events = _singles(chances, shift)
    return [e._replace(too_low=max(e.too_low, 0)) if e.chance >= shift / RAREST else e for e in events]


def _rare(chances: Sequence[float], at: int, shift: float) -> Event:
    """For a cell of rare outcomes, of which one may rise by the shift while the others fall to nothing."""
    return Event(at, at + 1, chances[at], -inf, shift)


def of_weights(weights: Mapping[Hashable, float], shift: float, alarm: float) -> Expectation:
    if not all(is_number(weight) and weight >= 0 for weight in weights.values()) or not any(weights.values()):
        raise GraderError("Expected probabilities must be numbers, none negative and not all 0.")
    outcomes = [outcome for outcome, weight in weights.items() if weight]
    total = fsum(weights.values())
    chances = [weights[outcome] / total for outcome in outcomes]
    cells = {outcome: at for at, outcome in enumerate(outcomes)}
    test, by_outcome = (
        FitTest(len(chances), _sure_singles(chances, shift), alarm),
        dict(zip(outcomes, chances, strict=True)),
    )
    return Expectation(test, chances, cells.get, outcomes, chance=lambda outcome: by_outcome.get(outcome, 0))


def of_computed(known: Mapping[Hashable, float], unknown: float, shift: float, alarm: float) -> Expectation:
    """From the reference's tree, whose branches that were not taken have the chance `unknown`."""
    slack = unknown + ROUNDING

    def chance(outcome: Hashable) -> float:
        return known.get(outcome, 0)

    if len(known) > MAX_REFERENCE_OUTCOMES and all(map(is_number, known)):
        numbers: list[Any] = sorted(known)
        up_to = list(accumulate(map(chance, numbers)))
        places = sorted({bisect_left(up_to, level) for level in _levels(shift)})
        cuts = [numbers[at] for at in places]
        below = [edge for at in places for edge in (up_to[at] - chance(numbers[at]), up_to[at])]
        chances, events = _ordered([min(max(edge, 0), 1) for edge in below], shift)
        test = FitTest(len(chances), events + _discrete(chances, shift), alarm, slack=slack)
        return Expectation(
            test, chances, lambda x: _place(cuts, x) if is_number(x) else None, (), cuts, chance
        )
    outcomes = sorted(known, key=repr)
    cells, others = {outcome: at for at, outcome in enumerate(outcomes)}, len(outcomes)
    chances = [*(min(chance(outcome), 1) for outcome in outcomes), unknown]
    events = [*_sure_singles(chances[:-1], shift), _rare(chances, others, shift)]
    test = FitTest(len(chances), events, alarm, slack=slack)
    # Even an outcome that is in no branch may be right: the reference's rounding may have lost it.
    return Expectation(test, chances, lambda outcome: cells.get(outcome, others), outcomes, chance=chance)


def _levels(shift: float) -> list[float]:
    count = ceil(GRID / shift)
    return [at / count for at in range(1, count)]


def _ordered(below: Sequence[float], shift: float) -> tuple[list[float], list[Event]]:
    """The cells' chances and the events of the CDF, given the chance below, and up to, each cut in turn."""
    edges = [0.0, *below, 1.0]
    chances = [max(after - before, 0) for before, after in pairwise(edges)]
    events = []
    for at, chance in enumerate(below, start=1):
        # A shift between two cuts shows at the next cut, less the chance of the cell between them.
        if at % 2:
            events.append(Event(0, at, chance, -inf, edges[at - 1] + shift))
        else:
            events.append(Event(0, at, chance, edges[at + 1] - shift, inf))
    return chances, events


def _discrete(chances: Sequence[float], shift: float) -> list[Event]:
    """The events of single numbers: the cuts, and those that lie between them."""
    between = (_rare(chances, at, shift) for at in range(0, len(chances), 2))
    return [*_sure_singles(chances, shift)[1::2], *between]


def _place(cuts: Sequence[float], number: float) -> int:
    return bisect_left(cuts, number) + bisect_right(cuts, number)


def of_scipy(distribution: Any, shift: float, alarm: float) -> Expectation:
    discrete = hasattr(distribution, "ppf") and hasattr(distribution, "pmf")
    cuts = sorted(set(distribution.ppf(_levels(shift)).tolist()))
    if not all(map(isfinite, cuts)):
        raise GraderError("The SciPy distribution's parameters are not valid.")
    up_to = distribution.cdf(cuts)
    under = (up_to - distribution.pmf(cuts)).clip(0) if discrete else up_to
    chances, events = _ordered(
        [float(edge) for pair in zip(under, up_to, strict=True) for edge in pair], shift
    )
    if discrete:
        events += _discrete(chances, shift)
    low, high = map(float, distribution.support())

    def cell(outcome: Any) -> int | None:
        if not is_number(outcome) or not low <= outcome <= high:
            return None
        if discrete and (abs(outcome) > 2**63 or distribution.logpmf(float(outcome)) == -inf):
            return None
        return _place(cuts, outcome)

    @cache
    def chance(outcome: Any) -> float:
        return float(distribution.pmf(float(outcome))) if is_number(outcome) and abs(outcome) <= 2**63 else 0

    test = FitTest(len(chances), events, alarm)
    return Expectation(test, chances, cell, cuts=cuts, chance=chance if discrete else None)


def of_reference(take: Callable[[int], list[Any]], shift: float, alarm: float) -> Expectation:
    """`take` is asked for numbers of outcomes that depend on nothing but the reference and `shift`."""
    pilot = set(take(ceil(200 / shift)))  # These draws only choose the cells.
    if len(pilot) <= MAX_REFERENCE_OUTCOMES:
        return _of_outcomes(sorted(pilot, key=repr), take(ceil((10 / shift) ** 2)), shift, alarm)
    sample = take(ceil((10 / (shift - shift / GRID)) ** 2)) if all(map(is_number, pilot)) else []
    if not sample or not all(map(is_number, sample)):
        raise GraderError(
            f"The reference gives more than {MAX_REFERENCE_OUTCOMES} different outcomes. "
            "Pass a key= that gives a number, or one of a few outcomes."
        )
    sample.sort()
    cuts = sorted({sample[int(level * len(sample))] for level in _levels(shift)})
    below = [find(sample, cut) / len(sample) for cut in cuts for find in (bisect_left, bisect_right)]
    chances, events = _ordered(below, shift)
    test = _estimated(len(chances), events, len(sample), alarm)
    return Expectation(test, chances, lambda x: _place(cuts, x) if is_number(x) else None, cuts=cuts)


def _of_outcomes(outcomes: list[Hashable], sample: list[Any], shift: float, alarm: float) -> Expectation:
    cells = {outcome: at for at, outcome in enumerate(outcomes)}
    others = len(outcomes)
    counts = Counter(cells.get(outcome, others) for outcome in sample)
    chances = [counts[at] / len(sample) for at in range(others + 1)]
    events = [*_singles(chances[:-1], shift), _rare(chances, others, shift)]
    test = _estimated(len(chances), events, len(sample), alarm)
    return Expectation(test, chances, lambda outcome: cells.get(outcome, others), outcomes)


def _estimated(cells: int, events: list[Event], size: int, alarm: float) -> FitTest:
    """Half of each error rate goes to the luck of the reference's own `size` draws."""
    slack = sqrt(log(2 * len(events) / (alarm / 2)) / (2 * size))
    margin = sqrt(-log(MISS / 2) / (2 * size))
    events = [e._replace(too_low=e.too_low + margin, too_high=e.too_high - margin) for e in events]
    if any(event.too_high <= event.chance + slack for event in events):
        raise GraderError("The reference has too many rare outcomes. Pass a key= that groups them.")
    return FitTest(cells, events, alarm / 2, MISS / 2, slack)
