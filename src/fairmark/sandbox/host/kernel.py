"""The calls into Linux that Python does not offer."""

import ctypes
import os
import signal
from pathlib import Path

_PR_SET_PDEATHSIG, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 1, 22, 38
_SECCOMP_MODE_FILTER = 2
_LANDLOCK_RESTRICT_SELF = 446
_MADV_COLLAPSE = 25

_libc = ctypes.CDLL(None, use_errno=True)
_libc.prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)
_libc.madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)
_libc.syscall.argtypes = (ctypes.c_long,) * 3


def system_call(name: str, *args: object) -> None:
    """Call a function of the C library that gives -1 when it fails."""
    if getattr(_libc, name)(*args) == -1:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


def die_with_parent(kill: int = int(signal.SIGKILL)) -> None:
    system_call("prctl", _PR_SET_PDEATHSIG, kill, 0, 0, 0)


def gain_no_privileges() -> None:
    system_call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)


def enforce(ruleset: int) -> None:
    """Apply a Landlock ruleset for good."""
    system_call("syscall", _LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def use_huge_pages() -> None:
    """Copy this process's heap into huge pages, where the kernel can. It is only ever a saving of time."""
    for line in Path("/proc/self/maps").read_bytes().splitlines():
        span, access, _, _, _, *name = line.split()
        if access == b"rw-p" and name in ([], [b"[heap]"]):
            start, end = (int(address, 16) for address in span.split(b"-"))
            _libc.madvise(start, end - start, _MADV_COLLAPSE)


class Filter(ctypes.Structure):
    """A compiled seccomp filter."""

    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))

    def __init__(self, code: bytes) -> None:
        super().__init__(len(code) // 8, code)

    def load(self) -> None:
        system_call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(self), 0, 0)
