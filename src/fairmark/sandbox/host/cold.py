"""A sandbox that starts as a new interpreter, for systems where forking is absent or unsafe."""

import os
import sys
import threading
import time
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import psutil

from fairmark.sandbox.host.plan import Plan
from fairmark.sandbox.inside import (
    agent,
    operations,  # noqa: F401 - used by requests.
    selftest,  # noqa: F401 - used by requests.
)
from fairmark.sandbox.wire.frames import Frames


def main() -> NoReturn:
    plan, (folder, grader, mode) = Plan.parse(sys.argv[1]), sys.argv[2:]
    frames = Frames(os.dup(0), os.dup(1))
    if sys.platform == "win32":
        import msvcrt

        for descriptor in (frames.incoming, frames.outgoing):
            msvcrt.setmode(descriptor, os.O_BINARY)
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in range(3):
        os.dup2(null, descriptor)
    try:
        if any(library.startswith("matplotlib") for library in plan.libraries):
            import_module("matplotlib.font_manager")  # While it can still reach its cached list of fonts.
        agent.move_in(folder)
        plan.limit_resources()
        if mode == "confined":
            _confine(plan, folder)
    except Exception as error:
        frames.send(repr(error).encode())
        os._exit(1)
    threading.Thread(target=_end_with, args=(int(grader),), daemon=True).start()
    agent.prepare()
    agent.serve(frames, frames.receive())


def _confine(plan: Plan, folder: str) -> None:
    """Through nono, which uses Seatbelt on macOS."""
    import nono_py as nono

    allowed = nono.CapabilitySet()
    mac = sys.platform == "darwin"
    for path in plan.readable() if mac else plan.open_paths():
        (allowed.allow_path if path.is_dir() else allowed.allow_file)(str(path), nono.AccessMode.READ)
    allowed.allow_path(folder, nono.AccessMode.READ_WRITE)
    allowed.allow_file(os.devnull, nono.AccessMode.READ_WRITE)
    allowed.block_network()
    if mac:  # Seatbelt, unlike Landlock, can deny a place within an allowed one.
        allowed.platform_rule("(deny process-fork)")
        for secret in plan.closed():
            if any(map(secret.is_relative_to, plan.readable())):
                allowed.platform_rule(f"(deny file-read* (subpath {_quoted(secret)}))")
    nono.apply(allowed)


def _quoted(path: Path) -> str:
    return '"' + str(path).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _end_with(grader: int) -> NoReturn:
    while psutil.pid_exists(grader):
        time.sleep(0.5)
    os._exit(1)
