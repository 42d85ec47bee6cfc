"""Keeps edits of a program from changing files elsewhere, where the system cannot confine a sandbox.

A student's own code is theirs to run. An edit of it may open the wrong file for writing, and that would be
our doing. This stops such accidents, and not code that sets out to get round it.
"""

import os
import sys
from typing import Any

from fairmark.sandbox.inside import loader

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# Python's audit events, each with how many of its first arguments are paths that it changes.
_CHANGES = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "shutil.rmtree"), 1),
    **dict.fromkeys(("os.rename", "os.link", "os.symlink"), 2),
    "sqlite3.connect": 1,
}
_REFUSED = (
    "subprocess.Popen",
    "os.system",
    "os.exec",
    "os.spawn",
    "os.posix_spawn",
    "os.kill",
    "socket.connect",
)


def put_up() -> None:
    sys.addaudithook(_watch)


def _watch(event: str, args: tuple[Any, ...]) -> None:
    paths = args[: bool(args[2] & _WRITING) if event == "open" else _CHANGES.get(event, 0)]
    if event in _REFUSED or not all(map(_is_own, paths)):
        raise PermissionError("An edit may change nothing outside its folder.")


def _is_own(path: Any) -> bool:
    if isinstance(path, int) or path == os.devnull:
        return True
    return os.path.realpath(os.fsdecode(path)).startswith(os.path.realpath(loader.home) + os.sep)
