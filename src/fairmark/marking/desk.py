"""One output folder, open for marking: what the markers' windows are told, and what they change."""

import time
from pathlib import Path
from typing import NamedTuple

import msgspec

from fairmark.classroom.folder import OutputFolder
from fairmark.core.errors import FairmarkError
from fairmark.gradebook.roster import OVERRIDE
from fairmark.gradebook.rubric import Rubric
from fairmark.gradebook.store import RUBRIC, transaction
from fairmark.marking.documents import Converter
from fairmark.marking.edits import Done, Editor
from fairmark.marking.publisher import Publisher
from fairmark.marking.queues import Row, rows
from fairmark.marking.requests import Request
from fairmark.marking.snapshot import Snapshots
from fairmark.marking.work import Likenesses

PRESENCE_SECONDS = 10  # A window that has been silent for longer has left.


class Reply(msgspec.Struct):
    stamp: str
    version: int
    points: float  # The check's.
    rubric: Rubric | None
    rows: list[Row]
    is_whole: bool  # Otherwise the rows are those that changed since the window last asked.
    others: dict[str, str]  # The answers that are open in other windows, each with its marker.
    problem: str  # What is wrong with the sheet or the folder.
    refusal: str = ""  # Why the edit was not made.
    said: str = ""
    undone: tuple[str, ...] = ()  # The students whose marks an undo has put back.


class _Place(NamedTuple):
    marker: str
    question: str
    student: str
    time: float


class Desk:
    def __init__(self, path: Path) -> None:
        self.snapshots = Snapshots(path)
        self.folder, self.converter = OutputFolder(path), Converter()
        self.likenesses = Likenesses(self.folder)
        self.publisher = Publisher(path, self.snapshots)
        self._places: dict[str, _Place] = {}  # By window.

    def visit(self, request: Request) -> Reply:
        """Any edit is on disk before this returns."""
        done, refusal = Done(), ""
        if request.edit:
            try:
                with transaction(self.folder.path, writes=True) as store:
                    done = Editor(self.folder, store, self.snapshots.now(store), request).carry_out(
                        request.edit
                    )
            except FairmarkError as error:
                refusal = str(error)
        with transaction(self.folder.path) as store:
            now = self.snapshots.now(store)
            changed = store.changed_since(request.version)
        check, likenesses = now.question(request.question), self.likenesses.of(now)
        is_whole = now.stamp != request.stamp or now.stored.version < request.version or bool(refusal)
        is_whole |= any(
            student == RUBRIC and check.id in (question, OVERRIDE) for question, student in changed
        )
        part = now if is_whole else now.of({*request.students, *(student for _, student in changed)})
        problem = "\n".join(filter(None, [*now.sheet.problems[:3], self.publisher.problem]))
        state = (
            now.stamp,
            now.stored.version,
            check.points,
            now.rubric(check),
            list(rows(part, check, likenesses)),
        )
        return Reply(*state, is_whole, self._others(request), problem, refusal, done.said, done.students)

    def _others(self, request: Request) -> dict[str, str]:
        now = time.monotonic()
        self._places[request.window] = _Place(request.marker, request.question, request.at, now)
        return {
            place.student: place.marker
            for place in list(self._places.values())
            if place.marker != request.marker
            and place.question == request.question
            and now - place.time < PRESENCE_SECONDS
        }
