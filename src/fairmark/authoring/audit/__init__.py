"""Tests a course's graders against programs whose verdicts are known."""
