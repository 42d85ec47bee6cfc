"""What runs on Gradescope: `install` while the image is built, and `grade` for each submission."""

import os
import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from fairmark.authoring.rehearsal import rehearse
from fairmark.core.course import Assignment, Course
from fairmark.core.errors import FairmarkError, SubmissionRefused
from fairmark.core.files import write_atomically
from fairmark.core.result import CheckResult, Result
from fairmark.core.text import exact_sum, printable
from fairmark.grading.collect import Check
from fairmark.grading.grader import Grader
from fairmark.grading.portable import unpack
from fairmark.grading.repair.finder import Finder
from fairmark.runtime.case import derive
from fairmark.submission.files import read_submission
from fairmark.views import gradescope
from fairmark.views.lines import near_misses
from fairmark.views.wording import worded

COURSE, OPTIONS, PLACE = "course.zip", "options.json", "installed.json"
RESERVED_MB = 320  # For the grader, the warm process and Gradescope's own.
SEARCH_SECONDS = 10  # For each of two searches: the staff's and the student's.


class Options(msgspec.Struct):
    hidden: str
    minutes: float
    memory_mb: int
    confine: bool


def within_memory(assignment: Assignment, options: Options) -> Assignment:
    """With a limit that ends a greedy sandbox before the platform ends everything."""
    settings = assignment.settings
    memory = min(settings.limits.memory_mb, options.memory_mb - RESERVED_MB)
    limits = msgspec.structs.replace(settings.limits, memory_mb=memory)
    return replace(assignment, settings=msgspec.structs.replace(settings, limits=limits))


def install(root: Path, options: Options) -> None:
    """A fault should stop the build, where the instructor sees it, and not wait for a student."""

    assignment, seed, cache = unpack((root / "source" / COURSE).read_bytes(), root / "source" / "course")
    (root / "source" / PLACE).write_bytes(msgspec.json.encode((assignment.name, seed, str(cache))))
    # Images are built with other rights than they run with, so no lack of a sandbox is final here.
    with _grader(root, options, confine=None if options.confine else False) as grader:
        rehearse(grader)
        grader.reseed(seed_to_show(seed))
        grader.prepare(_is_public)
        if options.confine and not grader.launcher.confined:
            print(
                "WARNING: code could not be confined during this build. Try a submission before students do."
            )
    print(f"The reference passes every check of {assignment.name}.")


def seed_to_show(seed: int) -> int:
    """Students can resubmit with each failing case pasted in, so the cases that they see earn nothing."""
    return derive(seed, "shown")


def _is_public(check: Check) -> bool:
    return not check.hidden


def _grader(root: Path, options: Options, confine: bool | None) -> Grader:

    name, seed, cache = msgspec.json.decode((root / "source" / PLACE).read_bytes())
    assignment = within_memory(Course(root / "source" / "course").assignment(name), options)
    return Grader(assignment, seed, confine=confine, private=[root], cache=Path(cache))


class _Run:
    """results.json always tells the truth about a run that ends at that moment."""

    def __init__(self, root: Path, options: Options) -> None:
        self.root, self.options = root, options
        self.checks: dict[str, CheckResult] = {}

    def grade(self) -> None:

        signal.signal(signal.SIGTERM, self.time_is_up)
        grader = _grader(self.root, self.options, self.options.confine)
        try:
            submission = read_submission(self.root / "submission", grader.assignment.settings.provides)
        except SubmissionRefused as error:
            self.write(gradescope.notice(gradescope.UNREAD, [printable(str(error))]), last=True)
            return
        with grader:
            for check in grader.checks:
                self.checks[check.id] = check.unjudged("manual" if check.manual else "grader_error")
            result = grader.grade(submission, report=self.report)
            self.write(gradescope.results(result, None, self.options.hidden), last=True)
            Finder(grader).add_lines(submission, result, SEARCH_SECONDS)
            _tell_staff(result)
            grader.reseed(seed_to_show(grader.seed))
            shown = grader.grade(submission, _is_public)
            Finder(grader, public_only=True).add_lines(submission, shown, SEARCH_SECONDS)
            self.write(gradescope.results(result, shown, self.options.hidden))

    def report(self, check: CheckResult) -> None:
        self.checks[check.id] = check
        self.write_so_far(gradescope.OUR_FAULT)

    def time_is_up(self, *_: object) -> None:
        self.write_so_far(gradescope.OUT_OF_TIME)
        os._exit(1)  # The warm process ends the sandboxes when its grader has gone.

    def write_so_far(self, alarm: str) -> None:
        checks = list(self.checks.values())
        score = exact_sum(check.score for check in checks)
        result = Result(assignment="", seed=0, score=score, max_score=0, checks=checks)
        self.write(gradescope.results(result, None, self.options.hidden, alarm))

    def write(self, page: dict[str, Any], last: bool = False) -> None:
        if last:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
        write_atomically(self.root / "results" / "results.json", msgspec.json.encode(page))


def _tell_staff(result: Result) -> None:
    """Only staff see what is printed."""
    print(*(f"{name}: {value}" for name, value in result.provenance.items()), *result.held, sep="\n")
    for check in worded(result).checks:
        if check.message:
            print(printable(f"\n{check.id}: {check.verdict}\n{check.message}"), flush=True)
    for miss in near_misses(result):
        print(printable(f"\n{miss.title}\n{miss.repair}"), flush=True)


def main(step: str, folder: str) -> None:
    root = Path(folder).resolve()
    options = msgspec.json.decode((root / "source" / OPTIONS).read_bytes(), type=Options)
    try:
        install(root, options) if step == "install" else _Run(root, options).grade()
    except FairmarkError as error:
        sys.exit(f"fairmark: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
