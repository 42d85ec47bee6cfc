"""Puts steered generators in the place of the real ones.

Each draw is reported with the very method that the real generator would have called, so that the grader can
make the same draws from a seed and predict an ordinary call.
"""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from fairmark.sandbox.inside.steering.numpy_generator import MAX_SIZE, SteeredNumpy
from fairmark.sandbox.inside.steering.reach import Place, Reach, Unsteerable, kind_of_generator
from fairmark.sandbox.inside.steering.run import Run
from fairmark.sandbox.wire.tree import FLOATS, FRESH, SYSTEM

_MISSING = object()
_seed = random.Random.seed
_global = random.random.__self__  # type: ignore[attr-defined]


@contextmanager
def changed(changes: list[Place]) -> Iterator[None]:
    before = [(owner, name, _get(owner, name)) for owner, name, _ in changes]
    try:
        for change in changes:
            _put(*change)
        yield
    finally:
        for change in before:
            _put(*change)


def _get(owner: Any, name: str) -> Any:
    if isinstance(owner, dict | type):
        return (owner if isinstance(owner, dict) else vars(owner)).get(name, _MISSING)
    return getattr(owner, name)


def _put(owner: Any, name: str, value: Any) -> None:
    if isinstance(owner, dict):
        owner[name] = value
    elif value is not _MISSING:
        setattr(owner, name, value)
    elif name in vars(owner):
        delattr(owner, name)


def lasting(reach: Reach) -> list[Any]:
    """The generators that outlast a call. A generator's number is its place here."""
    numpy = sys.modules.get("numpy.random") if reach.uses_numpy else None
    known = [None, _global, numpy and numpy.random.__self__]
    others = [it for it in reach.generators if kind_of_generator(it) != SYSTEM[0] and it not in known]
    # Two of a kind may have been given one seed, and to steer each by itself would hide that.
    if len(others) > len(set(map(kind_of_generator, others))):
        raise Unsteerable
    return [*known, *others]


def states(generators: list[Any]) -> list[object]:
    return [it.getstate() if type(it) is random.Random else it and _numpy_state(it) for it in generators]


def _numpy_state(generator: Any) -> list[object]:
    bits = getattr(generator, "bit_generator", None) or generator._bit_generator
    state = bits.state
    parts = state["state"].values()
    return [state.get("has_uint32"), *(it.tobytes() if hasattr(it, "tobytes") else it for it in parts)]


def seeded(generators: dict[int, Any], seed: int) -> list[Place]:
    """Seed each generator with `seed` plus its number. The changes do that to the system's entropy."""
    for number, generator in generators.items():
        if kind_of_generator(generator) == "Generator":
            generator.bit_generator.state = type(generator.bit_generator)(seed + number).state
        elif generator:
            generator.seed(seed + number)
    if SYSTEM[1] not in generators:
        return []

    def seed_from_system(self: random.Random, a: Any = None, version: int = 2) -> None:
        _seed(self, random.SystemRandom().getrandbits(128) if a is None else a, version)

    return [(random, "_urandom", random.Random(seed).randbytes), (random.Random, "seed", seed_from_system)]


class Steering:
    """While its `changes` are in place, every draw goes to `run`."""

    run: Run

    def __init__(self, reach: Reach, generators: list[Any]) -> None:
        self.sources = {id(it): (kind_of_generator(it), at) for at, it in enumerate(generators) if it}
        self.made: list[object] = []  # The generators that this run has made.
        self.methods: dict[str, Callable[..., Any]] = {
            "random": lambda it: self.draw(it, "random", FLOATS),
            "getrandbits": lambda it, k: self.draw(it, "getrandbits", 1 << k),
            "_randbelow": lambda it, n: self.draw(it, "_randbelow", int(n)),
        }
        classes = random.Random, random.SystemRandom
        self.changes: list[Place] = [(kind, *method) for kind in classes for method in self.methods.items()]
        self.changes += [(random.Random, "seed", lambda it, a=None, version=2: self.seed(it, a))]
        self.changes += [(random, "_urandom", self.lose(random._urandom))]  # type: ignore[attr-defined]
        places = [(vars(random), "random", random.random), *reach.places]
        if reach.uses_numpy and (numpy := sys.modules.get("numpy.random")):  # pandas draws through it.
            places += [(vars(numpy), name, vars(numpy)[name]) for name in ("choice", "permutation")]
        for owner, name, value in places:
            if (steered := self.steered(value)) is not value:
                self.changes.append((owner, name, steered))

    def start(self, run: Run) -> None:
        self.run, self.made = run, []

    def lose(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            self.run.lost = True
            return function(*args, **kwargs)

        return call

    def draw(self, generator: object, method: str, size: int) -> Any:
        source = SYSTEM if type(generator) is random.SystemRandom else self.sources.get(id(generator))
        self.run.lost |= source is None
        return self.run.draw(source or SYSTEM, method, size)

    def seed(self, generator: object, seed: object, kind: str = "Random") -> None:
        """A generator that is seeded from the system's entropy is as good as any. One with a seed is not."""
        self.run.lost |= seed is not None
        if id(generator) not in self.sources or self.sources[id(generator)][1] >= FRESH:
            self.sources[id(generator)] = kind, FRESH + len(self.made)
            self.made.append(generator)
        self.draw(generator, "seed", 1)

    def default_rng(self, seed: Any = None) -> SteeredNumpy:
        if type(seed) is SteeredNumpy:
            return seed
        token = object()
        self.seed(token, seed, "Generator")
        return SteeredNumpy(self, token, "Generator")

    def steered(self, value: Any) -> Any:
        """What takes the place of a value that the program keeps. A `Random` is steered by its class."""
        if type(value) is tuple and len(value) < MAX_SIZE:  # Such as a function's default arguments.
            items = tuple(map(self.steered, value))
            return value if all(new is old for new, old in zip(items, value, strict=True)) else items
        if (kind := kind_of_generator(value)) in ("Generator", "RandomState"):
            return SteeredNumpy(self, value, kind)
        if not callable(value):
            return value
        if value is getattr(sys.modules.get("numpy.random"), "default_rng", None):
            return self.default_rng
        owner = getattr(value, "__self__", None)
        if kind_of_generator(owner) in ("Generator", "RandomState"):
            return getattr(self.steered(owner), value.__name__)
        if kind_of_generator(owner) and value.__name__ in self.methods:
            return self.methods[value.__name__].__get__(owner)
        return value
