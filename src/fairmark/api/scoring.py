"""Declares checks, and what they are worth."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn, TypeVar

from fairmark.core.errors import GraderError
from fairmark.runtime.case import current
from fairmark.runtime.failure import Failure
from fairmark.runtime.faults import fault_of, is_fault

# A correct submission fails with probability at most the product of these two: 1e-9.
FALSE_ALARM = 1e-13
MAX_STATISTICAL_TESTS = 10_000

MAX_FIGURES = 12
MAX_FIGURE_BYTES = 300_000

Test = TypeVar("Test", bound=Callable[..., Any])


def check(
    target: str,
    *,
    points: float,
    hidden: bool = False,
    extra: bool = False,
    manual: bool = False,
    rubric: dict[str, float] | None = None,
    needs: str | Sequence[str] = (),
    seconds: float | None = None,
) -> Callable[[Test], Test]:
    """Mark a test as a check of `target`: a function, a `Class.method` or a file."""
    import pytest

    flags = {"hidden": hidden, "extra": extra, "manual": manual}
    return pytest.mark.check(target, points=points, rubric=rubric, needs=needs, seconds=seconds, **flags)


@contextmanager
def part(points: float, title: str) -> Iterator[None]:
    """Mark a block separately: if it fails, the check loses these points and goes on."""
    case = current()
    try:
        yield
    except BaseException as error:
        if isinstance(error, GraderError) or not is_fault(error):
            raise
        fault = fault_of(case, error)
        fault.detail.part, fault.detail.lost = title, points
        case.card.faults.append(fault)
    else:
        case.card.parts_passed.append(points)


def leaderboard(name: str, value: float) -> None:
    """Record a number for the class report. Higher is better."""
    if math.isfinite(value):
        current().card.leaderboard[name] = float(value)


def hold_for_review(reason: str) -> NoReturn:
    """Fail the check, and keep the grade from being final until a person looks. Only staff see `reason`."""
    current().card.held.append(reason)
    raise Failure("A person will look at this part before it earns points.")


def keep_figure(png: bytes) -> None:
    figures = current().card.figures
    if png.startswith(b"\x89PNG\r\n\x1a\n") and len(png) <= MAX_FIGURE_BYTES and len(figures) < MAX_FIGURES:
        figures.append(png)


def error_budget() -> float:
    """The chance with which one statistical test may fail a correct program."""
    current().card.statistical_tests += 1
    return FALSE_ALARM
