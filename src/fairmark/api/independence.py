"""Judges whether random choices are made afresh. docs/statistics.md is the reference."""

from collections.abc import Callable, Hashable, Iterable
from math import ceil, log
from typing import Any

from fairmark.api.computed import Computed, Trouble
from fairmark.api.draws import Draws
from fairmark.api.sampling import (
    MAX_ROWS,
    PROFILE_DRAWS,
    Sample,
    how_often,
    label,
    percent,
    reader,
    require_shift,
)
from fairmark.api.scoring import error_budget
from fairmark.core.errors import GraderError
from fairmark.core.result import Share
from fairmark.runtime.failure import Failure
from fairmark.sandbox.wire.show import kind_of, show
from fairmark.stats.dependence import LAGS, LAST_TIME, MAX_OUTCOMES, DependenceTest, Link, margins
from fairmark.stats.exact import ROUNDING, Contrast, presence, sample_size, widest_contrast

# The most that a correct program's commonest result may have of the probability.
COMMONEST_OUTCOME, COMMONEST_CHAIN = 0.99, 0.9
FIRST_CALLS, PROFILE_CALLS = 10, 300
AFRESH = "Each random choice should be made afresh, whatever was chosen earlier."


def expect_independent(
    sample: Draws,
    *,
    key: Callable[[Any], Any] | None = None,
    steps: Callable[[Any], Iterable[Any]] | None = None,
    memory: int = 0,
    shift: float = 0.05,
    what: str | None = None,
    exact_only: bool = False,
) -> None:
    """Pass if calls are independent or, with `steps`, if a step depends only on the `memory` before it."""
    if memory < 0 or (memory and not steps):
        raise GraderError("memory= is a number of steps, and goes with steps=.")
    require_shift(shift)
    read, alarm = reader(key), error_budget() / 3  # For the computed chances, dependence and constancy.
    student = Sample(sample, (lambda value: tuple(map(read, steps(value)))) if steps else read)
    if (computed := Computed.of(student, exact_only)) and (chains := _chains(computed, bool(steps), memory)):
        contrast = widest_contrast(chains, memory) if steps else None
        calls = sample_size(shift) / max(map(len, chains))
        if contrast and contrast.distance > ROUNDING:
            if computed.reject(contrast.distance, alarm):
                raise _contrasted(computed, contrast, what or "the next step")
        elif computed.accept(shift * presence(chains, memory), calls, exact_only):
            return
    if exact_only:
        student.take(FIRST_CALLS)  # They may show an error.
    else:
        _sample(student, bool(steps), memory, shift, alarm, what)


def _chains(computed: Computed, steps: bool, memory: int) -> dict[tuple[Hashable, ...], float]:
    """The chance of each sequence of steps. Empty if something else is amiss, which sampling will name."""
    chains: dict[Any, float] = {
        outcome if steps else (outcome,): chance
        for outcome, chance in computed.chances.items()
        if not isinstance(outcome, Trouble)
    }
    is_sound = (
        computed.is_whole
        and sum(chains.values()) >= 1 - ROUNDING
        and max(chains.values()) <= (COMMONEST_CHAIN if steps else COMMONEST_OUTCOME)
        and min(map(len, chains)) > memory
        and len(set().union(*chains)) <= MAX_OUTCOMES
    )
    return chains if is_sound else {}


def _contrasted(computed: Computed, contrast: Contrast, what: str) -> Failure:
    _, outcome, likelier, rarer = contrast
    start = (*likelier.steps, outcome)
    computed.log(next(it for it in computed.chances if isinstance(it, tuple) and it[: len(start)] == start))

    def when(steps: tuple[Hashable, ...]) -> str:
        return f"after {', '.join(map(label, steps))}" if steps else "at the start"

    return Failure(
        f"As {what}, {label(outcome)} comes {how_often(likelier.chance, rarer.chance)} "
        f"{when(likelier.steps)}, but {how_often(rarer.chance, likelier.chance)} {when(rarer.steps)}. "
        + AFRESH,
        evidence=[round(likelier.chance, 6), round(rarer.chance, 6), len(likelier.steps), len(rarer.steps)],
    )


def _sample(student: Sample, steps: bool, memory: int, shift: float, alarm: float, what: str | None) -> None:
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

    draw(FIRST_CALLS)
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
        unit = "step" if steps else student.draws.unit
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
        f"that became {percent(share.observed)}. {AFRESH}",
        profile={f"repeats {lag}": rate for lag, rate in test.repeats().items()},
        shares=sorted(list(shares.values())[:MAX_ROWS], key=lambda row: row.outcome),
    )
