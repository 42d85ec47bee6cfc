"""Turns a program's draws into outcomes that can be counted."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from fairmark.api.draws import Draws
from fairmark.core.errors import GraderError
from fairmark.runtime.case import current
from fairmark.runtime.failure import Failure
from fairmark.sandbox.wire.kind import library_type
from fairmark.sandbox.wire.show import kind_of, show
from fairmark.sandbox.wire.tree import NEGLIGIBLE

PROFILE_DRAWS = 4000  # Enough to tell one known mistake's shares from another's.
CONSTANT = {"constant": 1.0}
FINEST_SHIFT = 0.005
LABEL_LIMIT = 60
MAX_DENOMINATOR = 256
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


def require_shift(shift: float) -> None:
    if not FINEST_SHIFT <= shift <= 0.5:
        raise GraderError(f"shift= must be from {FINEST_SHIFT} to 0.5.")


class Sample:
    """The draws of one program, and what a message needs to know of them."""

    def __init__(self, draws: Draws, read: Callable[[Any], Hashable]) -> None:
        if not isinstance(draws, Draws):
            raise GraderError(f"A statistical check needs draws(function, *args), not {kind_of(draws)}.")
        self.draws, self.read = draws, read
        self.calls = 0
        self.values: list[Any] = []  # The last batch, as it was returned.
        self.first: Hashable = None
        self.constant = True

    def take(self, count: int) -> list[Any]:
        current().card.sampled |= not self.draws.is_reference
        self.values = self.draws.take(count)
        outcomes = list(map(self.outcome, self.values))
        if outcomes and not self.calls:
            self.first = outcomes[0]
        self.calls += len(outcomes)
        self.constant = self.constant and outcomes.count(self.first) == len(outcomes)
        return outcomes

    def outcome(self, value: Any) -> Hashable:
        try:
            return self.read(value)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            if self.draws.is_reference:
                raise
            raise Failure(
                f"One {self.draws.one} {show(value)}, "
                "which is not the kind of result that the handout asks for.",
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


def how_often(chance: float, unlike: float = -1) -> str:
    """A computed chance, as a fraction if it is a simple one, and never in the same words as `unlike`."""
    if not chance:
        return "never"
    simple = Fraction(chance).limit_denominator(MAX_DENOMINATOR)
    if abs(simple - chance) <= NEGLIGIBLE * min(1, 10 * chance) and abs(simple - unlike) > NEGLIGIBLE:
        return "every time" if simple == 1 else f"{simple} of the time"
    digits = next((n for n in range(3, 12) if f"{chance:.{n}g}" not in (f"{unlike:.{n}g}", "1")), 12)
    return f"{Decimal(f'{100 * chance:.{digits}g}'):f}% of the time"
