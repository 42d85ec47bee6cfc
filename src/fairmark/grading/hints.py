"""Observes how a program fails a check, so that it can be compared with known mistakes and with others."""

from fairmark.grading.attempt import SHORT_MULTIPLE, SHORT_SECONDS, Attempt, Outcome
from fairmark.grading.collect import Check
from fairmark.grading.matching import PROFILE_TOLERANCE
from fairmark.grading.records import Behaviour, Record
from fairmark.runtime.signatures import signature
from fairmark.sandbox.host.process import Budget

SMALL_PROBES = 8  # The smallest cases are the likeliest to show one bug apart from another.


def first_failure(outcome: Outcome) -> Behaviour:
    if not outcome.faults:
        return Behaviour()
    if outcome.earlier:
        return Behaviour(-1, {-1: b"leftover"})
    shares = outcome.faults[0].profile
    profile = None if shares is None else {key: float(share) for key, share in shares.items()}
    behaviour = Behaviour(outcome.index, profile=profile)
    _note(behaviour, outcome.index, outcome)
    return behaviour


def _note(behaviour: Behaviour, index: int, outcome: Outcome) -> None:
    behaviour.signatures[index] = _signature(outcome)
    if outcome.faults and outcome.faults[0].verdict == "raised":
        behaviour.raised.add(index)


def observe_behaviour(attempt: Attempt, check: Check, record: Record, outcome: Outcome) -> Behaviour:
    """How the program fails, on its first failing case and on some later ones."""
    behaviour = first_failure(outcome)
    if not outcome.faults or outcome.earlier:
        return behaviour
    fault = outcome.faults[0]
    if fault.out_of_time or fault.profile is not None or fault.verdict == "missing":
        return behaviour
    first, cases = outcome.index, range(len(record.cases))
    probes = {*cases[:SMALL_PROBES], *cases[first : first + 4], *cases[:: -max(len(cases) // 6, 1)][:7]}
    budget = Budget(2 * SHORT_SECONDS + SHORT_MULTIPLE * record.seconds)
    timed_out = set(attempt.timed_out)
    for index in sorted(index for index in probes if index > first):
        _note(behaviour, index, attempt.run(check, record, record.cases[index], budget))
        if budget.exhausted:
            break
    attempt.timed_out = timed_out  # Looking for a hint must not change a verdict.
    return behaviour


def behaviour_key(check: Check, outcome: Outcome) -> str:
    """Equal for programs that first fail the same case in the same way, so one example is true of all."""
    if not outcome.faults or outcome.faults[0].verdict == "missing":
        return ""
    # Sampled shares differ from run to run, but not which of them are far too high or too low.
    skewed = sorted(
        (share.outcome, share.observed > share.expected)
        for share in outcome.faults[0].shares
        if abs(share.observed - share.expected) > PROFILE_TOLERANCE
    )
    return signature(
        [check.id, outcome.index, bool(outcome.earlier), skewed], _signature(outcome).hex()
    ).hex()


def _signature(outcome: Outcome) -> bytes:
    return b"".join(fault.signature for fault in outcome.faults)
