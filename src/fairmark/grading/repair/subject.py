"""The submission that is searched, and how much a search may spend on running edits of it."""

import time
from collections.abc import Collection
from dataclasses import dataclass

from fairmark.grading.attempt import Attempt, Context
from fairmark.grading.repair.program import Program, Texts
from fairmark.runtime.case import Files
from fairmark.runtime.runner import Box, Runner
from fairmark.sandbox.host.process import Ended, pickled_call
from fairmark.sandbox.inside import fence
from fairmark.sandbox.wire.messages import Reply, Request

# A step takes about a tenth of a microsecond.
SANDBOX_STEPS = 60_000
EXCHANGE_STEPS = 600


class Spent(BaseException):
    """The search may go no further. It passes through a check's `except Exception`."""


@dataclass
class Allowance:
    """Work is counted in steps, so that the same program gets the same line on a busy machine."""

    steps: int
    seconds: float  # Of the sandboxes' CPU time, for slow work that few steps stand for.
    deadline: float  # By the monotonic clock, for someone who is waiting.

    def spend(self, steps: int = 0, seconds: float = 0) -> None:
        """A sandbox reports some of these, so none may be negative."""
        self.steps -= max(steps, 0)
        self.seconds -= seconds if seconds > 0 else 0

    @property
    def time_left(self) -> float:
        return min(self.seconds, self.deadline - time.monotonic())

    def require(self) -> None:
        if self.steps <= 0 or self.time_left <= 0:
            raise Spent


@dataclass
class Subject:
    context: Context
    program: Program
    cut_off: Collection[int]  # The top-level statements that never came to an end when it was graded.

    def attempt(self, texts: Texts, allowance: Allowance) -> Attempt:
        """An attempt by the program with these texts for its functions."""
        package = self.program.edited(texts)
        runner = _Metered(self.context.launcher, package, self.context.assignment.settings)
        runner.cut, runner.allowance = set(self.cut_off), allowance
        return Attempt(self.context, package, runner=runner)


class _Metered(Runner):
    """Pays for each sandbox and each load."""

    allowance: Allowance

    def open(self, changes: Files, script: bool = False) -> Box:
        self.allowance.require()
        self.allowance.spend(SANDBOX_STEPS)
        box = super().open(changes, script)
        if not self.launcher.confined:
            box.sandbox.begin(pickled_call(fence.put_up))
        return box

    def run_top_level(self, box: Box, request: Request, seconds_each: float, seconds_in_all: float) -> Reply:
        before, left = self.load_seconds, max(self.allowance.time_left, 0)
        try:
            return super().run_top_level(box, request, min(seconds_each, left), min(seconds_in_all, left))
        finally:
            self.allowance.spend(seconds=self.load_seconds - before)

    def cut_off(self, box: Box, ended: Ended) -> None:
        raise Spent
