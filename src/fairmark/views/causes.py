"""Groups one submission's failed checks by their cause, so that every view explains each cause once."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fairmark.core.result import CheckResult
from fairmark.views.wording import message


@dataclass
class Cause:
    check: CheckResult  # The check to explain.
    others: list[CheckResult] = field(default_factory=list)  # Those that fail for the same reason.


def by_cause(checks: Iterable[CheckResult]) -> list[Cause]:
    """Every check that failed, each in one group, with the most useful group first."""
    causes: list[Cause] = []
    failed = (check for check in checks if check.verdict not in ("passed", "manual"))
    for check in sorted(failed, key=lambda check: (bool(check.cause), check.hidden)):
        if known := next((cause for cause in causes if _repeats(check, cause.check)), None):
            known.others.append(check)
        else:
            causes.append(Cause(check))
    return causes


def _repeats(check: CheckResult, first: CheckResult) -> bool:
    if message(check) and message(check) == message(first):
        return True
    reasons = (check.mistake, check.cause)
    return check.target == first.target and any(reasons) and reasons == (first.mistake, first.cause)
