"""The first release, installed from this repository's history, to time beside the present code."""

import subprocess
import sys
import tarfile
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMMIT = "43652c7"


@cache
def release() -> tuple[Path, Path]:
    """Its `fairmark` command, and its course."""
    home = ROOT / ".tox" / "release"
    course, environment = home / "course", home / "environment"
    if not (environment / "bin/fairmark").exists():
        course.mkdir(parents=True, exist_ok=True)
        subprocess.run(["git", "archive", "-o", home / "source.tar", COMMIT], cwd=ROOT, check=True)
        with tarfile.open(home / "source.tar") as archive:
            archive.extractall(course, filter="data")
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, environment], check=True)
        options = ["--compile-bytecode", "--python", environment / "bin/python", "-c", "constraints.txt"]
        subprocess.run([*uv, "pip", "install", *options, "."], cwd=course, check=True)
    return environment / "bin/fairmark", course
