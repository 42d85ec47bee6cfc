"""The result of grading one submission, as it is stored."""

import sys
from typing import Literal

import msgspec

from fairmark.core.errors import FairmarkError

FORMAT = 1

Verdict = Literal["passed", "wrong", "raised", "missing", "limit", "manual", "grader_error"]


class Share(msgspec.Struct):
    """One row of a failed distribution check."""

    outcome: str
    expected: float
    observed: float


class CodeLine(msgspec.Struct):
    label: str  # The file's name, or "work.ipynb cell 3".
    line: int
    text: str


class Location(msgspec.Struct, omit_defaults=True):
    """A line of the submission. In a notebook it is counted from the top of its cell."""

    file: str
    line: int
    cell: int | None = None


class Cells(msgspec.Struct):
    """Some cells of a notebook that was handed in."""

    file: str
    numbers: list[int]  # From 1, among all its cells.


class Step(msgspec.Struct, omit_defaults=True):
    """One line that ran, in the trace of a failing call."""

    where: CodeLine
    changed: list[tuple[str, str]] = []  # Each variable that it changed, with the new value as Python.
    skipped: int = 0  # How many steps are left out before this one.
    is_cut: bool = False  # The call went on for too long to follow any further.


class Trouble(msgspec.Struct, omit_defaults=True):
    """Why a call gave no value."""

    kind: str  # "exception", "unsendable", "unreadable", or why the sandbox ended, such as "time".
    what: str  # Such as "raised KeyError: 'a'" or "ran past the time limit".
    error: str = ""  # The name of an exception's class.
    where: CodeLine | None = None
    origin: str = ""  # The skipped statement that should have bound a missing name.
    seconds: float = 0  # The time limit that it ran past, unless an earlier timeout had shortened that.
    setting: str = ""  # Where staff set that limit.
    callers: list[CodeLine] = []  # The student's lines whose calls led to `where`, the outermost first.


class FailureDetail(msgspec.Struct, kw_only=True, omit_defaults=True):
    """The facts of one failure, with calls and values as Python. `views.wording` puts them into words."""

    earlier: list[str] = []  # Calls of earlier cases, without which this one passes.
    setup: list[str] = []  # This case's files, and its calls before the last.
    call: str = ""
    times: int = 0  # How often it was made, for draws.
    verb: str = "returned"  # Or such as "printed", or "is" for an attribute.
    got: str = ""
    trouble: Trouble | None = None
    printed: str = ""  # What a call that returned None printed.
    aside: str = ""  # What else went wrong during the call.

    derived: str = ""  # The value that was compared, if it is not the one that came back.
    what: str = ""  # The check's name for that value.
    expected: str = ""  # Empty if it is secret, or if `remark` says what is wrong.
    difference: str = ""  # Where the two first differ.
    remark: str = ""  # The check's own words.
    check_raised: str = ""  # The exception that the value caused in the check's own code. For staff.

    part: str = ""  # The title of the part that failed, if the check has parts.
    lost: float = 0
    where_in_grader: str = ""  # Only if it is the reference that failed.

    def __post_init__(self) -> None:
        # msgspec omits a default only if it is the very same object. This keeps a reread result's JSON equal.
        self.verb = sys.intern(self.verb)


class CheckResult(msgspec.Struct, kw_only=True):
    """One check's verdict. Of a hidden check, students see only the title, verdict, score and hint."""

    id: str
    title: str
    target: str
    verdict: Verdict
    score: float
    max_score: float
    extra: bool = False
    hidden: bool = False
    failures: list[FailureDetail] = []
    message: str = ""  # The failures in words, once a view has filled it in; or the grader's fault.
    hint: str = ""  # If there are two, each has a line.
    mistake: str = ""  # The name of the mistake that the first hint is for.
    cause: str = ""  # Another target, which is shown to be why this check fails.
    behaviour: str = ""  # Equal for programs that fail this check alike, under one seed. For staff only.
    shares: list[Share] = []
    exact: bool = False  # Its distributions were computed, and not sampled.
    figures: list[bytes] = []  # PNG images; base64 in JSON.
    answer: Cells | None = None  # What the student wrote, if a person marks a question of a notebook.

    case: int = 0  # Which of the check's recorded cases failed.
    location: Location | None = None  # The line to look at: an edit there passes the function's checks.
    location_text: str = ""  # What that line says.
    location_is_private: bool = False  # It took a hidden check or a correct program to find, so is for staff.
    repair: str = ""  # That edit, as a unified diff. For staff only.
    repair_points: float = 0  # What this check would gain by it. For staff only.
    trace: list[Step] = []  # Of the failing call, if there is no line to show the student.

    @property
    def is_mendable(self) -> bool:
        """Whether there is code that fails, so that an edit of it might pass."""
        return self.verdict in ("wrong", "raised", "limit") and bool(self.failures)


class Result(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    assignment: str
    seed: int
    score: float
    max_score: float
    notes: list[str] = []
    checks: list[CheckResult] = []
    held: list[str] = []  # Why a person must look before the score counts. For staff only.
    leaderboard: dict[str, float] = {}  # Higher is better.
    sources: list[str] = []  # The submission's files that were graded.
    cut_off: list[int] = []  # The numbers of the top-level statements that never came to an end.
    searched: bool = False  # Whether lines and repairs have been looked for.
    provenance: dict[str, str] = {}  # Digests and versions of all that the verdicts depend on.

    @property
    def has_grader_error(self) -> bool:
        return any(check.verdict == "grader_error" for check in self.checks)

    @property
    def needs_search(self) -> bool:
        return not self.searched and any(check.is_mendable for check in self.checks)

    @property
    def has_unread_work(self) -> bool:
        """Whether it is held for a file that could not be read. That cause alone is also among the notes."""
        return any(reason in self.notes for reason in self.held)

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self), indent=1) + b"\n"

    @staticmethod
    def from_json(data: bytes) -> "Result":
        try:
            result = msgspec.json.decode(data, type=Result)
        except msgspec.DecodeError as error:
            raise FairmarkError(f"This is not a fairmark result: {error}") from None
        if result.format > FORMAT:
            raise FairmarkError(f"This result has format {result.format}; upgrade fairmark to read it.")
        return result
