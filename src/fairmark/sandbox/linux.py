"""Confinement on Linux: Landlock (or, for root, another user) for files, and seccomp for the rest."""

import ctypes
import os
import signal
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs

from fairmark.sandbox.plan import Plan
from fairmark.sandbox.syscalls import Filter, system_call

_READ = AccessFs.READ_FILE | AccessFs.READ_DIR
_WRITE = (
    AccessFs.WRITE_FILE
    | AccessFs.TRUNCATE
    | AccessFs.MAKE_REG
    | AccessFs.MAKE_DIR
    | AccessFs.REMOVE_FILE
    | AccessFs.REMOVE_DIR
    | AccessFs.REFER
)
_PR_SET_PDEATHSIG = 1
_CLONE_NEWNS, _MS_BIND, _MS_REC, _MS_PRIVATE = 0x20000, 0x1000, 0x4000, 0x40000


class Confinement:
    """Made once in the process that forks; `apply` runs in each sandbox before any student's code."""

    def __init__(self, plan: Plan) -> None:
        self.filter = Filter()
        self.files: _Landlock | _OtherUser
        try:
            self.files = _Landlock(plan)
        except (landlock.LandlockError, OSError) as error:
            if os.geteuid() != 0:
                raise OSError(f"Landlock is not available ({error})") from None
            self.files = _OtherUser(plan)

    def apply(self, folder: str) -> None:
        self.files.apply(folder)
        system_call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        self.filter.load()


class _Landlock:
    """Two layers. The outer one, with the many rules that leave out the secrets, is applied once and
    inherited. The inner one keeps each sandbox out of the others' folders and processes."""

    def __init__(self, plan: Plan) -> None:
        self.known = get_supported_fs(landlock.get_abi_version())
        self.handled = landlock.RulesetAttr(handled_access_fs=self.known)
        self.own_folder = int((_READ | _WRITE) & self.known)
        self.own_process = int(_READ)
        null = (Path(os.devnull), AccessFs.READ_FILE | AccessFs.WRITE_FILE)
        # Listing is allowed more widely than reading, as imports must list a folder that holds a secret.
        outer = [(path, AccessFs.READ_DIR) for path in plan.readable() if path.is_dir()]
        outer += [(path, _READ) for path in (*plan.open_paths(), Path("/proc"))]
        outer += [null, (Path(plan.boxes), _READ | _WRITE | AccessFs.MAKE_SYM)]
        ruleset = landlock.create_ruleset(self.handled)
        for path, access in outer:
            rule = self.rule(path, access)
            landlock.add_rule(ruleset, rule)
            os.close(rule.parent_fd)
        landlock.restrict_self(ruleset, None)
        os.close(ruleset)
        self.shared = [self.rule(path, _READ) for path in plan.readable()] + [self.rule(*null)]

    def rule(self, path: Path, access: AccessFs) -> landlock.PathBeneathAttr:
        if not path.is_dir():
            access &= ~AccessFs.READ_DIR
        return _rule(str(path), access & self.known)

    def apply(self, folder: str) -> None:
        ruleset = landlock.create_ruleset(self.handled)
        for rule in (*self.shared, _rule(folder, self.own_folder), _rule("/proc/self", self.own_process)):
            landlock.add_rule(ruleset, rule)
            os.close(rule.parent_fd)
        landlock.restrict_self(ruleset, None)
        os.close(ruleset)


def _rule(path: str, access: int) -> landlock.PathBeneathAttr:
    return landlock.PathBeneathAttr(allowed_access=access, parent_fd=os.open(path, os.O_PATH))


class _OtherUser:
    """Each sandbox becomes a user of its own. Where root may mount, it also gets a root folder that holds
    only what it may read; elsewhere file permissions must do, and the self-test says whether they do."""

    def __init__(self, plan: Plan) -> None:
        # Containers often map only the first 65,536 ids. Linux distributions leave this range unused.
        first, _, count = map(int, Path("/proc/self/uid_map").read_text().splitlines()[-1].split())
        self.first, self.count = (2**30, 2**22) if first + count > 2**31 else (61_000, 4_000)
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

    def apply(self, folder: str) -> None:
        user = self.first + os.getpid() % self.count
        for path, _, _ in os.walk(folder):
            os.chown(path, user, user)
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)


def _mount(source: str, target: Path, kind: str | None, flags: int, options: bytes | None = None) -> None:
    names = (os.fsencode(source), os.fsencode(target), kind and kind.encode())
    system_call("mount", *names, ctypes.c_ulong(flags), options)
