"""Judges an estimator by its mean, and an interval by its coverage. docs/statistics.md is the reference."""

from collections.abc import Callable, Hashable
from math import fsum
from typing import Any

from fairmark.api.computed import Computed, Trouble
from fairmark.api.draws import Draws
from fairmark.api.sampling import Sample, percent, require_shift
from fairmark.api.scoring import error_budget
from fairmark.core.errors import GraderError
from fairmark.runtime.failure import Failure
from fairmark.sandbox.wire.show import kind_of, show
from fairmark.stats.exact import ROUNDING, sample_size
from fairmark.stats.expectations import is_number
from fairmark.stats.mean import MeanTest

MAX_PROFILE_DRAWS = 20_000
FINEST_SHARE = 1e-4  # Of the range of the results, that a shift in their mean may be.


def expect_mean(
    sample: Draws,
    expected: float,
    *,
    between: tuple[float, float],
    shift: float,
    key: Callable[[Any], Any] | None = None,
    tolerance: float = 0,
    what: str | None = None,
) -> None:
    """Pass if `key` of the draws, which always lies `between` two numbers, has the mean `expected`."""
    least, most = between
    if not (all(map(is_number, (least, most, expected))) and least <= expected <= most and least < most):
        raise GraderError("between= must be two finite numbers, with the expected mean between them.")
    width, what = most - least, what or "the result"
    if not FINEST_SHARE * width <= shift <= width / 2 or tolerance < 0:
        raise GraderError(
            f"For this between=, shift= must be from {FINEST_SHARE * width:g} to {width / 2:g}, "
            "and tolerance= must not be negative."
        )

    def scaled(value: Any) -> float:
        number = key(value) if key else value
        number = float(number) if type(number).__name__ in ("bool", "Decimal") else number
        if not (is_number(number) and least <= number <= most):
            raise Failure(
                f"One {sample.one} {show(value)}. That should never happen: "
                f"{what} should be a number from {least:g} to {most:g}.",
                evidence=kind_of(value),
            )
        return float((number - least) / width)

    low, high = ((expected + way * tolerance - least) / width for way in (-1, 1))
    if found := _wrong_mean(Sample(sample, scaled), low, high, shift / width):
        mean, exact = least + found[0] * width, found[1]
        digits = next(n for n in range(4, 18) if n == 17 or f"{mean:.{n}g}" != f"{expected:.{n}g}")
        target = f"{f'within {tolerance:g} of ' if tolerance else ''}{expected:.{digits}g}"
        raise _failure(
            f"On average {what} {'is' if exact else 'was'} {mean:.{digits}g}",
            target,
            (mean - least) / shift,
            exact,
        )


def expect_coverage(
    sample: Draws,
    truth: float,
    *,
    at_least: float,
    at_most: float = 1,
    key: Callable[[Any], Any] | None = None,
    shift: float = 0.02,
) -> None:
    """Pass if `key` of the draws is an interval that holds `truth` with a chance within these limits."""
    require_shift(shift)
    if not (is_number(truth) and 0 <= at_least <= at_most <= 1):
        raise GraderError("expect_coverage() needs a number, and 0 <= at_least <= at_most <= 1.")

    def covers(value: Any) -> float:
        low, high = key(value) if key else value
        return float(low <= truth <= high)

    if found := _wrong_mean(Sample(sample, covers), at_least, at_most, shift):
        share, exact = found
        limit, side = (at_least, "at least") if share < at_least else (at_most, "at most")
        said = f"{100 * share:.6g}%" if exact else percent(share)
        finding = f"The share of the intervals that hold {truth:g} {'is' if exact else 'was'} {said}"
        raise _failure(finding, f"{side} {100 * limit:g}%", share / shift, exact)


def _failure(finding: str, target: str, shifts: float, exact: bool) -> Failure:
    """`shifts` is the mean over the shift. Two means that are within half a shift make the same profile."""
    luck = "" if exact else " The gap is too large to be bad luck."
    return Failure(f"{finding}, but should be {target}.{luck}", profile={"mean": shifts / 10})


def _wrong_mean(student: Sample, low: float, high: float, shift: float) -> tuple[float, bool] | None:
    """For outcomes from 0 to 1: their mean if it is outside these limits, and whether it was computed."""
    alarm = error_budget() / 2
    if computed := Computed.of(student, exact_only=False):
        chances: dict[Any, float] = computed.chances
        troubles: list[Hashable] = [it for it in chances if isinstance(it, Trouble)]
        mean = fsum(outcome * chance for outcome, chance in chances.items() if outcome not in troubles)
        distance = max(low - mean, mean - high)
        worst = max(troubles, key=chances.__getitem__, default=None)
        if isinstance(worst, Trouble) and chances[worst] > ROUNDING / 2:
            if computed.reject(chances[worst], alarm):
                computed.raise_trouble(worst)
        elif distance <= ROUNDING + computed.unknown:
            variance = fsum(chances[it] * (it - mean) ** 2 for it in chances if it not in troubles)
            if computed.accept(shift, sample_size(shift, variance)):
                return None
        elif computed.is_whole and computed.reject(distance, alarm):
            computed.log(next(iter(chances)))
            return mean, True
    test = MeanTest(low, high, shift, alarm)
    while not test.decided:
        test.add(student.take(test.next_batch()))
    if not test.rejected:
        return None
    # Enough to tell one known mistake's mean from another's.
    wanted = min(2 * sample_size(shift, test.squares / test.total), MAX_PROFILE_DRAWS)
    test.add(student.take(int(wanted) - test.total))
    return test.mean, False
