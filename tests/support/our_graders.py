"""The graders of this course's own assignments, in this process."""

from contextlib import ExitStack, contextmanager
from functools import cache

from fairmark.core.course import Course
from support import ROOT
from support.graders import WordedGrader


@contextmanager
def our_graders(hints=False):
    """Gives a function from an assignment's name to its grader, which is started when first asked for."""
    with ExitStack() as stack:
        yield cache(
            lambda name: stack.enter_context(
                WordedGrader(Course(ROOT).assignment(name), 3, confine=None, hints=hints)
            )
        )
