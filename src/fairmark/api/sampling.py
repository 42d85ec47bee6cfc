"""Turns a program's draws into outcomes that can be counted."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from fairmark.api.programs import Draws
from fairmark.core.errors import GraderError
from fairmark.runtime.failure import Failure
from fairmark.runtime.troubles import error_text
from fairmark.sandbox.wire.kind import library_type
from fairmark.sandbox.wire.show import kind_of, show

PROFILE_DRAWS = 4000  # Enough to tell one known mistake's shares from another's.
CONSTANT = {"constant": 1.0}
FINEST_SHIFT = 0.005
LABEL_LIMIT = 60
MAX_ROWS = 12  # Of a table of shares.


_PLAIN = {str, int, bool, bytes, type(None)}


@dataclass(frozen=True)
class Opaque:
    """Stands for a value that cannot be a dict's key, or that does not equal itself."""

    text: str

    def __repr__(self) -> str:
        return self.text


def outcome_of(value: Any) -> Hashable:
    kind = type(value)
    if kind in _PLAIN:
        same: Hashable = value
        return same
    if kind is float and value == value:
        return float(f"{value:.12g}")  # 0.1 + 0.2 and 0.3 are one outcome.
    if isinstance(value, tuple):
        return tuple(map(outcome_of, value))
    if library_type(value, "numpy", "generic") and type(plain := value.item()) is not kind:
        return outcome_of(plain)
    if isinstance(value, Fraction | Decimal):
        return outcome_of(float(value))
    return Opaque(getattr(value, "_description", None) or show(value, 10_000))


def label(outcome: object) -> str:
    return show(outcome, LABEL_LIMIT)[: 2 * LABEL_LIMIT]


class Sample:
    """The draws of one program, and what a message needs to know of them."""

    def __init__(self, draws: Draws, read: Callable[[Any], Hashable], shift: float) -> None:
        if not isinstance(draws, Draws):
            raise GraderError(f"A statistical check needs draws(function, *args), not {kind_of(draws)}.")
        if not FINEST_SHIFT <= shift <= 0.5:
            raise GraderError(f"shift= must be from {FINEST_SHIFT} to 0.5.")
        self.draws, self.read = draws, read
        self.calls = 0
        self.values: list[Any] = []  # The last batch, as it was returned.
        self.first: Hashable = None
        self.constant = True

    def take(self, count: int) -> list[Any]:
        self.values = self.draws.take(count)
        outcomes = list(map(self._outcome, self.values))
        if outcomes and not self.calls:
            self.first = outcomes[0]
        self.calls += len(outcomes)
        self.constant = self.constant and outcomes.count(self.first) == len(outcomes)
        return outcomes

    def _outcome(self, value: Any) -> Hashable:
        try:
            return self.read(value)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            if self.draws.is_reference:
                raise
            raise Failure(
                f"One call returned {show(value)}, which is not the kind of result that the handout asks for "
                f"({error_text(type(error).__name__, str(error))}).",
                evidence=kind_of(value),
            ) from error

    def never_varies(self, what: str) -> Failure:
        return Failure(
            f"Every time, {what} was {label(self.first)}. It should vary from call to call, by chance.",
            profile=CONSTANT,
        )


def _unrounded(value: Any) -> Hashable:
    return float(value) if isinstance(value, float) and value == value else outcome_of(value)


def reader(key: Callable[[Any], Any] | None, exact: bool = False) -> Callable[[Any], Hashable]:
    read = _unrounded if exact else outcome_of
    return read if key is None else lambda value: read(key(value))


def percent(share: float) -> str:
    return f"{share:.0%}" if share == 0 or 0.1 <= share <= 0.99 or share == 1 else f"{share:.1%}"
