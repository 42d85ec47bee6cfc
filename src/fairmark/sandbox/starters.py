"""The two ways to start a sandbox: fork it from the warm process, or start a new interpreter."""

import json
import os
import site
import socket
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from pathlib import Path

from platformdirs import user_cache_path

from fairmark.cli import STEADY_ENVIRONMENT
from fairmark.errors import GraderError
from fairmark.sandbox import scratch
from fairmark.sandbox.encode import MAX_BYTES
from fairmark.sandbox.frames import Frames
from fairmark.sandbox.plan import Plan
from fairmark.sandbox.process import Sandbox

# What the interpreter or the numeric libraries may need in order to start and to compute correctly.
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def _command(module: str, plan: Plan, *args: str) -> list[str]:
    """Python with its own import path, plus the places where the libraries were found here."""
    places = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    for name in ("fairmark", "psutil", *(library.partition(".")[0] for library in plan.libraries)):
        spec = find_spec(name)
        if spec is None:
            raise GraderError(f"The assignment needs the library {name}, which is not installed.")
        if spec.has_location and spec.origin:
            places.append(str(Path(spec.origin).parents[bool(spec.submodule_search_locations)]))
    start = f"import sys; sys.path += [p for p in {list(dict.fromkeys(places))!a} if p not in sys.path]"
    program = f"{start}; from fairmark.sandbox.{module} import main; main()"
    return [sys.executable, "-s", "-P", "-c", program, json.dumps(plan), *args]


def _environment(plan: Plan) -> dict[str, str]:
    return {
        **{name: os.environ[name] for name in _INHERITED if name in os.environ},
        **STEADY_ENVIRONMENT,
        **dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), plan.home),
        "PATH": os.defpath,
        "MPLBACKEND": "Agg",
        "MPLCONFIGDIR": str(user_cache_path("fairmark") / "matplotlib"),
        "NLTK_DATA": plan.links.get("nltk_data", ""),
        "JOBLIB_MULTIPROCESSING": "0",  # So `n_jobs=-1` runs in one process, and is not refused.
        "LOKY_MAX_CPU_COUNT": "1",
        "MALLOC_ARENA_MAX": "1",
    }


class Forker:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.log = Path(plan.home, "private", "log")
        self.control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs, self.log.open("wb") as log:
            self.warm = subprocess.Popen(
                _command("warm", plan, str(theirs.fileno())),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=plan.home,
                env=_environment(plan),
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.server: _Connection | None = None

    def start(self, confine: bool) -> Sandbox:
        try:
            if self.server is None or self.server.key != (os.getpid(), confine):
                self.disconnect()
                self.server = _Connection(self.control, confine)
            server = self.server
            pid, channel = server.take()
        except (OSError, EOFError) as error:
            self.disconnect()
            said = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise GraderError(f"The sandbox could not start: {said or error or 'its server ended'}") from None

        def release() -> None:
            os.close(channel)
            with suppress(OSError):
                server.socket.send(b"free:%d" % pid)

        frames, folder = Frames(channel, channel, MAX_BYTES), f"{self.plan.boxes}/{pid}"
        return Sandbox(pid, frames, folder, self.plan, lambda: server.status(pid), release, alone=confine)

    def disconnect(self) -> None:
        if self.server:
            self.server.close()
            self.server = None

    def close(self) -> None:
        used = self.server is not None
        self.disconnect()
        self.control.close()
        with suppress(subprocess.TimeoutExpired):
            self.warm.wait(10 if used else 0)
        self.warm.kill()
        self.warm.wait()


class _Connection:
    """One process's server. It always has the next sandbox on order, so that forking overlaps grading."""

    def __init__(self, control: socket.socket, confine: bool) -> None:
        self.key = (os.getpid(), confine)
        self.socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            self.socket.send(b"fork")
            socket.send_fds(control, [b"confined" if confine else b"open"], [theirs.fileno()])
        self.spare: tuple[int, int] | None = None

    def collect(self) -> tuple[int, int]:
        if self.spare is None:
            try:
                message, descriptors, _, _ = socket.recv_fds(self.socket, 4096, 1)
            except ConnectionResetError:  # A server that refuses leaves the order unread, but says why.
                message, descriptors, _, _ = socket.recv_fds(self.socket, 4096, 1)
            if not descriptors:
                raise EOFError(message.decode().removeprefix("refused "))
            self.spare = (int(message), descriptors[0])
        return self.spare

    def take(self) -> tuple[int, int]:
        taken, self.spare = self.collect(), None
        self.socket.send(b"fork")
        return taken

    def status(self, pid: int) -> int:
        try:
            self.collect()
            self.socket.send(b"status:%d" % pid)
            return int(self.socket.recv(64))
        except (OSError, EOFError, ValueError):
            raise GraderError("The sandbox's server was ended from outside.") from None

    def close(self) -> None:
        if self.spare:
            os.close(self.spare[1])
        self.socket.close()


class Spawner:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.numbers = count()
        self.command = _command("cold", plan)

    def start(self, confine: bool) -> Sandbox:
        folder = f"{self.plan.boxes}{os.sep}{os.getpid()}-{next(self.numbers)}"
        process = subprocess.Popen(
            [*self.command, folder, str(os.getpid()), "confined" if confine else "open"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=self.plan.home,
            env=_environment(self.plan),
            start_new_session=True,
        )
        assert process.stdin and process.stdout

        def release() -> None:
            if sys.platform != "win32":
                with suppress(OSError):
                    os.killpg(process.pid, 9)
            with process:
                process.kill()
            scratch.remove(folder)

        frames = Frames(process.stdout.fileno(), process.stdin.fileno(), MAX_BYTES)
        return Sandbox(process.pid, frames, folder, self.plan, process.wait, release, alone=False)

    def close(self) -> None:
        pass
