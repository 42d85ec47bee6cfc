"""Turns a value into the JSON that leaves the sandbox. `decode` is the other half.

Lists and JSON's own scalars stand for themselves. Anything else is an object with one key, its kind's tag,
that holds its parts. In place of any list may stand "rows": tuples of scalars, which both sides handle
without a loop in Python.
"""

from collections.abc import Callable
from itertools import chain
from typing import Any

from fairmark.sandbox.wire.kind import MAX_DEPTH, MAX_VALUES, SCALARS, TooLarge
from fairmark.sandbox.wire.kinds import kind_for

_WORD = 2**63


class Encoded(list[Any]):
    """A list whose items are JSON already."""


class Encoder:
    def __init__(self, keep: Callable[[object], int]) -> None:
        self.keep = keep  # Holds on to an object that cannot travel, and gives its number.
        self.room = MAX_VALUES

    def encode(self, value: Any, depth: int = 0) -> Any:
        cls: Any = type(value)
        if cls in SCALARS or (cls is int and -_WORD < value < _WORD):
            return value
        if cls is list:
            return self.each(value.copy(), depth)
        if cls is Encoded:
            return value
        if kind := kind_for(cls):
            if kind.simpler and (simpler := kind.simpler(value)) is not value:
                return self.encode(simpler, depth)
            if kind.parts and (parts := kind.parts(value)) is not None:
                if kind.paired:
                    return {kind.tag: [self.each(parts[0], depth), self.each(parts[1], depth)]}
                return {kind.tag: self.each(parts, depth)}
        return {"handle": [self.keep(value), [base.__name__ for base in cls.__mro__]]}

    def each(self, values: list[Any], depth: int) -> Any:
        self.take_room(len(values) + 1)
        if depth >= MAX_DEPTH:
            raise TooLarge(f"is nested more than {MAX_DEPTH} deep, or holds itself")
        if SCALARS.issuperset(map(type, values)):
            return values
        if depth + 1 < MAX_DEPTH and are_rows(values, tuple):
            self.take_room(sum(map(len, values), len(values)))
            return {"rows": values}
        return [self.encode(value, depth + 1) for value in values]

    def take_room(self, parts: int) -> None:
        self.room -= parts
        if self.room < 0:
            raise TooLarge(f"has more than {MAX_VALUES:,} parts")


def are_rows(values: list[Any], cls: type) -> bool:
    """Whether each is of this very type and holds only scalars, and they are few enough to look through."""
    if not values or type(values[0]) is not cls or set(map(type, values)) != {cls}:
        return False
    return sum(map(len, values)) <= MAX_VALUES and SCALARS.issuperset(map(type, chain.from_iterable(values)))
