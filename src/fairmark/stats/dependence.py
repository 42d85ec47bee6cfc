"""Does an earlier outcome help to predict the next? The outcomes' chances need not be known."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import product
from math import log
from typing import NamedTuple

from fairmark.stats.evidence import MISS, best_likelihood, mixture

MAX_OUTCOMES = 100
LAGS = 3  # How many steps are looked at, beyond those on which a step may depend.
LAST_TIME = 0  # In place of a lag: the step that followed the same state last time.
COMMON = 0.05  # A state with a smaller share of the steps does not hold up acceptance.

State = tuple[Hashable, ...]
Table = Counter[tuple[Hashable, Hashable]]  # How often each earlier outcome went with each next one.


class Link(NamedTuple):
    """In this state, having had `earlier` so many steps back changes the chance of `outcome`."""

    evidence: float
    state: State
    lag: int
    earlier: Hashable
    outcome: Hashable


class DependenceTest:
    """Rejects a chain whose steps depend only on the `memory` before with chance at most `alarm`."""

    def __init__(self, memory: int, shift: float, alarm: float) -> None:
        self.memory, self.shift = memory, shift
        self.to_reject = log((LAGS + 1) / alarm) + (memory + 2) * log(MAX_OUTCOMES)
        self.tables: defaultdict[tuple[State, int], Table] = defaultdict(Counter)
        self.last: dict[State, Hashable] = {}
        self.steps = 0
        self.link: Link | None = None
        self.accepted = False

    @property
    def decided(self) -> bool:
        return self.accepted or self.link is not None

    def next_batch(self) -> int:
        """In steps."""
        return max(250, self.steps // 8)

    def add(self, chain: Sequence[Hashable], start: int = 0) -> None:
        """Count the steps of one chain, from `start` on."""
        memory, tables, last = self.memory, self.tables, self.last
        for at in range(max(start, memory), len(chain)):
            state, outcome = tuple(chain[at - memory : at]), chain[at]
            for lag in range(memory + 1, min(memory + LAGS, at) + 1):
                tables[state, lag][chain[at - lag], outcome] += 1
            if state in last:
                tables[state, LAST_TIME][last[state], outcome] += 1
            last[state] = outcome
            self.steps += 1

    def look(self) -> None:
        """Decide, if the steps so far allow it."""
        links, doubt = [], self._margin(self.steps) >= self.shift
        for (state, lag), table in self.tables.items():
            total, gap = table.total(), 0.0
            earliers, outcomes = margins(table)
            for (earlier, after), (outcome, overall) in product(earliers.items(), outcomes.items()):
                both = table[earlier, outcome]
                gap = max(gap, abs(both - after * overall / total) / total)
                apart = mixture(both, after) + mixture(overall - both, total - after)
                evidence = apart - best_likelihood(overall, total)
                if evidence >= self.to_reject:
                    links.append(Link(evidence, state, lag, earlier, outcome))
            doubt |= total >= COMMON * self.steps and gap + self._margin(total) >= self.shift
        self.link = max(links, key=lambda link: link.evidence, default=self.link)
        self.accepted = not doubt and not self.link

    def _margin(self, total: int) -> float:
        """How far a pair's measured gap from independence may fall short of its true one."""
        return self.shift / 2 - log(MISS / 2) / (8 * self.shift * total) if total else 1

    def repeats(self) -> dict[int, float]:
        """For each lag, the share of steps that are the same as the earlier one."""
        same: Counter[int] = Counter()
        for (_, lag), table in self.tables.items():
            same[lag] += sum(count for (earlier, outcome), count in table.items() if earlier == outcome)
        return {lag: count / self.steps for lag, count in same.items()}


def margins(table: Table) -> tuple[Counter[Hashable], Counter[Hashable]]:
    earliers: Counter[Hashable] = Counter()
    outcomes: Counter[Hashable] = Counter()
    for (earlier, outcome), count in table.items():
        earliers[earlier] += count
        outcomes[outcome] += count
    return earliers, outcomes
