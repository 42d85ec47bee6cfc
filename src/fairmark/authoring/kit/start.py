"""What a kit's check.py runs: finds or sets up the libraries, then checks, or runs the student's own file.

This starts on whatever Python the student has, so it uses the standard library alone and keeps to
Python 3.8 until it has said that a newer one is needed.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import sys
from importlib import metadata
from pathlib import Path

MACHINERY = ".fairmark"
ABOUT = "kit.json"
OLDEST, NEWEST = 11, 14  # Minor versions of Python.

USAGE = """\
python check.py                  check the work in this folder
python check.py --watch          check again on each save
python check.py -k TEXT          only the checks whose function or title has this text
python check.py run FILE [ARG]   run your own file, with the data and the libraries in place"""


def main(kit: Path, words: list[str]) -> int:
    if words[:1] in (["-h"], ["--help"]):
        print(USAGE)
        return 0
    if sys.version_info < (3, OLDEST):
        return _call([_newer_python(), str(kit / "check.py"), *words], dict(os.environ))
    machinery = kit / MACHINERY
    about = json.loads((machinery / ABOUT).read_bytes())
    try:
        python = _python(machinery, about["platform"])
    except KeyboardInterrupt:
        sys.exit("\nStopped. The next run will finish setting up.")
    except OSError as error:
        sys.exit(f"The libraries could not be set up: {error}")
    environment = dict(os.environ, PYTHONUTF8="1")
    if words[:1] == ["run"]:
        # A path that is good here must stay good once the kit is the working folder.
        words = [str(Path(word).resolve()) if Path(word).is_file() else word for word in words[1:2]] + words[
            2:
        ]
        os.chdir(kit)
        return _call([python, *words], dict(environment, NLTK_DATA=str(kit / "nltk_data")))
    environment["PYTHONPATH"] = str(machinery / "engine")
    place = [] if words and not words[0].startswith("-") else [str(kit)]
    arguments = ["check", about["assignment"], *place, *words, "--course", str(machinery / "course")]
    status = _call([python, "-P", "-m", "fairmark", *arguments], environment)
    if status in (0, 1):
        print(about["beyond"])
    return status


def _call(command: list[str], environment: dict[str, str]) -> int:
    with subprocess.Popen(command, env=environment) as process:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the child too, which answers it.
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        return process.wait()


def _newer_python() -> str:
    names = (f"python3.{minor}" for minor in range(NEWEST, OLDEST - 1, -1))
    for python in filter(None, map(shutil.which, names)):
        if subprocess.run([python, "-V"], capture_output=True).returncode == 0:  # pyenv's shims may not.
            return python
    sys.exit(
        f"This is Python {sys.version.split()[0]}, and the checks need 3.{OLDEST} or newer. "
        "Install one from python.org, then run this again."
    )


def _python(machinery: Path, platform: str) -> str:
    """This Python if it has just the grader's versions, or else an environment of our own."""
    requirements, pins = machinery / "requirements.txt", machinery / "pins.txt"
    key = hashlib.sha256(requirements.read_bytes() + pins.read_bytes() + sys.version.encode()).hexdigest()
    # It lies outside the kit, which gets zipped, synced and handed in. Kits with equal needs share it.
    home = _cache() / "fairmark" / "kits" / key[:12]
    python, ready = home / ("Scripts/python.exe" if os.name == "nt" else "bin/python"), home / "ready"
    if ready.exists() and python.exists():
        return str(python)
    if platform == sys.platform and all(map(_is_installed, pins.read_text(encoding="utf-8").split())):
        return sys.executable
    _say(f"Setting up the libraries in {home}. This needs the internet and a few minutes, once.")
    _require(
        subprocess.run([sys.executable, "-I", "-m", "venv", "--clear", str(home)], capture_output=True),
        "Python could not make an environment. On Debian or Ubuntu, run: sudo apt install python3-venv",
    )
    _install(str(python), requirements, pins)
    ready.touch()
    return str(python)


def _install(python: str, requirements: Path, pins: Path) -> None:
    def pip(*words: str) -> subprocess.CompletedProcess[bytes]:
        command = [python, "-I", "-m", "pip", "install", "--no-input", "-r", str(requirements), *words]
        return subprocess.run(command, capture_output=True)

    # Without a wheel, pip would try to compile NumPy on the student's laptop.
    if pip("--only-binary=:all:", "-c", str(pins)).returncode == 0:
        return
    _require(pip("--prefer-binary"), "The libraries could not be installed. Is the internet reachable?")
    wanted = {_name(line) for line in requirements.read_text(encoding="utf-8").splitlines()}
    kept: list[str] = []
    for pin in (pin for pin in pins.read_text(encoding="utf-8").split() if _name(pin) in wanted):
        if pip("--only-binary=:all:", *kept, pin).returncode == 0:
            kept.append(pin)
        else:
            _say(f"The grader has {pin}, which this Python cannot have; another version stands in.")


def _name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement)[0]).lower()


def _is_installed(pin: str) -> bool:
    name, version = pin.split("==")
    try:
        return metadata.version(name).partition("+")[0] == version
    except metadata.PackageNotFoundError:
        return False


def _cache() -> Path:
    usual = {"win32": "AppData/Local", "darwin": "Library/Caches"}.get(sys.platform, ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / usual)


def _require(process: subprocess.CompletedProcess[bytes], advice: str) -> None:
    if process.returncode:
        said = (process.stderr or process.stdout).decode(errors="replace").strip().splitlines()
        sys.exit("\n".join([*said[-4:], advice]))


def _say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
