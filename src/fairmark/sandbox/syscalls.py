"""The system calls that a sandbox may make on Linux: compute, use its own files, and start threads."""

import ctypes
import errno
import fcntl
import os
import socket
import termios

_ALLOWED = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range sendfile
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    ftruncate fsync fdatasync flock fadvise64 umask dup dup2 dup3 pipe pipe2 sendto recvfrom
    getsockname getsockopt shutdown
    mmap munmap mremap mprotect madvise msync brk mbind get_mempolicy membarrier
    futex set_robust_list rseq set_tid_address sched_yield sched_getaffinity getcpu exit exit_group
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
    alarm setitimer getitimer pause nanosleep clock_nanosleep restart_syscall
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit getrandom uname sysinfo
    getpid getppid gettid getuid geteuid getgid getegid getgroups getpgrp
"""
# Everything else fails as "not implemented", from which libraries know how to fall back. These fail as
# "not permitted", which tells a student what happened.
_REFUSED = """
    socket connect bind fork vfork execve execveat kill tkill tgkill ptrace setrlimit truncate
    chmod fchmod fchmodat chown fchown lchown fchownat utimensat link linkat symlink symlinkat mknod mknodat
"""
_CLONE_THREAD = 0x10000
# F_SETOWN and its kin are left out: they send signals.
_FCNTLS = "F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW"
_IOCTLS = "TCGETS TIOCGWINSZ FIOCLEX FIONCLEX FIONBIO FIONREAD"
_PR_SET_NO_NEW_PRIVS, _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER = 38, 22, 2

_libc = ctypes.CDLL(None, use_errno=True)
_libc.prctl.argtypes = (ctypes.c_int, *[ctypes.c_ulong] * 4)


def system_call(name: str, *args: object) -> None:
    """Call a function of the C library that gives -1 when it fails."""
    if getattr(_libc, name)(*args) == -1:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


class Filter:
    """Compiled once by libseccomp, then loaded in each sandbox."""

    def __init__(self) -> None:
        import pyseccomp as seccomp

        rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.ENOSYS))
        rules.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.KILL_PROCESS)
        refuse = seccomp.ERRNO(errno.EPERM)

        def add(action: int, name: str, *conditions: tuple[int, ...]) -> None:
            number = seccomp.resolve_syscall(seccomp.Arch.NATIVE, name)
            if number >= 0:  # Not every processor has every call.
                rules.add_rule(action, number, *(seccomp.Arg(*condition) for condition in conditions))

        for name in _ALLOWED.split():
            add(seccomp.ALLOW, name)
        for name in _REFUSED.split():
            add(refuse, name)
        add(seccomp.ALLOW, "clone", (0, seccomp.MASKED_EQ, _CLONE_THREAD, _CLONE_THREAD))
        add(refuse, "clone", (0, seccomp.MASKED_EQ, _CLONE_THREAD, 0))
        add(seccomp.ALLOW, "prlimit64", (2, seccomp.EQ, 0))
        add(seccomp.ALLOW, "socketpair", (0, seccomp.EQ, socket.AF_UNIX), (1, seccomp.MASKED_EQ, 15, 1))
        for name in _FCNTLS.split():
            add(seccomp.ALLOW, "fcntl", (1, seccomp.EQ, getattr(fcntl, name)))
        for name in _IOCTLS.split():
            add(seccomp.ALLOW, "ioctl", (1, seccomp.EQ, getattr(termios, name)))
        # Before Linux 6.2, Landlock lets a file that is opened only for reading be truncated.
        for name, flags in (("open", 1), ("openat", 2)):
            add(seccomp.ALLOW, name, (flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
            for mode in (os.O_WRONLY, os.O_RDWR):
                add(seccomp.ALLOW, name, (flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
        with os.fdopen(os.memfd_create("filter"), "w+b", buffering=0) as file:
            rules.export_bpf(file)
            file.seek(0)
            code = file.read()
        self.program = _Program(len(code) // 8, code)
        system_call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)

    def load(self) -> None:
        system_call("prctl", _PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(self.program), 0, 0)
