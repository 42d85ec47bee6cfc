"""The loop that runs inside a sandbox: take a request, apply it, send back the outcome.

A request is a seed, a flag that starts a new case, and a pickle of `(function, args)`. Pickles only ever
travel inward. A reply is JSON: `[kind, body, printed, seconds]`.
"""

import errno
import io
import json
import os
import pickle
import signal
import sys
import time
from contextlib import suppress
from types import FrameType
from typing import Any, NoReturn

from fairmark.sandbox import loader, shims
from fairmark.sandbox.encode import MAX_BYTES, Encoder, TooLarge
from fairmark.sandbox.frames import Frames

MAX_PRINTED = 2**20
READY = b'["ready",null,"",0]'

_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_kept: list[object] = []


class _Output(io.RawIOBase):
    """Standard output: keeps the start of what is printed, and cannot be closed."""

    def __init__(self, limit: int) -> None:
        self.data, self.limit = bytearray(), limit

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.data += data[: max(self.limit - len(self.data), 0)]
        return len(data)

    def close(self) -> None:
        pass


_output = _Output(MAX_PRINTED)
_streams = [
    io.TextIOWrapper(raw, encoding="utf-8", errors="backslashreplace", newline="\n")  # type: ignore[type-var]
    for raw in (_output, _Output(0))
]
_no_input = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")


def printed(limit: int = MAX_PRINTED) -> str:
    """What the current request has printed so far."""
    try:
        sys.stdout.flush()
    except Exception:  # The student's code closed or replaced it.
        sys.stdout = _streams[0]
    return _output.data[:limit].decode(errors="replace") if _output.data else ""


def keep(value: object) -> int:
    _kept.append(value)
    return len(_kept) - 1


def kept(number: int) -> object:
    return _kept[number]


def prepare() -> None:
    """What every sandbox needs, done once where sandboxes are forked."""
    sys.stdin = _no_input
    sys.stdout, sys.stderr = _streams
    sys.argv[:] = [""]
    sys.dont_write_bytecode = True
    loader.report, loader.has_printed = announce, lambda: printed(1)
    sys.meta_path.insert(0, loader.Finder())
    shims.install()
    if hasattr(signal, "SIGUSR1"):
        signal.signal(signal.SIGUSR1, _report_line)


def serve(frames: Frames) -> NoReturn:
    global _frames
    _frames = frames
    try:
        while True:
            frames.send(answer(frames.receive()))
    finally:
        os._exit(0)


_frames: Frames


def announce(kind: str, body: object) -> None:
    """Tell the grader something in the middle of a request."""
    _frames.send(_dump([kind, body, "", 0]).encode())


def answer(request: bytes) -> bytes:
    started = time.process_time()
    if request[4]:
        _kept.clear()
    if seed := int.from_bytes(request[:4]):
        shims.seed(seed)
    _output.data.clear()
    try:
        function, args = pickle.loads(request[5:])
        kind, body = "value", Encoder(keep).encode(function(*args))
    except TooLarge as error:
        kind, body = "large", str(error)
    except BaseException as error:
        kind, body = _classify(error), loader.describe(error)
    reply = _dump([kind, body, printed(400), time.process_time() - started])
    if len(reply) > MAX_BYTES - 4:
        reply = _dump(["large", f"takes more than {MAX_BYTES // 2**20} MB", "", 0])
    return reply.encode()


def _classify(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "memory"
    if isinstance(error, OSError) and error.errno == errno.EFBIG:
        return "disk"
    return "absent" if isinstance(error, loader.Absent) else "raised"


def _report_line(number: int, frame: FrameType | None) -> None:
    """The watchdog's last question before it ends this process."""
    with suppress(BaseException):
        while frame and frame.f_code.co_filename not in loader.own_files:
            frame = frame.f_back
        if frame:
            announce("line", [frame.f_code.co_filename, frame.f_lineno])
    os._exit(1)
