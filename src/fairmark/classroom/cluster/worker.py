"""What a Dask worker holds for one run: the course, and child processes that grade with it."""

import os
import pickle
import queue
import subprocess
import sys
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairmark.core.errors import GraderError
from fairmark.core.steady import STEADY_ENVIRONMENT


@dataclass(frozen=True)
class Job:
    packed: bytes  # One assignment, with its recording.
    provenance: dict[str, str]  # What the worker's own must equal.
    confine: bool | None
    searches: bool = False  # It adds lines to results, and grades nothing.
    private: tuple[Path, ...] = ()  # Places on this machine that sandboxes must not read.


class GraderPool:
    """A grader needs a process of its own: it is not thread-safe, and a worker's hash seed is not ours."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._idle: queue.SimpleQueue[_Child] = queue.SimpleQueue()

    def __reduce__(self) -> tuple[Any, ...]:
        return GraderPool, (self._job,)

    def admit(self) -> None:
        """Raise the reason, if this worker is not fit to grade. Other children start when needed."""
        self._idle.put(_Child(self._job))

    def grade(self, parcel: tuple[int, bytes]) -> tuple[int, bytes]:
        """From a numbered, pickled submission to its result as JSON."""
        try:
            child = self._idle.get_nowait()
        except queue.Empty:
            child = _Child(self._job)
        result = child.ask(parcel[1])  # A child that fails is not used again.
        self._idle.put(child)
        return parcel[0], result

    def close(self) -> None:
        while not self._idle.empty():
            self._idle.get().close()


class _Child:
    def __init__(self, job: Job) -> None:
        command = [sys.executable, "-P", "-m", "fairmark.classroom.cluster.child"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | STEADY_ENVIRONMENT
        )
        self.close = weakref.finalize(self, _hang_up, self._process)
        self.ask(pickle.dumps(job))

    def ask(self, message: bytes) -> bytes:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(message)
            self._process.stdin.flush()
            reply: bytes | str = pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            reply = "Its grading process died; the worker's log may say why."
        if isinstance(reply, str):
            self.close()
            raise GraderError(reply)
        return reply


def _hang_up(process: "subprocess.Popen[bytes]") -> None:
    """The child then deletes its copy of the course and ends, as it does if the worker is killed."""
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
