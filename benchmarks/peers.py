"""fairmark beside the other graders."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.graders import GRADERS
from benchmarks.measure import Timing, median, table
from benchmarks.workloads import HEAVY, LIGHT, Workload, submissions

HERE = Path(__file__).parent
COLUMNS = "Graded | Wall, ms each | CPU, ms each | Wall / fairmark's"


def install(environment: Path) -> Path:
    """The peers get an environment of their own, with the same versions of the scientific libraries."""
    shared = ("nltk", "numpy", "pandas", "pytest", "scikit-learn", "scipy")
    pins = [
        line
        for line in (HERE.parent / "constraints.txt").read_text().split("\n")
        if line.split("==")[0] in shared
    ]
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, environment], check=True)
    options = ["--compile-bytecode", "--python", environment / "bin/python", "-r", HERE / "peers.txt"]
    subprocess.run([*uv, "pip", "install", *options, *pins], check=True)
    return environment / "bin"


def peers(home: Path, repeats: int) -> None:
    tools = install(HERE.parent / ".tox" / "peers")
    os.environ["PATH"] = f"{tools}{os.pathsep}{os.environ['PATH']}"  # Jupyter looks for its kernel there.
    for workload, count in ((LIGHT, 1000), (HEAVY, 200)):
        heading = f"{count:,} {workload.name} submissions | {COLUMNS}"
        table(heading, _rows(home, tools, workload, count, repeats))


def _rows(home: Path, tools: Path, workload: Workload, count: int, repeats: int) -> Iterator[list[object]]:
    works = submissions(workload, count)
    timings: dict[str, list[Timing]] = {name: [] for name in GRADERS}
    for repeat in range(repeats):  # In turns, so that a drift in the machine's speed touches all alike.
        for name, (grade, samples) in GRADERS.items():
            if samples and repeat:
                continue
            given = works[: samples.get(workload.name)]
            timing, scores = grade(Path(tempfile.mkdtemp(dir=home)), tools, workload, given)
            if scores != [work.score for work in given]:
                raise SystemExit(f"{name} gave other scores than were expected:\n{timing.outputs[0][-2000:]}")
            timings[name].append(timing)
    ours = median(timings["fairmark"]).wall / count
    for name, (_, samples) in GRADERS.items():
        timing, graded = median(timings[name]), samples.get(workload.name, count)
        wall, cpu = timing.wall / graded, timing.cpu / graded
        yield [name, f"{graded:,}", f"{1000 * wall:,.1f}", f"{1000 * cpu:,.1f}", f"{wall / ours:,.1f}"]
