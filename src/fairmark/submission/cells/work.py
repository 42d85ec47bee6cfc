"""A student's notebook, divided into the starter's questions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from fairmark.submission.cells.cell import ANSWER, MAY_RAISE, NOT_RUN, Cell, write_cells
from fairmark.submission.cells.matching import all_matches, certain_matches
from fairmark.submission.source import Source

HISTORY = "history"  # The tag of cells that are a kernel's history, in which a cell may come many times.

_COMMENT = re.compile(r"<!-- (?:BEGIN|END) QUESTION -->")


class Work:
    """Cells are counted from 1, as in messages, wherever a name says `number`; elsewhere from 0."""

    def __init__(self, path: str, cells: Sequence[Cell], starter: Sequence[Cell]) -> None:
        self.path, self.cells, self.starter = path, cells, starter
        is_history = any(HISTORY in cell.tags for cell in cells)
        self.certain = {} if is_history else certain_matches(starter, cells)
        self.matches = {} if is_history else all_matches(starter, cells, self.certain)
        if all(ANSWER in starter[at].tags for at in self.matches.keys() - self.certain) and not self.certain:
            self.matches = {}  # It was written from nothing, so a cell's place means nothing.
        self.origins = {theirs: ours for ours, theirs in self.matches.items()}
        self.own: dict[str, list[int]] = {}  # Each question's cells in the starter.
        for at, cell in enumerate(starter):
            for name in cell.questions:
                self.own.setdefault(name, []).append(at)

    @property
    def likeness(self) -> int:
        """How many of the starter's cells it has, not counting those that only stand in an answer's place."""
        return sum(at in self.certain or ANSWER not in self.starter[at].tags for at in self.matches)

    @cached_property
    def answered(self) -> frozenset[int]:
        """The starter's answer cells that have been changed."""
        answers = (at for at in self.matches if ANSWER in self.starter[at].tags)
        return frozenset(
            at for at in answers if _plain(self.cells[self.matches[at]]) != _plain(self.starter[at])
        )

    @cached_property
    def additions(self) -> tuple[str, ...]:
        """The text of all that the starter lacks."""
        given = {"", *map(_plain, self.starter)}
        return tuple(text for text in map(_plain, self.cells) if text not in given)

    @cached_property
    def source(self) -> Source:
        """The code as it is run. That is from top to bottom, whatever its execution counts."""
        cells = [Cell(cell.kind, self._code(at)) for at, cell in enumerate(self.cells)]
        source = Source(self.path, write_cells(cells).encode(), in_page_order=True)
        source.stem = ""  # It is no module, so pandas.ipynb does not take the place of pandas.
        return source

    def _code(self, at: int) -> str:
        cell, given = self.cells[at], self._given(at)
        if not cell.is_code or (given and NOT_RUN in given.tags and _plain(given) == _plain(cell)):
            return ""
        return given.text if given and at in self._restored else cell.text

    @cached_property
    def _restored(self) -> list[int]:
        """The locked cells that were changed. Likeness alone is no ground for running other code."""
        pairs = ((self.starter[ours], self.cells[at], at) for ours, at in self.certain.items())
        locked = (pair for pair in pairs if pair[0].is_locked and pair[0].is_code and pair[1].is_code)
        return sorted(at for given, cell, at in locked if given.text != cell.text)

    @property
    def notes(self) -> list[str]:
        return [
            f"{self.label(at + 1)} is locked, so it was run as it was given, without your changes."
            for at in self._restored
            if self.label(at + 1) not in self.quiet_labels
            and _plain(self.cells[at]) != _plain(self.starter[self.origins[at]])
        ]

    def _given(self, at: int) -> Cell | None:
        return self.starter[self.origins[at]] if at in self.origins else None

    def label(self, number: int) -> str:
        return f"{self.source.name} cell {number}"

    @cached_property
    def quiet_labels(self) -> frozenset[str]:
        """The cells whose errors are not worth a note."""
        quiet = [at for at, ours in self.origins.items() if {MAY_RAISE, NOT_RUN} & {*self.starter[ours].tags}]
        quiet += [at for at, cell in enumerate(self.cells) if {HISTORY, MAY_RAISE} <= {*cell.tags}]
        return frozenset(self.label(at + 1) for at in quiet)

    @cached_property
    def end_numbers(self) -> dict[str, int]:
        """The last cell of each question."""
        return {name: self._end(name) + 1 for name in self.own}

    def end_of(self, target: str) -> int:
        """The number of the last cell that a check of this target sees."""
        return self.end_numbers.get(target, len(self.cells))

    def _end(self, name: str) -> int:
        last = max(self.own[name])
        found = [self.matches[at] for at in self.own[name] if at in self.matches]
        before = [self.matches[at] for at in range(last) if at in self.matches][-1:]
        start = max([*(found or before or [-1]), *self._strayed(name)])
        end, is_open = start, True
        for at in range(start + 1, len(self.cells)):
            given = self._given(at)
            is_later = given is not None and self.origins[at] > last
            if name in self.cells[at].checks:
                end, is_open = at, False
            elif given and ANSWER in given.tags and given.is_code and name not in given.questions:
                break
            elif is_later and not (given and given.checks):
                is_open = False
            elif is_open:
                end = at
        return end

    def _strayed(self, name: str) -> list[int]:
        """Where a name that the question asks for is first set, which may be after the question's place."""
        answers = [self.starter[at] for at in self.own[name] if ANSWER in self.starter[at].tags]
        wanted = {each for cell in answers for each in cell.names}
        places = [self._first_assignments[each] for each in wanted if each in self._first_assignments]
        # Another question's own use of the name is no stray answer to this one.
        return [at for at in places if not (given := self._given(at)) or wanted.isdisjoint(given.names)]

    @cached_property
    def _first_assignments(self) -> dict[str, int]:
        return {name: at for at, cell in reversed(list(enumerate(self.cells))) for name in cell.names}

    def answer_numbers(self, name: str) -> list[int]:
        """The cells in which the student answered a question: its own, and those added around them."""
        own = self.own[name]
        before = max((self.matches[at] for at in range(own[0]) if at in self.matches), default=-1)
        found = {self.matches[at] for at in own if at in self.matches}
        after = min((at for at in self.origins if at > max(found, default=before)), default=len(self.cells))
        start = max((at for at in self.origins if at < min(found, default=after)), default=-1)
        added = {at for at in range(start + 1, after) if at not in self.origins}
        if start >= 0 and not self.starter[self.origins[start]].questions and not self.cells[start].is_code:
            added.add(start)  # The answer may be typed below the question, in the same cell.
        return [
            at + 1
            for at in sorted(found | added)
            if _plain(self.cells[at]) not in ("", _plain(self._given(at) or replace(self.cells[at], text="")))
        ]


def _plain(cell: Cell) -> str:
    """Less its spacing, and the comments that Otter leaves in Markdown."""
    return " ".join((cell.text if cell.is_code else _COMMENT.sub("", cell.text)).split())
