"""A student's own page."""

import base64
import hashlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from fairmark.core.result import CheckResult, Result
from fairmark.core.text import exact_sum, shorten
from fairmark.gradebook.grades import Grade
from fairmark.gradebook.roster import Roster
from fairmark.submission.files import Submission
from fairmark.submission.notebook import code_cells
from fairmark.views.pages import TEMPLATES, template
from fairmark.views.public import for_student

MAX_CHARACTERS = 100_000  # Of one file.
MAX_LISTINGS = 20
VERDICTS = {
    "passed": "Passed",
    "wrong": "Wrong result",
    "raised": "Raised an error",
    "missing": "Missing",
    "limit": "Hit a limit",
    "manual": "Marked by the course staff",
    "grader_error": "Not checked",
}


@dataclass
class _Listing:
    name: str
    text: str
    numbers: str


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
        # The files of a student who is not in this download are only in the page that they have.
        listings = b"" if submission or refusal or not grade.student.has_files else _listings_in(page)
        body = self._render(grade, public, submission, refusal, listings.decode(errors="replace"))
        return body + _seal(inputs, body)

    def _render(
        self, grade: Grade, result: Result | None, submission: Submission | None, refusal: str, earlier: str
    ) -> bytes:
        checks = result.checks if result else []
        marked = {check.id: grade.manual.get(check.id) for check in self._roster.manual} | grade.replaced
        targets: dict[str, list[tuple[CheckResult, str, float | None, str]]] = defaultdict(list)
        for check in checks:
            verdict, score = check.verdict, None if check.verdict == "grader_error" else check.score
            if check.id in marked:
                verdict, score = "manual", marked[check.id]
            # One mistake fails several checks, and its hint is given once.
            is_repeat = check.hint and any(check.hint == earlier[3] for earlier in targets[check.target])
            targets[check.target].append((check, verdict, score, "" if is_repeat else check.hint))
        files = submission.files if submission else {}
        # Written answers are shown beside the code, for whoever marks them.
        written = (name for name in files if name.rpartition("/")[2] in targets and b"\0" not in files[name])
        names = (
            [name for name in dict.fromkeys([*result.sources, *written]) if name in files] if result else []
        )
        return template("feedback")(
            roster=self._roster,
            grade=grade,
            manual=exact_sum(grade.manual.values()),
            extra=exact_sum(marked.get(check.id, check.score) or 0 for check in checks if check.extra),
            refusal=refusal,
            notes=result.notes if result else [],
            targets=targets,
            verdicts=VERDICTS,
            listings=[_listing(name, files[name]) for name in names[:MAX_LISTINGS]],
            earlier_listings=earlier,
            base64=lambda data: base64.b64encode(data).decode(),
        )


def _listing(name: str, data: bytes) -> _Listing:
    """A notebook's lines are numbered within each cell, as messages number them."""
    cells = [(0, data.decode("utf-8-sig", errors="replace"))]
    if name.lower().endswith(".ipynb"):
        with suppress(Exception):  # nbformat raises many kinds. The checks say that it is not a notebook.
            cells = code_cells(data)
    lines: list[str] = []
    numbers: list[str] = []
    for cell, text in cells:
        if cell:
            lines += ["", f"# Cell {cell}"][not lines :]
            numbers += [""] * (len(lines) - len(numbers))
        lines += text[: MAX_CHARACTERS + 1].rstrip().replace("\r\n", "\n").replace("\r", "\n").split("\n")
        numbers += map(str, range(1, len(lines) - len(numbers) + 1))
    text = "\n".join(lines)
    if len(text) > MAX_CHARACTERS:
        text = text[:MAX_CHARACTERS] + "\n[The rest is not shown.]"
    return _Listing(shorten(name, 200), text, "\n".join(numbers[: text.count("\n") + 1]))


def _listings_in(page: bytes) -> bytes:
    start, end = page.find(b"<section>\n<h2>Your <code>"), page.rfind(b"</main>")
    return page[start:end] if 0 <= start < end else b""


def _seal(inputs: bytes, body: bytes) -> bytes:
    return b"<!-- %s -->\n" % hashlib.sha256(inputs + body).hexdigest()[:24].encode()
