"""Do the draws fall into cells as often as they should?"""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import copysign, log
from typing import NamedTuple

from fairmark.stats.evidence import MISS, best_likelihood, likelihood, mixture


class Event(NamedTuple):
    """That a draw falls in one of the cells from `start` up to `stop`."""

    start: int
    stop: int
    chance: float
    too_low: float  # A program is accepted only once these two chances are ruled out.
    too_high: float


class FitTest:
    """Rejects a correct program with chance at most `alarm`, however often it is asked.

    `slack` is how far the true chances may lie from the events'.
    """

    def __init__(
        self, cells: int, events: Sequence[Event], alarm: float, miss: float = MISS, slack: float = 0
    ) -> None:
        self.counts, self.total = [0] * cells, 0
        self.events, self.slack = events, slack
        self.to_reject, self.to_rule_out = log(len(events) / alarm), -log(miss)
        self.doubts = [(event, wrong) for event in events for wrong in event[3:] if 0 <= wrong <= 1]
        self.rejected = False

    def allow(self, tolerance: float) -> None:
        """Let each chance be this much further off. The chances that must be ruled out move away with it."""
        self.slack += tolerance
        doubts, self.doubts = self.doubts, []
        for event, wrong in doubts:
            if wrong or event.chance < 2 * tolerance:  # Otherwise the outcome must still come at all.
                wrong += copysign(tolerance, wrong - event.chance)
            if 0 <= wrong <= 1:
                self.doubts.append((event, wrong))

    @property
    def decided(self) -> bool:
        return self.rejected or (self.total > 0 and not self.doubts)

    def next_batch(self) -> int:
        """Few at first, so that an impossible outcome costs little."""
        return max(250, self.total // 8) if self.total else 20

    def add(self, counts: Iterable[tuple[int, int]]) -> None:
        """Take in a batch, as pairs of a cell and the number of draws in it."""
        for cell, count in counts:
            self.counts[cell] += count
        before = [0, *accumulate(self.counts)]
        self.total = total = before[-1]

        def refutes(event: Event) -> bool:
            hits = before[event.stop] - before[event.start]
            best = best_likelihood(hits, total, event.chance - self.slack, event.chance + self.slack)
            return mixture(hits, total) - best >= self.to_reject

        def rules_out(event: Event, wrong: float) -> bool:
            hits = before[event.stop] - before[event.start]
            # The rival is the nearest chance that is not rejected, so that every chance leads to a decision.
            rival = event.chance + copysign(self.slack, wrong - event.chance)
            return likelihood(hits, total, rival) - likelihood(hits, total, wrong) >= self.to_rule_out

        self.rejected = self.rejected or any(map(refutes, self.events))
        self.doubts = [doubt for doubt in self.doubts if not rules_out(*doubt)]
