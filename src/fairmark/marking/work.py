"""Finds a student's answer to a check, and which students can be marked together."""

import hashlib
import threading
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from fairmark.classroom.copies import DOCUMENTS, IMAGES
from fairmark.classroom.folder import OutputFolder
from fairmark.core.result import Cells, CheckResult, Result
from fairmark.gradebook.roster import Check, ManualCheck, Roster, Standing
from fairmark.marking.documents import named_pictures
from fairmark.submission.answers import Answer, answers_to, notebook_cells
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
        checked = self.checked(check)
        if checked and checked.answer:
            cells = notebook_cells(self.files.get(checked.answer.file, b""))
            text = "\n\n".join(text for number, _, text in cells if number in checked.answer.numbers)
            return [Answer(checked.answer.file, "markdown", text)]
        return answers_to(check.target, self.files, self.sources)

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
        self._roster: Roster | None = None
        self._found: dict[str, dict[str, Likeness]] = {}

    def of(self, roster: Roster) -> dict[str, dict[str, Likeness]]:
        """By student, then by check."""
        with self._lock:
            if roster is not self._roster:
                self._found = {each.student.id: self._find(roster, each) for each in roster.standings}
                self._roster = roster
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
    checked = work.checked(check)
    if not (work.copy and work.result and checked) or work.result.held:  # Some of it may be unseen.
        return Likeness()
    answers = work.answers(check)
    # Two answers are the same only if all that a marker might go on to open is the same too.
    others = [] if checked.answer else [work.files[name] for name in work.other_documents(roster)]
    if is_blank(answers) and not (others or checked.figures):
        return Likeness(BLANK)
    parts = [_content(answer, work, checked.answer) for answer in answers]
    return Likeness(_digest([parts, others, checked.figures]))


def _content(answer: Answer, work: Work, cells: Cells | None) -> object:
    """All that is shown of an answer, less the spaces that cannot be seen."""
    lines = [line.rstrip() for line in answer.text.strip().split("\n")]
    if cells:
        return (
            lines,
            "attachment:" in answer.text and work.files[answer.name],
            named_pictures(answer.text, work.files),
        )
    return work.files[answer.name] if answer.name.lower().endswith(".ipynb") else answer.data or lines


def _digest(value: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:16]
