"""Grades submissions to one assignment. Checks are collected once and recorded once for them all."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from fairmark.core.course import KIT_RECORDING, Assignment
from fairmark.core.errors import GraderError
from fairmark.core.result import CheckResult, Result
from fairmark.core.text import exact_sum, printable, shorten
from fairmark.grading.provenance import as_they_are_now, other_files, provenance
from fairmark.grading.reads import noting_reads
from fairmark.sandbox.host.launcher import Launcher
from fairmark.submission.files import Submission
from fairmark.submission.package import Package
from fairmark.submission.starter import Starter, read_starters, with_helpers

# pytest is imported only once the warm process has been started, so that the two load side by side.
if TYPE_CHECKING:
    from fairmark.grading.attempt import Context
    from fairmark.grading.cache import RecordingCache
    from fairmark.grading.collect import Check
    from fairmark.grading.records import Record, Recording
    from fairmark.submission.samples import Sample

SERIAL_SECONDS = 0.3  # Recording that takes longer than this is worth starting workers for.


class Grader:
    """`confine` and `private` are the launcher's. `cache` is a folder that keeps the recording between runs.
    Without `hints`, known mistakes are neither studied nor shrunk for. `items` are pytest's, if it has
    already collected the checks."""

    def __init__(
        self,
        assignment: Assignment,
        seed: int,
        *,
        confine: bool | None = True,
        private: Iterable[Path] = (),
        cache: Path | None = None,
        hints: bool = True,
        items: Sequence[Any] = (),
    ) -> None:
        self.assignment, self.seed, self.confine, self.private = assignment, seed, confine, list(private)
        self.cache, self.hints, self.items = cache, hints, items
        self.other_files: dict[str, str] = {}  # Digests of what the graders read outside the assignment.
        self._states: dict[tuple[str, ...], dict[str, str]] = {}

    def __enter__(self) -> Self:
        self.launcher = Launcher(self.assignment, self.confine, self.private)
        return self

    def __exit__(self, *_: object) -> None:
        self.launcher.close()
        if "fairmark.grading.collect" in sys.modules and not self.items:
            from fairmark.grading.collect import forget_modules

            forget_modules(self.assignment)

    def reseed(self, seed: int) -> None:
        self.seed = seed
        for name in ("context", "recording", "_shelf"):
            vars(self).pop(name, None)

    @property
    def provenance(self) -> dict[str, str]:
        return self._digests | {"seed": str(self.seed)}

    def provenance_now(self, earlier: Result) -> dict[str, str]:
        """Today's state of all that an earlier result rests on, other than its submission."""
        keys = tuple(earlier.provenance)
        if keys not in self._states:
            self._states[keys] = as_they_are_now(self.assignment.root, keys)
        return self.provenance | self._states[keys]

    @cached_property
    def _digests(self) -> dict[str, str]:
        return provenance(self.assignment)

    @cached_property
    def starters(self) -> list[Starter]:
        return read_starters(self.assignment)

    @cached_property
    def checks(self) -> list["Check"]:
        from fairmark.grading.collect import collect, read_check

        for name in self.assignment.settings.public:
            if not (self.assignment.root / name).exists():
                raise self.assignment.slip(name, f"{name} does not exist. Does `fairmark build` make it?")
        given = [read_check(item, self.assignment, self.starters) for item in self.items]
        with self._noting_reads():
            return given or collect(self.assignment, self.starters)

    @contextmanager
    def _noting_reads(self) -> Iterator[None]:
        read: set[Path] = set()
        with noting_reads(self.assignment.root, read):
            yield
        self.other_files |= other_files(self.assignment, read)

    def package(self, submission: Submission) -> Package:
        return Package(submission, self.starters, self.assignment.settings)

    @cached_property
    def context(self) -> "Context":
        from fairmark.grading.attempt import Context
        from fairmark.submission.samples import reference_submission

        solution = None
        if not self.assignment.is_kit:
            starters = with_helpers(self.assignment, self.starters)
            solution = Package(reference_submission(self.assignment), starters, self.assignment.settings)
        return Context(self.assignment, self.starters, self.launcher, self.seed, solution)

    @cached_property
    def _shelf(self) -> "RecordingCache | None":
        from fairmark.grading.cache import RecordingCache

        key = (self.provenance, self.hints, sys.flags.hash_randomization)
        return (
            RecordingCache(self.cache, self.assignment.name, key)
            if self.cache and not self.assignment.is_kit
            else None
        )

    @cached_property
    def recording(self) -> "Recording":
        from fairmark.grading.records import load_recording

        if self.assignment.is_kit:
            return load_recording((self.assignment.graders / KIT_RECORDING).read_bytes())
        recording, read = self._shelf.load() if self._shelf else ({}, {})
        if read != as_they_are_now(self.assignment.root, read):
            return {}
        self.other_files |= read
        return recording

    def unrecorded(self, only: Callable[["Check"], bool] | None = None) -> list["Check"]:
        return [
            check
            for check in filter(only, self.checks)
            if not check.manual and check.id not in self.recording
        ]

    def prepare(self, only: Callable[["Check"], bool] | None = None, jobs: int | None = None) -> None:
        """Do now, before workers are forked, all that they would otherwise each do."""
        from fairmark.grading import verdicts  # noqa: F401
        from fairmark.grading.pool import available_cores, run_parallel

        targets = list(dict.fromkeys(check.target for check in self.unrecorded(only)))
        _ = self.context, self._digests
        self.launcher.settle()
        if not targets:
            return
        deadline = time.monotonic() + SERIAL_SECONDS
        while targets and time.monotonic() < deadline:
            self.recording.update(self._record_target(targets.pop()))

        def work(target: str) -> tuple["Recording", dict[str, str]]:
            return self._record_target(target), self.other_files

        for target, done in run_parallel(work, targets, jobs or available_cores()):
            if isinstance(done, Exception):
                raise done if isinstance(done, GraderError) else GraderError(f"{target}: {done!r}")
            self.recording.update(done[0])
            self.other_files |= done[1]
        self.save()

    def save(self) -> None:
        if self._shelf:
            self._shelf.save(self.recording, self.other_files)

    def record(self, check: "Check") -> "Record":
        if check.id not in self.recording:
            self.recording.update(self._record_target(check.target))
        return self.recording[check.id]

    def _record_target(self, target: str) -> "Recording":
        from fairmark.grading.recorder import Mistake, record_checks

        if self.assignment.is_kit:
            raise GraderError(
                f"A check of {target} is not in the kit's recording. Get a new copy of the kit."
            )
        samples = (sample for sample in self._samples if sample.target == target)
        mistakes = [Mistake(sample.name, sample.hint, self.package(sample.submission)) for sample in samples]
        checks = self.unrecorded(lambda check: check.target == target)
        with self._noting_reads():
            return record_checks(self.context, checks, mistakes)

    @cached_property
    def _samples(self) -> list["Sample"]:
        from fairmark.submission.samples import mistake_samples

        return mistake_samples(self.assignment) if self.hints else []

    def grade(
        self,
        submission: Submission,
        only: Callable[["Check"], bool] | None = None,
        report: Callable[[CheckResult], object] | None = None,
    ) -> Result:
        """`only` selects checks, and is asked just before each would run. `report` sees each result."""
        from fairmark.grading.attempt import Attempt
        from fairmark.grading.verdicts import Verdicts

        self.launcher.settle()
        package, results = self.package(submission), {}
        with Attempt(self.context, package) as attempt:
            verdicts = Verdicts(attempt, self.checks, self.record)
            for check in filter(only, sorted(self.checks, key=lambda check: check.hidden)):
                results[check] = verdicts.explained(check)
                if report:
                    report(results[check])
        checks = [results[check] for check in self.checks if check in results]
        held = list(dict.fromkeys(attempt.held.values()))
        if package.lacks_work or any(check.verdict == "missing" for check in checks):
            held += package.unread
        return Result(
            assignment=self.assignment.name,
            seed=self.seed,
            score=exact_sum(check.score for check in checks),
            max_score=exact_sum(check.max_score for check in checks if not check.extra),
            notes=list(map(printable, attempt.runner.notes)),
            checks=checks,
            held=[printable(shorten(reason, 600)) for reason in held],
            leaderboard={} if held else verdicts.leaderboard,
            sources=list(map(printable, package.sources)),
            provenance=self.provenance | self.other_files | {"submission": submission.digest()},
        )
