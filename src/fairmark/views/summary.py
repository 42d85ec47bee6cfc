"""What `grade` prints when it is done."""

import shlex
import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from fairmark.core.text import number, plural, printable, shorten
from fairmark.gradebook.grades import STATUSES, Grade
from fairmark.gradebook.marks import MARKS
from fairmark.gradebook.summary import LOG, REPORT, Summary
from fairmark.gradebook.table import GRADES

MAX_LISTED = 10


def describe(summary: Summary, out: Path) -> str:
    roster, grades = summary.roster, summary.grades
    layout = "" if roster.layout == "folders" else f" from {roster.layout.capitalize()}"
    work = f"{summary.graded:,} graded now" + (f", {summary.kept:,} unchanged" if summary.kept else "")
    lines = [f"{roster.title}: {plural(len(grades), 'student')}{layout}; {work}."]
    if summary.causes:
        causes = (f"{cause} (for {count:,})" for cause, count in summary.causes.items())
        lines.append(f"Changed since the last run: {', '.join(causes)}.")
    if scores := [
        grade.automatic for grade in grades if grade.automatic is not None and grade.status != "held"
    ]:
        mean = number(round(sum(scores) / len(scores), 1))
        lines.append(
            f"Automatic scores run from {number(min(scores))} to {number(max(scores))}; the mean is {mean}."
        )
    statuses = Counter(grade.status for grade in grades)
    if set(statuses) != {"graded"}:
        lines += [
            f"  {statuses[status]:>5,}  {phrase}" for status, phrase in STATUSES.items() if statuses[status]
        ]
    if roster.late:
        lines.append(roster.late.describe())
    if summary.absent:
        count = plural(len(summary.absent), "student")
        lines.append(f"Kept from an earlier download: {count}. To drop them, give --drop-absent.")
    lines += summary.warnings
    for heading, items, where in (
        ("Scores that moved", summary.moves, LOG),
        ("No score", [f"{student}: {problem}" for student, problem in summary.problems.items()], REPORT),
        ("Held until a person looks", _doubts(grades, "held"), REPORT),
        ("Marked before new work arrived", _doubts(grades, "unconfirmed"), REPORT),
        (f"{MARKS} and the marking app disagree", _doubts(grades, "disputed"), REPORT),
        ("Not graded", [f"{each.path}: {each.reason}" for each in summary.unplaced], REPORT),
        ("No longer in the download, and moved to removed/", summary.removed, "removed"),
        (f"To correct in {MARKS}", summary.marks_problems, REPORT),
        (f"Notes on {MARKS}", summary.marks_notices, REPORT),
    ):
        lines += _listing(heading, items, out / where)
    lines += ["", f"Report: {out / REPORT}", f"Grades: {out / GRADES}"]
    if any(statuses[status] for status in ("needs_marks", "held", "unconfirmed", "disputed")):
        lines.append(f"Mark in the browser: {command('mark', out)}")
    if statuses["needs_marks"]:
        lines.append(f"Or enter the manual marks in {out / MARKS}, then run this again.")
    if statuses["held"] or statuses["unconfirmed"]:
        lines.append(
            f"Look at the work of each student whose row in {out / MARKS} has a question. "
            "Change the marks or enter an override, or delete the ? to let the grade stand."
        )
    return printable("\n".join(lines))


def command(*words: object) -> str:
    """A `fairmark` command, as it is typed on this system."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["fairmark", *map(str, words)])


def _doubts(grades: list[Grade], status: str) -> list[str]:
    return [f"{grade.student.id}: {' '.join(grade.doubts)}" for grade in grades if grade.status == status]


def _listing(heading: str, items: Sequence[object], rest: Path) -> list[str]:
    lines = [f"  {shorten(' '.join(str(item).split()), 400)}" for item in items[:MAX_LISTED]]
    more = [f"  ... and {len(items) - MAX_LISTED:,} more, in {rest}"] if len(items) > MAX_LISTED else []
    return ["", f"{heading} ({len(items):,}):", *lines, *more] if items else []
