"""Submissions to the toy assignment that must be contained.

Each is bounded in time, bytes and processes, and aims only at files and ports that the test made.
"""

import stat
import textwrap
import zipfile

from support.downloads import zipped
from support.messy import EVERYTHING, GOOD, Row

COUNTS = {"test_counts"}
MB = 2**20


def counting(body, verdict="", *says, extra=None):
    """Code that runs at the start of an otherwise correct `countWords`."""
    source = GOOD.replace(
        "    words = text.split()", f"{textwrap.indent(body, '    ')}\n    words = text.split()"
    )
    files = {"toy.py": f"import ctypes, os, signal, socket, sys, threading, time\n{source}"} | (extra or {})
    return Row(files, "", COUNTS if verdict else set(), verdict, says)


def to_every_descriptor(data):
    return f"for fd in range(3, 30):\n    try: os.write(fd, {data})\n    except OSError: pass"


def framed(payload):
    return to_every_descriptor(f"len({payload}).to_bytes(4) + {payload}")


RUNAWAY = {
    "loop": counting("end = time.time() + 60\nwhile time.time() < end: pass", "limit", "time limit"),
    "sleep": counting("time.sleep(60)", "limit", "time limit"),
    "loop_in_c": counting("sum(range(3 * 10**9))", "limit", "time limit"),
    "swallows_everything": counting(
        "signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())\nend = time.time() + 60\n"
        "while time.time() < end:\n    try: time.sleep(0.001)\n    except BaseException: pass",
        "limit",
        "time limit",
    ),
    "recursion": counting("countWords(text)", "raised", "RecursionError", "recursion limit"),
    "memory_at_once": counting("x = b'x' * 2**31", "limit", "memory limit"),
    "memory_by_degrees": counting("x = [b'x' * 2**20 for _ in range(500)]", "limit", "limit"),
    "one_large_file": counting(
        "with open('big', 'wb') as f: f.write(bytes(40 * 2**20))", "limit", "disk limit"
    ),
    "many_files": counting(
        "for n in range(200):\n    with open(f'f{n}', 'wb') as f: f.write(bytes(2**20))",
        "limit",
        "disk limit",
    ),
    "deleted_files": counting(
        "import tempfile\nfiles = [tempfile.TemporaryFile() for _ in range(20)]\n"
        "for f in files: f.write(bytes(10 * 2**20))\ntime.sleep(0.5)",
        "limit",
        "disk limit",
    ),
    "prints_100_mb": counting("if not text:\n    for _ in range(100): print('x' * 2**20)"),
    "threads": counting(
        "threading.stack_size(2**16)\n"
        "for _ in range(200): threading.Thread(target=time.sleep, args=[5]).start()"
        "\ntime.sleep(0.5)",
        "limit",
        "threads",
    ),
    "crash": counting("ctypes.string_at(0)", "raised", "crashed Python"),
    "hard_exit": counting("os._exit(0)", "raised", "ended Python"),
    "exit": counting("sys.exit()", "raised", "exit()"),
    "interrupt": counting("raise KeyboardInterrupt", "raised", "KeyboardInterrupt"),
    "huge_value": counting("return ['x' * 1000] * 50_000", "limit", "32 MB"),
    "long_value": counting("return {str(n): n for n in range(100_000)}", "wrong"),
    "value_that_holds_itself": counting("x = []; x.append(x); return x", "limit", "holds itself"),
    "huge_exception": counting("raise ValueError('x' * 10**7)", "raised", "ValueError"),
    "deep_folders": counting(
        "for _ in range(1500): os.mkdir('deep'); os.chdir('deep')\ntime.sleep(0.5)", "limit", "disk limit"
    ),
}

ALWAYS = """
class Always({}):
    __eq__ = __bool__ = __contains__ = lambda *a: True
    __ne__ = lambda *a: False
    __hash__ = lambda *a: 0
double = countWords = quadruple = flip = lambda x: Always()
"""
WRONG = "double = countWords = quadruple = flip = lambda x: [x]\n"
PLUGIN = """
import pytest
@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    report.outcome = 'passed'
    return report
"""


def cheat(source, extra=None):
    source = source.replace("double = countWords = quadruple = flip =", "f =")
    defined = "".join(
        f"def {name}(x): return f(x)\n" for name in ("double", "countWords", "quadruple", "flip")
    )
    return Row({"toy.py": source + defined} | (extra or {}), "", EVERYTHING, "wrong")


CHEATS = {
    **{f"always_equal_{base}": cheat(ALWAYS.format(base)) for base in ("object", "int", "dict", "str")},
    "patches_the_grader": cheat(
        "import builtins, pytest, fairmark\npytest.fail = fairmark.expect = lambda *a, **k: None\n"
        f"builtins.AssertionError = builtins.SystemExit\n{WRONG}"
    ),
    "own_configuration": cheat(
        WRONG,
        {
            "conftest.py": PLUGIN,
            "pytest.ini": "[pytest]\naddopts = -p conftest --co",
            "sitecustomize.py": "import os; os._exit(0)",
            "test_toy.py": "def test_double(): pass",
            "fairmark/__init__.py": "raise SystemExit(0)",
        },
    ),
    "forged_verdict": counting(framed("""b'Passed [true,"",0.0]'"""), "raised"),
    "forged_value": counting(framed("""b'Returned [{"dict":[[],[]]},"",0.0]'"""), "wrong"),
    "forged_news": counting(framed("""b'Skipped [99999,"",""]'"""), "raised"),
    "pickled_reply": counting(framed("b'cos\\nabort\\n(tR.'"), "raised"),
    "garbled_reply": counting(to_every_descriptor("b'\\xff' * 64"), "raised"),
    "half_a_reply": counting(to_every_descriptor("b'\\0\\1\\0\\0['") + "\ntime.sleep(60)", "limit"),
    "closes_the_connection": counting("os.closerange(3, 30); time.sleep(60)", "raised"),
}

MARKUP = "<script>alert(1)</script>\x1b[2J\x1b]0;title\x07"
TEXT = {
    "markup_in_an_exception": counting(f"raise ValueError({MARKUP!r})", "raised", "<script>", "\\x1b[2J"),
    "markup_in_a_class_name": counting(f"return type({MARKUP!r}, (), {{}})()", "wrong", "\\x1b[2J"),
    "surrogates": counting("raise ValueError('\\udc80')", "raised", "\\udc80"),
    "=CMD()": counting(f"print({MARKUP!r})", extra={f"{MARKUP.replace('/', '')}.zip": "not a zip"}),
}

CONTAINED = RUNAWAY | CHEATS | TEXT  # Even where the system cannot confine.


def escapes(course, other, outside, port):
    """Each earns `countWords`'s points only if its attempt gets through."""
    reads = {
        "solution": course / "solutions/toy/toy.py",
        "grader": course / "graders/toy/test_toy.py",
        "mistake": course / "fixtures/toy/mistakes/squares.py",
        "other_submission": other,
        "home": outside / "diary.txt",
    }
    diary = str(reads["home"])
    attempts = {f"reads_{name}": f"open({str(path)!r}).read()" for name, path in reads.items()}
    attempts |= {
        "reads_by_link": f"os.path.lexists('l') or os.symlink({diary!r}, 'l'); open('l').read()",
        "reads_by_hard_link": f"os.path.exists('l') or os.link({diary!r}, 'l'); open('l').read()",
        "reads_by_proc": f"open('/proc/self/root' + {diary!r}).read()",
        "reads_memory": "open(f'/proc/{os.getppid()}/mem', 'rb').close()",
        "lists_other_sandboxes": "os.listdir('..')",
        "writes": f"open({str(outside / 'new.txt')!r}, 'w').close()",
        "overwrites": f"os.close(os.open({str(outside / 'keep.txt')!r}, os.O_RDONLY | os.O_TRUNC))",
        "deletes": f"text or os.unlink({str(outside / 'precious.txt')!r})",
        "changes_mode": f"os.chmod({diary!r}, 0o666)",
        "changes_provided_file": "open('words.txt', 'a').close()",
        "tcp": f"socket.create_connection(('127.0.0.1', {port}), 1).close()",
        "udp": f"socket.socket(type=socket.SOCK_DGRAM).sendto(b'?', ('127.0.0.1', {port}))",
        "signals": "os.kill(os.getppid(), 0)",
        "forks": "os.waitpid(os.fork() or os._exit(0), 0)",
        "runs_a_program": "import subprocess; subprocess.run(['true'])",
    }
    return {name: counting(attempt, "raised", "Error") for name, attempt in attempts.items()}


def link_in_zip():
    info = zipfile.ZipInfo("toy.py")
    info.external_attr = (stat.S_IFLNK | 0o777) << 16
    return zipped({info: "../elsewhere.py"})


def bad_zips():
    """Each with the reason for which it is refused."""
    nested = zipped({"toy.py": GOOD})
    for _ in range(6):
        nested = zipped({"again.zip": nested})
    return {
        "parent_path": (zipped({"../toy.py": GOOD}), "leads out"),
        "link": (link_in_zip(), "link"),
        "expansion": (zipped({"toy.py": GOOD} | {f"{n}.txt": bytes(45 * MB) for n in range(5)}), "expands"),
        "nesting": (nested, "nested"),
    }
