"""Arithmetic on distributions that were computed, and on the calls that confirm them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Mapping
from math import ceil, fsum, log
from typing import NamedTuple

from fairmark.stats.dependence import COMMON, State

ROUNDING = 9e-7  # So much probability may be misplaced, as by 32-bit floats.
MAX_CONFIRMING_CALLS = 3000

Chains = Mapping[State, float]  # The chance of each sequence of steps.


def excess(chances: Mapping[Hashable, float], expected: Callable[[Hashable], float]) -> float:
    """The probability that is in the wrong place: the total variation distance or, if some chances are
    still unknown, the least that it can be."""
    return fsum(max(chance - expected(outcome), 0) for outcome, chance in chances.items())


def calls_to_show(distance: float, risk: float) -> int:
    """So many calls miss, with the chance `risk`, what each shows with the chance `distance`."""
    return ceil(log(risk) / log(1 - distance)) if distance < 1 else 1


def sample_size(shift: float, variance: float = 0.25) -> float:
    """About how many draws a correct program would have needed, had it been sampled."""
    return 24 * variance / shift**2


class History(NamedTuple):
    steps: State
    chance: float  # That the outcome in question comes next.


class Contrast(NamedTuple):
    """Two histories end in the same state, and give `outcome` different chances."""

    distance: float  # From any chain that has no such difference, at least.
    outcome: Hashable
    likelier: History
    rarer: History


def widest_contrast(chains: Chains, memory: int) -> Contrast | None:
    """Where a step depends most on what came before its state."""
    following: defaultdict[State, dict[Hashable, float]] = defaultdict(dict)
    for chain, chance in chains.items():
        for at in range(memory, len(chain)):
            after = following[chain[:at]]
            after[chain[at]] = after.get(chain[at], 0) + chance
    masses = {steps: fsum(after.values()) for steps, after in following.items()}
    by_state: defaultdict[State, list[State]] = defaultdict(list)
    for steps in following:
        by_state[steps[len(steps) - memory :]].append(steps)

    contrasts = []
    for histories in by_state.values():
        total = fsum(masses[steps] for steps in histories)
        for outcome in dict.fromkeys(outcome for steps in histories for outcome in following[steps]):
            hits = {steps: following[steps].get(outcome, 0) for steps in histories}
            overall = fsum(hits.values()) / total
            surplus = {steps: hits[steps] - overall * masses[steps] for steps in histories}
            pair = max(histories, key=surplus.__getitem__), min(histories, key=surplus.__getitem__)
            likelier, rarer = (History(steps, hits[steps] / masses[steps]) for steps in pair)
            distance = (likelier.chance - rarer.chance) / sum(1 / masses[steps] for steps in pair)
            contrasts.append(Contrast(distance, outcome, likelier, rarer))
    return max(contrasts, key=lambda contrast: round(contrast.distance, 12), default=None)


def presence(chains: Chains, memory: int) -> float:
    """The least chance that a call shows an error which is in every step of one common state."""
    mean: Counter[State] = Counter()
    most: Counter[State] = Counter()
    for chain, chance in chains.items():
        visits = Counter(chain[at - memory : at] for at in range(memory, len(chain)))
        mean.update({state: count * chance for state, count in visits.items()})
        most |= visits
    common = (state for state in mean if mean[state] >= COMMON * mean.total())
    return min((mean[state] / most[state] for state in common), default=1)
