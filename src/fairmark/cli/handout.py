"""`fairmark handout`."""

import argparse
from pathlib import Path

from fairmark.authoring.kit.make import make_kit
from fairmark.core.course import find_course
from fairmark.core.text import plural, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="ASSIGNMENT")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder, or a new .zip")


def run(args: argparse.Namespace) -> int:

    checks = make_kit(find_course(args.course).assignment(args.assignment), args.out)
    hidden = sum(check.hidden for check in checks)
    public = plural(len(checks) - hidden, "public check")
    print(printable(f"Wrote {args.out}, with {public} and without {plural(hidden, 'hidden one')}."))
    print("In the kit, students run: python check.py")
    return 0
