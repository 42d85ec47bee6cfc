"""Groups one submission's failed checks by their cause, so that every view explains each cause once."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from fairmark.core.result import CheckResult
from fairmark.core.text import exact_sum
from fairmark.views.wording import message


@dataclass
class Cause:
    check: CheckResult  # The check to explain. Its hint leaves out what another cause has said.
    others: list[CheckResult] = field(default_factory=list)  # Those that fail for the same reason.

    @property
    def lost(self) -> float:
        """The points that it costs, less extra credit."""
        return exact_sum(c.max_score - c.score for c in (self.check, *self.others) if not c.extra)


def by_cause(checks: Iterable[CheckResult]) -> list[Cause]:
    """Every check that failed, each in one group, with the most useful group first."""
    causes: list[Cause] = []
    by_sign: dict[Hashable, Cause] = {}
    failed = [check for check in checks if check.verdict not in ("passed", "manual")]
    hints = {(check.target, check.hint) for check in failed}

    def fitness(check: CheckResult) -> tuple[int, ...]:
        """Which check stands for its group. Two hints go together, unless each has a call of its own."""
        lines = check.hint.splitlines()
        can_part = all((check.target, line) in hints for line in lines)
        depth = sum(len(failure.trouble.callers) for failure in check.failures if failure.trouble)
        hint_order = len(lines) if can_part else 0
        return bool(check.cause), check.hidden, not lines, hint_order, depth, not check.trace

    for check in sorted(failed, key=fitness):
        new_hints = [line for line in check.hint.splitlines() if (check.target, line) not in by_sign]
        cause = next((by_sign[sign] for sign in _signs(check) if sign in by_sign), None)
        if check.cause and not cause:
            cause = _only_cause_in(check.cause, causes)
        if cause and set(new_hints) <= set(cause.check.hint.splitlines()):
            cause.others.append(check)
        else:
            cause = Cause(replace(check, hint="\n".join(new_hints)))
            causes.append(cause)
        for sign in _signs(check):
            by_sign.setdefault(sign, cause)
    return sorted(causes, key=_usefulness)


def _signs(check: CheckResult) -> list[Hashable]:
    """Checks that have any of these in common fail for one reason."""
    signs: list[Hashable] = [(check.target, line) for line in check.hint.splitlines()]
    if text := message(check):
        signs.append(text)
    if check.cause:
        signs.append(("needs", check.target, check.cause))
    if check.location:
        signs.append(("line", check.location.file, check.location.cell, check.location.line))
    trouble = check.failures[0].trouble if check.failures else None
    if trouble and trouble.kind == "time":
        signs.append(("time", check.target))
    elif trouble and trouble.error == "NameError":
        signs.append(("name", trouble.what))
    elif trouble and trouble.where:
        signs.append(("raised", trouble.error, trouble.where.label, trouble.where.line))
    # With nothing to show, there is nothing to say twice.
    return signs or [("blank", check.target, check.verdict == "grader_error")]


def _only_cause_in(target: str, causes: list[Cause]) -> Cause | None:
    own = [cause for cause in causes if cause.check.target == target and not cause.check.hidden]
    return own[0] if len(own) == 1 else None


def _usefulness(cause: Cause) -> tuple[bool | float, ...]:
    """What can be acted on comes before what cannot, and then what costs most."""
    check = cause.check
    has_a_lead = check.hint or check.location or check.verdict in ("raised", "limit")
    return (
        check.verdict != "grader_error",
        check.verdict == "missing" and not check.hint,
        bool(check.cause),
        check.hidden and not check.hint,
        not has_a_lead,
        -cause.lost,
    )
