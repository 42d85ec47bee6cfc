"""`fairmark export`."""

import argparse
from pathlib import Path

from fairmark.core.errors import FairmarkError
from fairmark.core.files import write_atomically
from fairmark.core.text import plural, printable
from fairmark.gradebook.export import export
from fairmark.gradebook.grades import final_grades
from fairmark.gradebook.marks import MARKS, read_marks
from fairmark.gradebook.roster import ROSTER, read_roster
from fairmark.gradebook.table import GRADES, write_grades_csv
from fairmark.platforms import WITH_SHEETS, platform

MAX_PROBLEMS = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder that `grade --out` wrote")
    parser.add_argument("--to", required=True, type=str.lower, choices=WITH_SHEETS, help="the platform")
    parser.add_argument("--sheet", type=Path, metavar="FILE", help="the platform's own sheet, to fill in")
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the file to upload")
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
    book = platform(args.to).GRADEBOOK
    if args.sheet and args.out.exists() and args.out.samefile(args.sheet) and not book.skips_stale_rows:
        raise FairmarkError(
            f"That would overwrite {args.sheet} with a part of it. Give another name with --out."
        )
    marks = read_marks(args.folder, roster)
    if problems := marks.problems:
        more = [f"... and {len(problems) - MAX_PROBLEMS:,} more."] if len(problems) > MAX_PROBLEMS else []
        raise FairmarkError("\n  ".join(["Nothing was exported.", *problems[:MAX_PROBLEMS], *more]))
    grades = final_grades(roster, marks)
    done = export(
        roster, grades, book, args.sheet, heading=args.column, scale=args.scale, unfinished=args.unfinished
    )
    args.out.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(args.out.resolve(), done.sheet.to_bytes())

    lines = [f"Wrote {plural(done.filled, 'grade')} to {args.out}, in the column {done.heading!r}."]
    for remark, students in done.remarks.items():
        lines += [f"{remark} ({len(students):,}):", *(f"  {student}" for student in students)]
    lines += marks.notices
    if any(not grade.is_final for grade in grades):
        lines.append(f"Enter marks and overrides in {args.folder / MARKS}, then export again.")
    lines += filter(None, [book.advice, "" if args.sheet else book.blank_warning])
    try:
        write_grades_csv(args.folder, roster, grades)
    except OSError as error:  # It may be open in Excel, which is no reason to fail the export.
        lines.append(f"{error.filename} was not brought up to date: {error.strerror}.")
    print(printable("\n".join(lines)))
    return 0
