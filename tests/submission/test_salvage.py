"""One line costs only what holds it, notebooks run as they were run, and a student's own paths work."""

import json
import random
import sys

import pytest
from support.messy import AFTER, DOUBLE, GOOD, STUB, notebook

from fairmark.submission.files import Submission
from fairmark.submission.source import Source

USES_TWO = GOOD.replace("2 * x", "TWO * x")
RIGHT, WRONG = (f"def double(x):\n    return {factor} * x\n" for factor in (2, 3))


@pytest.fixture
def grade(toy_grader):
    """Gives the message of each failing check, and the notes."""

    def run(files):
        files = files if isinstance(files, dict) else {"toy.py": files}
        data = {name: text.encode() if isinstance(text, str) else text for name, text in files.items()}
        result = toy_grader.grade(Submission(data))
        failed = (check for check in result.checks if check.verdict not in ("passed", "manual"))
        notes = "\n".join(note for note in result.notes if "in place of toy.py" not in note)
        return {check.id.partition("::")[2]: check.message for check in failed}, notes

    return run


def ran(*cells):
    """A notebook of cells, each given as its execution count and its text."""
    book = json.loads(notebook(*(text for _, text in cells)))
    for cell, (count, _) in zip(book["cells"][1:], cells, strict=True):
        cell["execution_count"] = count
    return {"toy.ipynb": json.dumps(book)}


@pytest.mark.parametrize("form", [lambda text: text, lambda text: {"toy.ipynb": notebook(text)}])
@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ("(x: int) -> int:", "(x: int) -> int", "colon"),
        ("def double", "Def double", "Python stopped"),
        ("def double", " def double", "same column"),
        ("2 * x", "(2 * x", "closing one"),
        ("2 * x", "2 * x)", "no opening one"),
        ("2 * x", "int('2) * x", "opening quote"),
        ('Twice x."""', 'Twice x.""', ""),
        ("    return 2 * x", "return 2 * x", "indented"),
        ("    return 2 * x", "y = x\n    return 2 * y", "same column"),
        ("    return 2 * x", "\xa0\xa0\xa0\xa0return 2 * x", "invisible"),
        ("return 2 * x", "print x\n    return 2 * x", "Python 2"),
        ("return 2 * x", "return 2L * x", "Python 2"),
        ("return 2 * x", "nonlocal y\n    return 2 * x", "nonlocal"),
    ],
)
def test_an_error_costs_its_function_and_those_that_call_it(grade, form, old, new, advice):
    failed, notes = grade(form(GOOD.replace(old, new, 1)))
    assert failed.keys() == DOUBLE
    assert "has a syntax error" in failed["test_double"]
    assert "^" in failed["test_double"]
    assert "raised SyntaxError" in failed["test_quadruple"]
    assert advice in failed["test_double"]
    assert "so double was left out" in notes


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("print 'done'", "Python 2"),
        ("try: 1\nexcept KeyError, e: print e", "Python 2"),
        ("!pip install pandas", "only in a notebook"),
        ("data = open('C:\\Users\\me')", "write /"),
        ("numbers = [1, 2", "closing one"),
        ("'''A title that never ends", ""),
        ("This is my homework.", "Python stopped"),
        ("\0", "not plain text"),
        (f"x = {'-' * 100_000}1", "too deeply"),
        ("'''\ndef double(x): return 0\n'''\nif x\n    pass", "colon"),
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_an_error_at_the_top_level_costs_nothing(grade, line, cause):
    for text in (f"{GOOD}{line}\n", f"{line}\n" + GOOD.partition("\n")[2]):
        failed, notes = grade(text)
        assert not failed
        assert "so that statement was left out" in notes
        assert cause in notes


def test_a_name_from_an_unreadable_line_is_traced_to_it(grade):
    failed, _ = grade(f"{USES_TWO}TWO = 02\n")
    assert failed.keys() == DOUBLE
    assert f"toy.py line {AFTER}, which has a syntax error" in failed["test_double"]


def test_a_helper_and_a_class_lose_only_what_is_broken(grade):
    helper = "def bad(:\n    pass\nclass A:\n    def bad(self)\n        pass\n    def two(self): return 2\n"
    uses = "from h import bad, A\nTWO = A().two()\n" + USES_TWO.replace("text.split()", "A().bad()")
    failed, _ = grade({"toy.py": uses, "h.py": helper})
    assert failed.keys() == {"test_counts"}
    assert "h.py line 4: def bad(self)" in failed["test_counts"]


def test_a_newer_pythons_f_string_is_named(grade):
    failed, notes = grade(GOOD + 'text = f"{" ".join("ab")}"\n')
    assert not failed
    assert ("needs Python 3.12" in notes) == (sys.version_info < (3, 12))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_read(grade, encoding):
    failed, notes = grade(f"#\n#\n# Café\nTWO = ord('é') - 231\n{USES_TWO}".encode(encoding))
    assert not failed
    assert "UTF-8" in notes


@pytest.mark.parametrize("value", ["xrange(3)[2]", "{}.has_key(1) + 2", "{2: 0}.keys()[0]"])
def test_python_2_is_named_where_it_fails_as_it_runs(grade, value):
    for text in (GOOD.replace("2 * x", f"({value}) * x"), f"TWO = {value}\n{USES_TWO}"):
        assert "works in Python 2" in grade(text)[0]["test_double"]


def test_no_damage_to_one_line_reaches_another_function():
    functions = [
        f'def f{n}(a, b):\n    """Doc."""\n    c = [a, ("{n}", b)]\n    return c\n' for n in range(3)
    ]
    chance = random.Random(0)
    for _ in range(400):
        at = chance.randrange(len(functions[1]) - 1)
        damaged = functions[1][:at] + chance.choice(["", *"([\"':,) "]) + functions[1][at + 1 :]
        source = Source("a.py", (functions[0] + damaged + functions[2]).encode())
        if source.problems:
            assert {"f0", "f2"} <= source.definitions.keys(), damaged


def test_a_file_of_nothing_but_errors_is_refused():
    assert "Is it Python?" in Source("a.py", b"(\n" * 20_000).error


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        ([(10, GOOD), (3, WRONG)], "cell 3 line 1 was not run last"),
        ([(10, GOOD), (None, WRONG)], "was not run last"),
        ([(3, GOOD + WRONG), (10, RIGHT)], ""),
        ([(4, GOOD + WRONG), (2, RIGHT), (2, "x = 1")], ""),  # Counts from two kernels say nothing.
        ([(1, GOOD), (2, STUB)], "is a stub"),
        ([(1, GOOD), (2, WRONG + "print(")], "in a cell with a syntax error"),
        ([(7, "TWO = 2"), (8, USES_TWO), (3, "TWO = 3")], "The TWO in toy.ipynb cell 2 line 1 was used"),
        (
            [(None, "TWO = math.isqrt(4)"), (None, USES_TWO), (None, "import math")],
            "needs math from a cell below",
        ),
        (
            [(5, "n = [f()]"), (6, "n.append(0)"), (7, f"TWO = len(n)\n{USES_TWO}"), (2, "def f(): 0")],
            "needs f",
        ),
        ([(5, "def f(): return isqrt(4)\nTWO = f()"), (6, USES_TWO), (2, "from math import *")], "an import"),
        ([(1, "TWO = 0"), (3, "TWO *= 2"), (2, "TWO += 1"), (4, USES_TWO)], "the order that you ran them"),
        ([(9, "TWO = 1"), (2, "TWO *= 2"), (3, USES_TWO)], ""),  # The first cell was only run again.
        ([(9, "print(b)"), (2, "a = 1"), (3, "a += 1"), (4, f"b = TWO = a\n{USES_TWO}")], "needs b"),
        ([(1, "from math import *"), (2, "TWO = int(e)"), (3, f"e = 9\n{USES_TWO}")], ""),
    ],
)
def test_a_notebook_is_graded_as_it_was_run(grade, cells, note):
    failed, notes = grade(ran(*cells))
    assert not failed
    assert note in notes if note else not notes


@pytest.mark.parametrize(
    "cell",
    [
        "import asyncio\nTWO = await asyncio.sleep(0.001, 2)",
        "from tqdm.notebook import tqdm, trange\nTWO = len([*tqdm('a'), *trange(1)])",
        "from google.colab import drive, files\ndrive.mount('/content/drive')\nup = files.upload()\n"
        "TWO = up['words.txt'].count(b'or') + up['words (1).txt'].count(b'or')",
        "try:\n    from google.colab import drive\n    TWO = 0\nexcept ImportError:\n    TWO = 2",
        "if __name__ == '__main__':\n    TWO = 2",
    ],
)
def test_code_that_jupyter_runs_works(grade, cell):
    failed, notes = grade({"toy.ipynb": notebook("pip install x", cell, USES_TWO)})
    assert not failed
    assert "skipped" not in notes
    assert "left out" not in notes


@pytest.mark.parametrize(
    "reading",
    [
        r"open(r'C:\Users\me\Desktop\words.txt').read()",
        "open('/content/drive/My Drive/' + 'Words (1).txt').read()",
        "open('../data/words.txt', encoding='utf-8').read()",
        "pathlib.Path('data', 'words.txt').read_text()",
        "os.path.isfile('/home/me/words.txt') and 'be be'",
        "urllib.request.urlopen('https://example.invalid/raw/words.txt?x=1').read().decode()",
    ],
)
def test_a_students_path_finds_the_provided_file(grade, reading):
    top = f"import os, pathlib, urllib.request\nTWO = ({reading}).count('be')\n"
    failed, notes = grade({"toy.py": top + USES_TWO, "data/mine.txt": ""})
    assert not failed
    assert "toy.py line 2 reads words.txt by a path" in notes


def test_other_paths_are_left_alone(grade):
    top = (
        "import os\nassert not os.path.exists('clean/words.txt')\nos.mkdir('clean')\n"
        "with open('clean/words.txt', 'w') as file: file.write('2')\n"
        "TWO = int(open('clean/words.txt').read())\n"
        "open('/content/other.txt')\n"
    )
    failed, notes = grade(top + USES_TWO)
    assert not failed
    assert notes.startswith("toy.py line 6 raised")
    assert "\n" not in notes


@pytest.mark.parametrize("around", ["", "hw 2/"])
@pytest.mark.parametrize(
    "top",
    [
        "from src.util import TWO",
        "from .util import TWO",
        "from . import util\nTWO = util.TWO",
        "from ..lib.more import TWO",
        "import lib.more\nTWO = lib.more.TWO",
        "TWO = int(open('../data/n.txt').read())",
        "TWO = int(open('data/n.txt').read())",
        "import os\nTWO = 2 * len(os.listdir('../data'))",
        "import os\nos.chdir('/Users/me/hw')\nTWO = int(open('data/n.txt').read())",
        "from pathlib import Path\nTWO = int((Path(__file__).parents[1] / 'data' / 'n.txt').read_text())",
    ],
)
def test_work_in_a_folder_reaches_the_rest_of_its_project(grade, around, top):
    files = {
        "src/toy.py": f"{top}\n{USES_TWO}",
        "src/util.py": "input()\nTWO = 2",
        "lib/more.py": "print 1\nTWO = 2",
        "data/n.txt": "2",
    }
    assert not grade({around + name: text for name, text in files.items()})[0]


def test_an_older_starters_signature_is_named(grade):
    failed, notes = grade(GOOD.replace("(text: str)", "(text, counts)").replace("(p: float)", "(p, n=1)"))
    assert failed.keys() == {"test_counts"}
    words = "Your countWords takes (text, counts), but the one in the starter toy.py takes (text)."
    assert words in failed["test_counts"]
    assert notes.startswith(words)
    assert "flip" not in notes
