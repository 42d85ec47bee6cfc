"""One steered call.

A draw is a whole number in a range; a float is one of 2**53, divided by that. The range is narrowed only when
the program asks something whose answer differs within it, so `random() < 0.3` has two branches and not 2**53.
"""

import random
from collections.abc import Callable
from heapq import heappush
from typing import Any

from fairmark.sandbox.inside.steering.unknown import Unknown
from fairmark.sandbox.wire.tree import FLOATS, MAX_PATH


class Map:
    """What the runs of one walk have found so far."""

    def __init__(self) -> None:
        self.nodes: dict[str, tuple[Any, ...]] = {}  # As in `Tree`.
        self.branches = [(-1.0, "")]  # A heap of the paths not yet taken, each after minus its chance.
        _chance.seed(0)  # Every walk of one tree goes the same way.


class Run:
    """Follows `wanted`, and then takes sides by chance. With `numbers`, the draws give those instead.

    A run that is `lost` has met something that cannot be steered. It goes on at random, as stopping the
    program halfway could leave its data broken.
    """

    def __init__(self, found: Map, wanted: str = "", numbers: list[int] | None = None) -> None:
        self.found, self.nodes, self.wanted, self.numbers = found, found.nodes, wanted, numbers
        self.path, self.chance, self.lost = "", 1.0, False
        self.ranges: list[tuple[int, int]] = []  # The least and the greatest that each draw can still be.

    def draw(self, source: tuple[str, int], method: str, size: int) -> Any:
        at, node = len(self.ranges), (*source, method, size)
        self.lost = self.lost or len(self.path) >= MAX_PATH
        if self.numbers is not None:
            self.lost = self.lost or at >= len(self.numbers) or self.numbers[at] >= size
        elif not self.lost:
            self.lost = self.nodes.setdefault(self.path, node) != node
            self.path += "."
        self.ranges.append((0, size - 1))
        value = _fraction if method == "random" else int
        if self.lost:
            return value(_chance.randrange(size))
        return Unknown(self, at, value) if self.numbers is None else value(self.numbers[at])

    def settle(self, at: int, question: Callable[[int], Any]) -> Any:
        """Narrow a draw until `question`, which never falls or never rises with it, has one answer."""
        low, high = self.ranges[at]
        while low < high and question(low) != question(high):
            if not self.lost:
                if self.path not in self.nodes:
                    self.nodes[self.path] = at, _cut(question, low, high)
                which, cut, *_ = self.nodes[self.path]
                self.lost = which != at or not low < cut <= high or len(self.path) >= MAX_PATH
            if self.lost:
                low = high = _chance.randrange(low, high + 1)
            elif self._side((cut - low) / (high + 1 - low)) == "<":
                high = cut - 1
            else:
                low = cut
        self.ranges[at] = low, high
        return question(low)

    def _side(self, lower_share: float) -> str:
        shares = {"<": lower_share, ">": 1 - lower_share}
        if len(self.path) < len(self.wanted):
            side = self.wanted[len(self.path)]
        else:
            side, other = "<>" if _chance.random() < lower_share else "><"
            heappush(self.found.branches, (-self.chance * shares[other], self.path + other))
        self.path += side
        self.chance *= shares[side]
        return side


class _Chance(random.Random):
    """Holds on to the real methods, which `Random` loses while it is steered."""

    _randbelow = vars(random.Random)["_randbelow"]
    getrandbits, seed, random = random.Random.getrandbits, random.Random.seed, random.Random.random


_chance = _Chance(0)


def _fraction(number: int) -> float:
    return number / FLOATS


def _cut(question: Callable[[int], Any], low: int, high: int) -> int:
    """Where the answer changes, next to the one at the middle of the range."""
    middle = (low + high) // 2
    answer = question(middle)
    same, different = middle, low if question(low) != answer else high
    while abs(same - different) > 1:
        middle = (same + different) // 2
        if question(middle) == answer:
            same = middle
        else:
            different = middle
    return max(same, different)
