"""Which code is known to keep nothing between calls."""

import pytest

from fairmark.submission.source import Source
from fairmark.submission.stateless import is_stateless


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import random\nN = 2\ndef f(x=1): return [random.random() for _ in range(N)]", True),
        ("from sklearn.svm import SVC\ndef f(X, y): return SVC().fit(X, y)", True),
        ("seen = []\ndef f(x): seen.append(x)", False),
        ("def f(x, seen=[]): seen.append(x)", False),
        ("def f():\n    def g():\n        global n\n        n = 1", False),
        ("def f(): f.calls = 1", False),
        ("def f(): open('cache', 'w')", False),
        ("def f():\n    import os", False),
        ("import functools\n@functools.cache\ndef f(): return []", False),
        ("import pandas\ndef f(): pandas.set_option('a', 1)", False),
        ("from numpy import save as keep\ndef f(x): keep('x', x)", False),
        ("import helper\ndef f(): helper.count()", False),
        ("class A:\n    seen = []", False),
    ],
)
def test_only_code_with_nowhere_to_keep_state_goes_unconfirmed(source, expected):
    assert is_stateless(Source("work.py", source.encode())) == expected
