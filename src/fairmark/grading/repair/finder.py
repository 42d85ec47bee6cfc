"""Which functions of a graded submission to search, in what order, and what to tell whom."""

import dataclasses
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from fairmark.core.errors import GraderError
from fairmark.core.result import CheckResult, Result
from fairmark.core.text import exact_sum
from fairmark.grading.collect import Check
from fairmark.grading.grader import Grader
from fairmark.grading.repair.job import Job, Repair
from fairmark.grading.repair.memory import Memory
from fairmark.grading.repair.models import Models
from fairmark.grading.repair.program import Function, Program
from fairmark.grading.repair.screen import Probe
from fairmark.grading.repair.subject import Allowance, Spent, Subject
from fairmark.grading.repair.trace import trace_of
from fairmark.submission.files import Submission
from fairmark.submission.source import is_unwritten

# For one submission. The search for staff also gets the steps that the students' one leaves.
STUDENT_STEPS, STAFF_STEPS, TRACE_STEPS = 4_500_000, 3_000_000, 2_000_000
SANDBOX_SECONDS = 3.0  # For each of the three.
# The traces' share of the time that someone will wait, and the students' search's share of the rest.
TRACE_SHARE, STUDENT_SHARE = 0.15, 0.65

Results = Mapping[Check, CheckResult]


@dataclass
class Found:
    """A submission's repairs, by target."""

    subject: Subject
    public: Mapping[str, Repair | None]  # From the search that a kit makes. Only it gives a student a line.
    whole: Mapping[str, Repair | None]  # From the search for staff.

    def fill(self, result: CheckResult) -> None:
        if not result.is_mendable:
            return
        own, repair = None if result.hidden else self.public.get(result.target), self.whole.get(result.target)
        if own and repair and not repair.changes_line_of(own):  # The hidden checks have disproved it.
            own = None
        if named := own or repair:
            result.location, result.location_text = named.function.location(named.line)
            result.location_is_private = not own
        if repair:
            result.repair = self.subject.program.diff(repair.texts)
            result.repair_points = exact_sum([result.max_score, -result.score])


class Finder:
    """Finds the lines of any number of submissions that one grader has graded, under one seed.

    In a kit, or with `public_only`, it uses no hidden check and no correct program, and gives out no edit.
    """

    def __init__(self, grader: Grader, public_only: bool = False) -> None:
        self.grader = grader
        # What edits make a check ask of the reference says nothing about the check.
        self.context = dataclasses.replace(grader.context, varying=set())
        self.models = None if public_only or grader.assignment.is_kit else Models(grader.assignment)
        self.memory = Memory()

    def prepare(self) -> None:
        """Do now, before workers are forked, what they would otherwise each do."""
        if self.models:
            self.models.read()

    def add_lines(self, submission: Submission, result: Result, wait: float = math.inf) -> None:
        """Fill in the lines, repairs and traces of `result`, within `wait` seconds. No score changes."""
        if result.needs_search and result.provenance["submission"] == submission.digest():
            deadline = time.monotonic() + wait
            with suppress(GraderError):  # Such as a sandbox that cannot start. The verdicts stand without it.
                found = self.search(submission, result.checks, result.cut_off, wait * (1 - TRACE_SHARE))
                for check in result.checks:
                    found.fill(check)
                allowance = Allowance(TRACE_STEPS, SANDBOX_SECONDS, deadline)
                self._add_traces(found.subject, self._by_check(result.checks), allowance)
        result.searched = True

    def search(
        self,
        submission: Submission,
        judged: Iterable[CheckResult],
        cut_off: Sequence[int] = (),
        wait: float = math.inf,
    ) -> Found:
        started, results = time.monotonic(), self._by_check(judged)
        subject = Subject(self.context, Program(self.grader.package(submission)), cut_off)
        checks = [check for check in self.grader.checks if not check.manual]
        deadline = started + wait * (STUDENT_SHARE if self.models else 1)
        allowance = Allowance(STUDENT_STEPS, SANDBOX_SECONDS, deadline)
        shown = [check for check in checks if not check.hidden]
        public = _Round(self, subject, shown, results, None, {}).repairs(allowance)
        if not self.models:
            return Found(subject, public, {})
        allowance = Allowance(max(allowance.steps, 0) + STAFF_STEPS, SANDBOX_SECONDS, started + wait)
        whole = _Round(self, subject, checks, results, self.models, public).repairs(allowance)
        return Found(subject, public, whole)

    def _by_check(self, judged: Iterable[CheckResult]) -> Results:
        by_id = {result.id: result for result in judged}
        return {check: by_id[check.id] for check in self.grader.checks if check.id in by_id}

    def _add_traces(self, subject: Subject, results: Results, allowance: Allowance) -> None:
        """One for each function for which the student has no line: that of its shortest failing call."""
        failed = [
            (check, result)
            for check, result in results.items()
            if result.is_mendable and not (check.hidden or result.cause)
            if result.location_is_private or not result.location
        ]
        failed.sort(
            key=lambda pair: sum(len(text) for text in (*pair[1].failures[0].setup, pair[1].failures[0].call))
        )
        traced = set()
        with suppress(Spent):
            for check, result in failed:
                if check.target not in traced and subject.program.of(check.target):
                    probe = Probe(check, self.grader.recorder.record(check), result.case)
                    result.trace = trace_of(subject, probe, result.failures[0], allowance)
                    traced.update([check.target] if result.trace else [])


@dataclass
class _Round:
    """One pass over a submission's failing functions."""

    finder: Finder
    subject: Subject
    checks: Sequence[Check]  # All that it may use.
    results: Results
    models: Models | None
    earlier: Mapping[str, Repair | None]  # By target, from the round without hidden checks.
    found: dict[str, Repair | None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.program = self.subject.program
        judged = {check: self.results[check] for check in self.checks if check in self.results}
        self.failures = {check: result.case for check, result in judged.items() if result.is_mendable}
        self.passed = [check for check, result in judged.items() if result.verdict == "passed"]
        self.hopeless = {check.target for check in judged.keys() - {*self.failures, *self.passed}}

    def repairs(self, allowance: Allowance) -> dict[str, Repair | None]:
        """By target. A function comes after those that it calls, whose repair may be all that it needs."""
        targets = list(dict.fromkeys(check.target for check in self.failures))
        targets.sort(key=lambda target: len(self.program.reach(self.program.of(target))))
        while pending := [target for target in targets if target not in self.found]:
            group = self.group(pending[0])
            steps = 2 * max(allowance.steps, 0) // (len({*pending} - {*group}) + 2)
            share = Allowance(steps, allowance.seconds, allowance.deadline)
            self.found.update(dict.fromkeys(group, self.recall(group, share)))
            allowance.spend(steps - max(share.steps, 0), allowance.seconds - share.seconds)
        return self.found

    def needs(self, targets: Iterable[str]) -> set[str]:
        return {need for check in self.checks if check.target in targets for need in check.needs}

    def group(self, target: str) -> list[str]:
        """Targets that need each other are mended together, lest one be bent to suit the other's fault."""
        return sorted({target, *(other for other in self.needs([target]) if target in self.needs([other]))})

    def recall(self, group: list[str], allowance: Allowance) -> Repair | None:
        program = self.program
        own = [function for target in group for function in program.of(target)]
        if all(is_unwritten(function.node) for function in own) or not self.hopeless.isdisjoint(group):
            return None
        checks = [check for check in self.checks if check.target in group]
        checks.sort(key=lambda check: check not in self.failures)
        earlier = next(filter(None, map(self.earlier.get, group)), None)
        if earlier and not any(check.hidden for check in checks):
            return earlier
        if not earlier and self.rests_on_a_fault(group, own):
            return None
        editable = self.editable(group, own)
        # An edit of a helper must not break the other functions that use it.
        helpers = set(editable) - set(own)
        checks += [
            check
            for check in (self.passed if helpers else ())
            if check not in checks and not helpers.isdisjoint(program.reach(program.of(check.target)))
        ]
        records = {check: self.finder.grader.recorder.record(check) for check in checks}
        if any(record.problem or record.failure for record in records.values()):
            return None
        # Checks also call what their targets need, and the functions that the starter provides.
        provided = (
            name for each in self.subject.context.starters for name in each.names if name not in each.todo
        )
        called = sorted({*self.needs(group), *provided, *(check.target for check in checks)})
        roots = [*own, *(function for target in called for function in program.of(target))]
        used = program.reach(
            [*own, *(each for need in sorted(self.needs(group)) for each in program.of(need))]
        )
        causes = [repair for repair in self.found.values() if repair and repair.function in used]
        job = Job(self.subject, records, self.failures, allowance, self.models)
        # A plain edit that failed the public checks would fail them again.
        must_borrow = not earlier and any(target in self.earlier for target in group)
        search = partial(job.search, editable, causes, earlier, must_borrow)
        failed = [(check.id, self.failures.get(check)) for check in checks]
        known = [(each.function.name, each.line) for each in (*causes, earlier) if each]
        about = (failed, known, bool(self.models), must_borrow, self.subject.cut_off)
        return self.finder.memory.recall(program, roots, about, allowance, search)

    def rests_on_a_fault(self, group: list[str], own: list[Function]) -> bool:
        """Whether it uses a function that fails and has no repair. An edit could only make up for that."""
        reach = set(self.program.reach(own)) - set(own)
        blamed = {self.results[check].cause for check in self.failures if check.target in group}
        unmended = {check.target for check in self.failures if not self.found.get(check.target)} - set(group)
        return any(
            target in blamed
            or (target in self.needs(group) and not reach.isdisjoint(self.program.of(target)))
            for target in unmended
        )

    def editable(self, group: list[str], own: list[Function]) -> list[Function]:
        """The targets' functions and the student's helpers. Another target is for its own checks to judge."""
        others = {check.target for check in self.checks if not check.target.endswith(".py")} - {*group}
        barred = {function for target in others for function in self.program.of(target)} - {*own}
        starters = [f"{starter.text}\n" for starter in self.subject.context.starters]
        return [
            function
            for function in self.program.reach(own)
            if function not in barred and function.is_editable
            if not any(function.text.split("\n", function.is_method)[-1] in text for text in starters)
        ]
