"""Judges whether random choices are made afresh. docs/statistics.md is the reference."""

from collections.abc import Callable, Hashable, Iterable
from math import ceil, log
from typing import Any

from fairmark.api.programs import Draws
from fairmark.api.sampling import MAX_ROWS, PROFILE_DRAWS, Sample, label, percent, reader
from fairmark.api.scoring import error_budget
from fairmark.core.errors import GraderError
from fairmark.core.result import Share
from fairmark.runtime.failure import Failure
from fairmark.sandbox.wire.show import kind_of, show
from fairmark.stats.dependence import LAGS, LAST_TIME, MAX_OUTCOMES, DependenceTest, Link, margins

# The most that a correct program's commonest result may have of the probability.
COMMONEST_OUTCOME, COMMONEST_CHAIN = 0.99, 0.9
PROFILE_CALLS = 300


def expect_independent(
    sample: Draws,
    *,
    key: Callable[[Any], Any] | None = None,
    steps: Callable[[Any], Iterable[Any]] | None = None,
    memory: int = 0,
    shift: float = 0.05,
    what: str | None = None,
) -> None:
    """Pass if calls are independent or, with `steps`, if a step depends only on the `memory` before it."""
    if memory < 0 or (memory and not steps):
        raise GraderError("memory= is a number of steps, and goes with steps=.")
    read, alarm = reader(key), error_budget() / 2
    student = Sample(sample, (lambda value: tuple(map(read, steps(value)))) if steps else read, shift)
    test = DependenceTest(memory, shift, alarm)
    seen: set[Hashable] = set()
    recent: list[Hashable] = []

    def draw(calls: int) -> None:
        outcomes = student.take(calls)
        chains = outcomes if steps else [recent + outcomes]
        for value, chain in zip(student.values, chains, strict=False):
            if len(chain) <= memory:
                raise Failure(
                    f"One call returned {show(value)}, which is too short.", evidence=kind_of(value)
                )
            seen.update(chain)
            if len(seen) > MAX_OUTCOMES:
                raise Failure(f"There were over {MAX_OUTCOMES} different outcomes; only a few are possible.")
            test.add(chain, len(recent))
        if not steps:
            recent[:] = (recent + outcomes)[-LAGS:]
        test.look()

    def calls_for(wanted: int) -> int:
        return ceil(wanted * student.calls / test.steps)

    draw(10)
    if student.constant:
        convincing = 1 + ceil(log(alarm) / log(COMMONEST_CHAIN if steps else COMMONEST_OUTCOME))
        while student.constant and student.calls < convincing:
            draw(min(student.calls, convincing - student.calls))
        if student.constant:
            student.first = student.values[0] if steps else student.first
            raise student.never_varies("the result" if steps else what or "the result")
    while not test.decided:
        draw(calls_for(test.next_batch()))
    if test.link:
        draw(max(calls_for(PROFILE_DRAWS - test.steps), PROFILE_CALLS - student.calls))
        unit = "step" if steps else "call"
        raise _dependent(test, test.link, unit, what or ("the next step" if steps else "the result"))


def _dependent(test: DependenceTest, link: Link, unit: str, what: str) -> Failure:
    table = test.tables[link.state, link.lag]
    earliers, outcomes = margins(table)
    shares = {
        outcome: Share(
            label(outcome), count / table.total(), table[link.earlier, outcome] / earliers[link.earlier]
        )
        for outcome, count in outcomes.most_common()
    }
    share, earlier = shares[link.outcome], label(link.earlier)
    if link.state and link.lag == LAST_TIME:
        when = f"When it had been {earlier} the time before"
    elif link.lag <= 1:
        when = f"When the {unit} before had given {earlier}"
    else:
        when = f"When {earlier} had come {link.lag} {unit}s earlier"
    place = f"After {', '.join(map(label, link.state))}" if link.state else "Overall"
    return Failure(
        f"{place}, {what} was {share.outcome} {percent(share.expected)} of the time. {when}, "
        f"that became {percent(share.observed)}. Each random choice should be made afresh, "
        "whatever was chosen earlier.",
        profile={f"repeats {lag}": rate for lag, rate in test.repeats().items()},
        shares=sorted(list(shares.values())[:MAX_ROWS], key=lambda row: row.outcome),
    )
