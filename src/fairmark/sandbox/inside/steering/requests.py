"""What the grader can ask about a call's random choices. All but `walk` go on from the last walk."""

import gc
import pickle
import sys
import weakref
from typing import Any, NoReturn

from fairmark.sandbox.inside.draws import Caller
from fairmark.sandbox.inside.steering.generators import Steering, changed, lasting, seeded, states
from fairmark.sandbox.inside.steering.reach import Reach, Unsteerable
from fairmark.sandbox.inside.steering.run import Map, Run
from fairmark.sandbox.inside.steering.walk import Leaf, call, ends_alike, explore
from fairmark.sandbox.wire.encode import Encoded, Encoder
from fairmark.sandbox.wire.kind import TooLarge
from fairmark.sandbox.wire.tree import NEGLIGIBLE, SEEDS, SPOILT, BadTree, Tree

REFERENCE_CALLS = 200  # The ordinary calls that the reference's tree must predict.


class _Spoilt(Exception):
    """Steering has left something behind in the program. `for_good` if it is more than changed data."""

    def __init__(self, for_good: bool) -> None:
        self.for_good = for_good


class _Walk:
    last: "_Walk"

    def __init__(self, caller: Caller, reach: Reach, max_runs: int) -> None:
        self.generators = lasting(reach)
        self.steering = Steering(reach, self.generators)
        found, untouched, modules = Map(), states(self.generators), len(sys.modules)
        with changed(self.steering.changes):
            self.leaves = explore(self.steering, caller, found, max_runs)
        self.nodes = found.nodes
        # A generator that has moved was reseeded, or drawn from in a way that is not steered.
        self.is_true = bool(self.leaves) and states(self.generators) == untouched

        # Every stand-in holds on to the map, and a module that was imported may hold a steered method.
        held = weakref.ref(found)
        del found, self.steering.run
        if held():
            gc.collect()
        if held() or len(sys.modules) != modules:
            raise _Spoilt(for_good=True)

    @staticmethod
    def of(caller: Caller, root: object, max_runs: int) -> "_Walk":
        """A walk that changed none of the program's data. The first may only have filled a cache."""
        reach = Reach(root)
        for _ in range(2):
            walk = _Walk.last = _Walk(caller, reach, max_runs)
            try:
                before, reach = reach, Reach(root)
            except Unsteerable:
                break
            if reach.data == before.data:
                if not walk.is_true:
                    raise Unsteerable
                return walk
        raise _Spoilt(for_good=False)

    def results(self) -> dict[str, Any]:
        return {path: pickle.loads(it.ending) for path, it in self.leaves.items() if type(it.ending) is bytes}


def _root(caller: Caller, plain_arguments: bool) -> object:
    return caller.function if plain_arguments else (caller.function, caller.arguments())


def _refuse(_: object) -> NoReturn:
    raise Unsteerable  # What an object will do when the check uses it is not in the tree.


def walk(caller: Caller, plain_arguments: bool, max_runs: int) -> Encoded | str | None:
    """The tree's nodes, and by path the results and the names of errors. None if it cannot be steered."""
    caller()  # For what a first call imports or sets up.
    try:
        found = _Walk.of(caller, _root(caller, plain_arguments), max_runs)
        errors = {path: leaf.ending for path, leaf in found.leaves.items() if type(leaf.ending) is str}
        return Encoded(Encoder(_refuse).encode(part) for part in (found.nodes, found.results(), errors))
    except (Unsteerable, TooLarge):
        return None
    except _Spoilt:
        return SPOILT


def follow(caller: Caller, path: str) -> Any:
    """Make the call with ordinary numbers that lead to this leaf."""
    leaf: Leaf = _Walk.last.leaves[path]
    with changed(_Walk.last.steering.changes):
        return call(_Walk.last.steering, caller, Run(Map(), numbers=leaf.numbers(0)))


def predictably(
    caller: Caller, sources: list[int], seed: int, streams: int, count: int, confirm: bool
) -> Encoded | None:
    """Ordinary calls, `count` from each of so many seeds, with real generators that the grader can copy.

    With `confirm`, ordinary numbers must first give every result that the stand-ins gave.
    """
    if confirm:
        with changed(_Walk.last.steering.changes):
            if not ends_alike(_Walk.last.steering, caller, _Walk.last.leaves):
                return None
    generators, values = {number: _Walk.last.generators[number] for number in sources}, []
    encode = Encoder(_refuse).encode  # At once, since a function may change and return one and the same list.
    try:
        for stream in range(streams):
            with changed(seeded(generators, seed + stream * SEEDS)):
                values += [encode(caller(), 1) for _ in range(count)]
    except (Unsteerable, TooLarge):
        return None
    return Encoded(values)


def solve(caller: Caller, plain_arguments: bool, max_runs: int) -> list[Any] | str | None:
    """The reference's results and their chances. Its answers are recorded, so it checks its own tree."""
    try:
        caller()
        before = Reach(root := _root(caller, plain_arguments))
        caller()
        if Reach(root).data != before.data:
            return None
        found = _Walk.of(caller, root, max_runs)
        tree, results = Tree(found.nodes), found.results()
        chances = [tree.chances[path] for path in results]
        if sum(chances) < 1 - NEGLIGIBLE:
            return None
        encode = Encoder(_refuse).encode
        predicted = [encode(results.get(path), 1) for path in tree.predict(1, REFERENCE_CALLS)]
        if predictably(caller, list(tree.sources), 1, 1, REFERENCE_CALLS, confirm=True) != predicted:
            return None
        return [Encoded(encode(result, 2) for result in results.values()), chances]
    except (Unsteerable, TooLarge, BadTree):
        return None
    except _Spoilt as spoilt:
        return SPOILT if spoilt.for_good else None
