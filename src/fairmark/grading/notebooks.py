"""Checks a notebook in one run of its cells, though its public and hidden checks lie side by side.

Code that has seen a hidden check's inputs could repeat them in whatever a student is shown. So from the first
hidden check on, a public check may only pass in silence. If there is more to tell, it comes from a second
run, which no hidden check has touched.
"""

from collections.abc import Iterable
from contextlib import suppress

from fairmark.grading.attempt import Attempt, Context, Outcome
from fairmark.grading.collect import Check
from fairmark.grading.records import Record
from fairmark.runtime.failure import Failure
from fairmark.runtime.runner import Restart
from fairmark.submission.package import Package


def in_running_order(checks: Iterable[Check], package: Package) -> list[Check]:
    """Public checks of modules, then each notebook's from top to bottom, then hidden checks of modules."""

    def place(check: Check) -> tuple[int, str, int, bool]:
        if work := package.work_for(check.target):
            return 1, work.path, work.end_of(check.target), check.hidden
        return 2 * check.hidden, "", 0, False

    return sorted(checks, key=place)


class NotebookAttempt(Attempt):
    def __init__(self, context: Context, package: Package) -> None:
        super().__init__(context, package)
        self.public: Attempt | None = None  # The second run.
        self.untold: dict[str, str] = {}  # By notebook: the last target before which a cell failed, untold.

    def __exit__(self, *details: object) -> None:
        try:
            for target in self.untold.values() if details[0] is None else ():
                self.tell_of_cells(target)
        finally:
            if self.public:
                self.public.student.close()
                self.public.reference.close()
            super().__exit__(*details)

    def judge(self, check: Check, record: Record) -> Outcome:
        if not check.hidden and (self.public or (self.runner.in_hidden_checks and record.keeps_figures)):
            return self.second_run().judge(check, record)
        outcome = super().judge(check, record)
        if self.runner.has_untold_skips and (work := self.runner.package.work_for(check.target)):
            self.untold[work.path], self.runner.has_untold_skips = check.target, False
        if (
            self.runner.in_hidden_checks
            and not check.hidden
            and (outcome.faults or outcome.case.card.figures)
        ):
            return self.second_run().judge(check, record)
        return outcome

    def second_run(self) -> Attempt:
        if not self.public:
            self.public = Attempt(self.context, self.runner.package)
            self.public.held, self.public.runner.remarks = self.held, self.runner.remarks
        self.public.runner.reference_seconds = self.runner.reference_seconds
        return self.public

    def tell_of_cells(self, target: str) -> None:
        """Run the cells as far as this target, for the notes on those that fail."""
        student, work = self.second_run().student, self.runner.package.work_for(target)
        assert work
        self.student.close()
        with suppress(Failure):
            while not (
                student.box and student.box.work is work and student.box.cells_run >= work.end_of(target)
            ):
                with suppress(Restart):
                    student.open(work, target)
