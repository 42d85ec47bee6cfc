"""Judges random code by its distribution. docs/statistics.md is the reference."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from itertools import accumulate, pairwise
from typing import Any

from fairmark.api.programs import Draws
from fairmark.api.sampling import MAX_ROWS, PROFILE_DRAWS, Sample, label, outcome_of, percent, reader
from fairmark.api.scoring import error_budget
from fairmark.core.errors import GraderError
from fairmark.core.result import Share
from fairmark.runtime.failure import Failure
from fairmark.sandbox.wire.show import kind_of, show
from fairmark.stats import expectations
from fairmark.stats.expectations import Expectation

BANDS = 8  # Rows in the table for numbers.
ROUNDING = 1e-12


def expect_distribution(
    sample: Draws,
    expected: Any,
    *,
    key: Callable[[Any], Any] | None = None,
    shift: float = 0.05,
    what: str | None = None,
) -> None:
    """Pass if `key` of the draws follows `expected`: weights, a SciPy distribution or other draws."""
    student = Sample(sample, reader(key, exact=hasattr(expected, "pdf")), shift)
    expectation = _expectation(expected, key, shift)
    test, what = expectation.test, what or "the result"

    def draw(count: int) -> None:
        outcomes, counts = student.take(count), []
        for outcome, times in Counter(outcomes).items():
            if (cell := expectation.cell(outcome)) is None:
                raise _impossible(student.values[outcomes.index(outcome)], outcome, expectation, what)
            counts.append((cell, times))
        test.add(counts)

    while not test.decided:
        draw(test.next_batch())
    if not test.rejected:
        return
    draw(PROFILE_DRAWS - test.total)
    rows = _bands(expectation) if expectation.cuts else _rows(expectation)
    failure = student.never_varies(what) if student.constant else _uneven(rows, what)
    widest = sorted(range(len(rows)), key=lambda at: -abs(rows[at].observed - rows[at].expected))
    failure.shares = [rows[at] for at in sorted(widest[:MAX_ROWS])]
    raise failure


def _expectation(expected: Any, key: Callable[[Any], Any] | None, shift: float) -> Expectation:
    if isinstance(expected, Mapping):
        weights: dict[Hashable, float] = {}
        for outcome, weight in zip(map(outcome_of, expected), expected.values(), strict=True):
            weights[outcome] = weights[outcome] + weight if outcome in weights else weight
        return expectations.of_weights(weights, shift, error_budget())
    if isinstance(expected, Draws) and expected.is_reference:
        return expectations.of_reference(Sample(expected, reader(key), shift).take, shift, error_budget())
    if hasattr(expected, "ppf") and not getattr(expected, "numargs", 0):
        return expectations.of_scipy(expected, shift, error_budget())
    raise GraderError(
        "expect_distribution() compares with a dict of probabilities, a frozen SciPy distribution "
        f"such as norm(0, 1), or draws of the reference, not {kind_of(expected)}."
    )


def _impossible(value: object, outcome: Hashable, expectation: Expectation, what: str) -> Failure:
    message = f"One call returned {show(value)}"
    if value is not outcome and outcome_of(value) != outcome:
        message += (
            f", where {what} is {label(outcome)}" if what != "the result" else f", read as {label(outcome)}"
        )
    message += ". That should never happen"
    if 0 < len(expectation.outcomes) <= MAX_ROWS:
        message += f": {what} can only be {' or '.join(map(label, expectation.outcomes))}"
    elif expectation.cuts and not expectations.is_number(outcome):
        message += f": {what} should be a finite number"
    return Failure(f"{message}.", evidence=kind_of(value))


def _uneven(rows: list[Share], what: str) -> Failure:
    worst = max(rows, key=lambda row: round(abs(row.observed - row.expected), 9))
    return Failure(
        f"In {percent(worst.observed)} of the calls {what} was {worst.outcome}, but that should happen in "
        f"about {percent(worst.expected)}. The gap is too large to be bad luck.",
        profile={str(at): row.observed for at, row in enumerate(rows)},
    )


def _rows(expectation: Expectation) -> list[Share]:
    names, test = [*map(label, expectation.outcomes), "something else"], expectation.test
    rows = zip(names, expectation.chances, test.counts, strict=False)
    return [Share(name, chance, count / test.total) for name, chance, count in rows]


def _bands(expectation: Expectation) -> list[Share]:
    """The cells, joined into a few ranges of about equal chance."""
    cuts, chances, test = expectation.cuts, expectation.chances, expectation.test
    up_to = list(accumulate(chances))[1::2]
    nearest = (
        min(range(len(cuts)), key=lambda at: abs(up_to[at] - band / BANDS)) for band in range(1, BANDS)
    )
    ends = sorted(set(nearest))
    for digits in range(3, 18):
        if len(set(marks := [f"{cuts[at]:.{digits}g}" for at in ends])) == len(ends):
            break
    ranges = [f"over {low} and at most {high}" for low, high in pairwise(marks)]
    names = [f"at most {marks[0]}", *ranges, f"over {marks[-1]}"]
    rows = []
    for name, (start, stop) in zip(
        names, pairwise([0, *(2 * at + 2 for at in ends), len(chances)]), strict=True
    ):
        used = [at for at in range(start, stop) if chances[at] > ROUNDING or test.counts[at]]
        if len(used) == 1 and used[0] % 2:  # The range holds one number, as with a count.
            name = f"{cuts[used[0] // 2]:.12g}"
        rows.append(Share(name, sum(chances[start:stop]), sum(test.counts[start:stop]) / test.total))
    return rows
