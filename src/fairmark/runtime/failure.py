"""How a check fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Final

from fairmark.core.result import Share, Verdict

NOTHING: Final = object()


@dataclass(eq=False)
class Failure(BaseException):
    """The student's fault. The engine puts the calls that led to it in front of `message`.

    It is not an `Exception`, so that a grader's `except Exception` cannot turn it into a pass.
    """

    message: str
    verdict: Verdict = "wrong"
    # What the student's code did, as a plain value. Two programs that make the same mistake give the
    # same evidence, however they are written; hints are matched on it. By default it is the message.
    evidence: object = NOTHING
    # For a statistical rejection: each outcome's observed share, matched to mistakes within sampling
    # error. A failure that has a profile is never tried again.
    profile: Mapping[str, float] | None = None
    shares: Sequence[Share] = field(default_factory=tuple)  # Shown as a table or a chart.
    # When `subject` is the very object that a call returned, the text reads
    # "f(1) returned 2{message}", so the message should go on from there: "; expected 3."
    subject: object = NOTHING

    def __str__(self) -> str:
        return self.message
