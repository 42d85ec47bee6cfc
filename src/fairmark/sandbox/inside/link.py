"""What goes out of a sandbox: replies, which are JSON `[kind, body, printed, seconds]`, and printed text."""

import io
import json
import sys
from typing import Any

from fairmark.sandbox.wire.frames import Frames

MAX_PRINTED = 2**20

frames = Frames(-1, -1)  # Until the sandbox is connected.
_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def encode(kind: str, body: object, text: str = "", seconds: float = 0) -> bytes:
    return _dump([kind, body, text, seconds]).encode()


def announce(kind: str, body: object) -> None:
    """Tell the grader something in the middle of a request."""
    frames.send(encode(kind, body))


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


def forget_printed() -> None:
    _output.data.clear()


def redirect() -> None:
    sys.stdin = _no_input
    sys.stdout, sys.stderr = _streams
