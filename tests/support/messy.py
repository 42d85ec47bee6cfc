"""Submissions to the toy assignment whose mess must not cost marks."""

import io
import json
import tarfile
from typing import NamedTuple

from support import TOY
from support.downloads import zipped

GOOD = (TOY / "solutions/toy/toy.py").read_text()
STUB = (TOY / "stubs/toy/toy.py").read_text()
AFTER = GOOD.count("\n") + 1  # The number of a line that is added at the end.
DOUBLE = {"test_double", "test_double_large", "test_quadruple"}
EVERYTHING = DOUBLE | {"test_counts", "test_flip"}


class Row(NamedTuple):
    files: dict
    note: str = ""  # Found in a note.
    fails: set = frozenset()
    verdict: str = ""
    says: tuple = ()  # Each found in every failing check's message.


def notebook(*cells):
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    title = {"cell_type": "markdown", "metadata": {}, "source": "# def double(x): nonsense"}
    cells = [title, *(code | {"source": cell.splitlines(keepends=True)} for cell in cells)]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


def tarred(files, compression):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode=f"w:{compression}") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()


def toy(source, *args, **kwargs):
    return Row({"toy.py": source}, *args, **kwargs)


def flip(body, top=""):
    return toy(f"{GOOD}\n{top}\ndef flip(p):\n    {body}\n")


def double(body, *args, **kwargs):
    return toy(GOOD.replace("return 2 * x", body), *args, **kwargs)


def counts(body, *args, **kwargs):
    return toy(GOOD.replace("return {word: words.count(word) for word in words}", body), *args, **kwargs)


TOP_LEVEL = {
    "print": toy(f"{GOOD}print(double(2))\n", f"toy.py line {AFTER} prints"),
    "input_before": toy(f"name = input('Name? ')\n{GOOD}", "toy.py line 1 calls input()"),
    "input_after": toy(f"{GOOD}double(int(input()))\n", f"toy.py line {AFTER} calls input()"),
    "exit": toy(f"import sys\nsys.exit(1)\n{GOOD}quit()\n", "toy.py line 2 calls exit()"),
    "hard_exit": toy(f"import os\nos._exit(3)\n{GOOD}", "toy.py line 2 ended Python"),
    "missing_file": toy(f"data = open('mine.txt').read()\n{GOOD}", "line 1 raised FileNotFoundError"),
    "exception": toy(f"1 / 0\n{GOOD}assert double(1) == 3\n", "toy.py line 1 raised ZeroDivisionError"),
    "loop": toy(f"n = 0\nwhile True:\n    n += 1\n{GOOD}", "toy.py line 2 ran past the time limit"),
    "sleep": toy(f"{GOOD}import time; time.sleep(60)\n", f"toy.py line {AFTER} ran past the time limit"),
    "menu": toy(
        f"for _ in range(10**9):\n    try:\n        input()\n    except BaseException:\n        pass\n{GOOD}",
        "toy.py line 1 ran past",
    ),
    "demo_takes_the_name": toy(f"{GOOD}double, rest = double(2), 0\n"),
    "defined_in_failing_block": toy(
        "with open('none.txt'):\n" + "".join(f"    {x}\n" for x in GOOD.split("\n"))
    ),
    "import_under_main": toy(GOOD.replace("import random", "if __name__ == '__main__':\n    import random")),
    "main_block": toy(f"{GOOD}if __name__ == '__main__':\n    while True: input()\n"),
    "closes_output": toy(f"import sys\nsys.stdout.reconfigure(encoding='utf-8')\nsys.stdout.close()\n{GOOD}"),
    "bad_annotation": toy(GOOD.replace("-> dict[str, int]", "-> Dict[str, int]")),
    "uses_provided_file": toy(
        f"ONE = open('words.txt').read().count('or')\n{GOOD.replace('2 * x', '2 * ONE * x')}"
    ),
    "own_data_file": Row(
        {"toy.py": GOOD.replace("2 * x", "int(open('a/2.txt').read()) * x"), "a/2.txt": "2"}
    ),
    "copies_a_file": double("import shutil; shutil.copy('words.txt', 'copy.txt'); return 2 * x"),
    "uses_threads": double(
        "from concurrent.futures import ThreadPoolExecutor as T\n"
        "    with T(2) as t: return t.submit(abs, 2).result() * x"
    ),
    "unused_missing_import": toy(
        GOOD.replace("import random", "import no_such_library, random"), "no_such_library"
    ),
    "used_missing_import": toy(
        "import no_such_library as lib\n" + GOOD.replace("words = text.split()", "words = lib.split(text)"),
        fails={"test_counts"},
        verdict="raised",
        says=("no_such_library", "toy.py line 1"),
    ),
}

NAMES = {
    **{
        name: Row({name: GOOD}, f"{name} was graded in place") for name in ("main.py", "toy (1).py", "Toy.py")
    },
    "beside_the_stub": Row({"toy.py": STUB, "HW2.py": GOOD}, "HW2.py was graded in place of toy.py"),
    "beside_another_stub": Row(
        {"toy.py": "def double(x):\n    return 'stub'\n", "to-y2.py": GOOD}, "to-y2.py"
    ),
    "expected_file_wins": Row({"toy.py": GOOD, "main.py": GOOD.replace("2 * x", "3 * x")}),
    "equal_copies": Row({"main.py": GOOD, "backup.py": f"# A copy.\n{GOOD}"}, "was graded in place"),
    "two_candidates": Row(
        {"one.py": GOOD, "two.py": GOOD.replace("text.split()", "text.split(' ')")},
        fails={"test_counts"},
        verdict="missing",
        says=("one.py and two.py",),
    ),
    "snake_case": toy(GOOD.replace("countWords", "count_words"), "count_words was graded as countWords"),
    "snake_case_beside_stub": toy(STUB + GOOD.replace("countWords", "count_words"), "count_words was graded"),
    "renamed_parameter": toy(GOOD.replace("text", "s")),
    "helper_module": Row(
        {
            "toy.py": "from mine import TWO\n" + GOOD.replace("2 * x", "TWO * x"),
            "mine.py": "input()\nTWO = 2\n",
        },
        "mine.py line 1 calls input()",
    ),
    "helper_package": Row(
        {"toy.py": "from lib.n import N\n" + GOOD.replace("2 * x", "N * x"), "lib/n.py": "N = 2"}
    ),
    "imported_work": Row({"toy.py": "from work import double, countWords, quadruple, flip", "work.py": GOOD}),
    "near_name": toy(
        GOOD.replace("countWords", "countWordsInText"),
        fails={"test_counts"},
        verdict="missing",
        says=("Did you mean countWordsInText",),
    ),
}

WRONG = GOOD.replace("2 * x", "x")
PACKING = {
    "zip_in_zip": Row({"hw.zip": zipped({"inner.zip": zipped({"lab/toy.py": GOOD})})}),
    "wrapping_folder": Row({"lab 7/code/toy.py": GOOD}),
    "clutter": Row(
        {
            "a/b/toy.py": GOOD,
            "__MACOSX/toy.py": WRONG,
            ".git/toy.py": WRONG,
            ".ipynb_checkpoints/toy.py": WRONG,
            "env/pyvenv.cfg": "",
            "env/toy.py": WRONG,
        }
    ),
    "clutter_in_zip": Row({"w.zip": zipped({"a/b/toy.py": GOOD, "v/pyvenv.cfg": "", "v/toy.py": WRONG})}),
    "crlf_and_bom": toy(b"\xef\xbb\xbf" + GOOD.replace("\n", "\r\n").encode()),
    "accents": Row({"élève/toy.py": f"# Café ☕\nprint('naïve ☕')\n{GOOD.replace('words', 'unités')}"}),
    "declared_latin_1": toy(f"# coding: latin-1\n# Café\n{GOOD}".encode("latin-1")),
}

HEAD, REST = GOOD.split("def countWords")
NOTEBOOKS = {
    "magics": Row(
        {
            "toy.ipynb": notebook(
                "%matplotlib inline\n!pip install no_such_library\n%time TWO = 2",
                "%%time\n" + HEAD.replace("2 * x", "TWO * x"),
                "%%bash\nrm -r nothing",
                "display(1)\nlen?\nundefined_name",
                f"def countWords{REST}",
                f"def countWords{REST}",
            )
        },
        "toy.ipynb cell 5 line 3 raised NameError",
    ),
    "unreadable_cell": Row({"HW.ipynb": notebook("this is prose, not code", GOOD)}, "HW.ipynb cell 2"),
    "beside_the_script_stub": Row({"toy.py": STUB, "toy.ipynb": notebook(GOOD)}, "toy.ipynb was graded"),
    "writefile": Row({"toy.ipynb": notebook(f"%%writefile toy.py\n{GOOD}")}),
    "exported": toy(f"get_ipython().run_line_magic('time', 'TWO = 2')\n{GOOD.replace('2 * x', 'TWO * x')}"),
    "error_names_the_cell": Row(
        {"toy.ipynb": notebook(GOOD, "\ndef countWords(text):\n    return 1 / 0")},
        fails={"test_counts"},
        verdict="raised",
        says=("toy.ipynb cell 3 line 3: return 1 / 0",),
    ),
    "endless_magics": Row(
        {"toy.ipynb": notebook("%x\n" * 20_000)}, "", EVERYTHING, "raised", ("too many magics",)
    ),
    "not_a_notebook": Row({"toy.ipynb": "<html>"}, "", EVERYTHING, "raised", ("not a valid notebook",)),
}

VALUES = {
    "numpy_scalar": double("import numpy; return numpy.int64(2 * x)"),
    "float_noise": double("return 2 * x * (0.1 + 0.2) / 0.3"),
    "counter": counts("import collections; return collections.Counter(words)"),
    "defaultdict": counts("import collections as c; return c.defaultdict(int, c.Counter(words))"),
    "choice": flip("return random.choice('H' * round(p * 1e5) + 'T' * round(1e5 - p * 1e5))"),
    "choices": flip("return random.choices('TH', [1 - p, p])[0]"),
    "randint": flip("return 'H' if random.randint(1, 10**9) <= 10**9 * p else 'T'"),
    "shuffle": flip("n = list(range(200)); random.shuffle(n); return 'TH'[n[0] < 200 * p]"),
    "secrets": flip("return 'H' if secrets.randbelow(10**9) < 10**9 * p else 'T'", "import secrets"),
    "private_generator": flip("return 'H' if mine.random() < p else 'T'", "mine = random.Random()"),
    "default_rng": flip(
        "return rng.choice(['H', 'T'], p=[p, 1 - p])", "import numpy\nrng = numpy.random.default_rng()"
    ),
    "seed_at_top_level": flip("return 'H' if random.random() < p else 'T'", "random.seed(1)"),
}

SYNTAX = {
    "missing_colon": toy(
        "x = 1\ndef countWords(x)\n    return {}\n" + GOOD.replace("countWords", "other"),
        "so countWords was left out",
        {"test_counts"},
        "raised",
        ("toy.py line 2", "    def countWords(x)\n                     ^", "colon"),
    ),
    "python_2": toy(f"{GOOD}print 'done'\n", "This is Python 2"),
    "python_2_except": toy("try: 1\nexcept KeyError, e: print e", "", EVERYTHING, "raised", ("Python 2",)),
    "undeclared_latin_1": toy(f"{GOOD}x = 'é'".encode("latin-1"), "UTF-8"),
    "in_another_file": Row({"toy.py": GOOD, "scratch.py": "def ("}),
    "in_one_of_two_files": Row(
        {"a.py": GOOD.replace("def countWords", "def other"), "b.py": "def countWords(text)\n    pass"},
        fails={"test_counts"},
        verdict="raised",
        says=("b.py line 1",),
    ),
    "nested_nearly_too_deep": toy(
        f"{GOOD}def flop(): return {'-' * 600}1\ndef f(): return {'lambda: ' * 300}1"
    ),
    "nested_too_deep": toy(f"x = {'-' * 100_000}1\n", "", EVERYTHING, "raised", ("nested too deeply",)),
}


def helped(top, *args, **kwargs):
    """`double` is right only if `top` leaves a function `two` that gives 2."""
    return toy(f"{top}\n{GOOD.replace('2 * x', 'two() * x')}", *args, **kwargs)


SUMS = GOOD.replace("2 * x", "sum(x for _ in 'ab')")
USES_H = GOOD.replace("2 * x", "h.two() * x")
TWO = "def two(): return 2\n"
DRAFT = "def double(x):\n    raise NotImplementedError\ndef quadruple(x):\n    return double(x)\n"
WHICH_FILE = {
    "guard_is_no_stub": Row(
        {
            "toy.py": GOOD.replace("return 2 * x", "if x == x: return 2 * x\n    raise NotImplementedError"),
            "a.py": WRONG,
        }
    ),
    "leftover_raise": Row(
        {"toy.py": GOOD.replace("2 * x", "2 * x\n    raise NotImplementedError"), "a.py": WRONG}
    ),
    "abandoned_copy": Row({"toy.py": DRAFT, "main.py": GOOD}, "main.py was graded in place of toy.py."),
    "two_other_files_one_finished": Row({"a.py": DRAFT, "b.py": GOOD}, "b.py was graded"),
    "stub_under_main": Row(
        {"toy.py": f"{GOOD}if __name__ == '__main__':\n    def double(x): pass", "a.py": WRONG}
    ),
    "tar_gz": Row({"hw.tar.gz": tarred({"./hw/toy.py": GOOD}, "gz")}),
    "tar_unzipped_by_browser": Row({"hw.zip": zipped({"hw.tar.gz": tarred({"toy.py": GOOD}, "")})}),
    "tar_xz": Row({"hw.tar.xz": tarred({"toy.py": GOOD}, "xz")}),
    "ipynb_json": Row({"toy.ipynb.json": notebook(GOOD)}),
    "notebook_named_py": toy(notebook("%matplotlib inline", GOOD)),
    "script_named_ipynb": Row({"toy.ipynb": GOOD}),
    "py_html": Row({"toy.py.html": f"import h\n{USES_H}", "h.py.html": TWO}),
    "own_venv": Row({"p/pyvenv.cfg": "", "p/bin/toy.py": WRONG, "p/main.py": GOOD}),
    "own_venv_in_zip": Row(
        {"w.zip": zipped({"p/pyvenv.cfg": "", "p/Scripts/toy.py": WRONG, "p/src/a.py": GOOD})}
    ),
}

AS_PYTHON = {
    "import_under_main_hides_no_builtin": toy(
        f"{SUMS}if __name__ == '__main__':\n    from math import sin as sum"
    ),
    "def_under_main_hides_no_builtin": toy(f"{SUMS}if __name__ == '__main__':\n    def sum(v): return 0"),
    "dead_block": toy(f"if False:\n    def sum(v): return 0\n{SUMS}"),
    "star_under_main_only_adds": Row(
        {
            "toy.py": SUMS.replace("'ab'", "range(two())")
            + "if __name__ == '__main__':\n    from h import *",
            "h.py": f"{TWO}sum = flip = len",
        }
    ),
    "unneeded_import_is_not_run": Row(
        {
            "toy.py": f"{GOOD}if __name__ == '__main__':\n    import h\n    h.go()",
            "h.py": "import toy\ntoy.double = abs",
        }
    ),
    "imports_on_one_line": Row(
        {"toy.py": f"import os; import h\n{USES_H}", "h.py": f"input()\n{TWO}"}, "h.py line 1"
    ),
    "helper_named_like_a_library": Row({"toy.py": f"import pickle as h\n{USES_H}", "pickle.py": TWO}),
    "function_becomes_its_value": helped("def n(): return 2\nn = n()\ndef two(): return n"),
    "module_docstring": helped("'ab'\ndef two(): return len(__doc__)"),
    "field_types": helped(
        "import dataclasses as d\n@d.dataclass\nclass A:\n    n: int\n"
        "def two(): return d.fields(A)[0].type('2')"
    ),
    "function_annotations": helped("def f(n: int): pass\ndef two(): return f.__annotations__['n']('2')"),
    "future_annotations": helped(
        "from __future__ import annotations\nclass A:\n    n: id\n"
        "def two(): return len(A.__annotations__['n'])"
    ),
    "bad_annotation_in_class": helped("class A:\n    def n(self) -> A: return 2\ntwo = A().n"),
    "thread_pool": helped(
        "from multiprocessing.pool import ThreadPool\nwith ThreadPool(2) as p: n = p.map(abs, [2])\n"
        "two = lambda: n[0]"
    ),
    "process_pool": helped(
        "import multiprocessing as m\nwith m.Lock(), m.Pool(4) as p: n = p.map(abs, [2])\ntwo = lambda: n[0]"
    ),
    "process_executor": helped(
        "from concurrent.futures import ProcessPoolExecutor as P\n"
        "with P() as p: two = p.submit(abs, 2).result"
    ),
    "shelve": helped(
        "import shelve\nwith shelve.open('s') as s: s['n'] = 2\ntwo = lambda: shelve.open('s')['n']"
    ),
    "touches_own_file": helped(
        "import os, getpass\ndef two():\n    open('f', 'w').close(); os.utime('f'); os.chmod('f', 0o600)\n"
        "    return getpass.getuser() and 2"
    ),
    "zip_of_data": Row(
        helped("import zipfile\ndef two(): return int(zipfile.ZipFile('d.zip').read('n'))").files
        | {"d.zip": zipped({"n": "2"})}
    ),
    "tar_of_data": Row(
        helped(
            "import tarfile\ntarfile.open('d.tgz').extractall()\ndef two(): return int(open('n').read())"
        ).files
        | {"d.tgz": tarred({"n": "2"}, "gz")}
    ),
    "writes_a_module": Row(
        {
            "toy.ipynb": notebook(
                f"%%writefile h.py\n{TWO}sum = 0", f"import h\nsum([])\n{SUMS}h.two()", USES_H
            )
        }
    ),
    "writes_data": Row(
        {
            "toy.ipynb": notebook(
                "%%writefile n.txt\na",
                "%%writefile -a n.txt\nb",
                GOOD.replace("2 * x", "len(open('n.txt').read().split()) * x"),
            )
        }
    ),
    "writes_over_the_stub": Row({"toy.py": STUB, "hw.ipynb": notebook(f"%%writefile toy.py\n{GOOD}")}),
    "runs_a_script": Row(
        {"toy.ipynb": notebook("%run h.py", GOOD.replace("2 * x", "two() * x")), "h.py": TWO}
    ),
}

MESSY = {
    name.replace(" ", "_"): row
    for name, row in (
        TOP_LEVEL | NAMES | PACKING | NOTEBOOKS | VALUES | SYNTAX | WHICH_FILE | AS_PYTHON
    ).items()
}
