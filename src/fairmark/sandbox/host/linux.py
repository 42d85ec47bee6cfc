"""Draws up a sandbox's confinement on Linux, in the grader. The warm process only has to apply it.

Seccomp limits the system calls. Landlock limits the files or, where root has none, another user's id does.
"""

import os
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs
from py_landlock.abi import get_supported_fs

from fairmark.sandbox.host import syscalls
from fairmark.sandbox.host.jail import user_of
from fairmark.sandbox.host.plan import Plan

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


class Confinement:
    """Landlock comes in two layers. The outer one, with the many rules that leave out the secrets, is applied
    once and inherited. The inner one keeps each sandbox out of the others' folders and processes."""

    def __init__(self, plan: Plan) -> None:
        self.outer: list[int] = []  # The ruleset, if there is Landlock.
        self.shared: list[landlock.PathBeneathAttr] = []
        try:
            self.known = get_supported_fs(landlock.get_abi_version())
        except (landlock.LandlockError, OSError) as error:
            if os.geteuid() != 0:
                raise OSError(f"Landlock is not available ({error})") from None
        else:
            self.draw_up(plan)
        self.filters = f"{syscalls.long_filter(not self.outer).hex()} {syscalls.short_filter().hex()}"

    def draw_up(self, plan: Plan) -> None:
        self.handled = landlock.RulesetAttr(handled_access_fs=self.known)
        self.own = int((_READ | _WRITE) & self.known)
        readable, null = plan.readable(), (Path(os.devnull), AccessFs.READ_FILE | AccessFs.WRITE_FILE)
        # Listing is allowed more widely than reading, as imports must list a folder that holds a secret.
        outer = [(path, AccessFs.READ_DIR) for path in readable if path.is_dir()]
        outer += [(path, _READ) for path in (*plan.open_paths(), Path("/proc"))]
        ruleset = landlock.create_ruleset(self.handled)
        self.outer.append(ruleset)
        for path, access in (*outer, null, (Path(plan.boxes), _READ | _WRITE)):
            _add(ruleset, self.rule(path, access))
        self.shared = [self.rule(path, _READ) for path in readable] + [self.rule(*null)]

    def rule(self, path: Path, access: AccessFs) -> landlock.PathBeneathAttr:
        return _rule(str(path), access & self.known & (access if path.is_dir() else ~AccessFs.READ_DIR))

    def inner(self) -> list[int]:
        """A new sandbox's ruleset, if there is Landlock. It is filled by `admit`, before it is applied."""
        return [landlock.create_ruleset(self.handled) for _ in self.outer]

    def admit(self, pid: int, folder: str, inner: list[int]) -> None:
        """Open its own folder to the sandbox."""
        for ruleset in map(landlock.RulesetFd, inner):
            for rule in self.shared:
                landlock.add_rule(ruleset, rule)
            _add(ruleset, _rule(folder, self.own))
            _add(ruleset, _rule(f"/proc/{pid}", _READ))
        for parent, _, names in () if inner else os.walk(folder):
            for name in (".", *names):
                os.lchown(f"{parent}/{name}", user_of(pid), user_of(pid))

    def close(self) -> None:
        for descriptor in (*self.outer, *(rule.parent_fd for rule in self.shared)):
            os.close(descriptor)


def _rule(path: str, access: int) -> landlock.PathBeneathAttr:
    return landlock.PathBeneathAttr(allowed_access=access, parent_fd=os.open(path, os.O_PATH))


def _add(ruleset: landlock.RulesetFd, rule: landlock.PathBeneathAttr) -> None:
    try:
        landlock.add_rule(ruleset, rule)
    finally:
        os.close(rule.parent_fd)
