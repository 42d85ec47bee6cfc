"""Finds a student's answer to a check, and which students can be marked together."""

import hashlib
import threading
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from fairmark.classroom.copies import DOCUMENTS, IMAGES
from fairmark.classroom.folder import OutputFolder
from fairmark.classroom.refresh import file_stamp
from fairmark.core.result import CheckResult, Result
from fairmark.gradebook.roster import Check, ManualCheck, Roster, Standing
from fairmark.marking.documents import named_pictures
from fairmark.marking.snapshot import Snapshot
from fairmark.submission.answers import Answer, answers_of, answers_to
from fairmark.submission.files import Submission

BLANK, PASSED = "blank", "passed"


@dataclass(frozen=True)
class Work:
    """What the folder has of one hand-in. Either part may be absent, as while it is being graded."""

    result: Result | None
    copy: Submission | None

    @property
    def files(self) -> dict[str, bytes]:
        return self.copy.files if self.copy else {}

    @property
    def sources(self) -> list[str]:
        return [name for name in self.result.sources if name in self.files] if self.result else []

    def checked(self, check: Check) -> CheckResult | None:
        return (
            next((each for each in self.result.checks if each.id == check.id), None) if self.result else None
        )

    def answers(self, check: Check) -> list[Answer]:
        if checked := self.checked(check):
            return answers_of(checked, self.files, self.sources)
        return answers_to(check.target, self.files, self.sources)

    def content(self, check: Check, roster: Roster) -> list[object]:
        """The answer less its unseen spaces, with all that a marker might go on to open. Empty if blank."""
        checked, answers = self.checked(check), self.answers(check)
        parts: list[object] = [*checked.figures] if checked else []
        if checked and checked.answer:
            parts += [
                picture.content for answer in answers for picture in named_pictures(answer.text, self.files)
            ]
        else:
            parts += [self.files[name] for name in self.other_documents(roster)]
        for answer in () if is_blank(answers) else answers:
            is_notebook = answer.name in self.files and answer.name.lower().endswith(".ipynb")
            lines = [line.rstrip() for line in answer.text.strip().split("\n")]
            parts.append(self.files[answer.name] if is_notebook else answer.data or lines)
        return parts

    def other_documents(self, roster: Roster) -> list[str]:
        """Files that no question asks for, and that may hold an answer all the same."""
        asked = {
            name.rpartition("/")[2] for name in (*self.sources, *(each.target for each in roster.manual))
        }
        documents = (name for name in self.files if name.lower().endswith((*DOCUMENTS, *IMAGES, ".txt")))
        return sorted(name for name in documents if name.rpartition("/")[2] not in asked)


def read_work(folder: OutputFolder, standing: Standing) -> Work:
    result = folder.result(standing.student.stem)
    is_current = result and result.provenance.get("submission", "") == standing.work
    return Work(result if is_current else None, folder.work(standing.work))


def is_blank(answers: list[Answer]) -> bool:
    return not any(answer.data or answer.text.strip() for answer in answers)


class Likeness(NamedTuple):
    group: str = ""  # Equal for answers that can be marked as one. Empty for one that stands alone.
    repaired: float | None = None  # The check's score after the repair that was found, if one was.


class Likenesses:
    """Each student's likeness on each check. It takes reading all the work, so it is kept."""

    def __init__(self, folder: OutputFolder) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._stamp = ""
        self._found: dict[str, dict[str, Likeness]] = {}
        self._sources: dict[str, object] = {}  # What each student's were found from.

    def of(self, now: Snapshot) -> dict[str, dict[str, Likeness]]:
        """By student, then by check."""
        with self._lock:
            for standing in now.roster.standings if now.stamp != self._stamp else ():
                student, folder = standing.student, self._folder
                paths = f"{folder.results}/{student.stem}.json", folder.copy_path(standing.work)
                if self._sources.get(student.id) != (source := (now.roster.manual, *map(file_stamp, paths))):
                    self._found[student.id] = self._find(now.roster, standing)
                    self._sources[student.id] = source
            self._stamp = now.stamp
            return self._found

    def _find(self, roster: Roster, standing: Standing) -> dict[str, Likeness]:
        work = read_work(self._folder, standing)
        found = {each.id: _of_program(each) for each in work.result.checks} if work.result else {}
        return found | {check.id: _of_answer(work, check, roster) for check in roster.manual}


def _of_program(check: CheckResult) -> Likeness:
    if check.verdict in ("passed", "grader_error", "manual"):
        return Likeness(PASSED if check.verdict == "passed" else "")
    repaired = min(check.max_score, round(check.score + check.repair_points, 9)) if check.repair else None
    return Likeness(_digest([check.verdict, check.score, check.behaviour or check.message]), repaired)


def _of_answer(work: Work, check: ManualCheck, roster: Roster) -> Likeness:
    if not (work.copy and work.result) or work.result.held:  # Some of it may be unseen.
        return Likeness()
    content = work.content(check, roster)
    return Likeness(_digest(content) if content else BLANK)


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:16]
