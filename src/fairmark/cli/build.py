"""`fairmark build`."""

import argparse

from fairmark.authoring.build import build
from fairmark.core.course import find_course


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", metavar="ASSIGNMENT", help="default: all")


def run(args: argparse.Namespace) -> int:

    course = find_course(args.course)
    for name in [args.assignment] if args.assignment else course.names:
        written = [path.relative_to(course.root).as_posix() for path in build(course.assignment(name))]
        print(f"{name}: wrote {', '.join(written)}" if written else f"{name}: up to date")
    return 0
