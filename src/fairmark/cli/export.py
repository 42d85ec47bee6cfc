"""`fairmark export`."""

import argparse
from pathlib import Path

from fairmark.classroom.folder import writing_pages
from fairmark.classroom.refresh import WAIT_SECONDS, renew_pages
from fairmark.core.errors import FairmarkError
from fairmark.core.files import write_atomically
from fairmark.core.text import plural, printable
from fairmark.gradebook.export import Export, export
from fairmark.gradebook.feedback_zip import FeedbackZip, feedback_zip, is_feedback_zip
from fairmark.gradebook.grades import Grade, final_grades
from fairmark.gradebook.marks import MARKS, read_marks
from fairmark.gradebook.roster import ROSTER, Roster, read_roster
from fairmark.gradebook.table import GRADES, write_grades_csv
from fairmark.platforms import GRADEBOOKS
from fairmark.platforms.gradebook import Gradebook

MAX_PROBLEMS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that `grade --out` wrote")
    parser.add_argument(
        "--to", required=True, type=str.lower, choices=sorted(GRADEBOOKS), help="the platform"
    )
    parser.add_argument("--sheet", type=Path, metavar="FILE", help="the platform's own sheet, to fill in")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the file to upload")
    parser.add_argument("--feedback", type=Path, metavar="FILE.zip", help="also pack the students' pages")
    parser.add_argument("--column", metavar="HEADING", help="the sheet's column for these grades")
    parser.add_argument(
        "--scale",
        action=argparse.BooleanOptionalAction,
        help="whether to convert the grades, where the sheet has another maximum",
    )
    parser.add_argument("--unfinished", action="store_true", help="also export grades that lack manual marks")


def run(args: argparse.Namespace) -> int:

    roster = read_roster(args.folder)
    if args.out.exists() and not args.out.is_file():
        raise FairmarkError(f"{args.out} is not a file. Give --out a name such as upload.csv.")
    for own in (args.folder / name for name in (MARKS, ROSTER, GRADES)):
        if args.out.exists() and own.exists() and args.out.samefile(own):
            raise FairmarkError(f"That would overwrite {own}. Give another name with --out.")
    book = GRADEBOOKS[args.to]
    if args.sheet and args.out.exists() and args.out.samefile(args.sheet) and not book.skips_stale_rows:
        raise FairmarkError(
            f"That would overwrite {args.sheet} with a part of it. Give another name with --out."
        )
    if args.feedback:
        _check_feedback_path(args, book)
    marks = read_marks(args.folder, roster)
    if problems := marks.problems:
        more = [f"... and {len(problems) - MAX_PROBLEMS:,} more."] if len(problems) > MAX_PROBLEMS else []
        raise FairmarkError("\n  ".join(["Nothing was exported.", *problems[:MAX_PROBLEMS], *more]))
    grades = final_grades(roster, marks)
    done = export(
        roster, grades, book, args.sheet, heading=args.column, scale=args.scale, unfinished=args.unfinished
    )
    packed = _pack(args.folder, roster, grades, done, book) if args.feedback else None
    args.out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(args.out.resolve(), done.sheet.to_bytes())

    lines = [f"Wrote {plural(done.filled, 'grade')} to {args.out}, in the column {done.heading!r}."]
    if packed:
        args.feedback.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(args.feedback.resolve(), packed.data)
        lines.append(f"Wrote {plural(packed.pages, 'feedback page')} to {args.feedback}.")
    elif done.unsent:
        lines.append(f"The sheet has no column for {plural(done.unsent, 'comment')}. {book.comment_advice}")
    for remark, students in (done.remarks | (packed.remarks if packed else {})).items():
        lines += [f"{remark} ({len(students):,}):", *(f"  {student}" for student in students)]
    lines += marks.notices
    if any(not grade.is_final for grade in grades):
        lines.append(
            f"Enter marks and overrides with `fairmark mark`, or in {args.folder / MARKS}. Then export again."
        )
    lines += filter(None, [book.advice, "" if args.sheet else book.blank_warning])
    lines += [book.feedback_advice] if packed else []
    try:
        write_grades_csv(args.folder, roster, grades)
    except OSError as error:  # It may be open in Excel, which is no reason to fail the export.
        lines.append(f"{error.filename} was not brought up to date: {error.strerror}.")
    print(printable("\n".join(lines)))
    return 0


def _check_feedback_path(args: argparse.Namespace, book: Gradebook) -> None:
    path = args.feedback
    if not book.feedback_advice:
        raise FairmarkError(
            f"{book.name} takes no zip of feedback. Leave out --feedback: comments go in the sheet, "
            f"and the pages are in {args.folder / 'feedback'}."
        )
    if path.suffix.lower() != ".zip" or path.resolve() == args.out.resolve():
        raise FairmarkError("Give --feedback a name of its own that ends in .zip, such as feedback.zip.")
    if path.exists() and not is_feedback_zip(path):
        raise FairmarkError(f"That would overwrite {path}. Give another name with --feedback.")


def _pack(path: Path, roster: Roster, grades: list[Grade], done: Export, book: Gradebook) -> FeedbackZip:
    """The pages are first made to show these very grades, as the marks may be newer than the last run."""
    with writing_pages(path, WAIT_SECONDS) as folder:
        if not folder or read_roster(path) != roster:
            raise FairmarkError(f"`fairmark grade` is at work in {path}. Export when it has finished.")
        renew_pages(folder, roster, grades)
        return feedback_zip(done, book, folder.page)
