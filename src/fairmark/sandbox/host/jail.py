"""For root without Landlock: each sandbox becomes a user of its own.

Where root may mount, sandboxes also get a root folder that holds only what they may read. Elsewhere file
permissions must do, and the self-test says whether they do.
"""

import ctypes
import os
from functools import cache
from pathlib import Path

from fairmark.sandbox.host.kernel import system_call
from fairmark.sandbox.host.plan import Plan

_CLONE_NEWNS, _MS_BIND, _MS_REC, _MS_PRIVATE = 0x20000, 0x1000, 0x4000, 0x40000


@cache
def _unused_ids() -> range:
    # Containers often map only the first 65,536 ids. Distributions give no account one of these.
    first, _, count = map(int, Path("/proc/self/uid_map").read_text().splitlines()[-1].split())
    return range(2**30, 2**30 + 2**22) if first + count > 2**31 else range(61_000, 65_000)


def user_of(pid: int) -> int:
    return _unused_ids()[pid % len(_unused_ids())]


def become_user() -> None:
    user = user_of(os.getpid())
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)


def change_root(plan: Plan) -> None:
    _unused_ids()
    try:
        system_call("unshare", _CLONE_NEWNS)
        _mount("none", Path("/"), None, _MS_REC | _MS_PRIVATE)
    except OSError:
        return
    root = Path(plan.home, "root")
    readable = [path for path in plan.readable() if not path.is_relative_to("/proc")]
    closed = [path for path in plan.closed() if any(map(path.is_relative_to, readable)) and path.exists()]
    _mount("tmpfs", root, "tmpfs", 0, b"mode=755")
    for path in (*readable, Path(os.devnull), Path(plan.boxes)):
        inside = root / path.relative_to("/")
        inside.parent.mkdir(parents=True, exist_ok=True)
        inside.mkdir() if path.is_dir() else inside.touch()
        _mount(str(path), inside, None, _MS_BIND | _MS_REC)
    for path in closed:
        source, kind, flags = ("tmpfs", "tmpfs", 0) if path.is_dir() else (os.devnull, None, _MS_BIND)
        _mount(source, root / path.relative_to("/"), kind, flags, b"mode=000")
    for link in plan.aliases():
        inside = root / link.relative_to("/")
        if not inside.exists():
            inside.parent.mkdir(parents=True, exist_ok=True)
            inside.symlink_to(link.resolve())
    (root / "proc").mkdir()
    _mount("proc", root / "proc", "proc", 0, b"hidepid=2")
    os.chroot(root)


def _mount(source: str, target: Path, kind: str | None, flags: int, options: bytes | None = None) -> None:
    names = (os.fsencode(source), os.fsencode(target), kind and kind.encode())
    system_call("mount", *names, ctypes.c_ulong(flags), options)
