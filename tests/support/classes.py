"""Builds classes for the toy assignment, and reads what `grade` makes of them."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

SQUARES = "def double(x):\n    return x * x\n"  # Costs double's 3 points and quadruple's 2.
PRESENCE = "def countWords(text):\n    return dict.fromkeys(text.split(), 1)\n"  # Costs 3.
PAUSE = "\nimport time\ntime.sleep(0.1)\n"


def hand_in(folder, sources):
    for student, source in sources.items():
        (folder / student).mkdir(parents=True, exist_ok=True)
        (folder / student / "toy.py").write_text(source, encoding="utf-8")
    return folder


def slow_class(folder, toy_source, size):
    """A class that takes long enough to be interrupted. Gives each student's automatic score."""
    kinds = [("", "10"), (SQUARES, "5"), (PRESENCE, "7")]
    students = {f"s{index:02}": kinds[index % 3] for index in range(size)}
    hand_in(folder, {name: f"{toy_source(patch)}{PAUSE}# {name}\n" for name, (patch, _) in students.items()})
    return {name: score for name, (_, score) in students.items()}


def column(out, name):
    with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row[name] for row in csv.DictReader(file)}


def results(out):
    return {path.stem: json.loads(path.read_bytes()) for path in (out / "results").iterdir()}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value


def has_results(out, count):
    return lambda: len(list(out.glob("results/*.json"))) >= count


@contextmanager
def started(module, *args, unconfinable=None, **options):
    """A Python command in a process group of its own, which ends with the block.

    With `unconfinable`, a folder, it runs there as an ordinary user on a kernel without Landlock.
    """
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | options
    setting = (
        [Path(__file__).with_name("settings.py"), "user-no-landlock", unconfinable] if unconfinable else []
    )
    command = [sys.executable, "-P", *map(str, [*setting, "-m", module, *args])]
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
