"""The warm process: imports the assignment's libraries once, then forks sandboxes.

It never holds a solution, a grader, a result or a submission, so neither does a sandbox that is forked from
it. Each grading process gets a server of its own, forked from here, so that forks happen side by side.
"""

import gc
import os
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from fairmark.sandbox import agent, operations, scratch, selftest  # noqa: F401 - used by requests.
from fairmark.sandbox.frames import Frames
from fairmark.sandbox.linux import Confinement
from fairmark.sandbox.plan import MB, Plan

# Libraries reserve far more address space than they use, so this limit is only a backstop for the watchdog.
SPARE_ADDRESS_SPACE = 1024 * MB


def main() -> NoReturn:
    plan, control = Plan.parse(sys.argv[1]), socket.socket(fileno=int(sys.argv[2]))
    for library in plan.libraries:
        import_module(library)
    message, descriptors, _, _ = socket.recv_fds(control, 16, 1)
    if message:  # The provided files are in place by the time of the first request.
        exec(plan.warm_up, {})
    while message:
        if os.fork() == 0:
            control.close()
            try:
                _Server(plan, socket.socket(fileno=descriptors[0])).serve(confine=message == b"confined")
            finally:
                os._exit(0)
        os.close(descriptors[0])
        message, descriptors, _, _ = socket.recv_fds(control, 16, 1)
    # The grader has gone, perhaps killed. Each server ends its own sandboxes.
    with suppress(ChildProcessError):
        while True:
            os.wait()
    scratch.remove(plan.home)
    os._exit(0)


class _Server:
    """Requests are "fork", "status:PID" (of a sandbox that has ended) and "free:PID"."""

    def __init__(self, plan: Plan, client: socket.socket) -> None:
        self.plan, self.client = plan, client
        self.children: set[int] = set()
        self.confinement: Confinement | None = None

    def serve(self, confine: bool) -> None:
        try:
            self.prepare(confine)
        except Exception as error:
            self.client.send(f"refused {error}".encode())
            return
        try:
            while requests := self.client.recv(4096).split():
                for request in requests:
                    if request == b"fork":
                        self.fork()
                    elif request.startswith(b"free:"):
                        self.free(int(request[5:]))
                    else:
                        ended = os.waitid(os.P_PID, int(request[7:]), os.WEXITED | os.WNOWAIT)
                        sign = 1 if ended and ended.si_code == os.CLD_EXITED else -1
                        self.client.send(b"%d" % (sign * ended.si_status if ended else 0))
        finally:
            for pid in list(self.children):
                self.free(pid)

    def prepare(self, confine: bool) -> None:
        os.umask(0o022)
        null = os.open(os.devnull, os.O_RDWR)
        for descriptor in range(3):
            os.dup2(null, descriptor)
        os.close(null)
        with suppress(OSError):  # If memory runs out, the kernel should end a sandbox and not the grader.
            Path("/proc/self/oom_score_adj").write_text("900")
        size = int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGE_SIZE")
        if confine:
            self.confinement = Confinement(self.plan)
        self.plan.limit_resources(size + int(self.plan.memory_mb * MB) + SPARE_ADDRESS_SPACE)
        agent.prepare()
        gc.collect()
        gc.freeze()  # Or each sandbox's first collection would copy every page.

    def fork(self) -> None:
        ours, theirs = socket.socketpair()
        pid = os.fork()
        if pid == 0:
            try:
                self.client.close()
                ours.close()
                self.become_sandbox(theirs.detach())
            finally:
                os._exit(1)
        self.children.add(pid)
        socket.send_fds(self.client, [b"%d" % pid], [ours.fileno()])
        ours.close()
        theirs.close()

    def become_sandbox(self, channel: int) -> None:
        frames, folder = Frames(channel, channel), f"{self.plan.boxes}/{os.getpid()}"
        try:
            os.setpgid(0, 0)
            scratch.enter(folder, self.plan.links)
            if self.confinement:
                self.confinement.apply(folder)
        except Exception as error:
            frames.send(repr(error).encode())
        else:
            frames.send(agent.READY)
            agent.serve(frames)

    def free(self, pid: int) -> None:
        # A sandbox stays unreaped until now, so its id cannot have passed to another process.
        os.kill(pid, signal.SIGKILL)
        if not self.confinement:
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        self.children.remove(pid)
        scratch.remove(f"{self.plan.boxes}/{pid}")
