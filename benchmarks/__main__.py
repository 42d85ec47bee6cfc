"""Prints the tables of docs/benchmarks.md. It needs Linux, and an otherwise idle machine."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks.assignments import checks, classes
from benchmarks.exact import exact
from benchmarks.kit import kit
from benchmarks.marking import marking
from benchmarks.measure import CORES
from benchmarks.moving import moving
from benchmarks.peers import peers
from benchmarks.scale import scale

PARTS = {part.__name__: part for part in (peers, moving, kit, checks, classes, scale, exact, marking)}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", choices=PARTS, nargs="+", help="run these parts")
parser.add_argument("--repeats", type=int, default=3, help="report the median of so many runs")
args = parser.parse_args()

print(f"{CORES} cores, {platform.platform()}, Python {platform.python_version()}")
with tempfile.TemporaryDirectory(prefix="benchmark-") as home:
    os.environ["XDG_CACHE_HOME"] = f"{home}/cache"  # No recording is left from an earlier run.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in args.only or PARTS:
        Path(home, name).mkdir()
        PARTS[name](Path(home, name), args.repeats)
