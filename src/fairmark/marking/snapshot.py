"""The class and its marks as they are on disk now, read again only where they have changed."""

import threading
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from fairmark.classroom.folder import WORK
from fairmark.classroom.refresh import file_stamp
from fairmark.core.errors import FairmarkError
from fairmark.gradebook.app_marks import join, read_stored
from fairmark.gradebook.grades import Grade, final_grades
from fairmark.gradebook.mark_history import HISTORY
from fairmark.gradebook.marks import MARKS, read_sheet_marks
from fairmark.gradebook.roster import (
    OVERRIDE,
    RESULTS,
    ROSTER,
    Check,
    ManualCheck,
    Roster,
    Standing,
    read_roster,
)
from fairmark.gradebook.rubric import Rubric, rubric_of
from fairmark.gradebook.store import STORE, Store, Stored, transaction
from fairmark.gradebook.student_marks import Marks


@dataclass(frozen=True)
class Snapshot:
    roster: Roster
    sheet: Marks  # Of marks.csv alone.
    stored: Stored
    stamp: str  # Changes with the roster, the results or the sheet, as `stored.version` does with the store.

    @cached_property
    def marks(self) -> Marks:
        return join(self.sheet, self.stored, self.roster)

    @cached_property
    def grades(self) -> list[Grade]:
        return final_grades(self.roster, self.marks)

    @cached_property
    def standings(self) -> dict[str, Standing]:
        return {each.student.id: each for each in self.roster.standings}

    @property
    def questions(self) -> list[Check]:
        whole = Check(OVERRIDE, "The whole grade", self.roster.max_score)
        return [*self.roster.manual, *self.roster.automatic, whole]

    def question(self, name: str) -> Check:
        for check in self.questions:
            if check.id == name:
                return check
        raise FairmarkError(
            f"The grader has no check {name}. It may have changed since this page was opened."
        )

    def standing(self, student: str) -> Standing:
        if student not in self.standings:
            raise FairmarkError("This student is no longer in the class.")
        return self.standings[student]

    def rubric(self, check: Check) -> Rubric | None:
        stored = self.stored.rubrics.get(check.id)
        return rubric_of(check, stored) if isinstance(check, ManualCheck) else stored

    def of(self, students: Collection[str]) -> "Snapshot":
        """Only these students, whose grades are then quick to work out."""
        standings = [each for each in self.roster.standings if each.student.id in students]
        marks = {
            question: {student: entered[student] for student in students if student in entered}
            for question, entered in self.stored.marks.items()
        }
        stored = Stored(self.stored.rubrics, marks, self.stored.version)
        return Snapshot(replace(self.roster, standings=standings), self.sheet, stored, self.stamp)


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, threading.Lock()
        stamp, roster = self._stamp(), read_roster(folder)
        self._roster_stamp = stamp.partition("/")[0]
        self._last = Snapshot(roster, read_sheet_marks(folder, roster), read_stored(folder), stamp)
        (folder / STORE).touch()

    def now(self, store: Store | None = None) -> Snapshot:
        """`store` is the caller's transaction, if it has one. That must not have written yet."""
        if store is None:
            with transaction(self.folder) as store:
                return self.now(store)
        version = store.version()
        with self._lock:
            last, stamp = self._last, self._stamp()
            roster, sheet, stored = last.roster, last.sheet, last.stored
            if (stamp, version) == (last.stamp, stored.version):
                return last
            if stamp.partition("/")[0] != self._roster_stamp:
                roster, self._roster_stamp = read_roster(self.folder), stamp.partition("/")[0]
            if stamp != last.stamp:
                sheet = read_sheet_marks(self.folder, roster)
            if version != stored.version:  # It is lower if an older copy of the store was put back.
                stored = store.read(stored if version > stored.version else None)
            self._last = Snapshot(roster, sheet, stored, stamp)
            return self._last

    def _stamp(self) -> str:
        sheets = sorted(self.folder.glob(f"{Path(MARKS).stem}.*"))  # A newer workbook is an error.
        paths = [*(self.folder / name for name in (ROSTER, HISTORY, RESULTS, WORK)), *sheets]
        return "/".join(map(file_stamp, paths))
