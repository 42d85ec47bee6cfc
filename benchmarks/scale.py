"""Large classes, reruns, a cluster, and the commands that should start at once."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.graders import FAIRMARK, fairmark_class
from benchmarks.measure import CORES, Command, Timing, measure, median, table
from benchmarks.workloads import LIGHT, submissions


def _row(case: str, timing: Timing, count: int = 0) -> list[str]:
    # A process starts out with its parent's peak, so the figure for a small one says nothing.
    each, peak = (f"{1000 * timing.wall / count:.1f}", f"{timing.peak_mb:.0f}") if count else ("", "")
    return [case, f"{timing.wall:.2f}", f"{timing.cpu:.2f}", each, peak]


def _afresh(command: Command) -> Timing:
    shutil.rmtree(command.folder / "out", ignore_errors=True)
    timing = measure(command)
    if len(list(command.folder.glob("out/results/*"))) != len(list(command.folder.glob("class/*"))):
        raise SystemExit(f"The class was not graded whole:\n{timing.outputs[0]}")
    return timing


def _rerun(command: Command, number: int) -> Timing:
    work = command.folder / "class/s00500/work.py"
    work.write_text(f"{work.read_text()}# {number}\n")
    return measure(command)


@contextmanager
def _cluster(home: Path) -> Iterator[str]:
    """A scheduler and a worker for each core, on loopback."""
    file, local = (
        home / "scheduler.json",
        ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"),
    )
    with ExitStack() as stack:

        def start(ready: str, *words: object) -> None:
            log = stack.enter_context((home / f"{time.monotonic_ns()}.log").open("w"))
            command = [sys.executable, "-m", "dask", *map(str, words), *local, "--scheduler-file", str(file)]
            process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log, cwd=home))
            stack.callback(process.terminate)
            while process.poll() is None and ready not in Path(log.name).read_text():
                time.sleep(0.1)

        start("Scheduler at", "scheduler", "--port", 0)
        for _ in range(CORES):
            start("Registered to", "worker", "--nthreads", 1, "--no-nanny")
        yield json.loads(file.read_text())["address"]


def _rows(home: Path, repeats: int) -> Iterator[list[str]]:
    for word in ("--help", "list"):
        yield _row(
            f"`fairmark {word}`", median(measure(Command([FAIRMARK, word], home)) for _ in range(repeats))
        )
    command = fairmark_class(home / "thousand", LIGHT, submissions(LIGHT, 1000))
    yield _row("1,000 light submissions", median(_afresh(command) for _ in range(repeats)), 1000)
    yield _row("A rerun, with one of them changed", median(_rerun(command, n) for n in range(repeats)))
    yield _row("A rerun, with none changed", median(measure(command) for _ in range(repeats)))
    alone = fairmark_class(home / "one", LIGHT, submissions(LIGHT, 1))
    yield _row("A class of one", median(_afresh(alone) for _ in range(repeats)))
    with _cluster(home) as address:
        remote = Command([*command.words, "--cluster", address], command.folder)
        row = _row(f"The 1,000 on a loopback cluster of {CORES} workers", _afresh(remote), 1000)
    yield [*row[:2], "", row[3], ""]  # The workers' CPU time and memory are not this command's.
    large = fairmark_class(home / "large", LIGHT, submissions(LIGHT, 10_000))
    yield _row("10,000 light submissions", _afresh(large), 10_000)
    if browser := shutil.which("chromium"):
        from playwright.sync_api import sync_playwright

        report = large.folder / "out/report.html"
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=browser).new_page()
            started = time.perf_counter()
            page.goto(report.as_uri())
            page.wait_for_selector("tbody a")
            seconds = time.perf_counter() - started
        yield [
            f"Their report ({report.stat().st_size / 1e6:.1f} MB), opened in Chromium",
            f"{seconds:.2f}",
            "",
            "",
            "",
        ]


def scale(home: Path, repeats: int) -> None:
    table("Case | Wall, s | CPU, s | Wall, ms each | Largest process, MB", _rows(home, repeats))
