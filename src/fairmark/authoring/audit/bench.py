"""What all parts of an audit share: a way to grade many programs, and a way to say what was found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from fairmark.core.errors import FairmarkError, GraderError
from fairmark.core.result import CheckResult, Result
from fairmark.core.text import shorten
from fairmark.grading.grader import Grader
from fairmark.grading.pool import run_parallel
from fairmark.submission.files import Submission
from fairmark.views.progress import Progress
from fairmark.views.wording import message

Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass
class Finding:
    claim: str
    problems: list[str] = field(default_factory=list)  # Empty if the claim holds.
    remarks: list[str] = field(default_factory=list)  # Shown either way.


@dataclass
class Bench:
    grader: Grader
    jobs: int

    def each(self, title: str, work: Callable[[Item], Value], items: Sequence[Item]) -> list[Value]:
        """`work` on each item, in parallel. What a worker learns of stray checks is kept."""
        strays = self.grader.context.varying

        def job(at: int) -> tuple[Value, set[str]]:
            return work(items[at]), self.grader.context.varying

        values = {}
        with Progress() as progress:
            if items:
                progress.stage(title, len(items))
            for at, done in run_parallel(job, range(len(items)), self.jobs):
                if isinstance(done, Exception):
                    raise done if isinstance(done, FairmarkError) else GraderError(f"{title}: {done!r}")
                values[at] = done[0]
                strays |= done[1]
                progress.advance()
        return [values[at] for at in range(len(items))]

    def grade(self, title: str, submissions: Sequence[Submission]) -> list[Result]:
        return self.each(title, self.grader.grade, submissions)


def failures(result: Result) -> list[CheckResult]:
    """Every check that did not pass, faults of the grader's included."""
    return [check for check in result.checks if check.verdict not in ("passed", "manual")]


def described(who: str, check: CheckResult) -> str:
    return f"{who}: {check.id} is {check.verdict}.\n{shorten(message(check), 600)}"


def grader_errors(who: str, result: Result) -> Iterator[str]:
    return (described(who, check) for check in result.checks if check.verdict == "grader_error")
