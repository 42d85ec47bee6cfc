"""Grades a class into an output folder, doing only what is not there already."""

import errno
from collections import Counter
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from fairmark.classroom.absent import merge_class
from fairmark.classroom.changes import differences, find_moves, log_moves
from fairmark.classroom.folder import CannotWrite, LastRun, OutputFolder
from fairmark.core.errors import SubmissionRefused
from fairmark.core.files import write_atomically
from fairmark.core.result import Result
from fairmark.gradebook.grades import final_grades
from fairmark.gradebook.marks import ask_to_confirm, update_marks
from fairmark.gradebook.roster import ROSTER, Roster, Standing, judged, stored_result, without_work
from fairmark.gradebook.summary import Summary
from fairmark.gradebook.table import write_grades_csv
from fairmark.platforms.entries import Download, Student
from fairmark.runtime.case import derive
from fairmark.submission.files import Submission
from fairmark.views.feedback import Feedback


@dataclass(frozen=True, slots=True)
class Outcome:
    """All that is held in memory of a student's grading. The result itself is on disk."""

    standing: Standing
    problem: str = ""  # Why there is no result.
    unsearched: int = 0  # While its lines are not found: a number shared by programs that fail alike.


# What an executor yields, in any order: each student's index, with their outcome or what was raised.
Outcomes = Generator[tuple[int, Outcome | Exception], None, None]


class Run:
    """Students are known by their index in the download, which is cheap to pass between processes."""

    def __init__(
        self,
        folder: OutputFolder,
        download: Download,
        roster: Roster,
        provided: list[str],
        provenance: Callable[[Result], dict[str, str]],
        previous: Roster | None = None,
        drop_absent: bool = False,
    ) -> None:
        self.earlier = {each.student.id: each for each in previous.standings} if previous else {}
        self.absent: set[str] = set()
        if previous and not drop_absent:
            download, self.absent = merge_class(download, previous)
        self.folder, self.download = folder, download
        self.blank = replace(roster, layout=download.layout, standings=[])
        self.provided, self.provenance = provided, provenance
        # The marks are read beside the work as it was, since that is what they were given for.
        self.outcomes = [Outcome(self._before(entry.student)) for entry in download.entries]
        self.before = self._roster()
        self.marks = update_marks(folder.path, self.before)
        self.feedback = Feedback(self.blank)
        self.removed: list[str] = []
        self.graded = self.kept = 0
        self.causes: Counter[str] = Counter()

    def survey(self, is_first: bool) -> list[int]:
        """Take up the results that still stand, and list the students who need grading."""
        pending, outdated = [], []
        for index, entry in enumerate(self.download.entries):
            stored = self.folder.result(entry.student.stem)
            if entry.student.id in self.absent:
                self.outcomes[index] = self._carry_over(index, stored)
                continue
            # In a first run the workers do all the reading. Later, it may show that none are needed.
            is_new = entry.student.has_files and not (stored or self.outcomes[index].standing.work)
            submission = None if is_first and is_new else self.read(index)
            work = submission.digest() if isinstance(submission, Submission) else ""
            if isinstance(submission, Submission) and stored:
                changed = differences(stored.provenance, self.provenance(stored) | {"submission": work})
                self.causes.update(changed)
                # A fault of the grader's may have been a passing one, so it is always tried again.
                if not (changed or stored.has_grader_error):
                    outcome = Outcome(judged(entry.student, stored))
                    self._copy_work(submission, stored, is_new=False)
                    self.outcomes[index] = self.show(index, outcome, stored, submission)
                    self.kept += 1
                    continue
            if stored:
                outdated.append(entry.student.stem)
            if isinstance(submission, Outcome):
                self.outcomes[index] = submission
            else:
                self.outcomes[index] = Outcome(Standing(entry.student, work=work))
                pending.append(index)
        if pending or outdated:  # From here on, a killed run leaves no stale score to be exported.
            self.folder.report.unlink(missing_ok=True)
            self.tabulate()
        for stem in outdated:
            self.folder.retire(stem)
        for index, outcome in enumerate(self.outcomes):
            if outcome.problem:
                self.show(index, outcome)
        self.removed = self.folder.remove_all_but({entry.student.stem for entry in self.download.entries})
        return pending

    def collect(self, outcomes: Outcomes, advance: Callable[[], None]) -> None:
        with closing(outcomes):
            for index, outcome in outcomes:
                if isinstance(outcome, CannotWrite) or (isinstance(outcome, OSError) and is_full(outcome)):
                    raise outcome
                if isinstance(outcome, Exception):
                    outcome = self.show(index, self._failed(index, outcome))
                self.outcomes[index] = outcome
                self.graded += 1
                advance()

    def work(self, index: int, grade: Callable[[Submission], Result]) -> Outcome:
        """Read, grade and write for one student. It changes nothing in memory, so any worker can do it."""
        submission = self.read(index)
        if isinstance(submission, Outcome):
            return self.show(index, submission)
        return self.keep(index, submission, grade(submission))

    def keep(self, index: int, submission: Submission, result: Result) -> Outcome:
        student = self.download.entries[index].student
        self._copy_work(submission, result, is_new=True)
        result = self.folder.keep_result(student.stem, result)
        return self.show(index, Outcome(judged(student, result)), result, submission)

    def stored(self, index: int) -> Result | None:
        return self.folder.result(self.download.entries[index].student.stem)

    def read(self, index: int) -> Submission | Outcome:
        entry = self.download.entries[index]
        if not entry.student.has_files:
            return Outcome(without_work(entry.student), "No files were handed in.")
        try:
            return entry.read(self.provided)
        except SubmissionRefused as error:
            return Outcome(without_work(entry.student, entry.fingerprint()), str(error))

    def tabulate(self) -> Summary:
        """Write the roster and `grades.csv` as things stand."""
        roster = self._roster()
        grades = final_grades(roster, self.marks)
        write_atomically(self.folder.path / ROSTER, msgspec.json.encode(roster))
        write_grades_csv(self.folder.path, roster, grades)
        problems = {
            grade.student.id: outcome.problem
            for grade, outcome in zip(grades, self.outcomes, strict=True)
            if outcome.problem and not grade.is_final
        }
        return Summary(
            roster,
            grades,
            problems,
            self.marks.problems,
            self.marks.notices,
            self.download.unplaced,
            sorted(self.absent),
            self.removed,
            self.graded,
            self.kept,
            self.causes,
        )

    def finish(self) -> Summary:
        pairs = zip(self.before.standings, self.outcomes, strict=True)
        if any(old.work and old.work != new.standing.work for old, new in pairs):
            # Marks that were saved during the run are for the earlier work too.
            notices, self.marks = self.marks.notices, update_marks(self.folder.path, self.before)
            self.marks.notices = list(dict.fromkeys(notices + self.marks.notices))
        summary = self.tabulate()
        questions = {grade.student.id: grade.question for grade in summary.grades if grade.question}
        if questions or self.marks.has_questions:
            summary.marks_problems += ask_to_confirm(self.folder.path, summary.roster, questions)
        summary.moves = find_moves(self.folder, summary.roster)
        self.folder.write_report(summary)
        problems = {each.standing.student.id: each.problem for each in self.outcomes if each.problem}
        facts = summary.unplaced, summary.absent, self.removed, self.graded, self.kept
        self.folder.keep_last_run(LastRun(problems, *facts, dict(self.causes), summary.moves))
        log_moves(self.folder, summary.moves)
        return summary

    def show(
        self, index: int, outcome: Outcome, result: Result | None = None, submission: Submission | None = None
    ) -> Outcome:
        """Bring the student's page up to date."""
        [grade] = final_grades(replace(self.blank, standings=[outcome.standing]), self.marks)
        stem, refusal = grade.student.stem, outcome.problem if outcome.standing.refused else ""
        if page := self.feedback.renew(self.folder.page(stem), grade, result, submission, refusal):
            self.folder.keep_page(stem, page)
        if result and result.needs_search:
            failures = [(check.id, check.behaviour) for check in result.checks if check.is_mendable]
            return Outcome(outcome.standing, outcome.problem, derive(failures))
        return outcome

    def _copy_work(self, submission: Submission, result: Result, is_new: bool) -> None:
        wanted = [*result.sources, *(check.target for check in self.blank.manual)]
        self.folder.keep_work(result.provenance.get("submission", ""), submission, wanted, is_new)

    def _before(self, student: Student) -> Standing:
        if earlier := self.earlier.get(student.id):
            return replace(earlier, student=student)
        for place in (self.folder.results, self.folder.removed):  # The roster was lost, or they were dropped.
            if result := stored_result(place / f"{student.stem}.json"):
                return judged(student, result)
        return Standing(student)

    def _carry_over(self, index: int, stored: Result | None) -> Outcome:
        """Keep the result of one who is not in this download, unless it needs grading again."""
        before = self.outcomes[index].standing
        if before.refused:
            return Outcome(before, "The files of an earlier download were refused.")
        if not before.student.has_files:
            return Outcome(before, "No files were handed in.")
        changed = stored and differences(
            stored.provenance, self.provenance(stored) | {"submission": before.work}
        )
        if stored is None or changed:
            cause = f"Changed since it was graded: {', '.join(changed)}. " if changed else ""
            advice = "Grade the download that holds this work again."
            return Outcome(Standing(before.student, work=before.work), cause + advice)
        self.kept += 1
        return self.show(
            index, Outcome(judged(before.student, stored)), stored, self.folder.work(before.work)
        )

    def _failed(self, index: int, error: Exception) -> Outcome:
        standing = replace(self.outcomes[index].standing, grader_error=True)
        with suppress(Exception):  # An override must be tied to this work, unless reading it is what failed.
            if not standing.work and isinstance(submission := self.read(index), Submission):
                standing = replace(standing, work=submission.digest())
        return Outcome(standing, str(error) or type(error).__name__)

    def _roster(self) -> Roster:
        return replace(self.blank, standings=[outcome.standing for outcome in self.outcomes])


def is_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
