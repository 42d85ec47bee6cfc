"""Judges random code by its distribution. docs/statistics.md is the reference."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import accumulate, pairwise
from math import inf
from typing import Any

from fairmark.api.computed import Computed, Trouble, of_reference
from fairmark.api.draws import Draws
from fairmark.api.sampling import (
    CONSTANT,
    MAX_ROWS,
    PROFILE_DRAWS,
    Sample,
    how_often,
    label,
    outcome_of,
    percent,
    reader,
    require_shift,
)
from fairmark.api.scoring import error_budget
from fairmark.core.errors import GraderError
from fairmark.core.result import Share
from fairmark.runtime.failure import Failure
from fairmark.sandbox.wire.show import kind_of, show
from fairmark.stats import expectations
from fairmark.stats.exact import ROUNDING, excess, sample_size
from fairmark.stats.expectations import Expectation

BANDS = 8  # Rows in the table for numbers.
NO_CHANCE = 1e-12
TELLING_ABSENCE = 20  # An outcome that was due so many times is not missing by chance.


def expect_distribution(
    sample: Draws,
    expected: Any,
    *,
    key: Callable[[Any], Any] | None = None,
    shift: float = 0.05,
    what: str | None = None,
    tolerance: float = 0,
    exact_only: bool = False,
) -> None:
    """Pass if `key` of the draws follows `expected`: weights, a SciPy distribution or other draws."""
    student = Sample(sample, reader(key, exact=hasattr(expected, "pdf")))
    require_shift(shift)
    if not 0 <= tolerance <= shift / 2:
        raise GraderError("tolerance= must be from 0 to half of shift=.")
    alarm = error_budget() / 2  # Half is for the computed distribution, and half for sampling.
    expectation = _expectation(expected, key, shift, alarm)
    expectation.test.allow(tolerance)
    if exact_only and not expectation.chance:
        raise GraderError(
            "exact_only= needs a dict, a discrete SciPy distribution, or a reference that can be steered."
        )
    if expectation.chance and (computed := Computed.of(student, exact_only)):
        impossible = sum(chance for it, chance in computed.chances.items() if not expectation.chance(it))
        distance = max(excess(computed.chances, expectation.chance) - tolerance, impossible)
        if distance <= ROUNDING:
            if computed.accept(shift, sample_size(shift), exact_only):
                return
        elif computed.reject(distance, alarm):
            _fail_exactly(computed, expectation, what, inf if exact_only else shift)
    _sample(student, expectation, what or "the result", briefly=exact_only)


def _sample(student: Sample, expectation: Expectation, what: str, briefly: bool) -> None:
    """`briefly` makes only the first few calls, which may show an error or an impossible outcome."""
    test, draws = expectation.test, student.draws

    def draw(count: int) -> None:
        outcomes, counts = student.take(count), []
        for outcome, times in Counter(outcomes).items():
            if (cell := expectation.cell(outcome)) is None:
                raise _impossible(draws, student.values[outcomes.index(outcome)], outcome, expectation, what)
            counts.append((cell, times))
        test.add(counts)

    draw(test.next_batch())
    if briefly:
        return
    while not test.decided:
        draw(test.next_batch())
    if not test.rejected:
        return
    draw(PROFILE_DRAWS - test.total)
    rows = _table(expectation, [count / test.total for count in test.counts])
    failure = student.never_varies(what) if student.constant else _uneven(rows, test.total, draws.unit, what)
    failure.shares = _widest(rows)
    raise failure


def _fail_exactly(computed: Computed, expectation: Expectation, what: str | None, visible: float) -> None:
    """A gap of `visible` or more is one that other code with the same mistake may show by sampling."""
    expected, chances = expectation.chance, computed.chances
    assert expected
    subject = f"As {what}, " if what else ""
    impossible = [outcome for outcome in chances if not expected(outcome)]
    if sum(chances[outcome] for outcome in impossible) > ROUNDING:
        worst = max(impossible, key=chances.__getitem__)
        if isinstance(worst, Trouble):
            return computed.raise_trouble(worst)
        if expectation.cell(worst) is None:
            computed.log(worst)
            raise Failure(
                f"{subject}{label(worst)} comes {computed.how_often(chances[worst])}. "
                + _never(worst, expectation, what or "the result"),
                evidence=kind_of(computed.example(worst)),
            )

    # Where branches were not taken, an outcome is known to come too often, but not too seldom.
    known = [outcome for outcome in chances if not isinstance(outcome, Trouble)]
    cuts = [int(cut) if cut == int(cut) else cut for cut in expectation.cuts]
    wanted = [it for it in (*expectation.outcomes, *cuts) if expected(it) > ROUNDING]
    absent = [outcome for outcome in wanted if outcome not in chances and not computed.unknown]
    gaps = {it: round(chances.get(it, 0) - expected(it), 9) for it in (*wanted, *known)}
    worst = max(absent or gaps, key=lambda it: abs(gaps[it]) if computed.is_whole else gaps[it])
    has, should = chances.get(worst, 0), expected(worst)
    comes, due = "can never come", how_often(should, has)
    if not absent:
        comes, due = f"comes {computed.how_often(has, should)}", due.removesuffix(" of the time")
    target = f"should come {due}" if should else "should never come"
    computed.log(worst if worst in chances else known[0])
    failure = Failure(f"{subject}{label(worst)} {comes}, and {target}.", evidence=sorted(gaps.values()))
    if computed.is_whole:
        shares = [0.0] * len(expectation.chances)
        for outcome in known:
            if (cell := expectation.cell(outcome)) is not None:
                shares[cell] += chances[outcome]
        rows = _table(expectation, shares)
        failure.shares, failure.evidence = _widest(rows), [round(row.observed, 6) for row in rows]
        if max(map(abs, gaps.values())) >= visible:
            failure.profile = CONSTANT if len(chances) == 1 else _profile(rows)
    raise failure


def _expectation(expected: Any, key: Callable[[Any], Any] | None, shift: float, alarm: float) -> Expectation:
    if isinstance(expected, Mapping):
        weights: dict[Hashable, float] = {}
        for outcome, weight in zip(map(outcome_of, expected), expected.values(), strict=True):
            weights[outcome] = weights[outcome] + weight if outcome in weights else weight
        return expectations.of_weights(weights, shift, alarm)
    if isinstance(expected, Draws) and expected.is_reference:
        reference = Sample(expected, reader(key))
        if computed := of_reference(reference):
            return expectations.of_computed(*computed, shift, alarm)
        return expectations.of_reference(reference.take, shift, alarm)
    if hasattr(expected, "ppf") and not getattr(expected, "numargs", 0):
        return expectations.of_scipy(expected, shift, alarm)
    raise GraderError(
        "expect_distribution() compares with a dict of probabilities, a frozen SciPy distribution "
        f"such as norm(0, 1), or draws of the reference, not {kind_of(expected)}."
    )


def _impossible(
    draws: Draws, value: object, outcome: Hashable, expectation: Expectation, what: str
) -> Failure:
    message = f"One {draws.one} {show(value)}"
    if value is not outcome and outcome_of(value) != outcome:
        message += (
            f", where {what} is {label(outcome)}" if what != "the result" else f", read as {label(outcome)}"
        )
    return Failure(f"{message}. {_never(outcome, expectation, what)}", evidence=kind_of(value))


def _never(outcome: Hashable, expectation: Expectation, what: str) -> str:
    message = "That should never happen"
    if 0 < len(expectation.outcomes) <= MAX_ROWS:
        message += f": {what} can only be {' or '.join(map(label, expectation.outcomes))}"
    elif expectation.cuts and not expectations.is_number(outcome):
        message += f": {what} should be a finite number"
    return f"{message}."


def _uneven(rows: list[Share], total: int, unit: str, what: str) -> Failure:
    # A rare outcome that never came can be what is wrong, while chance has made wider gaps elsewhere.
    absent = [row for row in rows if not row.observed and row.expected * total > TELLING_ABSENCE]
    worst = max(absent or rows, key=lambda row: round(abs(row.observed - row.expected), 9))
    return Failure(
        f"In {percent(worst.observed)} of the {unit}s {what} was {worst.outcome}, but that should happen in "
        f"about {percent(worst.expected)}. The gap is too large to be bad luck.",
        profile=_profile(rows),
    )


def _profile(rows: list[Share]) -> dict[str, float]:
    return {str(at): row.observed for at, row in enumerate(rows)}


def _widest(rows: list[Share]) -> list[Share]:
    widest = sorted(range(len(rows)), key=lambda at: -abs(rows[at].observed - rows[at].expected))
    return [rows[at] for at in sorted(widest[:MAX_ROWS])]


def _table(expectation: Expectation, shares: Sequence[float]) -> list[Share]:
    """`shares` has the program's share of each cell."""
    if expectation.cuts:
        return _bands(expectation, shares)
    names = [*map(label, expectation.outcomes), "something else"]
    return [Share(*row) for row in zip(names, expectation.chances, shares, strict=False)]


def _bands(expectation: Expectation, shares: Sequence[float]) -> list[Share]:
    """The cells, joined into a few ranges of about equal chance."""
    cuts, chances = expectation.cuts, expectation.chances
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
        used = [at for at in range(start, stop) if chances[at] > NO_CHANCE or shares[at]]
        if len(used) == 1 and used[0] % 2:  # The range holds one number, as with a count.
            name = f"{cuts[used[0] // 2]:.12g}"
        rows.append(Share(name, sum(chances[start:stop]), sum(shares[start:stop])))
    return rows
