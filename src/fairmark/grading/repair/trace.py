"""The short trace of a failing call, for a function that no edit mends."""

from contextlib import closing

from fairmark.core.result import FailureDetail, Step
from fairmark.core.text import printable, shorten
from fairmark.grading.repair.screen import Probe, Screen
from fairmark.grading.repair.subject import Allowance, Subject
from fairmark.sandbox.inside import tracing


def trace_of(subject: Subject, probe: Probe, failure: FailureDetail, allowance: Allowance) -> list[Step]:
    """The steps of the call that `failure` shows, or none if that call is not where it went wrong."""
    # One draw says nothing of a distribution, and a call that is right by itself nothing of the others.
    if failure.earlier or not failure.call or (failure.times and not failure.trouble):
        return []
    with subject.attempt({}, allowance) as attempt, closing(Screen(attempt, allowance)) as screen:
        leg = screen.leg_up_to(probe, failure.call)
        if leg is None:
            return []
        found = screen.ask(0, leg, list[tracing.Traced], tracing.trace, leg.requests) or []
        steps = []
        for label, line, changed, skipped, is_cut in found[: tracing.MAX_STEPS]:
            if where := attempt.runner.code_line(label, line):
                values = [(_tame(name), _tame(value)) for name, value in changed[: tracing.MAX_CHANGES]]
                steps.append(Step(where, values, max(skipped, 0), is_cut))
    return steps if len(steps) > 1 else []  # One line alone would only repeat the result.


def _tame(text: str) -> str:
    return printable(shorten(" ".join(text.split("\n")), 2 * tracing.VALUE_WIDTH))
