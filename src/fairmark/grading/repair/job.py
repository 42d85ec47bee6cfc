"""The search for one function's repair: the cases to sift edits on, and the proof of the one found."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from fairmark.core.errors import GraderError
from fairmark.grading.collect import Check
from fairmark.grading.records import Record
from fairmark.grading.repair.borrowed import borrowed_edits
from fairmark.grading.repair.draft import MAX_LINES, Draft, Edit, Kinds, changed, differences
from fairmark.grading.repair.models import Models
from fairmark.grading.repair.program import Function, Texts
from fairmark.grading.repair.screen import Probe, Screen
from fairmark.grading.repair.search import Search, Version
from fairmark.grading.repair.statements import plain_edits
from fairmark.grading.repair.subject import EXCHANGE_STEPS, Allowance, Subject
from fairmark.sandbox.host.process import Budget

MAX_CASES = 14  # That are looked at, to choose those that edits are sifted on.
PROOF_STEPS = 10_000_000
PROOF_SECONDS, PROOF_MULTIPLE = 0.3, 10  # For one check: this, plus a multiple of the reference's time.


class Repair(NamedTuple):
    texts: Texts  # With those of any functions that it calls and that had to be mended first.
    function: Function
    line: int  # Of the function's text.

    def changes_line_of(self, other: "Repair") -> bool:
        """Whether it changes the line that `other` names, or adds one beside it."""
        if (self.function, self.line) == (other.function, other.line):
            return True
        old = other.function.text
        runs = differences(old.split("\n"), self.texts.get(other.function, old).split("\n"))
        return any(other.line - 1 in (gone or (gone.start - 1, gone.start)) for gone, _ in runs)


@dataclass
class Job:
    subject: Subject
    records: Mapping[Check, Record]  # The checks to pass, with the failed ones first.
    failures: Mapping[Check, int]  # The case that each of those failed.
    allowance: Allowance
    models: Models | None

    def counterexample(self, texts: Texts) -> Probe | None:
        """A case that the edited program fails. A proof that it fails none is not charged its steps."""
        self.allowance.require()
        own = Allowance(PROOF_STEPS, self.allowance.seconds, self.allowance.deadline)
        is_proved = False
        try:
            probe = self._first_failure(texts, own)
            is_proved = probe is None
        finally:
            self.allowance.spend(
                0 if is_proved else PROOF_STEPS - own.steps, self.allowance.seconds - own.seconds
            )
        return probe

    def _first_failure(self, texts: Texts, allowance: Allowance) -> Probe | None:
        """Grade the edited program as any other is graded."""
        with self.subject.attempt(texts, allowance) as attempt:
            for check, record in self.records.items():
                brief = PROOF_SECONDS + PROOF_MULTIPLE * record.seconds
                budget = Budget(min(attempt.budget(check, record).seconds, brief, allowance.time_left))
                for index, recorded in enumerate(record.cases):
                    allowance.require()
                    try:
                        outcome = attempt.run(check, record, recorded, budget)
                    except GraderError:
                        return Probe(check, record, index)
                    log = outcome.case.log
                    allowance.spend(EXCHANGE_STEPS * len(log.calls), log.seconds)
                    if outcome.faults:
                        allowance.spend(seconds=budget.spent * budget.exhausted)
                        return Probe(check, record, index)
        return None

    def search(
        self,
        editable: Sequence[Function],
        causes: Sequence[Repair],
        earlier: Repair | None,
        must_borrow: bool,
    ) -> Repair | None:
        """`causes` mend functions that this one uses, and `earlier` is known to pass its public checks."""
        base = {function: text for cause in causes for function, text in cause.texts.items()}
        first = None
        if earlier and not (first := self.counterexample({**base, **earlier.texts})):
            return earlier._replace(texts={**base, **earlier.texts})
        if base and not (first := self.counterexample(base)):
            return causes[0]._replace(texts=base)
        editable = [function for function in editable if function not in base]
        return self._search(base, editable, first, must_borrow and not base) if editable else None

    def _search(
        self, base: Texts, editable: Sequence[Function], first: Probe | None, must_borrow: bool
    ) -> Repair | None:
        """`base` holds the repairs to build on, and `first` a case that they leave failing."""

        def editor(at: int, draft: Draft, kinds: Kinds, ran: set[int]) -> Iterator[Edit]:
            yield from plain_edits(draft, kinds, ran, editable[at].source.definitions)
            if self.models:
                yield from borrowed_edits(draft, ran, self.models.like(editable[at]))

        def texts(version: Version) -> dict[Function, str]:
            pairs = zip(editable, version.texts, strict=True)
            return {function: text for function, text in pairs if text != function.text}

        def prove(version: Version) -> Probe | None:
            size = sum(changed(it.text.split("\n"), text.split("\n")) for it, text in texts(version).items())
            return self.counterexample({**base, **texts(version)}) if size <= MAX_LINES else search.probes[0]

        modules = self.subject.program.package.names
        functions = [(modules[each.source], each.name, each.text) for each in editable]
        with (
            self.subject.attempt(base, self.allowance) as attempt,
            closing(Screen(attempt, self.allowance)) as screen,
        ):
            search = Search(screen, functions, editor, prove, must_borrow)
            found = search.find(islice(self._probes(first), MAX_CASES))
        if not found:
            return None
        at, edit = found.changes[0]
        return Repair({**base, **texts(found)}, editable[at], edit.line)

    def _probes(self, first: Probe | None) -> Iterator[Probe]:
        """The cases known to fail; then small and large ones of each check in turn."""
        known = [(first.check, first.index)] if first else []
        known += [(check, self.failures[check]) for check in self.records if check in self.failures]
        columns = []
        for check, record in self.records.items():
            indexes = range(len(record.cases))
            spread = chain(*zip(indexes, indexes[::-5], strict=False), indexes)
            columns.append([(check, index) for index in islice(spread, 2 * MAX_CASES)])
        others = filter(None, chain(*zip_longest(*columns)))
        return (Probe(check, self.records[check], at) for check, at in dict.fromkeys([*known, *others]))
