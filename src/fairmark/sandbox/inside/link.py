"""What goes out of a sandbox: news, and printed text."""

import io
import sys
from typing import Any

from fairmark.sandbox.wire.frames import Frames
from fairmark.sandbox.wire.messages import News, pack

MAX_PRINTED = 2**20

frames = Frames(-1, -1)  # Until the sandbox is connected.


def announce(news: News) -> None:
    """Tell the grader something in the middle of a request."""
    frames.send(pack(news))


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
