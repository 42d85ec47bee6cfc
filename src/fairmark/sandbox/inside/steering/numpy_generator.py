"""The stand-in for NumPy's generators, which are written in C and so cannot be steered from within."""

import math
import sys
from bisect import bisect
from collections.abc import Callable, MutableSequence
from contextlib import suppress
from functools import cache
from typing import Any, Protocol

from fairmark.sandbox.inside.steering.run import Run
from fairmark.sandbox.wire.tree import FLOATS

MAX_SIZE = 64  # Of an array of draws.


class Steering(Protocol):
    run: Run

    def draw(self, generator: object, method: str, size: int) -> Any: ...
    def lose(self, function: Callable[..., Any]) -> Callable[..., Any]: ...


@cache
def _spare(kind: str) -> Any:
    numpy = sys.modules["numpy.random"]
    return numpy.RandomState(0) if kind == "RandomState" else numpy.Generator(numpy.PCG64(0))


class SteeredNumpy:
    """Each method, here with a leading underscore, makes the very draws that NumPy's own does."""

    def __init__(self, steering: Steering, generator: object, kind: str) -> None:
        self.steering, self.generator, self.kind, self.np = steering, generator, kind, sys.modules["numpy"]

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(_spare(self.kind))

    def __getattr__(self, name: str) -> Any:
        real, ours = getattr(_spare(self.kind), name), vars(SteeredNumpy).get(f"_{name}")
        if ours is None:
            return self.steering.lose(real)

        def method(*args: Any, **kwargs: Any) -> Any:
            # NumPy itself checks the arguments, and gives the answer for those that we do not handle.
            answer = None if name == "shuffle" else real(*args, **kwargs)
            if not self.steering.run.lost and getattr(answer, "size", 0) <= MAX_SIZE:
                with suppress(TypeError, ValueError):
                    return ours(self, *args, **kwargs)
            return self.steering.lose(real)(*args, **kwargs)

        return method

    def draw(self, method: str, size: int) -> Any:
        return self.steering.draw(self.generator, method, int(size))

    def array(self, size: Any, draw: Callable[[], Any], kind: type = int) -> Any:
        if size is None:
            return draw()
        array = self.np.empty(size, kind if self.steering.run.numbers is None or kind is int else float)
        array.flat = [kind(draw()) if kind is int else draw() for _ in range(array.size)]
        return array

    def _random(self, size: Any = None) -> Any:
        return self.array(size, lambda: self.draw("random", FLOATS), object)

    _random_sample = _random

    def _rand(self, *shape: int) -> Any:
        return self._random(shape or None)

    def _uniform(self, low: float = 0.0, high: float = 1.0, size: Any = None) -> Any:
        return float(low) + (float(high) - float(low)) * self._random(size)

    def _integers(self, low: int, high: Any = None, size: Any = None, *, endpoint: bool = False) -> Any:
        least, beyond = (0, int(low) + endpoint) if high is None else (int(low), int(high) + endpoint)
        return self.array(size, lambda: least + self.draw("integers", beyond - least))

    _randint = _integers

    def _shuffle(self, x: MutableSequence[Any]) -> None:
        if getattr(x, "ndim", 1) != 1:
            raise ValueError
        for at in reversed(range(1, len(x))):
            other = int(self.draw("interval", at + 1))
            x[at], x[other] = x[other], x[at]

    def _permutation(self, x: Any) -> Any:
        items = self.np.array(x) if self.np.ndim(x) else self.np.arange(x)
        order = self.np.arange(len(items))
        self._shuffle(order)
        return items[order]

    def _choice(self, a: Any, size: Any = None, replace: bool = True, p: Any = None) -> Any:
        items = self.np.asarray(a) if self.np.ndim(a) else self.np.arange(a)
        count = 1 if size is None else math.prod(self.np.ravel(size))
        if not replace and p is None and self.kind == "RandomState":
            return self._permutation(items)[0 if size is None else self.np.arange(count).reshape(size)]
        if not replace and count > 1:
            raise ValueError
        if p is None:
            return items[self.array(size, lambda: int(self.draw("integers", len(items))))]
        up_to = self.np.cumsum(self.np.asarray(p, float))
        bounds = (up_to / up_to[-1]).tolist()
        return items[self.array(size, lambda: bisect(bounds, self._random()))]

    def _binomial(self, n: int, p: float, size: Any = None) -> Any:
        n, p = int(n), float(p)
        rarer = min(p, 1 - p)
        if n * rarer > 30:  # NumPy changes its method here.
            raise ValueError

        def count() -> int:
            if not n or not p:
                return 0
            left, hits, chance = self._random(), 0, (1 - rarer) ** n
            while hits < n and left > chance:
                left, hits = left - chance, hits + 1
                chance *= (n - hits + 1) * rarer / (hits * (1 - rarer))
            return hits if p <= 0.5 else n - hits

        return self.array(size, count)

    def _multinomial(self, n: int, pvals: Any, size: Any = None) -> Any:
        if size not in (None, 1):
            raise ValueError
        counts, left = list[int](), 1.0
        for chance in map(float, self.np.asarray(pvals)[:-1]):
            counts.append(self._binomial(n - sum(counts), min(chance / left, 1)) if n > sum(counts) else 0)
            left -= chance
        counts.append(n - sum(counts))
        return self.np.array([counts] if size else counts)
