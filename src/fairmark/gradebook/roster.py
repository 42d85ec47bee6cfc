"""All that final grades follow from, apart from the marks. `grade` stores it and `export` reads it."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from fairmark.core.errors import FairmarkError
from fairmark.core.result import Result
from fairmark.gradebook.late import LatePolicy
from fairmark.platforms.entries import Student

ROSTER, RESULTS, REMOVED = "roll.json", "results", "removed"
OVERRIDE = "override"  # Stands where a check's id would, for a mark that is the whole grade.


class Check(msgspec.Struct, frozen=True):
    id: str
    title: str
    points: float
    extra: bool = False
    target: str = ""


class ManualCheck(Check, frozen=True):
    """A check that waits for a person's mark."""

    rubric: tuple[tuple[str, float], ...] = ()  # Each item's text and points, as the grader has them.


class Standing(msgspec.Struct, frozen=True, omit_defaults=True):
    """A student's automatic score. With no score and no reason for that, the work is not graded yet."""

    student: Student
    score: float | None = None
    grader_error: bool = False
    refused: bool = False
    work: str = ""  # Tells one hand-in from another. It is empty until the files have been read.
    held: tuple[str, ...] = ()  # Why a person must look before the score counts.
    short: dict[str, float] = {}  # The score of each automatic check that lacks its full points.


class Roster(msgspec.Struct, frozen=True, kw_only=True):
    assignment: str
    title: str
    max_score: float
    layout: str
    manual: list[ManualCheck] = []
    automatic: list[Check] = []
    late: LatePolicy | None = None
    standings: list[Standing] = []

    def limits(self) -> dict[str, float]:
        """The highest mark for each check, and for the override."""
        checks = {check.id: check.points for check in (*self.manual, *self.automatic)}
        # There is room for extra credit, and not for a slip such as 850.
        return checks | {OVERRIDE: 2 * self.max_score}


def judged(student: Student, result: Result) -> Standing:
    work = result.provenance.get("submission", "")
    if result.has_grader_error:
        return Standing(student, grader_error=True, work=work)
    short = {check.id: check.score for check in result.checks if check.score != check.max_score}
    return Standing(student, result.score, work=work, held=tuple(result.held), short=short)


def without_work(student: Student, fingerprint: str = "") -> Standing:
    """The standing of one who handed in no files, or files that were refused."""
    if not student.has_files:
        return Standing(student, work="no files")
    return Standing(student, refused=True, work=f"refused, handed in {student.submitted}: {fingerprint}")


def read_roster(folder: Path) -> Roster:
    path = folder / ROSTER
    if not path.is_file():
        raise FairmarkError(f"{folder} holds no grades. Name the folder that `fairmark grade --out` wrote.")
    try:
        roster = msgspec.json.decode(path.read_bytes(), type=Roster)
    except msgspec.DecodeError as error:
        raise FairmarkError(f"{path} is damaged ({error}). Run `fairmark grade` again.") from None
    return roster if roster.automatic else _completed(roster, folder / RESULTS)


def _completed(roster: Roster, results: Path) -> Roster:
    """The first release's rolls name neither the work nor the automatic checks. Its results do."""
    manual, standings = {check.id for check in roster.manual}, []
    automatic: dict[str, Check] = {}
    for standing in roster.standings:
        student, path = standing.student, results / f"{standing.student.stem}.json"
        if standing.refused or not student.has_files:
            standing = replace(standing, work=standing.work or without_work(student).work)
        elif not standing.work and (result := stored_result(path)):
            stored = judged(student, result)
            standing = replace(standing, work=stored.work, short=stored.short)
            automatic |= {
                each.id: Check(each.id, each.title, each.max_score, each.extra, each.target)
                for each in result.checks
                if each.id not in manual
            }
        standings.append(standing)
    return replace(roster, automatic=list(automatic.values()), standings=standings)


def stored_result(path: Path) -> Result | None:
    """The result in the file, unless that is absent or damaged."""
    try:
        return Result.from_json(path.read_bytes())
    except (FileNotFoundError, FairmarkError):
        return None
