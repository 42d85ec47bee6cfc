"""Sets up all that is needed, in .venv, and then runs fairmark or its tests.

python run.py demo             any fairmark command
python run.py test             the tests, ruff and mypy
python run.py test -e quick    anything after `test` goes to tox
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(name: str, *requirements: str) -> None:
    """Install once, and again when the pinned versions change."""
    stamp = ENVIRONMENT / f"installed-{name}"
    wanted = (ROOT / "constraints.txt").read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing {name} in {ENVIRONMENT} ...", file=sys.stderr, flush=True)
    if not any(ENVIRONMENT.glob("installed-*")):
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-c", "constraints.txt", *requirements], cwd=ROOT):
        sys.exit(f"pip could not install {name}; its message is above.")
    stamp.write_bytes(wanted)


def main(words: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python meets first.
        sys.exit("fairmark needs Python 3.11 or later.")
    if words[:1] == ["test"]:
        install("tox", "tox", "tox-uv")
        return subprocess.call(
            [str(PYTHON), "-m", "tox", "run", *(words[1:] or ["-e", "lint,types,py"])], cwd=ROOT
        )
    install("fairmark", "-e", ".")
    return subprocess.call([str(PYTHON), "-P", "-m", "fairmark", *words])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
