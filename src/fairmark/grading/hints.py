"""Gives a known mistake's hint to code that behaves like it. A wrong hint is worse than none."""

from collections.abc import Mapping, Sequence

from fairmark.grading.attempt import SHORT_MULTIPLE, SHORT_SECONDS, Attempt, Outcome
from fairmark.grading.collect import Check
from fairmark.grading.records import Behaviour, Record
from fairmark.runtime.signatures import signature
from fairmark.sandbox.host.process import Budget

PROFILE_TOLERANCE = 0.05  # 4.5 standard deviations of the difference of two shares, at 4,000 draws each.
TELLING_VARIETY = 3  # So many different wrong answers in common are no coincidence.


def observe_behaviour(
    attempt: Attempt, check: Check, record: Record, outcome: Outcome, thorough: bool = False
) -> Behaviour:
    """How the program fails. Further cases are tried if `thorough`, or if a mistake starts out alike."""
    if not outcome.faults:
        return Behaviour()
    if outcome.earlier:
        return Behaviour(-1)
    first, fault = outcome.index, outcome.faults[0]
    profile = None if fault.profile is None else {key: float(share) for key, share in fault.profile.items()}
    behaviour = Behaviour(first, {first: _signature(outcome)}, profile)
    known = (mistake.behaviour.signatures.get(first) for mistake in record.mistakes.values())
    if fault.out_of_time or fault.profile is not None or not (thorough or _signature(outcome) in known):
        return behaviour
    later = range(first + 1, len(record.cases))
    budget = Budget(2 * SHORT_SECONDS + SHORT_MULTIPLE * record.seconds)
    timed_out = set(attempt.timed_out)
    for index in sorted({*later[:3], *later[:: -max(len(later) // 6, 1)][:7]}):
        behaviour.signatures[index] = _signature(attempt.run(check, record, record.cases[index], budget))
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


def _alike(one: Behaviour, other: Behaviour) -> bool:
    if one.first != other.first or one.signatures != other.signatures:
        return False
    ours, theirs = one.profile or {}, other.profile or {}
    return all(abs(ours.get(key, 0) - theirs.get(key, 0)) < PROFILE_TOLERANCE for key in {*ours, *theirs})


def suspects(record: Record, behaviour: Behaviour) -> list[str]:
    """The mistakes that fail this check just as the program does."""
    if behaviour.first is None:
        return []
    return [name for name, mistake in record.mistakes.items() if _alike(behaviour, mistake.behaviour)]


def identify(record: Record, behaviour: Behaviour, related: Sequence[tuple[Record, Behaviour]]) -> str:
    """The one mistake that explains a failure, given how the program fares on the target's other checks."""

    def agrees(name: str) -> bool:
        return all(
            _alike(seen, other.mistakes[name].behaviour) for other, seen in related if name in other.mistakes
        )

    names = suspects(record, behaviour)
    telling = len(set(behaviour.signatures.values()) - {b""}) >= TELLING_VARIETY
    names = list(filter(agrees, names)) or (names if telling else [])
    hints: Mapping[str, str] = {record.mistakes[name].hint: name for name in reversed(names)}
    return next(iter(hints.values())) if len(hints) == 1 else ""
