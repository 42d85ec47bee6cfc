"""Proves, before an assignment leaves the course, that its checks work and that the reference passes them."""

from fairmark.core.errors import GraderError
from fairmark.grading.grader import Grader
from fairmark.submission.samples import reference_submission


def rehearse(grader: Grader) -> None:
    result = grader.grade(reference_submission(grader.assignment))
    for check, outcome in zip(grader.checks, result.checks, strict=True):
        if outcome.verdict == "grader_error":
            raise GraderError(outcome.message)
        if outcome.verdict not in ("passed", "manual"):
            raise GraderError(f"{check.place}: the reference fails this check. {outcome.message}")
