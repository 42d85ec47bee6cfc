"""A student's own page."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import msgspec
from markupsafe import Markup
from msgspec.structs import replace

from fairmark.core.result import CheckResult, Result
from fairmark.core.text import exact_sum
from fairmark.gradebook.grades import Grade
from fairmark.gradebook.roster import Roster
from fairmark.submission.answers import Answer, answers_of, file_text, notebook_cells
from fairmark.submission.files import Submission
from fairmark.views.causes import by_cause
from fairmark.views.markup import MAX_CHARACTERS, listing
from fairmark.views.pages import TEMPLATES, fragment, template
from fairmark.views.public import for_student
from fairmark.views.wording import message

MAX_LISTINGS = 20
VERDICTS = {
    "passed": "Passed",
    "wrong": "Wrong result",
    "raised": "Raised an error",
    "missing": "Missing",
    "limit": "Hit a limit",
    "manual": "Marked by the course staff",
    "unattempted": "Not attempted",
    "grader_error": "Not checked",
}
# The second is how the first release began its listings.
_WORK = re.compile(rb'(?s)(?:<section id="work">|<section>\n<h2>Your <code>).*(?=</main>)')

Line = tuple[str, int, int]  # A file, a notebook's cell or 0, and a line.


@dataclass(slots=True)
class _Row:
    """A check as it counts, once staff have had their say."""

    check: CheckResult
    verdict: str  # A key of VERDICTS.
    score: float | None  # None until it is marked or checked.


class _Listed(NamedTuple):
    """All that the list of every check shows of one."""

    target: str
    title: str
    hidden: bool
    extra: bool
    verdict: str
    score: float | None
    points: float
    why: str  # Only for extra credit that counts as not attempted, which may just be misnamed.
    figures: tuple[bytes, ...]


@dataclass(slots=True)
class _Fix:
    check: CheckResult
    others: list[CheckResult]  # They fail for the same reason.
    lost: float  # By all of them.


class Feedback:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        design = b"".join(path.read_bytes() for path in sorted(TEMPLATES.glob("*.*")))
        self._encoded = hashlib.sha256(design + msgspec.json.encode(roster)).digest()

    def renew(
        self, page: bytes, grade: Grade, result: Result | None, submission: Submission | None, refusal: str
    ) -> bytes | None:
        """The page as it should be, or None if `page` is that already.

        A page ends in a seal over its text and all that it was made from. Checking the seal takes a
        fraction of the time to render, and finds a page that is damaged as well as one that is stale.
        """
        public = result and for_student(result)
        # The seed is left out even of the hash.
        made_from = result and [result.provenance.get(key) for key in ("engine", "submission")]
        inputs = self._encoded + msgspec.json.encode([grade, public, refusal, made_from])
        body = page[: page.rfind(b"<!-- ")]
        if page == body + _seal(inputs, body):
            return None
        # The files of a student who is not in this download may be only in the page that they have.
        earlier = None if submission or refusal or not grade.student.has_files else _WORK.search(page)
        work = Markup(earlier[0].decode(errors="replace") if earlier else "")
        body = self._render(grade, public, submission.files if submission else {}, refusal, work)
        return body + _seal(inputs, body)

    def _render(
        self, grade: Grade, result: Result | None, files: Mapping[str, bytes], refusal: str, earlier: Markup
    ) -> bytes:
        marks = {check.id: grade.manual.get(check.id) for check in self._roster.manual} | grade.replaced
        sources = result.sources if result else []
        rows = [_row(with_path(check, sources), marks) for check in (result.checks if result else ())]
        fixes = _fixes(rows)
        lines = [(at.file, at.cell or 0, at.line) for fix in fixes if (at := fix.check.location)]
        lines += [(at.file, at.cell, at.line) for said in grade.remarks.values() for at in said.comments]
        answers = _answers(rows, files, sources)
        code = [name for name in dict.fromkeys([*sources, *(each.name for each in answers)]) if name in files]
        written = [answer for answer in answers if answer.kind != "code"]
        shown = {answer.name for answer in written}.difference(sources)
        return template("feedback")(
            roster=self._roster,
            grade=grade,
            submitted=self._submitted(grade),
            manual=exact_sum(grade.manual.values()),
            extra=exact_sum(row.score or 0 for row in rows if row.check.extra),
            refusal=refusal,
            notes=result.notes if result else [],
            fixes=fixes,
            marked=[row for row in rows if row.verdict == "manual" or row.check.id in grade.remarks],
            targets=_targets(rows, fixes),
            verdicts=VERDICTS,
            answers=written,
            listings={
                name: _cells(name, files[name], lines) for name in code[:MAX_LISTINGS] if name not in shown
            },
            earlier_work=earlier,
        )

    def _submitted(self, grade: Grade) -> datetime | None:
        late, submitted = self._roster.late, grade.student.submitted
        return late.local(submitted) if late and submitted else None


def _row(check: CheckResult, marks: Mapping[str, float | None]) -> _Row:
    if check.id in marks:
        return _Row(check, "manual", marks[check.id])
    if check.extra and check.verdict == "missing":
        return _Row(check, "unattempted", check.score)
    return _Row(check, check.verdict, None if check.verdict == "grader_error" else check.score)


def _fixes(rows: list[_Row]) -> list[_Fix]:
    """Each cause of lost points once, with extra credit last."""
    failed = {
        row.check.id: row
        for row in rows
        if row.verdict not in ("passed", "unattempted", "grader_error")
        and (row.verdict != "manual" or (row.score or 0) < row.check.max_score)
    }
    fixes = []
    for cause in by_cause(row.check for row in failed.values() if row.check.verdict != "grader_error"):
        checks = (cause.check, *cause.others)
        lost = exact_sum(part for each in checks for part in (each.max_score, -(failed[each.id].score or 0)))
        fixes.append(_Fix(cause.check, cause.others, lost))
    return sorted(fixes, key=lambda fix: all(each.extra for each in (fix.check, *fix.others)))


def _targets(rows: list[_Row], fixes: list[_Fix]) -> Markup:
    """The list of every check, with the extra credit that was not attempted last, as one."""
    explained, targets = {fix.check.id for fix in fixes}, defaultdict(list)
    for row in rows:
        check, is_unattempted = row.check, row.verdict == "unattempted"
        why, figures = (
            message(check) if is_unattempted else "",
            () if check.id in explained else tuple(check.figures),
        )
        targets["" if is_unattempted else check.target].append(
            _Listed(
                check.target,
                check.title,
                check.hidden,
                check.extra,
                row.verdict,
                row.score,
                check.max_score,
                why,
                figures,
            )
        )
    names = sorted(targets, key=lambda name: not name)
    return Markup("".join(_target(name, tuple(targets[name])) for name in names))


@lru_cache(256)  # Most students have the same verdicts as many others, and these are most of a page.
def _target(name: str, checks: tuple[_Listed, ...]) -> str:
    score, points = exact_sum(each.score or 0 for each in checks), exact_sum(each.points for each in checks)
    has_failed = any(each.verdict in ("wrong", "raised", "missing", "limit") for each in checks)
    is_done = name and all(each.score == each.points for each in checks)
    state = "wrong" if has_failed else "passed" if is_done else "open"
    return fragment("target")(
        name=name, checks=checks, score=score, points=points, state=state, verdicts=VERDICTS
    )


def with_path(check: CheckResult, sources: list[str]) -> CheckResult:
    """A location names its file as messages do, but the page lists each file under its whole path."""
    if not (at := check.location) or at.file in sources:
        return check
    path = next((path for path in sources if path.endswith(f"/{at.file}")), at.file)
    return replace(check, location=replace(at, file=path))


def _answers(rows: list[_Row], files: Mapping[str, bytes], sources: list[str]) -> list[Answer]:
    checks = (row.check for row in rows if row.check.verdict == "manual")
    return list(dict.fromkeys(answer for check in checks for answer in answers_of(check, files, sources)))


def _cells(name: str, data: bytes, marked: list[Line]) -> list[tuple[int, Markup]]:
    """A file's code. A notebook's lines are numbered within each cell, as messages number them."""
    cells = notebook_cells(data) if ".ipynb" in name.lower() else []
    lines = defaultdict(list)
    for file, cell, line in marked:
        lines[file, cell].append(line)
    parts, room = [], MAX_CHARACTERS
    for cell, kind, text in cells or [(0, "code", file_text(data))]:
        if kind == "code" and text.strip() and room > 0:
            parts.append((cell, listing(text, lines[name, cell], f"{name}:{cell}:", room)))
            room -= len(text)
    return parts


def _seal(inputs: bytes, body: bytes) -> bytes:
    return b"<!-- %s -->\n" % hashlib.sha256(inputs + body).hexdigest()[:24].encode()
