"""Takes a sandbox through a notebook's cells, as far as the question that is being checked."""

from contextlib import suppress

from fairmark.runtime.failure import Failure
from fairmark.runtime.runner import IMPORT_SECONDS, LOAD_SECONDS_IN_ALL, LOAD_SEED, MAX_CUTS, Box, Runner
from fairmark.sandbox.host.process import Budget, Ended, pickled_call
from fairmark.sandbox.inside import cells, changes
from fairmark.sandbox.wire.kind import Garbled
from fairmark.sandbox.wire.messages import Request, Returned, unpack
from fairmark.submission.cells.work import Work

# A statement has `cell_seconds`, and so many times what the reference takes for the same question. In case
# it has been moved, it has at least the second multiple of the reference's slowest question.
OWN_MULTIPLE, SLOWEST_MULTIPLE = 10, 3
UNTIMED_SECONDS = 1800  # For a statement of the reference's.
INSPECTION_SECONDS = 10


def can_go_on(runner: Runner, box: Box, work: Work, target: str) -> bool:
    """Whether this sandbox can come to the state that a new one would have at the target's end."""
    end = work.end_of(target)
    if box.work is not work or box.cells_run > end:
        return False
    return box.cells_run == end or is_unchanged(runner, box)


def is_unchanged(runner: Runner, box: Box) -> bool:
    """Whether the checks have left the notebook's objects as they found them."""
    box.sandbox.budget = Budget(INSPECTION_SECONDS)
    with suppress(Ended, Garbled):
        reply = unpack(runner.exchange(box, Request(pickled_call(changes.is_unchanged))))
        return isinstance(reply, Returned) and reply.value is True
    return False


def run_to(runner: Runner, box: Box, work: Work, target: str) -> None:
    """Run the cells that are still to come, a question at a time."""
    end = work.end_of(target)
    for stop in sorted({*work.end_numbers.values(), end}):
        if stop <= end and (stop > box.cells_run or not box.work):
            _run(runner, box, work, stop)


def _run(runner: Runner, box: Box, work: Work, stop: int) -> None:
    package, settings, paces = runner.package, runner.settings, runner.reference_seconds
    questions = [name for name, number in work.end_numbers.items() if number == stop] or [""]
    allowed = most = float(UNTIMED_SECONDS)
    if paces is not None:
        own = OWN_MULTIPLE * sum(paces.get(name, 0) for name in questions)
        allowed = settings.limits.cell_seconds + max(own, SLOWEST_MULTIPLE * max([0, *paces.values()]))
        most = 4 * allowed + IMPORT_SECONDS
        in_all = LOAD_SECONDS_IN_ALL + 4 * (settings.limits.cell_seconds + OWN_MULTIPLE * sum(paces.values()))
        if runner.cuts > MAX_CUTS or runner.load_seconds > in_all:
            raise Failure(f"The cells of {work.source.name} take too long, up to this question.", "limit")
    by_label = package.statement_numbers(work.source)
    numbers = range(box.cells_run + 1, stop + 1)
    todo = [by_label[label] for number in numbers if (label := work.label(number)) in by_label]
    message = pickled_call(cells.run, package.names[work.source], todo, settings.before_cell)
    started = runner.load_seconds
    reply = runner.run_top_level(box, Request(message, LOAD_SEED, starts_case=True), allowed, most)
    if not isinstance(reply, Returned):  # A cell's own errors are caught one by one.
        box.sandbox.close()
        advice = " Does it change what `before_cell` needs?" if settings.before_cell else ""
        raise Failure(f"The cells of {work.source.name} could not be run.{advice}", "raised")
    box.work, box.cells_run = work, stop
    box.loaded.add(work.source)
    runner.cell_seconds.update(dict.fromkeys(questions, max(reply.seconds, runner.load_seconds - started)))
