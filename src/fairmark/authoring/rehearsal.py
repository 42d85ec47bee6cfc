"""Proves, before an assignment leaves the course, that its checks work and that the reference passes them."""

from fairmark.core.errors import GraderError
from fairmark.grading.grader import Grader
from fairmark.submission.files import Submission
from fairmark.submission.samples import reference_submission
from fairmark.views.wording import message


def rehearse(grader: Grader, solution: Submission | None = None) -> None:
    """A kit has no solution of its own, so it must be given one."""
    result = grader.grade(solution or reference_submission(grader.assignment))
    for check, outcome in zip(grader.checks, result.checks, strict=True):
        if outcome.verdict == "grader_error":
            raise GraderError(message(outcome))
        if outcome.verdict not in ("passed", "manual"):
            raise GraderError(f"{check.place}: the reference fails this check. {message(outcome)}")
