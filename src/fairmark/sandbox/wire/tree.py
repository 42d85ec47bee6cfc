"""The tree of a call's random choices, as a sandbox reports it. The sandbox is not trusted, so the chances
are worked out here from the tree's shape, and the tree can be made to predict ordinary calls."""

import random
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

from fairmark.sandbox.wire.kind import library

FLOATS = 2**53  # A random float is a whole number under this, divided by it.
MAX_PATH = 2000
MAX_NODES = 100_000
NEGLIGIBLE = 1e-7  # A tree is whole if the branches that were not taken have no more chance than this.
FRESH = 1000  # A generator with this number or more is made during the call.
SYSTEM = "SystemRandom", 0  # The system's entropy.
SEEDS = 2 * FRESH  # So many seeds in a row serve one prediction.
SPOILT = "spoilt"  # In place of a tree: steering has changed the program, so it must be loaded anew.

_METHODS = {
    "Random": ("random", "getrandbits", "_randbelow", "seed"),
    "SystemRandom": ("random", "getrandbits", "_randbelow"),
    "RandomState": ("random", "integers", "interval"),
    "Generator": ("random", "integers", "interval", "seed"),
}


class BadTree(Exception):
    pass


class Tree:
    """`nodes` holds, by path, a draw (kind of generator, its number, method, size), after which the path
    gains ".", or a cut (which draw, least number of the upper side), after which it gains "<" or ">". Any
    other path is a leaf. Leaves cannot overlap, and their chances add up to 1."""

    def __init__(self, nodes: Mapping[str, Any]) -> None:
        if len(nodes) > MAX_NODES:
            raise BadTree
        self.nodes = nodes
        self.chances: dict[str, float] = {}  # By leaf.
        self.sources: set[int] = set()  # The numbers of the lasting generators that it draws from.
        pending: list[tuple[str, float, tuple[tuple[int, int], ...]]] = [("", 1.0, ())]
        while pending:
            path, chance, ranges = pending.pop()
            match nodes.get(path):
                case None:
                    self.chances[path] = chance
                case node if type(node) is not tuple or len(path) > MAX_PATH:
                    raise BadTree
                case (str(kind), int(number), str(method), int(size)) if _is_draw(kind, number, method, size):
                    self.sources.add(number if number < FRESH else SYSTEM[1])
                    pending.append((path + ".", chance, (*ranges, (0, size))))
                case (int(at), int(cut)) if 0 <= at < len(ranges) and ranges[at][0] < cut < ranges[at][1]:
                    start, stop = ranges[at]
                    for side, part in ((">", (cut, stop)), ("<", (start, cut))):
                        share = (part[1] - part[0]) / (stop - start)
                        pending.append((path + side, chance * share, (*ranges[:at], part, *ranges[at + 1 :])))
                case _:
                    raise BadTree

    def predict(self, seed: int, count: int) -> Iterator[str]:
        """The leaves that successive calls reach, if each generator starts from `seed` plus its number."""
        generators = _Generators(seed)
        for _ in range(count):
            path, numbers = "", list[int]()
            while node := self.nodes.get(path):
                if len(node) == 2:
                    path += "<" if numbers[node[0]] < node[1] else ">"
                else:
                    numbers.append(generators[node]())
                    path += "."
            yield path


def _is_draw(kind: str, number: int, method: str, size: int) -> bool:
    """Whether the real method gives each number under `size` with the same chance, whatever came before."""
    sizes = {"random": size == FLOATS, "getrandbits": size.bit_count() == 1, "seed": size == 1}
    return (
        method in _METHODS.get(kind, ())
        and 0 <= number < SEEDS
        and (kind in ("Random", "SystemRandom") or _has_numpy())
        and (kind == SYSTEM[0]) == (number == SYSTEM[1])
        and (method != "seed" or number >= FRESH)
        and 0 < size <= (2**256 if kind in ("Random", "SystemRandom") else 2**63)
        and sizes.get(method, True)
    )


@cache
def _has_numpy() -> bool:
    return find_spec("numpy") is not None


class _System(random.Random):
    """`SystemRandom`, reading its bytes from a seeded generator."""

    def __init__(self, seed: int) -> None:
        self.read = random.Random(seed).randbytes

    def random(self) -> float:
        return (int.from_bytes(self.read(7)) >> 3) / FLOATS

    def getrandbits(self, k: int) -> int:
        return int.from_bytes(self.read((k + 7) // 8)) >> -k % 8


class _Generators(dict[tuple[Any, ...], Callable[[], int]]):
    """For each draw of a tree, a function that makes it."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.made: dict[tuple[str, int], Any] = {}

    def generator(self, kind: str, number: int) -> Any:
        if (kind, number) not in self.made:
            self.made[kind, number] = _make(kind, self.seed + number)
        return self.made[kind, number]

    def renew(self, kind: str, number: int) -> int:
        self.made[kind, number] = _make(kind, self.generator(*SYSTEM).getrandbits(128))
        return 0

    def __missing__(self, node: tuple[Any, ...]) -> Callable[[], int]:
        kind, number, method, size = node
        if method == "seed":
            return partial(self.renew, kind, number)
        draw = _method(self.generator(kind, number), kind, method, size)
        if number < FRESH:
            self[node] = draw
        return draw


def _make(kind: str, seed: int) -> Any:
    if kind in ("Random", "SystemRandom"):
        return random.Random(seed) if kind == "Random" else _System(seed)
    numpy = library("numpy.random")
    return numpy.RandomState(seed) if kind == "RandomState" else numpy.default_rng(seed)


def _method(generator: Any, kind: str, method: str, size: int) -> Callable[[], int]:
    if method == "random":
        return lambda: int(generator.random() * FLOATS)
    if method == "getrandbits":
        return partial(generator.getrandbits, size.bit_length() - 1)
    if method == "_randbelow":
        return partial(generator._randbelow, size)
    if kind == "Generator" and method == "interval":  # A shuffle draws as the older generator does.
        return partial(library("numpy.random").RandomState(generator.bit_generator).randint, size)
    return partial(generator.integers if kind == "Generator" else generator.randint, size)
