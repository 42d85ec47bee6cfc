"""`fairmark import`."""

import argparse
from pathlib import Path
from textwrap import indent

from fairmark.authoring.importers.assignment import Report, import_masters
from fairmark.authoring.importers.master import Test
from fairmark.authoring.importers.trial import described
from fairmark.authoring.new import working_course
from fairmark.core.text import exact_sum, number, plural, printable

MAX_FILES_SHOWN = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "masters",
        nargs="+",
        type=Path,
        metavar="MASTER.ipynb",
        help="the notebook with the solutions and tests",
    )
    parser.add_argument("--name", required=True, metavar="NAME", help="the new assignment's name")


def run(args: argparse.Namespace) -> int:
    root = working_course(args.course)
    report = import_masters(root, args.name, args.masters)
    paths = sorted(
        (path.relative_to(root).as_posix() for path in report.written), key=lambda it: (it[:5] == "data/", it)
    )
    more = len(paths) - MAX_FILES_SHOWN
    lines = [f"Imported {args.name} from {report.tool} into {root}:"]
    lines += (f"  {path}" for path in [*paths[:MAX_FILES_SHOWN], *[f"and {more:,} more"] * (more > 0)])
    lines += _summary(report)
    lost = [
        f"{described(test)} ({_points([test])}). {test.obstacle}" for test in report.tests if test.obstacle
    ]
    for title, items in (
        ("Not carried over, so marked by hand until you rewrite them:", lost),
        ("Notes:", report.notes),
        ("Needed before it can be used:", report.needs),
    ):
        lines += [title, *(f"  - {indent(item, '    ').lstrip()}" for item in items)] if items else []
    lines.append(f"{'Then' if report.needs else 'Next'} run: fairmark audit {args.name}")
    print(printable("\n".join(lines)))
    return int(bool(report.needs))


def _points(tests: list[Test]) -> str:
    total = exact_sum(test.points for test in tests)
    return f"{number(total)} point{'s' * (total != 1)}"


def _summary(report: Report) -> list[str]:
    automatic = [test for test in report.tests if test.snippets and not test.obstacle]
    manual = [test for test in report.tests if test not in automatic]
    hidden = sum(test.hidden for test in automatic)
    return [
        f"{plural(len(automatic), 'automatic check')} ({hidden:,} hidden) for {_points(automatic)}, "
        f"and {len(manual):,} marked by hand for {_points(manual)}."
    ]
