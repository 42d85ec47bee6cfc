"""`fairmark bundle`."""

import argparse
from pathlib import Path

from fairmark.authoring.gradescope.autograder import Options
from fairmark.authoring.gradescope.bundle import make_bundle
from fairmark.core.course import find_course
from fairmark.core.text import exact_sum, number, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", metavar="ASSIGNMENT")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
    parser.add_argument("--seed", type=int, metavar="N", help="picks the cases (default: a new secret one)")
    parser.add_argument(
        "--hidden",
        choices=("after_published", "after_due_date", "hidden", "visible"),
        default="after_published",
        help="when students see hidden checks' verdicts and hints (default: after_published)",
    )
    parser.add_argument(
        "--minutes",
        type=float,
        default=10,
        metavar="N",
        help="the time limit set on Gradescope (default: 10)",
    )
    parser.add_argument(
        "--memory", type=int, default=768, metavar="MB", help="the memory set on Gradescope (default: 768)"
    )
    parser.add_argument("--no-sandbox", action="store_true", help="run students' code unconfined, as root")


def run(args: argparse.Namespace) -> int:

    assignment = find_course(args.course).assignment(args.assignment)
    options = Options(args.hidden, args.minutes, args.memory, confine=not args.no_sandbox)
    checks = [check for check in make_bundle(assignment, args.out, args.seed, options) if not check.extra]
    automatic = exact_sum(check.points for check in checks if not check.manual)
    manual = exact_sum(check.points for check in checks if check.manual)
    print(printable(f"Wrote {args.out}. It holds the solution and the seed: keep it from students."))
    by_hand = f", and enable manual grading for the other {number(manual)}" if manual else ""
    print(f"On Gradescope, set the autograder's points to {number(automatic)}{by_hand}.")
    return 0
