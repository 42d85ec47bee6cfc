"""Finds the first difference between two values, and says where it is."""

import cmath
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Number
from typing import Any, NamedTuple

from fairmark.checks.show import kind_of, library_type, show
from fairmark.text import plural

_SCALARS = frozenset((str, int, float, bool, type(None)))
_BUILT_IN = _SCALARS | {list, tuple, dict, set}
_NUMBERS = (int, float, complex, Number)


class Difference(NamedTuple):
    path: str  # Such as "['a'][2]".
    text: str
    telling: bool = True  # Whether it says more than the two values do.

    def __str__(self) -> str:
        return f"At {self.path}: {self.text}." if self.path else f"{self.text[0].upper()}{self.text[1:]}."


@dataclass
class Comparison:
    rel: float
    abs: float

    def difference(self, got: Any, expected: Any, path: str = "") -> Difference | None:
        if _identical(got, expected):
            return None
        if library_type(expected, "numpy", "generic"):
            expected = expected.item()
        if library_type(got, "numpy", "generic"):
            got = got.item()
        if library_type(expected, "pandas", "DataFrame"):
            return self.frames(got, expected, path)
        if _is_array(expected):
            return self.arrays(got, expected, path)
        if _family(got) is not _family(expected):
            return Difference(path, f"got {kind_of(got)}, expected {kind_of(expected)}")
        if isinstance(expected, dict):
            return _members(got, expected, path, "key") or self.first(
                (got[key], value, key) for key, value in expected.items()
            ).at(path)
        if isinstance(expected, set | frozenset):
            return _members(got, expected, path, "item")
        if isinstance(expected, list | tuple):
            inner = self.first(zip(got, expected, range(len(expected)), strict=False)).at(path)
            if len(got) == len(expected):
                return inner
            sizes = Difference(path, f"got {plural(len(got), 'item')}, expected {len(expected):,}")
            return sizes._replace(text=f"{sizes.text}. {str(inner)[:-1]}") if inner else sizes
        if self.close(got, expected) if isinstance(expected, _NUMBERS) else got == expected:
            return None
        return _unequal(got, expected, path)

    def first(self, triples: Iterable[tuple[Any, Any, Any]]) -> "_Inner":
        for got, expected, key in triples:
            if found := self.difference(got, expected):
                return _Inner(found, key)
        return _Inner(None, None)

    def close(self, got: Any, expected: Any) -> bool:
        if got == expected or (got != got and expected != expected):
            return True
        if isinstance(got, int) and isinstance(expected, int) and self.rel <= 1e-9 and self.abs < 1:
            return False  # Integers have no rounding error to forgive.
        try:
            return cmath.isclose(got, expected, rel_tol=self.rel, abs_tol=self.abs)
        except OverflowError:
            return False

    def arrays(self, got: Any, expected: Any, path: str) -> Difference | None:
        import numpy as np

        wanted = expected.toarray() if hasattr(expected, "toarray") else np.asarray(expected)
        if isinstance(got, list | tuple):
            found = self.difference(_as_lists(got), wanted.tolist(), path)
            return _transposed(_shape(got), wanted.shape, path) or found if found else None
        if not (_is_array(got) or library_type(got, "pandas", "DataFrame")):
            return Difference(path, f"got {kind_of(got)}, expected an array of shape {wanted.shape}")
        if got.shape != wanted.shape:
            shapes = Difference(path, f"got shape {got.shape}, expected {wanted.shape}")
            return _transposed(got.shape, wanted.shape, path) or shapes
        actual = got.toarray() if hasattr(got, "toarray") else np.asarray(got)
        if {actual.dtype.kind, wanted.dtype.kind} - set("biufc"):
            return self.difference(actual.tolist(), wanted.tolist(), path)

        def alike(array: Any) -> Any:
            with np.errstate(all="ignore"):
                return np.isclose(array, wanted, self.rel, self.abs, equal_nan=True)

        wrong = np.flatnonzero(~alike(actual))
        if not wrong.size:
            return None
        at = tuple(map(int, np.unravel_index(wrong[0], wanted.shape)))
        text = (
            f"{_unequal(actual[at], wanted[at], '').text} ({wrong.size:,} of {wanted.size:,} entries differ)"
        )
        if actual.shape == actual.T.shape and alike(actual.T).all():
            text += ". Rows and columns are swapped: its transpose is right"
        return Difference(f"{path}{list(at)}", text)

    def frames(self, got: Any, expected: Any, path: str) -> Difference | None:
        if not library_type(got, "pandas", "DataFrame"):
            return Difference(path, f"got {kind_of(got)}, expected a DataFrame")
        return (
            _transposed(got.shape, expected.shape, path)
            or self.difference(list(got.columns), list(expected.columns), f"{path}.columns")
            or self.difference(list(got.index), list(expected.index), f"{path}.index")
            or self.first(
                (got.iloc[:, at], expected.iloc[:, at], name) for at, name in enumerate(expected.columns)
            ).at(path)
        )


class _Inner(NamedTuple):
    """A difference within an item. Its path is worked out only when there is one."""

    found: Difference | None
    key: Any

    def at(self, path: str) -> Difference | None:
        found = self.found
        return found and Difference(f"{path}[{show(self.key, 60)}]{found.path}", found.text)


def _identical(got: Any, expected: Any) -> bool:
    """A shortcut for the usual case: built-in values that Python itself finds equal."""
    if type(got) is not type(expected) or type(got) not in _BUILT_IN:
        return False
    # With an array inside, == would broadcast.
    return (type(got) in _SCALARS or "numpy" not in sys.modules) and bool(got == expected)


def _family(value: object) -> object:
    for family in (_NUMBERS, str, list, tuple, dict, (set, frozenset)):
        if isinstance(value, family):
            return _NUMBERS if family is _NUMBERS else set if isinstance(family, tuple) else family
    return type(value)


def _is_array(value: object) -> bool:
    kinds = (
        ("numpy", "ndarray"),
        ("pandas", "Series"),
        ("scipy.sparse", "spmatrix"),
        ("scipy.sparse", "sparray"),
    )
    return any(library_type(value, *kind) for kind in kinds)


def _as_lists(value: Any) -> Any:
    if library_type(value, "numpy", "ndarray"):
        return value.tolist()
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value


def _shape(rows: Any) -> tuple[int, ...]:
    return (len(rows), *_shape(rows[0])) if isinstance(rows, list | tuple) and rows else ()


def _transposed(got: tuple[int, ...], expected: tuple[int, ...], path: str) -> Difference | None:
    if got == expected or got != expected[::-1]:
        return None
    return Difference(
        path, f"got shape {got}, expected {expected}. Rows and columns are swapped (transposed)"
    )


def _members(got: Any, expected: Any, path: str, noun: str) -> Difference | None:
    for side, other, problem in ((expected, got, "is missing"), (got, expected, "should not be there")):
        if odd := [member for member in side if member not in other]:
            first = odd[0] if noun == "key" else min(odd[:1000], key=show)
            return Difference(path, f"the {noun} {show(first, 80)} {problem}")
    return None


def _unequal(got: Any, expected: Any, path: str) -> Difference:
    if isinstance(expected, str) and max(len(got), len(expected)) > 60:
        same = next((at for at, (a, b) in enumerate(zip(got, expected, strict=False)) if a != b), None)
        start = max((min(len(got), len(expected)) if same is None else same) - 10, 0)
        return Difference(
            f"{path}[{start}:]", f"got {show(got[start:], 40)}, expected {show(expected[start:], 40)}"
        )
    return Difference(path, f"got {show(got, 80)}, expected {show(expected, 80)}", telling=False)
