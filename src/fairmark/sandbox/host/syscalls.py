"""The system calls that a sandbox may make on Linux: compute, use its own files, and start threads.

Loading a long filter takes about a millisecond. So the long one is loaded once, in the process that forks,
and also allows what that process needs. Each sandbox adds a short one that takes those calls away again.
"""

import errno
import fcntl
import os
import socket
import tempfile
import termios

import pyseccomp as seccomp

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
    socket connect bind fork vfork execve execveat tkill tgkill ptrace setrlimit truncate
    chmod fchmod fchmodat chown fchown lchown fchownat utimensat link linkat symlink symlinkat mknod mknodat
"""
_FORKING = "clone kill prctl recvmsg wait4 waitid landlock_restrict_self"
_BECOMING_A_USER = "setuid setgid setgroups"
_CLONE_THREAD = 0x10000
# F_SETOWN and its kin are left out: they send signals.
_FCNTLS = "F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL F_GETLK F_SETLK F_SETLKW"
_IOCTLS = "TCGETS TIOCGWINSZ FIOCLEX FIONCLEX FIONBIO FIONREAD"
_REFUSE = seccomp.ERRNO(errno.EPERM)


class _Rules:
    def __init__(self, default: int) -> None:
        self.filter = seccomp.SyscallFilter(default)
        # Calls in another processor's numbering are all refused. gVisor does not have KILL_PROCESS.
        self.filter.set_attr(seccomp.Attr.ACT_BADARCH, seccomp.ERRNO(errno.ENOSYS))

    def add(self, action: int, names: str, *conditions: tuple[int, ...]) -> None:
        for name in names.split():
            number = seccomp.resolve_syscall(seccomp.Arch.NATIVE, name)
            if number >= 0:  # Not every processor has every call.
                self.filter.add_rule(action, number, *(seccomp.Arg(*condition) for condition in conditions))

    def compile(self) -> bytes:
        with tempfile.TemporaryFile(buffering=0) as file:
            self.filter.export_bpf(file)
            file.seek(0)
            return file.read()


def long_filter(changes_user: bool) -> bytes:
    rules, allow = _Rules(seccomp.ERRNO(errno.ENOSYS)), seccomp.ALLOW
    rules.add(allow, f"{_ALLOWED} {_FORKING} {_BECOMING_A_USER * changes_user}")
    rules.add(_REFUSE, _REFUSED)
    rules.add(allow, "prlimit64", (2, seccomp.EQ, 0))
    rules.add(
        allow, "socketpair", (0, seccomp.EQ, socket.AF_UNIX), (1, seccomp.MASKED_EQ, 15, socket.SOCK_STREAM)
    )
    for name in _FCNTLS.split():
        rules.add(allow, "fcntl", (1, seccomp.EQ, getattr(fcntl, name)))
    for name in _IOCTLS.split():
        rules.add(allow, "ioctl", (1, seccomp.EQ, getattr(termios, name)))
    # Before Linux 6.2, Landlock lets a file that is opened only for reading be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        rules.add(allow, name, (flags, seccomp.MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            rules.add(allow, name, (flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    return rules.compile()


def short_filter() -> bytes:
    rules = _Rules(seccomp.ALLOW)
    rules.add(_REFUSE, "kill prctl")
    rules.add(_REFUSE, "clone", (0, seccomp.MASKED_EQ, _CLONE_THREAD, 0))
    return rules.compile()
