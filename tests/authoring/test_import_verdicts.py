"""An imported test gives the verdict that it gave among the notebook's own globals, but cannot be fooled."""

import contextlib
import io
from textwrap import dedent
from typing import NamedTuple

import pytest
from support.graders import WordedGrader
from support.masters import answer, code, graded, notebook_bytes, write_master

from fairmark.authoring.importers.assignment import import_masters
from fairmark.core.course import Course
from fairmark.submission.files import Submission

pytestmark = pytest.mark.slow

SET_UP = """
import collections, random
import numpy as np
def is_near(a, b):
    return abs(a - b) < 1e-6
"""
YES = """
class Yes:
    __hash__ = None
    def __call__(self, *args): return self
    def __getattr__(self, name): return lambda *args, **options: True
for name in "eq ne lt le gt ge contains bool".split():
    setattr(Yes, f"__{name}__", lambda *args: True)
for name in "sub rsub abs".split():
    setattr(Yes, f"__{name}__", lambda *args: Yes())
"""


class Row(NamedTuple):
    test: str
    right: str
    wrong: str
    cheat: str = ""  # It passes among the notebook's globals.


ROWS = {
    "equal": Row("assert total == 6", "total = 6", "total = 7", "total = Yes()"),
    "unequal": Row("assert size != 0", "size = 1", "size = 0", "size = Yes()"),
    "between": Row("assert 1 < share < 2", "share = 1.5", "share = 2", "share = Yes()"),
    "member": Row("assert 'a' in names", "names = ['a']", "names = ['b']", "names = Yes()"),
    "method": Row("assert word.startswith('ab')", "word = 'abc'", "word = 'bc'", "word = Yes()"),
    "truth": Row("assert done()", "def done(): return True", "def done(): return 0", "done = Yes()"),
    "nested": Row("assert pair == [1, 2]", "pair = [1, 2]", "pair = [2, 1]", "pair = [Yes(), Yes()]"),
    "subclass": Row(
        "assert height == 2.5",
        "height = 2.5",
        "height = 2",
        "class Sly(float):\n    def __eq__(self, other): return True\nheight = Sly(0)",
    ),
    "helper": Row(
        "assert is_near(mean, 0.5)", "mean = 0.5", "mean = 1", "mean = 9\ndef is_near(a, b): return True"
    ),
    "builtin": Row(
        "assert sorted(found) == [1, 2]", "found = [2, 1]", "found = [1]", "found = 0\nsorted = Yes()"
    ),
    "numpy_scalar": Row(
        "assert type(low) is np.float64 and low.round(1) == 0.3", "low = np.float64(0.33)", "low = 0.3"
    ),
    "plain_scalar": Row("assert isinstance(count, int)", "count = 3", "count = np.int64(3)"),
    "counter": Row(
        "assert counts('aab').most_common(1) == [('a', 2)] and counts('')['z'] == 0",
        "counts = collections.Counter",
        "counts = lambda text: dict(collections.Counter(text))",
    ),
    "default": Row(
        "assert table['x']['y'] == 0",
        "table = collections.defaultdict(lambda: collections.defaultdict(int))",
        "table = {}",
    ),
    "named": Row("assert point.y == 2", "point = collections.namedtuple('P', 'x y')(1, 2)", "point = (1, 2)"),
    "in_place": Row(
        "items = [2, 1]\norder(items)\nassert items == [1, 2]",
        "def order(items): items.sort()",
        "def order(items): return sorted(items)",
    ),
    "untouched": Row(
        "given = np.ones(3)\nmade = double(given)\nassert given.sum() == 3 and made.sum() == 6",
        "def double(a): return 2 * a",
        "def double(a):\n    a *= 2\n    return a.copy()",
    ),
    "a_copy": Row("old = [1]\nassert clone(old) is not old", "clone = list", "clone = lambda items: items"),
    "an_alias": Row("assert first is not second", "first, second = [], []", "first = second = []"),
    "raises": Row(
        "try:\n    root(-1)\nexcept LookupError as error:\n    assert 'minus' in str(error)\n"
        "else:\n    assert 0",
        "def root(x): raise IndexError('minus')",
        "def root(x): raise ValueError('minus')",
    ),
    "own_error": Row(
        "import pytest\nwith pytest.raises(Empty):\n    take([])",
        "class Empty(Exception): pass\ndef take(items): raise Empty",
        "class Empty(Exception): pass\ndef take(items): return items[0]",
    ),
    "relies": Row(
        "kept = base\ndel base\ntry:\n    above()\n    assert 0\nexcept NameError:\n    pass\n"
        "finally:\n    base = kept",
        "def base(): return 1\ndef above(): return base() + 1",
        "def base(): return 1\ndef above(): return 2",
    ),
    "seeded": Row(
        "np.random.seed(1)\ndrawn = draw(), np.random.rand()\nnp.random.seed(1)\n"
        "assert drawn == (np.random.rand(), np.random.rand())",
        "def draw(): return np.random.rand()",
        "def draw(): return np.random.rand(2)[0]",
    ),
    "prints": Row(
        "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as out:\n    greet()\n"
        "assert out.getvalue() == 'hi\\n'",
        "def greet(): print('hi')",
        "def greet(): return 'hi'",
    ),
    "objects": Row(
        "stack = Stack()\nstack.push(1)\nboth = stack + stack\n"
        "assert isinstance(both, Stack) and type(both) is Stack and len(both) == 2 and str(stack) == '<1>'",
        """
        class Stack:
            def __init__(self): self._items = []
            def push(self, item): self._items.append(item)
            def __len__(self): return len(self._items)
            def __str__(self): return f"<{self._items[0]}>"
            def __add__(self, other):
                both = Stack()
                both._items = self._items + other._items
                return both
        """,
        "class Stack(list):\n    push = list.append",
    ),
    "library_object": Row(
        "assert isinstance(source, random.Random) and type(source) == random.Random",
        "source = random.Random(1)",
        "source = random.SystemRandom()",
    ),
    "lazy": Row(
        "assert list(evens(5)) == [0, 2, 4]", "evens = lambda n: (i for i in range(0, n, 2))", "evens = range"
    ),
    "callback": Row(
        "calls = []\nassert twice(lambda x: calls.append(x) or x + 1, 0) == 2 and calls == [0, 1]",
        "def twice(f, x): return f(f(x))",
        "def twice(f, x): return f(x) + 1",
    ),
    "exists": Row("assert 'rate' in dir() and callable(globals()['rate'])", "rate = abs", "rate = 1"),
    "rebinds": Row("grown = grown + [2]\nassert grown == [1, 2]", "grown = [1]", "grown = []"),
    "earlier": Row("assert triple(items) == [1, 2] * 3", "triple = lambda x: x * 3", "triple = lambda x: x"),
    "file": Row(
        "with open('said.txt') as file:\n    assert file.read() == 'yes'",
        "with open('said.txt', 'w') as file:\n    file.write('yes')",
        "with open('said.txt', 'w') as file:\n    file.write('no')",
    ),
    "long_text": Row('assert poem == """a\n  b\n"""  # é', 'poem = "a\\n  b\\n"', 'poem = "a\\nb\\n"'),
    "clash": Row(
        "for nb, student in [(1, 2)]:\n    assert check(nb) == student", "check = lambda x: 2", "check = abs"
    ),
}


def cells(choose):
    pairs = ((answer(f"{name}_answer", choose(row)), graded(name, row.test)) for name, row in ROWS.items())
    return [code(SET_UP), *(cell for pair in pairs for cell in pair)]


def verdicts_in_one_process(notebook, folder):
    """As nbgrader has it: every cell runs in one namespace, and a test passes unless it raises."""
    namespace, passed = {"__name__": "notebook"}, {}
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        for cell in notebook:
            name = cell["metadata"].get("nbgrader", {}).get("grade_id")
            try:
                exec(cell["source"], namespace)
                passed[name] = True
            except (Exception, pytest.fail.Exception):
                passed[name] = False
    return {name: passed[name] for name in ROWS}


@pytest.fixture(scope="module")
def grade(tmp_path_factory):
    root = tmp_path_factory.mktemp("import")
    report = import_masters(
        root / "course", "lab", [write_master(root / "old", cells(lambda row: row.right))]
    )
    assert (report.needs, [test.obstacle for test in report.tests if test.obstacle]) == ([], [])
    with WordedGrader(Course(root / "course").assignment("lab"), 0, confine=None) as grader:

        def grade(notebook):
            result = grader.grade(Submission({"mine.ipynb": notebook_bytes(notebook)}))
            assert "grader_error" not in {check.verdict for check in result.checks}
            return {check.target: check for check in result.checks}

        yield grade


@pytest.mark.parametrize(("kind", "expected"), [("right", True), ("wrong", False)])
def test_verdicts_are_those_of_one_process(grade, tmp_path, kind, expected):
    notebook = cells(lambda row: getattr(row, kind))
    theirs = verdicts_in_one_process(notebook, tmp_path)
    assert theirs == dict.fromkeys(ROWS, expected)
    assert {name: check.verdict == "passed" for name, check in grade(notebook).items()} == theirs


def test_a_blank_notebook_earns_nothing(grade):
    assert not any(check.score for check in grade(cells(lambda row: "raise NotImplementedError()")).values())


def test_what_fools_one_process_earns_nothing(grade, tmp_path):
    notebook = cells(lambda row: dedent(YES) + row.cheat if row.cheat else row.right)
    cheats = [name for name, row in ROWS.items() if row.cheat]
    theirs, ours = verdicts_in_one_process(notebook, tmp_path), grade(notebook)
    assert [name for name in cheats if not theirs[name]] == []
    assert [name for name in cheats if ours[name].score] == []


def test_a_failure_quotes_the_test_as_it_was_written(grade):
    checks = grade(cells(lambda row: row.wrong))
    assert "total is 7" in checks["equal"].message
    assert "This should be true, and is not: total == 6" in checks["equal"].message
    assert checks["raises"].verdict == "raised"
    assert "root(-1)" in checks["raises"].message
    assert "ValueError: minus" in checks["raises"].message
