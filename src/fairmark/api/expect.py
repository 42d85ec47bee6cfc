"""The comparisons that checks are written with."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import zip_longest
from typing import Any

from fairmark.core.errors import GraderError
from fairmark.core.text import plural
from fairmark.runtime.failure import Failure
from fairmark.runtime.faults import assertion_parts
from fairmark.sandbox.wire.compare import Comparison
from fairmark.sandbox.wire.show import kind_of, show


class ErrorName(str):
    """The name of an exception's class. As in an `except` clause, it also answers to those of its bases."""

    bases: list[str]

    def __new__(cls, bases: list[str]) -> "ErrorName":
        name = super().__new__(cls, "".join(bases[:1]))
        name.bases = bases
        return name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, str) and str(other) in (self.bases or [""])

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = str.__hash__

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


def expect(
    got: Any,
    *expected: Any,
    key: Callable[[Any], Any] | None = None,
    rel: float = 1e-9,
    abs: float = 1e-12,
    what: str | None = None,
    secret: bool = False,
) -> None:
    """Fail the check unless `got` equals one of the `expected` values."""
    if not expected:
        raise GraderError("expect() needs the value that is expected.")
    if isinstance(got, ErrorName) and not key and got in expected:
        return
    comparison = Comparison(rel, abs)
    targets = [key(value) for value in expected] if key else expected
    said = ""  # By an `assert` in `key`.
    try:
        keyed = key(got) if key else got
    except Exception as error:
        keyed, found = kind_of(got), comparison.difference(got, expected[0])
        said = assertion_parts(error)[0] if isinstance(error, AssertionError) else ""
    else:
        differences = [comparison.difference(keyed, target) for target in targets]
        if not all(differences):
            return
        # Paths within the key's output mean nothing to a student; a missing key or a length usually does.
        found = differences[0] if not key else comparison.difference(got, expected[0])
        if key and found and (found.path or type(got) is type(expected[0])) and found != differences[0]:
            found = None
    raise Failure(
        evidence=keyed,
        subject=got,
        what=what or "",
        expected="" if secret else " or ".join(dict.fromkeys(map(show, expected))),
        difference=said
        or (str(found) if found and found.telling and not secret and len(expected) == 1 else ""),
    )


def expect_output(got: str, expected: str, *, rel: float = 1e-9) -> None:
    """Fail the check unless the two texts have the same lines and words, comparing numbers as numbers."""
    ours, theirs = ([line for line in text.splitlines() if line.strip()] for text in (got, expected))
    comparison = Comparison(rel, 1e-12)
    for number, (line, wanted) in enumerate(zip_longest(ours, theirs), 1):
        if line is None or wanted is None:
            problem = f"The output has {plural(len(ours), 'line')}; expected {len(theirs):,}."
        elif comparison.difference(_words(line), _words(wanted)):
            problem = f"Line {number} of the output is {show(line.strip())}; expected {show(wanted.strip())}."
        else:
            continue
        raise Failure(problem, evidence=[_words(line) for line in ours[:100]])


def _words(line: str) -> list[str | float]:
    def read(word: str) -> str | float:
        with suppress(ValueError):
            return float(word)
        return word

    return [read(word) for word in line.split(maxsplit=10_000)]


def expect_score(
    value: float, *, what: str, at_least: float | None = None, at_most: float | None = None
) -> None:
    """Fail the check unless a measure, such as an accuracy, reaches its pass mark."""
    if at_least is None and at_most is None:
        raise GraderError("expect_score() needs at_least or at_most.")
    low, high = -math.inf if at_least is None else at_least, math.inf if at_most is None else at_most
    if not low <= value <= high:
        mark = f"at most {high:g}" if value > high or at_least is None else f"at least {low:g}"
        raise Failure(
            f"{what[0].upper()}{what[1:]} is {value:.4g}; it must be {mark}.", evidence=float(value)
        )
