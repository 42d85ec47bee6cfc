"""`fairmark demo`."""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path

from fairmark.authoring import demo
from fairmark.classroom.batch import Options, grade_class
from fairmark.core.course import Assignment, find_course
from fairmark.core.errors import FairmarkError
from fairmark.gradebook.marks import MARKS
from fairmark.gradebook.roster import ROSTER
from fairmark.views.summary import command, describe

MARK, SUBMISSIONS = ".fairmark-demo", "submissions"
OPTIONS = Options(confine=None, drop_absent=True, late=lambda previous: previous or demo.POLICY)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", metavar="ASSIGNMENT", help="default: the course's choice")
    parser.add_argument(
        "--out", type=Path, default=Path("fairmark-demo"), metavar="DIR", help="default: ./%(default)s"
    )


def run(args: argparse.Namespace) -> int:

    course, out = find_course(args.course), args.out
    assignments = [
        course.assignment(name) for name in ([args.assignment] if args.assignment else course.names)
    ]
    if not assignments:
        raise FairmarkError(f"The course in {course.root} has no assignments. Start one with `fairmark new`.")
    assignment = max(assignments, key=lambda each: each.settings.demo)
    if out.exists() and not (out / MARK).exists() and (out.is_file() or any(out.iterdir())):
        raise FairmarkError(f"{out} is in use, and not by the demo. Name a new folder with --out.")

    submissions, sheet = out / SUBMISSIONS, out / "gradebook.csv"
    out.mkdir(parents=True, exist_ok=True)
    (out / MARK).touch()
    _hand_in(assignment, submissions)
    sheet.write_bytes(demo.gradebook(assignment))

    is_new = not any((out / name).exists() for name in (MARKS, ROSTER))
    summary = grade_class(assignment, submissions, out, replace(OPTIONS, similar=not is_new))
    if is_new:
        demo.enter_marks(out, summary.roster)
        summary = replace(grade_class(assignment, submissions, out, OPTIONS), graded=summary.graded, kept=0)
    to_mark = out if summary.roster.manual else _grade_practice(out)

    named = ["--course", args.course] if args.course else []
    regrade = command(*named, "grade", assignment.name, submissions, "--out", out)
    export = command("export", out, "--to", "blackboard", "--sheet", sheet, "--out", out / "upload.csv")
    print(describe(summary, out))
    print(f"\nOpen {(out / 'report.html').resolve().as_uri()} in a browser. Then try:")
    whose = "" if to_mark == out else f" of a second class, as {assignment.name} has none"
    print(f"  Mark the written answers{whose}:\n    {command('mark', to_mark)}")
    print(
        f"  Edit a file in {submissions}, or a mark in {out / MARKS}, and grade what changed:\n    {regrade}"
    )
    print(f"  Fill in the platform's sheet:\n    {export}")
    return summary.exit_status


def _hand_in(assignment: Assignment, submissions: Path) -> None:
    files = demo.download(assignment)
    _empty(submissions)
    for name, data in files.items():
        (submissions / name).write_bytes(data)


def _grade_practice(out: Path) -> Path:
    """Grade the practice course's class, and give its folder."""
    course, folder = out / "practice-course", out / "practice"
    _empty(course)
    assignment = demo.write_practice_course(course.resolve())
    _hand_in(assignment, course / SUBMISSIONS)
    grade_class(assignment, course / SUBMISSIONS, folder, replace(OPTIONS, similar=False))
    return folder


def _empty(folder: Path) -> None:
    """Its files are made anew, since nothing but our own samples may run where there is no sandbox."""
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir()
