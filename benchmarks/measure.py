"""Times commands from outside, with every process that they start."""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

CORES = len(os.sched_getaffinity(0))


class Command(NamedTuple):
    words: Sequence[object]
    folder: Path


class Timing(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float  # Of the largest process.
    outputs: list[str]


def _run(command: Command) -> tuple[str, float]:
    with tempfile.TemporaryFile("w+") as output:
        words = list(map(str, command.words))
        process = subprocess.Popen(
            words, cwd=command.folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        output.seek(0)
        return output.read(), usage.ru_maxrss / 1024


def _cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(*commands: Command) -> Timing:
    """Run the commands, as many at once as there are cores."""
    os.sync()  # So that writing the inputs is not charged to the grader.
    cpu, started = _cpu(), time.perf_counter()
    with ThreadPoolExecutor(CORES) as pool:
        outputs, peaks = zip(*pool.map(_run, commands), strict=True)
    return Timing(time.perf_counter() - started, _cpu() - cpu, max(peaks), list(outputs))


def median(timings: Iterable[Timing]) -> Timing:
    ordered = sorted(timings)
    return ordered[len(ordered) // 2]


def table(heading: str, rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {heading} |\n|{'---|' * (heading.count('|') + 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
