import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import ROOT, TOY
from support.graders import WordedGrader

from fairmark.core.course import Course
from fairmark.core.steady import STEADY_ENVIRONMENT
from fairmark.submission.files import Submission
from fairmark.submission.samples import patched, reference_submission

HEADER = """import pytest
from hypothesis import *
from hypothesis import strategies as st
from fairmark import *
"""


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep recordings out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def hear_ctrl_c():
    """A shell turns it off for what runs in the background, which the commands under test would inherit."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def fairmark():
    """Run the real command. `env` adds to the environment."""

    def run(*args, cwd=ROOT, env=None, timeout=600):
        return subprocess.run(
            [sys.executable, "-P", "-m", "fairmark", *map(str, args)],
            cwd=cwd,
            env=os.environ | STEADY_ENVIRONMENT | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )

    return run


@pytest.fixture
def unhurried(monkeypatch):
    """`check` finishes its search for the line, however busy the machine is."""
    monkeypatch.setenv("FAIRMARK_UNHURRIED", "1")


@pytest.fixture
def toy(tmp_path):
    """A copy of the toy course. Its one assignment, `toy`, has 10 automatic points and 2 manual ones."""
    return Path(shutil.copytree(TOY, tmp_path / "course", ignore=shutil.ignore_patterns("__pycache__")))


@pytest.fixture(scope="session")
def toy_source():
    """The toy solution, with the functions in `patch` in place of its own."""
    reference = reference_submission(Course(TOY).assignment("toy"))
    return lambda patch="": patched(reference, patch).files["toy.py"].decode()


@pytest.fixture
def check_toy(fairmark, tmp_path):
    """Run `fairmark check toy` on these files. Gives the process, with the JSON as its `result`."""

    def run(files, *args, course=TOY, env=None):
        folder = Path(tmp_path, f"work{len(list(tmp_path.glob('work*')))}")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        output = tmp_path / f"result-{folder.name}.json"
        process = fairmark("check", "toy", folder, "--course", course, "--json", output, *args, env=env)
        process.result = json.loads(output.read_bytes()) if output.exists() else None
        return process

    return run


@pytest.fixture(scope="module")
def toy_grader():
    """The toy assignment's grader, in this process: much quicker than the command."""
    with WordedGrader(Course(TOY).assignment("toy"), 0, confine=None) as grader:
        yield grader


@pytest.fixture
def course(tmp_path):
    """Makes an assignment, and gives a function that grades the solution with a patch laid over it."""
    with ExitStack() as stack:

        def make(solution, checks, mistakes=None, toml="", **options):
            files = {
                "solutions/mini/work.py": textwrap.dedent(solution),
                "graders/mini/test_mini.py": HEADER + textwrap.dedent(checks),
                "graders/mini/assignment.toml": f'title = ""\npoints = 1\nfiles = ["work.py"]\n{toml}',
                **{f"fixtures/mini/mistakes/{name}.py": text for name, text in (mistakes or {}).items()},
            }
            for name, text in files.items():
                (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
                (tmp_path / name).write_text(text)
            assignment = Course(tmp_path).assignment("mini")
            grader = stack.enter_context(WordedGrader(assignment, 0, confine=None, **options))

            def grade(patch="", files=None):
                submission = patched(reference_submission(assignment), textwrap.dedent(patch))
                return grader.grade(Submission(submission.files | (files or {})))

            grade.grader = grader
            return grade

        yield make


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright  # It is slow to import, and few tests need it.

    names = ("chromium", "chromium-browser", "google-chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        pytest.skip("needs Chromium or Chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
