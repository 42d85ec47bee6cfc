"""Is the mean of bounded draws where it should be?"""

from collections.abc import Iterable
from math import log

from fairmark.stats.evidence import MISS

_BETS = [0.9 * 0.6**power for power in range(20)]


class MeanTest:
    """Rejects a mean from `low` to `high` with chance at most `alarm`. All is scaled to lie from 0 to 1."""

    def __init__(self, low: float, high: float, shift: float, alarm: float) -> None:
        self.low, self.high, self.shift, self.alarm = low, high, shift, alarm
        self.total, self.mean = 0, 0.0
        self.squares = 0.0  # The sum of the squared distances from the mean.
        self.doubts = [(mean, way) for mean, way in ((low - shift, 1), (high + shift, -1)) if 0 <= mean <= 1]
        self.rejected = False

    @property
    def decided(self) -> bool:
        return self.rejected or (self.total > 0 and not self.doubts)

    def next_batch(self) -> int:
        return max(100, self.total // 8) if self.total else 20

    def add(self, numbers: Iterable[float]) -> None:
        for number in numbers:
            self.total += 1
            step = number - self.mean
            self.mean += step / self.total
            self.squares += step * (number - self.mean)
        beyond = self._is_beyond(self.high, 1, self.alarm / 2) or self._is_beyond(
            self.low, -1, self.alarm / 2
        )
        self.rejected = self.rejected or beyond
        self.doubts = [doubt for doubt in self.doubts if not self._is_beyond(*doubt, MISS)]

    def _is_beyond(self, mean: float, way: int, risk: float) -> bool:
        """Whether the true mean is over `mean`, or under if `way` is -1. A wrong yes has chance `risk`."""
        gap = way * (self.mean - mean)
        gain, spread = self.total * gap, self.squares + self.total * gap**2
        return any(bet * gain + (log(1 - bet) + bet) * spread >= log(len(_BETS) / risk) for bet in _BETS)
