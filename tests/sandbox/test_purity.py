"""Which wrong answers need no second try in a new sandbox."""

import pytest

from fairmark.sandbox.inside import purity
from fairmark.submission.samples import patched, reference_submission


@pytest.mark.parametrize(
    ("source", "later", "expected"),
    [
        ("N = 2\ndef f(x=1): return [str(n).lower() for n in range(N)]", "", True),
        ("def g(x): return f(x - 1) if x else 0\ndef f(x): return g(x)", "", True),
        ("N = 2\ndef f(): return N", "N = 3", False),
        ("def g(): return 1\ndef f(): return g()", "def g(): return 2", False),
        ("def f(x): return len(x)", "len = sum", False),
        ("def f(): return f.count", "f.count = 1", False),
        ("import random\ndef f(): return random.random()", "", False),
        ("from sklearn.svm import SVC\ndef f(X, y): return SVC().fit(X, y)", "", False),
        ("seen = []\ndef f(x): seen.append(x)", "", False),
        ("def f(x, seen=[]): seen.append(x)", "", False),
        ("n = 0\ndef f():\n    def g():\n        global n\n        n = 1", "", False),
        ("def f(): f.count = 1", "", False),
        ("def f(): open('cache', 'w')", "", False),
        ("def f():\n    import os", "", False),
        ("def f(x): return x.__class__", "", False),
        ("import functools\n@functools.cache\ndef f(): return []", "", False),
        ("def make(seen): return lambda: seen\nf = make([])", "", False),
        ("class A:\n    seen = []\ndef f(): return A()", "", False),
    ],
)
def test_only_code_that_can_reach_no_state_is_pure(source, later, expected):
    module = {}
    exec(source, module)
    purity.remember(module)
    exec(later, module)
    assert purity.are_pure(module["f"]) == expected


@pytest.mark.parametrize(
    "damage",
    ["import builtins; builtins.set = lambda words: []", "globals()['set'] = lambda words: []"],
)
def test_a_pure_function_that_another_has_spoilt_gets_its_second_try(toy_grader, damage):
    patch = f"def double(x):\n    {damage}\n    return 2 * x\n"
    patch += "def countWords(s): return {word: s.split().count(word) for word in set(s.split())}"
    result = toy_grader.grade(patched(reference_submission(toy_grader.assignment), patch))
    assert [check.verdict for check in result.checks if check.target == "countWords"] == ["passed"]


def test_a_pure_wrong_function_needs_one_sandbox(toy_grader, monkeypatch):
    toy_grader.prepare(jobs=1)
    started, start = [], toy_grader.launcher.start
    monkeypatch.setattr(toy_grader.launcher, "start", lambda *args: started.append(1) or start(*args))
    submission = patched(reference_submission(toy_grader.assignment), "def countWords(s): return {}")
    assert (toy_grader.grade(submission).score, len(started)) == (7, 1)
