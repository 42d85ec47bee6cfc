"""Keeps one check from changing what a notebook's later cells and checks see.

Names and random generators are put back when a case ends. An object that is changed in place cannot be, so
that is noticed, and the grader starts the notebook again. A sandbox that lies here only harms its own work.
"""

import pickle
import sys
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

from fairmark.sandbox.inside import objects
from fairmark.sandbox.wire.kind import SCALARS, is_generator

MAX_BYTES = 2**24  # Of each object. A change beyond them goes unseen.

_watched: dict[int, tuple[object, int]] = {}  # By id: an object that a check has reached, and its checksum.
_borrowed: set[int] = set()  # The ids of what is put back when this case ends.
_as_lent: dict[int, dict[str, Any]] = {}  # By a namespace's id: its names as this case found them.


def lend(namespace: dict[str, Any], names: Iterable[str]) -> None:
    """A check is about to use these global names, and whatever the student's code reaches from them."""
    if id(namespace) not in _borrowed:
        _as_lent[id(namespace)] = namespace.copy()
        _borrow(namespace, partial(_restore, namespace))
    own = _as_lent[id(namespace)]
    pending, seen = [own[name] for name in names if name in own], set()
    for value in pending:  # It grows as functions and classes are met.
        if id(value) in seen or type(value) in SCALARS or isinstance(value, ModuleType):
            continue
        seen.add(id(value))
        if is_generator(value):
            if id(value) not in _borrowed:
                _borrow(value, _rewinder(value))
        elif isinstance(value, FunctionType):
            if value.__globals__ is namespace:
                pending += [own[name] for name in names_in(value.__code__) if name in own]
                pending += value.__defaults__ or ()
        elif isinstance(value, type):
            if value.__module__ == namespace.get("__name__"):
                pending += [*value.__bases__, *(part for key, part in vars(value).items() if key[0] != "_")]
                pending += [part for part in vars(value).values() if isinstance(part, FunctionType)]
        else:
            pending.append(type(value))
            if id(value) not in _watched:
                _watched[id(value)] = value, _checksum(value)


def is_unchanged() -> bool:
    """Whether all that checks have reached is as the last cell left it."""
    return all(_checksum(value) == checksum for value, checksum in _watched.values())


def forget() -> None:
    _watched.clear()


def names_in(code: CodeType) -> set[str]:
    inner = (names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


def _borrow(thing: object, put_back: Callable[[], object]) -> None:
    _borrowed.add(id(thing))
    objects.at_end_of_case.extend([put_back, partial(_borrowed.discard, id(thing))])


def _restore(namespace: dict[str, Any]) -> None:
    namespace.clear()
    namespace.update(_as_lent.pop(id(namespace)))


def _rewinder(generator: Any) -> Callable[[], object]:
    for getter, setter in (("getstate", "setstate"), ("get_state", "set_state")):
        with suppress(AttributeError, NotImplementedError):
            return partial(getattr(generator, setter), getattr(generator, getter)())
    bits = getattr(generator, "bit_generator", generator)
    return partial(setattr, bits, "state", bits.state) if hasattr(bits, "state") else lambda: None


class _Sum:
    """A file that only sums up what it is given."""

    def __init__(self) -> None:
        self.value, self.room = 0, MAX_BYTES

    def write(self, data: Any) -> None:
        view = pickle.PickleBuffer(data).raw()[: self.room]
        self.value, self.room = zlib.crc32(view, self.value), self.room - len(view)
        if not self.room:
            raise OverflowError


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Leaves out what cannot be pickled, and figures, which change whenever they are looked at."""
        artist = sys.modules.get("matplotlib.artist")
        is_figure = artist and isinstance(value, artist.Artist)
        if is_figure or isinstance(value, ModuleType) or getattr(value, "__name__", "") == "<lambda>":
            return int, ()
        return NotImplemented


def _checksum(value: object) -> int:
    total = _Sum()
    with suppress(Exception):
        _Pickler(total, 5).dump(value)
    return total.value
