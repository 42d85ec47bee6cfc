"""Inside a sandbox: the objects that outlive one request, and what a check can do to them."""

import pickle
import random
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from fairmark.core.names import same_name
from fairmark.sandbox.wire.encode import Encoder
from fairmark.sandbox.wire.kind import TooLarge, is_generator

at_end_of_case: list[Callable[[], object]] = []
_kept: list[object] = []
_generators: dict[tuple[int, bool], tuple[bytes, Any]] = {}


def forget() -> None:
    """A new case begins."""
    while at_end_of_case:
        at_end_of_case.pop()()
    _kept.clear()
    _generators.clear()


def keep(value: object) -> int:
    _kept.append(value)
    return len(_kept) - 1


def kept(number: int) -> Any:
    return _kept[number]


def generator(number: int, state: bytes, reseed: bool) -> Any:
    """This program's copy of one of the check's generators. It moves on until the check changes its own."""
    known = _generators.get((number, reseed))
    if known and known[0] == state:
        return known[1]
    made = pickle.loads(state)
    if reseed and hasattr(made, "manual_seed"):
        made.manual_seed(random.getrandbits(63))
    elif reseed and hasattr(made, "seed"):
        made.seed(random.getrandbits(32))
    elif reseed:
        bits = getattr(made, "bit_generator", made)
        bits.state = type(bits)(random.getrandbits(64)).state
    _generators[number, reseed] = state, made
    return made


def _spelling(owner: object, name: str) -> str:
    spellings = [other for other in dir(owner) if same_name(other, name)]
    return name if name in spellings or not spellings or name.startswith("_") else spellings[0]


def assign(owner: object, name: str, value: object) -> int:
    setattr(owner, _spelling(owner, name), value)
    return keep(value)


def remove(owner: object, name: str) -> None:
    delattr(owner, _spelling(owner, name))


def apply(function: Callable[..., Any], owner: object, methods: tuple[str, ...], *args: Any) -> list[Any]:
    """The result of such as `len`, and its number; or nothing, if the owner has none of these methods."""
    if any(hasattr(type(owner), method) for method in methods):
        with suppress(StopIteration):
            return [value := function(owner, *args), keep(value)]
    return []


def edit(number: int, path: tuple[Any, ...], how: str, *details: Any) -> None:
    """Do to a part of a kept value what the check has done to its copy."""
    target = kept(number)
    for key in path:
        target = target[key]
    if how == "items":
        changed, removed = details
        for key in removed:
            target.pop(key, None)
        for key, value in changed:
            target[key] = value
    elif how == "members":
        target.update(details[0])
        target.difference_update(details[1])
    elif how == "slice":  # Each item is new, or the one that was at some position.
        start, stop, items = details
        new = [value if at is None else target[at] for at, value in items]
        target[slice(len(target), None) if start is None else slice(start, stop)] = new
    elif how == "attributes":
        for name, value in details[0].items():
            setattr(target, name, value)
    elif how == "cells":
        target[details[0]] = details[1]
    else:  # A table, a sparse matrix or a deque takes the contents of another in this way.
        target.__init__(*details)


def snapshot(value: object) -> str:
    """Changes when the value does, or any object that it reaches. Using a generator is no change."""
    found, numbers = [value], {}

    def number(thing: object) -> int:
        if id(thing) not in numbers:
            numbers[id(thing)] = len(found)
            found.append(thing)
        return numbers[id(thing)]

    states = []
    for at, thing in enumerate(found):  # It grows as objects are met.
        state = _state(thing) if at else thing
        try:
            states.append(Encoder(number).encode(state))
        except TooLarge:
            with suppress(Exception):
                states.append(hash(pickle.dumps(state)))
    return repr(states)


def _state(thing: object) -> object:
    if isinstance(thing, type | ModuleType) or is_generator(thing):
        return None
    if type(thing).__module__.startswith("fairmark."):
        return None
    try:
        _, arguments, *rest = tuple(thing.__reduce_ex__(4))  # What a pickle would hold.
        return [arguments, *rest[:1], *(list(items or ()) for items in rest[1:3])]
    except Exception:
        return getattr(thing, "__dict__", None)
