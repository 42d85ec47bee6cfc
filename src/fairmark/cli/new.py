"""`fairmark new`."""

import argparse

from fairmark.authoring.new import create, working_course
from fairmark.core.text import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME")
    parser.add_argument("--notebook", action="store_true", help="the solution is a Jupyter notebook")


def run(args: argparse.Namespace) -> int:

    root = working_course(args.course)
    written = create(root, args.name, args.notebook)
    print(printable(f"Started {args.name} in {root}:"))
    for path in written:
        print(f"  {path.relative_to(root).as_posix()}")
    print(f"Edit these, then run: fairmark build {args.name} and fairmark audit {args.name}")
    return 0
