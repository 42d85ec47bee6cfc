"""The folder that `grade` writes, and keeps sound however a run ends."""

import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import filelock
import msgspec

from fairmark.classroom.copies import worth_keeping
from fairmark.core.errors import FairmarkError
from fairmark.core.files import write_atomically
from fairmark.core.result import Result
from fairmark.gradebook.mark_history import HISTORY
from fairmark.gradebook.roster import REMOVED, RESULTS, ROSTER, Check, ManualCheck, Roster
from fairmark.gradebook.summary import REPORT, Move, Summary
from fairmark.gradebook.table import GRADES
from fairmark.platforms.entries import Unplaced
from fairmark.submission.files import Submission, read_file
from fairmark.views.report import report
from fairmark.views.similar import SIMILAR_JSON, SIMILAR_PAGE, Findings, class_digest
from fairmark.views.wording import worded

RUN, STATE, WORK = "run.json", ".fairmark", "work-copies"
EARLIER = "earlier-terms.json"
SEED_BITS = 53  # The most that every reader of JSON keeps exactly.

T = TypeVar("T")


class CannotWrite(OSError):
    """The output folder took no more, which would fail every other student too."""


class _Run(msgspec.Struct):
    assignment: str
    seed: int


class Outline(msgspec.Struct):
    """The checks that a grader has."""

    provenance: dict[str, str]
    manual: list[ManualCheck]
    automatic: list[Check]


class LastRun(msgspec.Struct):
    """What the report says of the last run, and cannot be had from the results or the marks."""

    problems: dict[str, str] = {}  # By id: why there is no result.
    unplaced: list[Unplaced] = []
    absent: list[str] = []
    removed: list[str] = []
    graded: int = 0
    kept: int = 0
    causes: dict[str, int] = {}
    moves: list[Move] = []


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.results, self.feedback, self.report = path / RESULTS, path / "feedback", path / REPORT
        self.removed = path / REMOVED  # The files of students who were dropped from the class.
        self.copies = path / WORK  # Of each hand-in that was graded here, by its digest.
        self.state = path / STATE
        self.cache, self.drafts = self.state / "cache", self.state / "drafts"
        # A result waits here from when it goes out of date until a run ends and has said what moved.
        self.previous = self.state / "previous"

    def result(self, stem: str) -> Result | None:
        return _load(f"{self.results}/{stem}.json", Result)

    def previous_results(self) -> Iterator[tuple[str, Result]]:
        for path in sorted(self.previous.iterdir()):
            if result := _load(path, Result):
                yield path.stem, result

    def page(self, stem: str) -> bytes:
        return _read(f"{self.feedback}/{stem}.html")

    def keep_result(self, stem: str, result: Result) -> Result:
        """Store the result, and give it as a later run will read it."""
        data = worded(result).to_json()
        self._write(f"{self.results}/{stem}.json", data)
        return Result.from_json(data)

    def keep_page(self, stem: str, page: bytes) -> None:
        self._write(f"{self.feedback}/{stem}.html", page)

    def work(self, digest: str) -> Submission | None:
        """The copy of a hand-in, given its `Standing.work`. Its notes name the files that it lacks."""
        try:
            return msgspec.msgpack.decode(_read(self.copy_path(digest)), type=Submission)
        except ValueError:
            return None

    def keep_work(self, digest: str, submission: Submission, wanted: Collection[str], is_new: bool) -> None:
        """Copy a hand-in for markers and pages. `wanted` are the graded files and the manual targets."""
        data, path = msgspec.msgpack.encode(worth_keeping(submission, wanted)), self.copy_path(digest)
        if is_new or _read(path) != data:
            self._write(path, data)

    def copy_path(self, digest: str) -> str:
        return f"{self.copies}/{digest[:32] if digest.isalnum() else 'none'}.msgpack"

    def last_run(self) -> LastRun:
        return _load(self.state / "last-run.json", LastRun) or LastRun()

    def keep_last_run(self, run: LastRun) -> None:
        self._write(f"{self.state}/last-run.json", msgspec.json.encode(run))

    def findings(self, roster: Roster) -> Findings | None:
        """What the search for copies found, if it was of this very work and its files are there."""
        found = _load(self.state / "similar.json", Findings)
        is_whole = all((self.path / name).exists() for name in (SIMILAR_JSON, SIMILAR_PAGE))
        return found if found and is_whole and found.work == class_digest(roster) else None

    def keep_findings(self, findings: Findings) -> None:
        self._write(f"{self.state}/similar.json", msgspec.json.encode(findings))

    def forget_findings(self) -> None:
        for path in (self.state / "similar.json", self.path / SIMILAR_JSON, self.path / SIMILAR_PAGE):
            path.unlink(missing_ok=True)

    def write_report(self, summary: Summary) -> None:
        write_atomically(self.report, report(summary, self.result, self.findings(summary.roster)))

    def retire(self, stem: str) -> None:
        """Take an outdated result out of sight. An interrupted run may have put an older one by already."""
        (self.feedback / f"{stem}.html").unlink(missing_ok=True)
        result, previous = self.results / f"{stem}.json", self.previous / f"{stem}.json"
        if previous.exists():
            result.unlink()
        else:
            result.replace(previous)

    def remove_all_but(self, stems: Collection[str]) -> list[str]:
        """Move the files of everyone else to `removed`, and name them."""
        gone = set()
        for folder, suffix in ((self.results, ".json"), (self.feedback, ".html")):
            for name in os.listdir(folder):  # noqa: PTH208  Paths are slow by the thousand.
                if name.endswith(suffix) and name.removesuffix(suffix) not in stems:
                    self.removed.mkdir(exist_ok=True)
                    (folder / name).replace(self.removed / name)
                    gone.add(name.removesuffix(suffix))
        return sorted(gone)

    def forget_previous(self) -> None:
        for path in self.previous.iterdir():
            path.unlink()

    def outline(self, provenance: dict[str, str]) -> Outline | None:
        """The checks that this very grader had in an earlier run, which saves collecting it again."""
        outline = _load(self.state / "outline.json", Outline)
        return outline if outline and outline.provenance == provenance else None

    def keep_outline(self, outline: Outline) -> None:
        self._write(f"{self.state}/outline.json", msgspec.json.encode(outline))

    def seed(self, assignment: str, wanted: int | None) -> int:
        """The wanted seed, else the folder's, else a new secret. It is on disk before it is used."""
        stored = _load(self.path / RUN, _Run)
        # Every result repeats both facts, so the loss of one file does not change the class's cases.
        copies = filter(None, (_load(path, _Run) for path in self.results.glob("*.json")))
        known = stored or next(copies, None)
        if known and known.assignment != assignment:
            raise FairmarkError(
                f"{self.path} holds the grades of {known.assignment}. Give {assignment} a folder of its own."
            )
        if wanted is None:
            wanted = known.seed if known else secrets.randbits(SEED_BITS)
        if stored != _Run(assignment, wanted):
            write_atomically(self.path / RUN, msgspec.json.encode(_Run(assignment, wanted)) + b"\n")
        return wanted

    def _write(self, path: str, data: bytes) -> None:
        # There is no fsync, which would cost more than the grading. A file that a power cut has
        # spoiled does not load, or fails its seal, and the next run makes it again.
        try:
            write_atomically(path, data, durable=False, drafts=self.drafts)
        except OSError as error:
            raise CannotWrite(error.errno, error.strerror, path) from None


@contextmanager
def open_folder(path: Path, submissions: Path) -> Iterator[OutputFolder]:
    """The folder, made if need be, for this run alone."""
    folder = OutputFolder(path)
    _refuse_clashes(folder, submissions.resolve())
    path.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds the seed and everyone's grades.
    for part in (folder.previous, folder.drafts, folder.results, folder.feedback, folder.copies):
        part.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder.state / "lock", blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise FairmarkError(f"Another run is writing to {path}. Wait for it, or stop it.") from None
    try:
        with _pages_lock(folder):  # The marking app holds this one for moments, so a run waits for it.
            for draft in (*folder.drafts.iterdir(), *path.glob(".*.[0-9]*.tmp")):
                with suppress(OSError):
                    draft.unlink()
            yield folder
    finally:
        lock.release()


@contextmanager
def writing_pages(path: Path, wait_seconds: float = 0) -> Iterator[OutputFolder | None]:
    """A graded folder, for rewriting what follows from the marks. None while someone else is writing."""
    folder = OutputFolder(path)
    for part in (folder.drafts, folder.feedback):
        part.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(_pages_lock(folder).acquire(timeout=wait_seconds))
        except filelock.Timeout:
            yield None
        else:
            yield folder


def _pages_lock(folder: OutputFolder) -> filelock.BaseFileLock:
    return filelock.FileLock(folder.state / "pages.lock")


def _refuse_clashes(folder: OutputFolder, submissions: Path) -> None:
    path, out = folder.path, folder.path.resolve()
    if out.exists() and not out.is_dir():
        raise FairmarkError(f"{path} is a file. --out names a folder.")
    present = {each.name for each in out.iterdir()} if out.exists() else set()
    is_ours = STATE in present or _load(out / RUN, _Run) is not None
    # Directly inside the submissions it is skipped. Any deeper, it would be part of someone's work.
    if out.is_relative_to(submissions) and (out.parent != submissions or (present and not is_ours)):
        raise FairmarkError(f"{path} is among the submissions. Name a folder outside them with --out.")
    written = {RUN, ROSTER, HISTORY, GRADES, REPORT, RESULTS, REMOVED, WORK, folder.feedback.name}
    written |= {SIMILAR_JSON, SIMILAR_PAGE, EARLIER}
    if any(submissions.is_relative_to(out / name) for name in (*written, STATE)):
        raise FairmarkError(f"The submissions lie where the grades would be written in {path}. Move them.")
    if not is_ours and (clashes := sorted(present & written)):
        raise FairmarkError(
            f"{path / clashes[0]} was not written by `fairmark grade`, and would be overwritten. "
            "Name another folder with --out."
        )


def _read(path: str | Path) -> bytes:
    try:
        return read_file(path)
    except FileNotFoundError:
        return b""


def _load(path: str | Path, kind: type[T]) -> T | None:
    try:
        return msgspec.json.decode(_read(path), type=kind)
    except ValueError:  # It is absent or damaged, and is made again.
        return None
