"""The stand-in for a random number that has not been chosen yet."""

import math
import operator
from collections.abc import Callable
from numbers import Number
from typing import Any, Protocol

MAX_VALUES = 4096  # A float that can still be more than these is not given a branch for each.


class Chooser(Protocol):
    """The run that the number was drawn in."""

    ranges: list[tuple[int, int]]
    lost: bool

    def settle(self, at: int, question: Callable[[int], Any]) -> Any: ...


class Unknown:
    """The number `value(draw)`, where `value` never falls or never rises. It is worked out with Python's own
    arithmetic, so it is rounded just as a real draw would be."""

    __slots__ = ("_at", "_run", "_value")

    def __init__(self, run: Chooser, at: int, value: Callable[[int], Any]) -> None:
        self._run, self._at, self._value = run, at, value

    def _ask(self, question: Callable[[Any], Any]) -> Any:
        value = self._value
        return self._run.settle(self._at, lambda draw: question(value(draw)))

    def _known(self) -> Any:
        """The number itself, with a branch for each that it can be."""
        low, high = self._run.ranges[self._at]
        if high - low >= MAX_VALUES and isinstance(self._value(low), float):
            self._run.lost = True
        return self._run.settle(self._at, self._value)

    def __eq__(self, other: Any) -> Any:
        if _is_real(other):
            return self._ask(lambda it: it >= other) and self._ask(lambda it: it <= other)
        return NotImplemented if hasattr(other, "ndim") else self._known() == other

    def __hash__(self) -> int:
        return hash(self._known())

    def __bool__(self) -> bool:
        return not self == 0  # noqa: SIM201

    def __neg__(self) -> Any:
        return -1 * self  # type: ignore[operator]

    def __round__(self, digits: int | None = None) -> Any:
        return self._ask(lambda number: round(number, digits))

    def __format__(self, spec: str) -> str:
        return format(self._known(), spec)

    def __reduce__(self) -> tuple[Any, ...]:
        number = self._known()
        return type(number), (number,)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self._value(0), name):
            raise AttributeError(name)
        return getattr(self._known(), name)


def _is_real(value: object) -> bool:
    return isinstance(value, Number) and not isinstance(value, complex)  # A `Decimal` is no `Real`.


def _binary(apply: Callable[[Any, Any], Any], kind: str) -> Callable[[Unknown, Any], Any]:
    def method(self: Unknown, other: Any) -> Any:
        if other is self and kind == "comparison":  # As NumPy's searchsorted does.
            return apply(0, 0)
        if type(other) is Unknown:
            other = other._known()
        if type(other) not in (int, float) and not _is_real(other):
            # An array applies the operator to each of its items.
            return NotImplemented if hasattr(other, "ndim") else apply(self._known(), other)
        value = self._value
        if kind == "comparison":
            return self._run.settle(self._at, lambda draw: apply(value(draw), other))
        if kind == "keeps order":
            return Unknown(self._run, self._at, lambda draw: apply(value(draw), other))
        return apply(self._known(), other)

    return method


def _define_operators() -> None:
    for name in ("lt", "le", "gt", "ge"):
        setattr(Unknown, f"__{name}__", _binary(getattr(operator, name), "comparison"))
    for name in (
        "add",
        "sub",
        "mul",
        "truediv",
        "floordiv",
        "mod",
        "pow",
        "and",
        "or",
        "xor",
        "lshift",
        "rshift",
    ):
        apply = getattr(operator, f"__{name}__")
        right = "keeps order" if name in ("add", "sub", "mul") else "other"
        left = "keeps order" if name in ("truediv", "floordiv") else right
        setattr(Unknown, f"__{name}__", _binary(apply, left))
        setattr(Unknown, f"__r{name}__", _binary(lambda a, b, apply=apply: apply(b, a), right))  # type: ignore[misc]
    for step in (int, math.floor, math.ceil, math.trunc):
        setattr(Unknown, f"__{step.__name__}__", lambda self, step=step: self._ask(step))
    for use in (operator.index, float, abs, str, repr):
        setattr(Unknown, f"__{use.__name__}__", lambda self, use=use: use(self._known()))


_define_operators()
