"""Programs with two mistakes: how the audit makes them, and the hints that they get."""

import pytest

from fairmark.authoring.audit.bench import Bench
from fairmark.authoring.audit.pairs import audit_pairs
from fairmark.grading import matching

SOLUTION = "def f(x):\n    # BEGIN SOLUTION\n    return 2 * x if x < 0 else 3 * x\n    # END SOLUTION\n"
CHECKS = """
    @check("f", points=0.5)
    @given(x=st.sampled_from([-2, -3, -4, -5]))
    def test_below(student, reference, x):
        "Below zero."
        expect(student.f(x), reference.f(x))

    @check("f", points=0.5)
    @given(x=st.sampled_from([4, 5, 6, 7]))
    def test_above(student, reference, x):
        "Above zero."
        expect(student.f(x), reference.f(x))
"""
MISTAKES = {
    "below": '"Below?"\ndef f(x):\n    return 2 + x if x < 0 else 3 * x',
    "above": '"Above?"\ndef f(x):\n    return 2 * x if x < 0 else 3 + x',
    "above_too": '"Above, too?"\ndef f(x):\n    return 2 * x if x < 0 else 3 - x',
}


@pytest.fixture
def grade(course):
    return course(SOLUTION, CHECKS, MISTAKES)


@pytest.mark.parametrize(
    ("above", "hints"), [("3 + x", ["Below?", "Above?"]), ("1 / 0", ["Below?", ""]), ("x", ["Below?", ""])]
)
def test_a_hint_outlasts_a_second_bug_known_or_not(grade, above, hints):
    assert [check.hint for check in grade(f"def f(x): return 2 + x if x < 0 else {above}").checks] == hints


def test_the_audit_joins_mistakes_that_lie_in_different_places(grade):
    grade.grader.prepare(jobs=1)
    finding = audit_pairs(Bench(grade.grader, 1), "", everything=True)
    assert "(2 of 2 pairs; 1 more could not be made)" in finding.claim
    assert finding.problems == []


@pytest.mark.parametrize(
    ("text", "problem"), [("Above, too?", "gets the hint of above_too"), ("", "Under 90%")]
)
def test_the_audit_fails_wrong_or_absent_hints(grade, monkeypatch, text, problem):
    identify = matching.identify

    def misidentify(seen):
        found = identify(seen)
        for mistake in found:
            mistake.hint = text
        return found

    monkeypatch.setattr(matching, "identify", misidentify)
    grade.grader.prepare(jobs=1)
    assert problem in " ".join(audit_pairs(Bench(grade.grader, 1), "", everything=True).problems)
