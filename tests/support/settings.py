"""Runs Python in another setting than this machine's own: `settings.py SETTING HOME PYTHON-ARGUMENTS...`

user                    as an ordinary user, who owns HOME
no-landlock             as root, on a kernel without Landlock
no-landlock-user-files  the same, in a container that may not mount
user-no-landlock        as an ordinary user, on a kernel without Landlock
portable                with no fork and an ASCII locale
"""

import errno
import os
import sys
from pathlib import Path

import fairmark
from fairmark.core.course import PRIVATE_FOLDERS, packaged_course
from fairmark.sandbox.host.kernel import system_call

NOBODY = 65534
CLONE_NEWNS, MS_BIND, MS_REC, MS_PRIVATE = 0x20000, 0x1000, 0x4000, 0x40000


def open_to_others(paths):
    """Let any user reach these paths, in a mount namespace of our own: Python may be in root's home."""
    system_call("unshare", CLONE_NEWNS)
    system_call("mount", b"none", b"/", None, MS_REC | MS_PRIVATE, None)
    handles = {path: os.open(path, os.O_PATH) for path in sorted(paths)}
    for path, handle in handles.items():
        closed = [parent for parent in path.parents if parent.exists() and not parent.stat().st_mode & 1]
        if closed:
            system_call("mount", b"tmpfs", bytes(closed[-1]), b"tmpfs", 0, b"mode=755")
        if not path.exists():
            path.mkdir(parents=True)
            system_call("mount", b"/proc/self/fd/%d" % handle, bytes(path), None, MS_BIND | MS_REC, None)


def remove_system_calls(*names):
    import pyseccomp

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name in names:
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), name)
    rules.load()


def main(setting, home, *arguments):
    home = Path(home)
    if "user" in setting:
        home.chmod(0o755)
        places = (sys.prefix, sys.base_prefix, Path(fairmark.__file__).parent.parent, home)
        open_to_others({Path(place).resolve() for place in places})
        os.chdir(home)
    if setting.endswith("user-files"):  # As `chmod o-rwx` would, without changing the real files.
        for name in (*PRIVATE_FOLDERS, "data"):
            system_call("mount", b"tmpfs", bytes(packaged_course() / name), b"tmpfs", 0, b"mode=700")
    if "no-landlock" in setting:
        remove_system_calls("landlock_create_ruleset", *["unshare"] * setting.endswith("user-files"))
    if setting.startswith("user"):
        for path in (home, *home.rglob("*")):
            os.chown(path, NOBODY, NOBODY)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    if setting == "portable":
        os.environ.update(FAIRMARK_NO_FORK="1", LC_ALL="C", PYTHONCOERCECLOCALE="0", PYTHONUTF8="0")
    os.execv(sys.executable, [sys.executable, "-P", *arguments])


if __name__ == "__main__":
    main(*sys.argv[1:])
