"""`fairmark list`."""

import argparse

from fairmark.core.course import find_course
from fairmark.core.text import number, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> int:

    course = find_course(args.course)
    width = max(map(len, course.names), default=0)
    for name in course.names:
        settings = course.assignment(name).settings
        points = f"{number(settings.points)} points" + (
            f" + {number(settings.extra)} extra" * bool(settings.extra)
        )
        print(printable(f"{name:<{width}}  {settings.title} ({points}): {', '.join(settings.files)}"))
    if not course.names:
        print(printable(f"{course.root} has no assignments yet. Start one with: fairmark new NAME"))
    return 0
