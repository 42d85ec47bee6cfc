"""Turns a value into the JSON that leaves the sandbox. `decode` is the other half.

Lists and JSON's own scalars stand for themselves. Anything else is an object with one key, its tag. In
place of any list may stand "rows": tuples of scalars, which both sides handle without a loop in Python.
"""

import binascii
import numbers
import sys
from collections.abc import Callable
from itertools import chain
from typing import Any

MAX_BYTES = 32 * 2**20
MAX_VALUES = 2_000_000
MAX_DEPTH = 60

SCALARS = frozenset((str, float, bool, type(None)))
NUMERIC_KINDS = "biufcmM"
_WORD = 2**63


class TooLarge(Exception):
    pass


class Encoder:
    def __init__(self, keep: Callable[[object], int]) -> None:
        self.keep = keep  # Holds on to an object that cannot travel, and gives its number.
        self.room = MAX_VALUES

    def encode(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if kind in SCALARS:
            return value
        if kind is int:
            return value if -_WORD < value < _WORD else {"int": hex(value)}
        # Subclasses are read through the base class, so that they cannot bring behaviour of their own.
        if issubclass(kind, list):
            return self.each(list.copy(value), depth)
        if issubclass(kind, tuple):
            return {"tuple": self.each(list(tuple.__iter__(value)), depth)}
        if issubclass(kind, dict):
            keys, values = list(dict.keys(value)), list(dict.values(value))
            return {"dict": [self.each(keys, depth), self.each(values, depth)]}
        if issubclass(kind, (set, frozenset)):
            return {"set" if issubclass(kind, set) else "frozenset": self.each(list(value), depth)}
        if issubclass(kind, str):
            return str.__str__(value)
        if issubclass(kind, (bytes, bytearray)):
            return {"bytes": _base64(value)}
        return self.rarer(value, depth)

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

    def rarer(self, value: Any, depth: int) -> Any:
        # A value can be of a library's type only if the library is already loaded.
        numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
        sparse, decimal = sys.modules.get("scipy.sparse"), sys.modules.get("decimal")
        if isinstance(value, numbers.Integral):
            return self.encode(int(value), depth)
        if isinstance(value, numbers.Real) or (decimal and isinstance(value, decimal.Decimal)):
            return float(value)
        if isinstance(value, numbers.Complex):
            return {"complex": [float(value.real), float(value.imag)]}
        if numpy and isinstance(value, (numpy.ndarray, numpy.generic)):
            return self.array(numpy.asarray(value), depth)
        if sparse and sparse.issparse(value) and value.ndim == 2:
            cells = value.tocoo()
            return {"sparse": self.each([*cells.shape, cells.data, cells.row, cells.col], depth)}
        if pandas and value is pandas.NA:
            return None
        if pandas and isinstance(value, (pandas.Index, pandas.api.extensions.ExtensionArray)):
            return self.array(value.to_numpy(), depth)
        if pandas and isinstance(value, pandas.Series):
            return {"series": self.each([value.name, value.index, value.to_numpy()], depth)}
        if pandas and isinstance(value, pandas.DataFrame):
            columns = [column.to_numpy() for _, column in value.items()]
            return {"frame": self.each([value.columns, value.index, columns], depth)}
        return {"handle": [self.keep(value), [base.__name__ for base in type(value).__mro__]]}

    def array(self, array: Any, depth: int) -> Any:
        if array.ndim == 0:
            return self.encode(array.item(), depth)
        if array.nbytes > MAX_BYTES:
            raise TooLarge(f"takes more than {MAX_BYTES // 2**20} MB")
        if array.dtype.kind in NUMERIC_KINDS:
            return {"array": [list(array.shape), array.dtype.str, _base64(array.tobytes())]}
        return {"objects": [list(array.shape), self.each(array.ravel().tolist(), depth)]}


def are_rows(values: list[Any], kind: type) -> bool:
    """Whether each is of this very type and holds only scalars, and they are few enough to look through."""
    if set(map(type, values)) != {kind} or sum(map(len, values)) > MAX_VALUES:
        return False
    return SCALARS.issuperset(map(type, chain.from_iterable(values)))


def _base64(data: bytes | bytearray) -> str:
    return binascii.b2a_base64(data, newline=False).decode()
