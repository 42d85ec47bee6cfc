"""The part of `grade` that comes after the grades: it adds lines and repairs to the stored results."""

from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import groupby

from fairmark.classroom.folder import CannotWrite
from fairmark.classroom.run import Outcome, Outcomes, Run
from fairmark.grading.grader import Grader
from fairmark.grading.pool import run_parallel
from fairmark.grading.repair.finder import Finder

MAX_BATCH = 25  # Programs that fail alike go to one worker, which searches the same code only once.


def unsearched(run: Run) -> list[int]:
    """The students whose results wait for a search, with those who fail alike side by side."""
    waiting = (
        index
        for index, outcome in enumerate(run.outcomes)
        if outcome.unsearched and outcome.standing.student.id not in run.absent
    )
    return sorted(waiting, key=lambda index: run.outcomes[index].unsearched)


def search_here(run: Run, waiting: list[int], grader: Grader, jobs: int) -> Outcomes:
    finder = Finder(grader)
    finder.prepare()

    def search(index: int) -> Outcome | Exception:
        submission, result = run.read(index), run.stored(index)
        if isinstance(submission, Outcome) or result is None:
            return run.outcomes[index]
        try:
            finder.add_lines(submission, result)
        except Exception as error:  # The others in the batch go on.
            return error
        return run.keep(index, submission, result)

    for batch, outcomes in run_parallel(lambda batch: list(map(search, batch)), _batches(run, waiting), jobs):
        yield from zip(
            batch, [outcomes] * len(batch) if isinstance(outcomes, Exception) else outcomes, strict=True
        )


def _batches(run: Run, waiting: list[int]) -> Iterator[list[int]]:
    for _, group in groupby(waiting, lambda index: run.outcomes[index].unsearched):
        alike = list(group)
        yield from (alike[start : start + MAX_BATCH] for start in range(0, len(alike), MAX_BATCH))


def collect_searches(run: Run, outcomes: Outcomes, advance: Callable[[], None]) -> list[str]:
    """Gives the searches that failed, in words. Their grades stand, and the next run tries them again."""
    problems = []
    with closing(outcomes):
        for index, outcome in outcomes:
            if isinstance(outcome, CannotWrite):
                raise outcome
            if isinstance(outcome, Exception):
                student = run.outcomes[index].standing.student.id
                problems.append(f"The search failed for {student}, whose grade stands: {outcome!r}")
            advance()
    return problems
