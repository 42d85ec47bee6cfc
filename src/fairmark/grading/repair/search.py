"""Looks for the smallest edit that passes some checks: one change, then more on top of those that help."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from fairmark.grading.repair.draft import EVIDENT, MAX_LINES, Draft, Edit, Kinds, differences
from fairmark.grading.repair.screen import Probe, Run, Screen
from fairmark.sandbox.inside import trials

# One search tries every single change, within its allowance, and then this many on top of them.
MAX_LATER_EDITS, MAX_LATER_BORROWED = 1100, 400
MAX_CHANGES = 3  # On the two lines.
MAX_PROBES, PROBES_ALIKE = 9, 2
PROBE_STEPS = 100_000  # Cases stop being added when together they take this much.
OTHER_LEADS = 1
FIRST_BATCH, BATCH_STEPS = 24, 150_000  # The first few edits often hold the repair.
RAISED_BONUS = 1.5  # Edits of a line that raised an exception are tried as if they cost this much less.
EDIT_STEPS = 150  # To make one.
EXPANSION_EDITS = 30  # What it costs to take up a version, counted in edits.

Editor = Callable[[int, Draft, Kinds, set[int]], Iterator[Edit]]  # By function, its draft, and the lines run.


class Change(NamedTuple):
    function: int
    edit: Edit

    @property
    def splice(self) -> trials.Splice:
        return self.function, self.edit.start, self.edit.stop, self.edit.text


class Version(NamedTuple):
    """The functions after some changes."""

    texts: tuple[str, ...]
    changes: tuple[Change, ...] = ()

    def then(self, change: Change) -> "Version":
        at, edit = change
        text = self.texts[at][: edit.start] + edit.text + self.texts[at][edit.stop :]
        return Version((*self.texts[:at], text, *self.texts[at + 1 :]), (*self.changes, change))


class Search:
    """`prove` gives a case that a version fails, or None if it passes all. With `must_borrow`, plain edits
    are known not to be enough."""

    def __init__(
        self,
        screen: Screen,
        functions: Sequence[trials.Function],
        editor: Editor,
        prove: Callable[[Version], Probe | None],
        must_borrow: bool,
    ) -> None:
        self.screen, self.functions, self.editor, self.prove = screen, functions, editor, prove
        self.must_borrow = must_borrow
        self.room = MAX_LATER_BORROWED if must_borrow else MAX_LATER_EDITS
        self.original = Version(tuple(text for *_, text in functions))
        self.probes: list[Probe] = []  # The last to have ruled an edit out comes first.
        self.first_runs: dict[Probe, Run] = {}  # Of the original.
        self.seen = {self.original.texts}
        # Versions to edit further, the most promising first, each with the cases that it fails.
        self.queue: list[tuple[float, int, Version, Sequence[Probe]]] = []
        self.order = count()

    def find(self, probes: Iterable[Probe]) -> Version | None:
        self.choose(probes)
        failing = [probe for probe in self.probes if not self.first_runs[probe].passed]
        failing.sort(key=lambda probe: self.first_runs[probe].steps)
        # One case may show two faults at once, where another shows only one.
        symptoms: dict[object, Probe] = {}
        for probe in failing:
            symptoms.setdefault((self.first_runs[probe].error, self.first_runs[probe].ran), probe)
        for rank, lead in enumerate(list(symptoms.values())[: 1 + OTHER_LEADS * (not self.must_borrow)]):
            self.queue_up(3 * rank, self.original, [lead, *(probe for probe in failing if probe is not lead)])
        while self.queue and self.room > 0:
            *_, version, fails = heapq.heappop(self.queue)
            if found := self.expand(version, fails):
                return found
        return None

    def choose(self, probes: Iterable[Probe]) -> None:
        """Keep a few cases that between them take the original down different paths."""
        paths: Counter[object] = Counter()
        allowance, floor = self.screen.allowance, 0
        for probe in probes:
            run = self.screen.run(self.program(self.original), probe)
            floor = floor if self.probes else allowance.steps - PROBE_STEPS
            paths[path := (run.passed, run.error, run.ran, probe.check)] += 1
            if run.ran and paths[path] <= PROBES_ALIKE:
                self.probes.append(probe)
                self.first_runs[probe] = run
            if allowance.steps < floor or len(self.probes) == MAX_PROBES:
                break

    def program(self, version: Version) -> list[trials.Function]:
        return [(*function[:2], text) for function, text in zip(self.functions, version.texts, strict=True)]

    def sift(self, version: Version, changes: Sequence[Change], probe: Probe) -> list[tuple[Change, Run]]:
        runs = self.screen.sift(self.program(version), [change.splice for change in changes], probe)
        return list(zip(changes, runs, strict=True))

    def queue_up(self, rank: float, version: Version, fails: Sequence[Probe]) -> None:
        if len(version.changes) < MAX_CHANGES:
            rank += sum(1 + change.edit.cost / 2 for change in version.changes[:-1])
            heapq.heappush(self.queue, (rank, next(self.order), version, fails))

    def expand(self, version: Version, fails: Sequence[Probe]) -> Version | None:
        """Try each edit of a version on one failing case, the lead, and those that pass it on the others."""
        lead, is_first = fails[0], len(self.seen) == 1
        before = self.screen.run(self.program(version), lead) if version.changes else self.first_runs[lead]
        changes = self.changes(version, before)
        if not is_first:
            changes = changes[: self.room]
            self.room -= len(changes) + EXPANSION_EDITS
        alike: dict[Run, float] = defaultdict(float)
        most = max(BATCH_STEPS // (before.steps + 1), 1)  # A slow case must leave steps to examine with.
        size = min(FIRST_BATCH, most) if is_first else most
        while changes:
            batch, changes, size = changes[:size], changes[size:], most
            hopeful = []
            for change, run in self.sift(version, batch, lead):
                if run.passed:
                    hopeful.append(change)
                elif is_first and change.edit.cost <= EVIDENT:
                    self.queue_up(0.5, version.then(change), fails)
                elif (rank := _past_the_error(before, run, change.edit)) is not None:
                    self.queue_up(rank + (change.edit.cost + alike[run]) / 2, version.then(change), fails)
                    alike[run] += 0.5
            if hopeful and (found := self.examine(version, hopeful, fails)):
                return found
        return None

    def examine(self, version: Version, alive: list[Change], fails: Sequence[Probe]) -> Version | None:
        """Prove the first change that passes every probe, and queue those that do more good than harm."""
        lost: dict[Change, list[Probe]] = {change: [] for change in alive}
        passed = {probe for probe in self.probes if probe not in fails}
        done = {fails[0]}

        def may_help(change: Change) -> bool:
            if len(version.changes) + 1 == MAX_CHANGES:
                return not lost[change]
            return len(passed.intersection(lost[change])) <= (not version.changes)

        while True:
            for probe in sorted((each for each in self.probes if each not in done), key=fails.__contains__):
                done.add(probe)
                for change, run in self.sift(version, alive, probe):
                    lost[change] += [] if run.passed else [probe]
                alive = list(filter(may_help, alive))
            if not (perfect := next((change for change in alive if not lost[change]), None)):
                break
            candidate = version.then(perfect)
            if not (counterexample := self.prove(candidate)):
                return candidate
            lost[perfect].append(counterexample)
            if not self.screen.run(self.program(candidate), counterexample).passed and counterexample.legs:
                self.probes.insert(0, counterexample)
        alike: Counter[frozenset[Probe]] = Counter()
        for change in alive:
            left = frozenset(lost[change])
            harm = 2 * len(left) / len(fails) + 1.5 * len(left & passed)
            leads = sorted(lost[change], key=lambda probe: (probe.size, probe.lines))
            self.queue_up(harm + (change.edit.cost + alike[left]) / 2, version.then(change), leads)
            alike[left] += 1
        return None

    def changes(self, version: Version, run: Run) -> list[Change]:
        """The new ones that could mend this run and keep within two lines, the likeliest first."""
        pairs = zip(self.original.texts, version.texts, strict=True)
        made = [differences(old.split("\n"), new.split("\n")) if old != new else [] for old, new in pairs]
        room = MAX_LINES - sum(max(len(gone), len(come)) for each in made for gone, come in each)
        has_borrowed = any(change.edit.borrowed for change in version.changes)
        only_borrowed = self.must_borrow and version.changes and not has_borrowed
        runs, ranked = list(self.first_runs.values()), []
        for at, text in enumerate(version.texts):
            touched = {line + 1 for _, come in made[at] for line in come}
            ran = {line for where, line in run.ran if where == at and (room or line in touched)}
            if room < 0 or not ran:
                continue
            draft = Draft(text)
            spans = list(map(draft.span, touched))
            doubts = [
                0 if version.changes else _doubt((at, line), runs) for line in range(len(draft.lines) + 1)
            ]
            for edit in self.editor(at, draft, _kinds(at, [*runs, run]), ran):
                is_free = "\n" not in edit.text and any(a <= edit.start <= edit.stop <= b for a, b in spans)
                if (edit.size <= room or is_free) and (edit.borrowed or not only_borrowed):
                    cost = edit.cost + doubts[edit.line] - RAISED_BONUS * ((at, edit.line) in run.raised)
                    is_tried = self.must_borrow and not (edit.borrowed or version.changes)
                    ranked.append(((is_tried, edit.size, cost), Change(at, edit)))
        self.screen.allowance.spend(EDIT_STEPS * len(ranked))
        found: dict[tuple[str, ...], Change] = {}
        for _, change in sorted(ranked, key=lambda pair: pair[0]):
            found.setdefault(version.then(change).texts, change)
        found.pop(version.texts, None)
        # The first edits are tried once for each lead.
        new = [change for texts, change in found.items() if texts not in self.seen or not version.changes]
        self.seen.update(found)
        return new


def _past_the_error(before: Run, after: Run, edit: Edit) -> float | None:
    """An edit that gets past an exception or out of an endless loop may be one of two that are needed.

    Gives how little it promises, or None if it gets nowhere."""
    if not before.error or after.error == trials.ENDLESS:
        return None
    if not after.error:  # An edit elsewhere may only have kept the line from running.
        return 1.2 if edit.line == before.line else 2.2
    if after.line > before.line + ("\n" in edit.text) and after.line != edit.line:
        return 1.5
    return 3.5 if after.error != before.error and after.line == before.line else None


def _kinds(at: int, runs: Iterable[Run]) -> Kinds:
    kinds: dict[str, set[str]] = {}
    for where, name, kind in {each for run in runs for each in run.kinds}:
        if where == at:
            kinds.setdefault(name, set()).add(kind)
    return kinds


def _doubt(place: tuple[int, int], runs: Collection[Run]) -> float:
    """From 0, for a line that the failing cases run and no other, to 1."""
    return sum((place in run.ran) == run.passed for run in runs) / len(runs)
