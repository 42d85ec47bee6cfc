"""Records one check for a seed: its cases, the reference's answers, and how each known mistake fares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from fairmark.errors import GraderError
from fairmark.grading import generate
from fairmark.grading.attempt import Attempt, Setting
from fairmark.grading.case import derive
from fairmark.grading.collect import Check, describe_slip
from fairmark.grading.hints import observe_behaviour
from fairmark.grading.records import KnownMistake, Record, RecordedCase
from fairmark.grading.routes import REFERENCE_SECONDS
from fairmark.sandbox.process import Budget
from fairmark.submission.package import Package

SALT = "recording"  # Students' code gets other random numbers than the recorded programs did.


class Mistake(NamedTuple):
    name: str
    hint: str
    package: Package


def record_check(setting: Setting, check: Check, mistakes: Sequence[Mistake]) -> Record:
    assert setting.solution
    try:
        with Attempt(setting, setting.solution, SALT) as reference:
            return _Recorder(setting, check, reference).record(mistakes)
    except Exception as error:
        return Record(problem=describe_slip(error, setting.assignment.root, check.place))


class _Recorder:
    def __init__(self, setting: Setting, check: Check, reference: Attempt) -> None:
        self.setting, self.check, self.reference = setting, check, reference
        self.seed = derive(setting.seed, check.id)
        self.called: set[str] = set()
        self.handled: set[str] = set()
        self.seconds = 0.0

    def record(self, mistakes: Sequence[Mistake]) -> Record:
        cases = list(filter(None, map(self.answer, generate.generate(self.check, self.seed))))
        if not cases:
            raise GraderError(f"{self.check.place}: assume() rejects every case.")
        record = Record(cases, self.seconds, frozenset(self.called - self.handled))
        smallest = {cases[0].inputs}
        count = len(cases)
        known = {mistake.name: self.study(mistake, record, smallest) for mistake in mistakes}
        if len(cases) > count:  # The new cases have moved the others.
            known = {mistake.name: self.study(mistake, record, None) for mistake in mistakes}
        record.mistakes = known
        return record

    def answer(self, inputs: bytes) -> RecordedCase | None:
        """Run a case on the reference, which must pass it, and keep what it was asked and answered."""
        budget = Budget(REFERENCE_SECONDS)
        case = self.reference.run(self.check, Record(), RecordedCase(inputs), budget).case
        for statement, what in self.reference.host.skips.items():
            place = self.reference.host.package.statements[statement].place
            raise GraderError(f"{self.setting.assignment.solutions / place}: the solution {what}")
        for fault in case.faults:
            if fault.detail.startswith("UnsatisfiedAssumption"):
                return None
            place = fault.place or self.check.place
            raise GraderError(f"{place}: the reference fails this check. {fault.detail or fault.message}")
        self.called.update(call.name for call in case.calls)
        self.handled |= case.handled
        self.seconds += case.seconds if math.isfinite(case.seconds) else 0
        return RecordedCase(inputs, case.played or [])

    def study(self, mistake: Mistake, record: Record, smallest: set[bytes] | None) -> KnownMistake:
        """See how a mistake fares. Unless `smallest` is None, also add the smallest case that shows it."""
        with Attempt(self.setting, mistake.package, SALT) as attempt:
            outcome = attempt.judge(self.check, record)
            behaviour = observe_behaviour(attempt, self.check, record, outcome, thorough=True)
            failing = record.cases[outcome.index].inputs
            plain = outcome.faults and not outcome.earlier and not outcome.faults[0].out_of_time
            if smallest is not None and plain and behaviour.profile is None and failing not in smallest:
                smallest.add(self.shrink(attempt, record, failing))
        return KnownMistake(mistake.hint, behaviour)

    def shrink(self, attempt: Attempt, record: Record, failing: bytes) -> bytes:
        answered: dict[bytes, RecordedCase] = {}

        def fails(inputs: bytes) -> bool:
            case = self.answer(inputs)
            if case:
                answered[inputs] = case
            return bool(
                case and attempt.run(self.check, record, case, attempt.budget(self.check, record)).faults
            )

        least = generate.shrink(self.check, self.seed, failing, fails)
        if all(case.inputs != least for case in record.cases):
            record.cases.append(answered[least])
            record.cases.sort(key=lambda case: generate.size(case.inputs))
        return least
