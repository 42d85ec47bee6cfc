"""`fairmark grade`."""

import argparse
from pathlib import Path

from fairmark.classroom.batch import Options, grade_class
from fairmark.cli.arguments import parse_count, parse_seed
from fairmark.core.course import find_course
from fairmark.core.errors import FairmarkError
from fairmark.core.text import printable
from fairmark.gradebook import late
from fairmark.views.summary import describe


def add_arguments(parser: argparse.ArgumentParser) -> None:

    parser.add_argument("assignment", metavar="ASSIGNMENT")
    parser.add_argument("submissions", type=Path, metavar="SUBMISSIONS", help="a folder or a zip")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="where grades go; name it again to resume"
    )
    parser.add_argument(
        "--jobs", type=parse_count, metavar="N", help="how many to grade at once (default: one for each core)"
    )
    parser.add_argument(
        "--seed",
        type=parse_seed,
        metavar="N",
        help="fixes the cases (default: a secret, drawn once and kept in DIR)",
    )
    parser.add_argument(
        "--no-sandbox", action="store_true", help="run submissions unconfined, with access to all your files"
    )
    parser.add_argument("--cluster", metavar="ADDRESS", help="grade on the Dask scheduler at this address")
    parser.add_argument(
        "--drop-absent",
        action="store_true",
        help="drop from DIR's class whoever is not in SUBMISSIONS (default: they keep their grades)",
    )
    parser.add_argument("--no-repairs", action="store_true", help="look for no lines or repairs")
    parser.add_argument("--no-similar", action="store_true", help="look for no copied work")
    parser.add_argument(
        "--earlier",
        action="append",
        metavar="PATH",
        help="an earlier term's download, to look for copies of; give it once for each term, or 'none'",
    )
    late.add_arguments(parser)


def run(args: argparse.Namespace) -> int:

    if args.cluster is not None and args.jobs:
        raise FairmarkError(
            "--jobs has no effect with --cluster, where each worker thread grades one at a time."
        )
    course = find_course(args.course, args.submissions, args.assignment, is_class=True)
    assignment = course.assignment(args.assignment)
    options = Options(
        seed=args.seed,
        jobs=args.jobs,
        confine=not args.no_sandbox,
        cluster=args.cluster,
        drop_absent=args.drop_absent,
        repairs=not args.no_repairs,
        similar=not args.no_similar,
        earlier=args.earlier and [Path(path) for path in args.earlier if path != "none"],
        show=lambda summary: print(describe(summary, args.out), flush=True),
        say=lambda line: print(printable(line), flush=True),
        late=lambda previous: late.policy_from(args, previous),
    )
    return grade_class(assignment, args.submissions, args.out, options).exit_status
