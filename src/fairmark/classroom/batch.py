"""One `grade` command: joins the download, the grader, an executor and the output folder."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from fairmark.classroom.cluster.client import connect, on_cluster
from fairmark.classroom.cluster.worker import Job
from fairmark.classroom.folder import Outline, OutputFolder, open_folder
from fairmark.classroom.refresh import catching_up
from fairmark.classroom.repairs import collect_searches, search_here, unsearched
from fairmark.classroom.run import Outcomes, Run, is_full
from fairmark.classroom.similarity.earlier import EarlierTerms
from fairmark.classroom.similarity.search import find_similar
from fairmark.classroom.spawned import in_new_processes
from fairmark.core.course import Assignment
from fairmark.core.errors import FairmarkError
from fairmark.core.steady import can_fork
from fairmark.core.text import plural
from fairmark.gradebook.late import LatePolicy
from fairmark.gradebook.roster import ROSTER, Check, ManualCheck, Roster, read_roster
from fairmark.gradebook.summary import Summary
from fairmark.grading.grader import Grader
from fairmark.grading.pool import available_cores, run_parallel
from fairmark.grading.portable import pack
from fairmark.platforms.download import read_download
from fairmark.views.pages import template
from fairmark.views.progress import Progress

RESUME = "The same command goes on from here."


@dataclass(frozen=True)
class Options:
    seed: int | None = None
    jobs: int | None = None
    confine: bool | None = True
    cluster: str | None = None
    drop_absent: bool = False
    repairs: bool = True
    similar: bool = True
    earlier: list[Path] | None = None  # Other terms' downloads. With None, the folder's stand.
    show: Callable[[Summary], None] = lambda summary: None  # Called as soon as the grades are written.
    say: Callable[[str], None] = lambda line: None  # Called with each line on similar work.
    late: Callable[[LatePolicy | None], LatePolicy | None] = lambda previous: previous


def grade_class(assignment: Assignment, submissions: Path, out: Path, options: Options) -> Summary:
    if assignment.is_kit:
        raise FairmarkError("This is a students' kit, with no hidden checks. Name the course with --course.")
    try:
        with catching_up(out), ExitStack() as stack:
            return _grade_class(assignment, submissions, out, options, stack)
    except OSError as error:
        if not is_full(error):
            raise
        where = f" for {error.filename}" if error.filename else ""
        raise FairmarkError(f"There is no room{where} ({error.strerror}). Free some. {RESUME}") from None


def _grade_class(
    assignment: Assignment, submissions: Path, out: Path, options: Options, stack: ExitStack
) -> Summary:
    settings = assignment.settings
    expected = {name for file in settings.files for name in file.split("/")}  # A package's folders too.
    download = read_download(submissions, skip=[out], expected=expected)
    if options.cluster is not None:
        with connect(options.cluster):  # Only to fail early. Dask's threads must not be there for a fork.
            pass
    folder = stack.enter_context(open_folder(out, submissions))
    previous = _previous_roster(folder)
    terms = EarlierTerms(folder, expected)
    if options.earlier is not None:
        terms.choose(options.earlier, submissions)
    late = options.late(previous.late if previous else None)
    grader = Grader(
        assignment,
        folder.seed(assignment.name, options.seed),
        # With a cluster, this machine runs only the course's own code.
        confine=options.confine if options.cluster is None else None,
        private=[submissions, out],
        cache=folder.cache,
    )
    progress = stack.enter_context(Progress())
    start_grader = cache(lambda: stack.enter_context(grader))  # Only the first call starts it.
    if previous is None:  # A first run is sure to need the libraries, which can load from now on.
        start_grader()

    def prepare() -> Outline:
        progress.stage(f"Preparing the checks of {assignment.name}")
        start_grader()
        for page in ("feedback", "report"):  # While the libraries load, and not in every worker.
            template(page)
        grader.prepare(jobs=options.jobs)
        outline = Outline(provenance, [], [])
        for each in grader.checks:
            facts = each.id, each.title, float(each.points), each.extra, each.target
            if each.manual:
                outline.manual.append(ManualCheck(*facts, each.rubric))
            else:
                outline.automatic.append(Check(*facts))
        folder.keep_outline(outline)
        return outline

    provenance = grader.provenance.of(grader.seed)
    known = folder.outline(provenance)
    outline = known or prepare()
    roster = Roster(
        assignment=assignment.name,
        title=settings.title,
        max_score=settings.points,
        layout=download.layout,
        manual=outline.manual,
        automatic=outline.automatic,
        late=late,
    )
    run = Run(
        folder,
        download,
        roster,
        list(settings.provides),
        partial(grader.provenance.now, grader.seed),
        previous,
        options.drop_absent,
    )
    if pending := run.survey(is_first=known is None):
        if known is not None:
            prepare()
        progress.stage("Grading", len(pending))
        outcomes = _execute(run, pending, grader, options, progress)
        try:
            run.collect(outcomes, progress.advance)
        except (KeyboardInterrupt, FairmarkError, OSError) as error:
            with suppress(OSError):
                run.tabulate()
            if isinstance(error, KeyboardInterrupt):
                progress.say(f"{run.graded:,} of {len(pending):,} were graded. {RESUME}")
            raise
    summary = run.finish()
    progress.end_stage()
    options.show(summary)
    if options.similar:
        # Dask's threads must not be there for a fork.
        jobs = (options.jobs or available_cores()) if options.cluster is None else 1
        for line in find_similar(folder, summary, grader, terms, jobs):
            options.say(line)
    elif not folder.findings(summary.roster):
        folder.forget_findings()
    if options.repairs and (waiting := unsearched(run)):
        if known is not None and not pending:
            prepare()
        _search(run, waiting, grader, options, progress)
        folder.write_report(summary)
    return summary


def _search(run: Run, waiting: list[int], grader: Grader, options: Options, progress: Progress) -> None:
    progress.say(
        f"Now looking for lines and repairs in {plural(len(waiting), 'program')}. No score will change."
    )
    progress.stage("Searching", len(waiting))
    outcomes = _execute(run, waiting, grader, options, progress, searches=True)
    try:
        for problem in collect_searches(run, outcomes, progress.advance):
            progress.say(problem)
    except KeyboardInterrupt:
        progress.say(f"The grades are complete; the search is not. {RESUME}")
        raise


def _execute(
    run: Run, pending: list[int], grader: Grader, options: Options, progress: Progress, searches: bool = False
) -> Outcomes:
    """Grade these students, or search their results, on the cluster or in the best way that there is here."""
    jobs = min(options.jobs or available_cores(), len(pending))
    if options.cluster is not None or (jobs > 1 and not can_fork()):
        job = Job(pack(grader), grader.provenance.of(grader.seed), options.confine, searches)
        if options.cluster is not None:
            yield from on_cluster(run, pending, options.cluster, job, progress.say)
        else:
            private = (grader.assignment.root, *(path.resolve() for path in grader.private))
            yield from in_new_processes(run, pending, replace(job, private=private), jobs)
    elif searches:
        yield from search_here(run, pending, grader, jobs)
    else:
        yield from run_parallel(lambda index: run.work(index, grader.grade), pending, jobs)


def _previous_roster(folder: OutputFolder) -> Roster | None:
    if not (folder.path / ROSTER).exists():
        return None
    try:
        return read_roster(folder.path)
    except FairmarkError:
        # To go on in silence would drop every late penalty, and whoever is not in this download.
        raise FairmarkError(
            f"{folder.path / ROSTER} is damaged. "
            "Delete it, and grade the whole class again, with any deadline options."
        ) from None
