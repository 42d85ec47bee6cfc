"""`fairmark audit`."""

import argparse
from textwrap import indent

from fairmark.authoring.audit.bench import Finding
from fairmark.authoring.audit.run import Options, audit
from fairmark.cli.arguments import parse_count, parse_seed
from fairmark.core.course import find_course
from fairmark.core.errors import GraderError
from fairmark.core.text import plural, printable
from fairmark.grading.pool import available_cores

QUICK_SEEDS = 2
MAX_PROBLEMS_SHOWN = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("assignment", nargs="?", metavar="ASSIGNMENT", help="default: all")
    parser.add_argument("--seed", type=parse_seed, default=0, metavar="N", help="the first seed (default: 0)")
    parser.add_argument(
        "--seeds",
        type=parse_count,
        metavar="N",
        help=f"how many seeds correct samples meet (default: {QUICK_SEEDS})",
    )
    parser.add_argument("--mutants", action="store_true", help="grade mutants of the solution, not samples")
    parser.add_argument("--pairs", action="store_true", help="grade every pair of mistakes in one function")
    parser.add_argument(
        "--jobs", type=parse_count, metavar="N", help="how many to grade at once (default: cores)"
    )
    parser.add_argument(
        "-k", default="", metavar="TEXT", help="only samples, or mutated functions, with TEXT in their name"
    )


def run(args: argparse.Namespace) -> int:

    course = find_course(args.course)
    assignments = [
        course.assignment(name) for name in ([args.assignment] if args.assignment else course.names)
    ]
    if not assignments:
        raise GraderError(f"{course.root} has no assignments. Start one with `fairmark new NAME`.")
    seeds = range(args.seed, args.seed + (args.seeds or (1 if args.mutants or args.pairs else QUICK_SEEDS)))
    options = Options(seeds, args.jobs or available_cores(), args.mutants, args.k, args.pairs)
    problems, broken = 0, []
    for assignment in assignments:
        print(assignment.name, flush=True)
        try:
            for finding in audit(assignment, options):
                problems += len(finding.problems)
                _show(finding)
        except GraderError as error:  # The other assignments can still be audited.
            broken.append(f"{assignment.name} cannot be audited. {error}")
    if problems or not broken:
        print(f"The audit found {plural(problems, 'problem')}." if problems else "The audit passed.")
    if broken:
        raise GraderError("\n".join(broken))
    return int(bool(problems))


def _show(finding: Finding) -> None:
    items = finding.problems[:MAX_PROBLEMS_SHOWN]
    if more := len(finding.problems) - len(items):
        items.append(f"... and {more:,} more.")
    lines = [f"  {'FAILED' if finding.problems else 'ok':6}  {finding.claim}"]
    lines += [indent(item, " " * 12)[2:] for item in (*items, *finding.remarks)]
    print(printable("\n".join(lines)), flush=True)
