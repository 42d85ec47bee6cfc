"""Tests the search for a line on mutants, whose faulty line is known."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from fairmark.authoring.audit.bench import Finding
from fairmark.authoring.audit.mutation import Mutant
from fairmark.core.result import CheckResult
from fairmark.core.text import plural
from fairmark.grading.repair.finder import Finder
from fairmark.grading.repair.job import Repair
from fairmark.submission.files import Submission


class Named(NamedTuple):
    """A line that the search named for a mutant."""

    is_public: bool  # A kit names it too.
    is_mutated: bool
    is_right: bool  # It is the mutated line, or its edit passes every check of the assignment.
    repair: str


def name_line(finder: Finder, mutant: Mutant, submission: Submission, failure: CheckResult) -> Named | None:
    """The line that a student would be shown for this failure or, failing that, the one that staff would."""
    search = finder.search(submission, [failure])
    public = None if failure.hidden else search.public.get(failure.target)
    if not (repair := public or search.whole.get(failure.target)):
        return None
    location, _ = repair.function.location(repair.line)
    is_mutated = (location.file, location.line) == (mutant.file, mutant.line)

    def passes(repair: Repair) -> bool:
        texts = search.subject.program.files(repair.texts)
        mended = Submission(submission.files | {name: text.encode() for name, (_, text) in texts.items()})
        return not finder.grader.first_failure(mended, finder.grader.checks)

    return Named(
        bool(public), is_mutated, is_mutated or passes(repair), search.subject.program.diff(repair.texts)
    )


def lines_found(named: Sequence[tuple[str, Named | None]]) -> Iterator[Finding]:
    """From each caught mutant's description, with its line."""
    lines = [line for _, line in named if line]
    if not named:
        return
    public, mutated = sum(line.is_public for line in lines), sum(line.is_mutated for line in lines)
    wrong = [
        f"The line that is named is not the one at fault. Add a public check that tells them apart.\n"
        f"{mutant}\nThe search found:\n{line.repair.rstrip()}"
        for mutant, line in named
        if line and not line.is_right
    ]
    yield Finding(
        f"{len(lines):,} of {plural(len(named), 'caught mutant')} get a line "
        f"({1000 * len(lines) // len(named) / 10}%), {public:,} of them from the public checks alone. "
        f"It is the mutated line for {mutated:,}, and another that mends the program for "
        f"{len(lines) - mutated - len(wrong):,}.",
        remarks=wrong,
    )
