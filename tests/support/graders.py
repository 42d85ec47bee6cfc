"""Graders that run in the test's own process."""

from fairmark.grading.grader import Grader
from fairmark.views.wording import worded


class WordedGrader(Grader):
    """Gives results as they are stored, with each failure in words."""

    def grade(self, *args, **options):
        return worded(super().grade(*args, **options))
