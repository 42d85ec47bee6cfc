"""How a check fails."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final

from fairmark.core.result import Share, Trouble, Verdict

NOTHING: Final = object()


@dataclass(eq=False)
class Failure(BaseException):
    """The student's fault. The engine adds the calls that led to it.

    It is not an `Exception`, so that a grader's `except Exception` cannot turn it into a pass.
    """

    message: str = ""  # The check's own words.
    verdict: Verdict = "wrong"
    # What the student's code did, as a plain value. Two programs that make the same mistake give the
    # same evidence, however they are written; hints are matched on it. By default it is the message.
    evidence: object = NOTHING
    # For a statistical rejection: each outcome's observed share, matched to mistakes within sampling
    # error. A failure that has a profile is never tried again.
    profile: Mapping[str, float] | None = None
    shares: Sequence[Share] = ()  # Shown as a table or a chart.

    # For a comparison. These are as in `FailureDetail`.
    subject: object = NOTHING  # The value that was found wrong.
    what: str = ""
    expected: str = ""
    difference: str = ""

    trouble: Trouble | None = None  # Why the last call gave no value.

    def __str__(self) -> str:
        return self.trouble.what if self.trouble else self.message or f"expected {self.expected}"


class Unavailable(Failure):
    """There is no code to call, so the message stands without the call."""


class ReferenceFailed(Exception):
    """Its text quotes the solution, so only authors may see it."""
