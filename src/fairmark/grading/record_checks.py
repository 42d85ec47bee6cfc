"""Records a target's checks for a seed: their cases, the reference's answers, and how known mistakes fare."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from fairmark.core.errors import GraderError
from fairmark.grading import generate
from fairmark.grading.attempt import Attempt, Context, Outcome
from fairmark.grading.collect import Check, describe_course_error
from fairmark.grading.hints import first_failure, observe_behaviour
from fairmark.grading.records import Behaviour, KnownMistake, Record, RecordedCase, Recording
from fairmark.runtime.case import derive
from fairmark.runtime.channels import REFERENCE_SECONDS
from fairmark.runtime.failure import Failure
from fairmark.runtime.troubles import error_text
from fairmark.sandbox.host.process import Budget
from fairmark.submission.package import Package

SALT = "recording"  # Students' code gets other random numbers than the recorded programs did.


class Mistake(NamedTuple):
    name: str
    hint: str
    package: Package
    target: str


class _ReferenceFails(Exception):
    """Its one argument is the failure's detail."""


def record_checks(
    context: Context, checks: Sequence[Check], mistakes: Sequence[Mistake], lazily: bool
) -> Recording:
    """With `lazily`, mistakes meet only the checks to which they can add a case. `study` does the rest."""
    assert context.solution
    with Attempt(context, context.solution, SALT) as reference:
        recorders = [_CheckRecorder(context, check, reference) for check in checks]
        for recorder in recorders:
            with recorder.guarded():
                reference.renew_changed_notebooks()
                recorder.answer_all()
        for recorder in recorders:
            recorder.record.cell_seconds = dict(reference.runner.cell_seconds)
            recorder.record.is_unstudied = lazily and not recorder.can_grow
        _study(context, [each for each in recorders if not each.record.is_unstudied], mistakes, shrink=True)
        # Shrunk cases move the others, and may show a mistake that was studied before they came.
        _study(context, [recorder for recorder in recorders if recorder.has_grown], mistakes, shrink=False)
    return {recorder.check.id: recorder.record for recorder in recorders}


def study(context: Context, records: Mapping[Check, Record], mistakes: Sequence[Mistake]) -> None:
    """Fill in how the mistakes fare on checks that were recorded lazily."""
    for mistake in mistakes:
        with Attempt(context, mistake.package, SALT) as attempt:
            for check, record in records.items():
                if check.target == mistake.target and not record.problem:
                    _note(mistake, attempt, check, record)
    for record in records.values():
        record.is_unstudied = False


def _note(mistake: Mistake, attempt: Attempt, check: Check, record: Record) -> Outcome:
    outcome = attempt.judge(check, record)
    behaviour = observe_behaviour(attempt, check, record, outcome)
    record.mistakes[mistake.name] = KnownMistake(mistake.hint, behaviour)
    return outcome


def knock_on(context: Context, check: Check, record: Record, mistake: Mistake) -> Behaviour:
    """How a mistake in another target fails this check."""
    with Attempt(context, mistake.package, SALT) as attempt:
        return first_failure(attempt.judge(check, record))


def _study(
    context: Context, recorders: list["_CheckRecorder"], mistakes: Sequence[Mistake], shrink: bool
) -> None:
    for mistake in mistakes:
        with Attempt(context, mistake.package, SALT) as attempt:
            for recorder in recorders:
                if recorder.check.target == mistake.target and not recorder.record.problem:
                    with recorder.guarded():
                        recorder.study(mistake, attempt, shrink)


class _CheckRecorder:
    def __init__(self, context: Context, check: Check, reference: Attempt) -> None:
        self.context, self.check, self.reference = context, check, reference
        self.seed = derive(context.seed, check.id)
        self.record = Record()
        self.called: set[str] = set()
        self.handled: set[str] = set()
        self.gave_none: set[str] = set()
        self.seconds = 0.0
        self.smallest: set[bytes] = set()  # Cases that need no shrinking.
        self.can_grow = self.has_grown = self.keeps_figures = False

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """An error in the course spoils only the check that it is in."""
        try:
            yield
        except _ReferenceFails as error:
            self.record = Record(problem="The reference fails this check.", failure=error.args[0])
        except Exception as error:
            self.record = Record(
                problem=describe_course_error(error, self.context.assignment.root, self.check.place)
            )

    def answer_all(self) -> None:
        inputs, self.can_grow = generate.generate(self.check, self.seed)
        cases = list(filter(None, map(self.answer, inputs)))
        if not cases:
            raise GraderError(f"{self.check.place}: assume() rejects every case.")
        plain, valued = (frozenset(self.called - names) for names in (self.handled, self.gave_none))
        self.record = Record(cases, self.seconds, plain, valued, keeps_figures=self.keeps_figures)
        self.smallest.add(cases[0].inputs)

    def answer(self, inputs: bytes) -> RecordedCase | None:
        """Run a case on the reference, which must pass it, and keep what it was asked and answered."""
        runner = self.reference.runner
        case = self.reference.run(self.check, Record(), RecordedCase(inputs), Budget(REFERENCE_SECONDS)).case
        for statement, what in runner.skips.items():
            place = self.context.assignment.solutions / runner.package.statements[statement].place
            raise GraderError(f"{place}: the solution {what}")
        for fault in case.card.faults:
            if type(fault.error).__name__ == "UnsatisfiedAssumption":
                return None
            fault.detail.where_in_grader = fault.place or self.check.place
            if isinstance(fault.error, Failure | AssertionError):
                raise _ReferenceFails(fault.detail)
            error = error_text(type(fault.error).__name__, str(fault.error))
            raise GraderError(f"{fault.detail.where_in_grader}: the reference fails this check. {error}")
        self.called.update(call.name for call in case.log.calls)
        self.gave_none.update(c.name for c in case.log.calls if c.value is None or c.verb == "printed")
        self.handled |= case.log.gave_handles
        self.seconds += case.log.seconds
        self.keeps_figures |= bool(case.card.figures)
        return RecordedCase(inputs, case.replay.new_tape or [])

    def study(self, mistake: Mistake, attempt: Attempt, shrink: bool) -> None:
        outcome = _note(mistake, attempt, self.check, self.record)
        if not (shrink and self.can_grow and outcome.faults):
            return
        failing, fault = self.record.cases[outcome.index].inputs, outcome.faults[0]
        is_repeatable = not (outcome.earlier or fault.out_of_time) and fault.profile is None
        if is_repeatable and failing not in self.smallest:
            self.shrink(attempt, failing)

    def shrink(self, attempt: Attempt, failing: bytes) -> None:
        check, record = self.check, self.record
        answered: dict[bytes, RecordedCase] = {}

        def fails(inputs: bytes) -> bool:
            if case := self.answer(inputs):
                answered[inputs] = case
            return bool(case and attempt.run(check, record, case, attempt.budget(check, record)).faults)

        least = generate.shrink(check, self.seed, failing, fails)
        self.smallest.add(least)
        if all(case.inputs != least for case in record.cases):
            record.cases.append(answered[least])
            record.cases.sort(key=lambda case: generate.size(case.inputs))
            self.has_grown = True
