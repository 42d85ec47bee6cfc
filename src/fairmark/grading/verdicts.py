"""One submission's verdicts: each check's outcome, with its hint or its root cause."""

from collections.abc import Callable, Sequence

from fairmark.core.errors import GraderError
from fairmark.core.result import Cells, CheckResult
from fairmark.core.text import printable
from fairmark.grading import hints
from fairmark.grading.attempt import Attempt, Outcome
from fairmark.grading.collect import Check
from fairmark.grading.records import Behaviour, Record


class Verdicts:
    """Checks run when they are first asked about: a hint or a root cause may call for one not selected."""

    def __init__(self, attempt: Attempt, checks: Sequence[Check], record: Callable[[Check], Record]) -> None:
        self.attempt, self.checks, self.record = attempt, checks, record
        self.results: dict[Check, CheckResult] = {}
        self.behaviours: dict[Check, Behaviour] = {}
        self.leaderboard: dict[str, float] = {}

    def explained(self, check: Check) -> CheckResult:
        result = self.judged(check)
        if self.failed(check):
            result.mistake = self.mistake(check)
            if result.mistake:
                result.hint = self.record(check).mistakes[result.mistake].hint
            elif result.verdict != "missing" and not result.cause and (cause := self.cause(check)):
                result.cause = cause
        return result

    def judged(self, check: Check) -> CheckResult:
        if check in self.results:
            return self.results[check]
        result = self.results[check] = check.unjudged("manual")
        if check.manual:
            if (work := self.attempt.runner.package.work_for(check.target)) and check.target in work.own:
                result.answer = Cells(work.path, work.answer_numbers(check.target))
            return result
        # Hidden checks come last, so code under test cannot repeat their inputs in a message that is shown.
        self.attempt.runner.in_hidden_checks |= check.hidden
        try:
            record = self.record(check)
            if record.failure:
                result.verdict, result.failures = "grader_error", [record.failure]
                return result
            if record.problem:
                raise GraderError(record.problem)
            outcome = self.attempt.judge(check, record)
            self.behaviours[check] = hints.observe_behaviour(self.attempt, check, record, outcome)
        except GraderError as error:
            result.verdict, result.message = "grader_error", str(error)
        else:
            self.leaderboard |= outcome.case.card.leaderboard
            _fill(result, outcome)
            result.behaviour = hints.behaviour_key(check, outcome)
        return result

    def failed(self, check: Check) -> bool:
        return self.judged(check).verdict not in ("passed", "manual", "grader_error")

    def on(self, target: str, beside: Check) -> list[Check]:
        """A public check's feedback rests on public checks alone, so that it is the same in the kit."""
        return [
            check
            for check in self.checks
            if check.target == target and not check.manual and (beside.hidden or not check.hidden)
        ]

    def mistake(self, check: Check) -> str:
        if not self.failed(check) or not hints.suspects(self.record(check), self.behaviours[check]):
            return ""
        others = [
            other for other in self.on(check.target, check) if self.judged(other) and other in self.behaviours
        ]
        related = [(self.record(other), self.behaviours[other]) for other in others]
        return hints.identify(self.record(check), self.behaviours[check], related)

    def cause(self, check: Check) -> str:
        for target in check.needs:
            failing = [other for other in self.on(target, check) if self.failed(other)]
            # Of two targets that need each other, blame one only if its mistake is known.
            if any(check.target not in other.needs or self.mistake(other) for other in failing):
                return target
        return ""


def _fill(result: CheckResult, outcome: Outcome) -> None:
    faults = outcome.faults
    result.verdict, result.score = faults[0].verdict if faults else "passed", outcome.score
    result.figures = outcome.case.card.figures
    if not faults:
        return
    result.case = outcome.index
    result.failures = [fault.detail for fault in faults]
    result.failures[0].earlier = outcome.earlier
    result.shares = [share for fault in faults[:1] for share in fault.shares]
    for share in result.shares:
        share.outcome = printable(share.outcome)
