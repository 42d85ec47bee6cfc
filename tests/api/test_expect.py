import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fairmark import Failure, expect, expect_output, expect_score
from fairmark.runtime.case import Case, Replay
from fairmark.runtime.faults import fault_of
from fairmark.sandbox.host.process import Budget
from fairmark.sandbox.wire.show import show
from fairmark.views.wording import describe

WIDE = np.arange(6.0).reshape(2, 3)
SQUARE = np.arange(4.0).reshape(2, 2)
FRAME = pd.DataFrame({"a": [1, 2], "b": ["x", "y"]})


def complaint(function, *args, **options):
    try:
        function(*args, **options)
    except Failure as failure:
        return describe(fault_of(Case((), Budget(1), Replay([]), frozenset(), "", "-"), failure).detail)
    return None


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (0.1 + 0.2, 0.3),
        (2.0, 2),
        (math.nan, math.nan),
        (math.inf, math.inf),
        ({"b": [1, (2.0,)], "a": None}, {"a": None, "b": [1, (2,)]}),
        (frozenset("ab"), {"a", "b"}),
        (WIDE.tolist(), WIDE),
        (list(WIDE), WIDE),
        (sparse.csr_matrix(WIDE), WIDE),
        (pd.Series([1, 2]), np.array([1, 2])),
        (np.array(["a"], object), np.array(["a"])),
        (FRAME.astype({"a": float}), FRAME),
        (3, np.int64(3)),
    ],
)
def test_equal(got, expected):
    assert complaint(expect, got, expected) is None


@pytest.mark.parametrize(
    ("got", "expected", "says"),
    [
        (0.301, 0.3, "; expected 0.3."),
        (10**12 + 1, 10**12, "expected 1000000000000"),
        (10**400, 1.0, "expected 1.0"),
        (math.nan, 0.0, "expected 0.0"),
        ("1", 1, "Got a string, expected an int."),
        (None, [], "Got None, expected a list."),
        ((1,), [1], "Got a tuple, expected a list."),
        (np.array([1]), 1, "Got an array"),
        ([1, 2], [1, 2, 3], "Got 2 items, expected 3."),
        ({"a": [1, 5]}, {"a": [1, 2]}, "At ['a'][1]: got 5, expected 2."),
        ({}, {("a", "b"): 1}, "The key ('a', 'b') is missing."),
        ({None: 1}, {}, "The key None should not be there."),
        ({1, 2}, {1}, "The item 2 should not be there."),
        ("x" * 99 + "a", "x" * 99 + "b", "At [89:]"),
        (WIDE + np.eye(2, 3)[::-1], WIDE, "At [0, 1]: got 2.0, expected 1.0 (2 of 6 entries differ)."),
        (WIDE.T, WIDE, "Got shape (3, 2), expected (2, 3). Rows and columns are swapped"),
        (WIDE.T.tolist(), WIDE, "Rows and columns are swapped"),
        (SQUARE.T, SQUARE, "its transpose is right"),
        (np.zeros((2, 1)), np.zeros(2), "Got shape (2, 1), expected (2,)."),
        (0.0, np.zeros(2), "expected an array of shape (2,)"),
        (FRAME.replace("y", "z"), FRAME, "At ['b'][1]: got 'z', expected 'y'."),
        (FRAME[["b", "a"]], FRAME, "At .columns[0]"),
        (FRAME.head(1).T, FRAME.head(1), "swapped"),
    ],
    ids=lambda value: show(value, 20),
)
def test_different(got, expected, says):
    assert says in complaint(expect, got, expected)


def test_options():
    assert complaint(expect, 1.01, 1, rel=0.02) is None
    assert complaint(expect, 0.01, 0, abs=0.02) is None
    assert complaint(expect, [2, 1], [1, 2], key=sorted) is None
    assert complaint(expect, 14, 15, 14) is None
    assert complaint(expect, 13, 15, 14) == "The result is 13; expected 15 or 14."
    assert complaint(expect, 4, 3, what="the number of words") == "The number of words is 4; expected 3."
    assert "Got None" in complaint(expect, None, [1, 2], key=sorted)
    assert "61" not in complaint(expect, [60], [61], secret=True)


def test_output_is_compared_as_numbers():
    assert complaint(expect_output, "4.0\r\n\r\n-1e-1 ok \r\n", "4\n-0.10000000000001 ok") is None
    assert "Line 2" in complaint(expect_output, "4\n-0.1001", "4\n-0.1")
    assert "has 1 line; expected 2" in complaint(expect_output, "4", "4\n5")


def test_scores():
    assert complaint(expect_score, 0.8, what="the accuracy", at_least=0.8) is None
    assert "at least 0.8" in complaint(expect_score, 0.79, what="the accuracy", at_least=0.8)
    assert "at most 2" in complaint(expect_score, math.nan, what="the error", at_most=2)


@pytest.mark.parametrize("value", [{"a": [(1,), {2}]}, [math.inf, None, b"x", "it's"], set(), WIDE.tolist()])
def test_what_is_shown_can_be_pasted(value):
    assert eval(show(value)) == value


def test_a_fitted_estimator_is_not_shown_as_a_new_one():
    from sklearn.svm import SVC

    assert show(SVC(C=10)) == "SVC(C=10)"
    assert show(SVC(C=10).fit([[0], [1]], [0, 1])) == "SVC(C=10).fit(...)"
