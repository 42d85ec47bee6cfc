"""Prints the tables of docs/benchmarks.md. It needs Linux, and an otherwise idle machine."""

import argparse
import os
import platform
import tempfile
from pathlib import Path

from benchmarks.assignments import course
from benchmarks.exact import exact
from benchmarks.marking import marking
from benchmarks.measure import CORES
from benchmarks.moving import moving
from benchmarks.peers import compare
from benchmarks.scale import scale

PARTS = {"peers": compare, "moving": moving, "course": course, "scale": scale, "exact": exact}
PARTS |= {"marking": marking}

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", choices=PARTS, help="run one part")
parser.add_argument("--repeats", type=int, default=3, help="report the median of so many runs")
args = parser.parse_args()

print(f"{CORES} cores, {platform.platform()}, Python {platform.python_version()}")
with tempfile.TemporaryDirectory(prefix="benchmark-") as home:
    os.environ["XDG_CACHE_HOME"] = f"{home}/cache"  # No recording is left from an earlier run.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in [args.only] if args.only else PARTS:
        Path(home, name).mkdir()
        PARTS[name](Path(home, name), args.repeats)
