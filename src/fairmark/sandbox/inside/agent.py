"""The loop that runs inside a sandbox: take a request, apply it, send back the outcome.

A request is a seed, a flag that starts a new case, and a pickle of `(function, args)`. Pickles only ever
travel inward.
"""

import errno
import os
import pickle
import signal
import sys
import time
from contextlib import suppress
from types import FrameType
from typing import NoReturn

from fairmark.sandbox.inside import (
    draws,  # noqa: F401 - for requests.
    link,
    loader,
    objects,
    shims,
)
from fairmark.sandbox.wire.encode import Encoder
from fairmark.sandbox.wire.frames import Frames
from fairmark.sandbox.wire.kind import MAX_BYTES, TooLarge


def prepare() -> None:
    """What every sandbox needs, done once where sandboxes are forked."""
    link.redirect()
    sys.argv[:] = [""]
    os.environ.update(HOME=".", USERPROFILE=".", TMPDIR=".", MPLCONFIGDIR=".matplotlib")
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    sys.dont_write_bytecode = True
    sys.meta_path.insert(0, loader.Finder())
    shims.install()
    if hasattr(signal, "SIGUSR1"):
        signal.signal(signal.SIGUSR1, _report_line)


def rehearse() -> None:
    """Python rewrites code and fills caches as it first runs, which after a fork would copy their pages."""
    frames = Frames(*os.pipe())
    for _ in range(20):
        frames.send(b"\1" * 5 + pickle.dumps((list, ([1, {"a": (0.5, [None])}],))))  # Any seed will do.
        frames.send(answer(frames.receive()))
        frames.receive()
    os.close(frames.incoming)
    os.close(frames.outgoing)


def move_in(folder: str) -> None:
    os.chdir(folder)
    loader.home = folder + os.sep
    sys.path.append(folder)


def serve(frames: Frames, first: bytes) -> NoReturn:
    link.frames = frames
    try:
        frames.send(answer(first))
        while True:
            frames.send(answer(frames.receive()))
    finally:
        os._exit(0)


def answer(request: bytes) -> bytes:
    started = time.process_time()
    if request[4]:
        objects.forget()
    if seed := int.from_bytes(request[:4]):
        shims.seed(seed)
    link.forget_printed()
    try:
        function, args = pickle.loads(request[5:])
        kind, body = "value", Encoder(objects.keep).encode(function(*args))
    except TooLarge as error:
        kind, body = "large", str(error)
    except BaseException as error:
        kind, body = _classify(error), loader.describe(error)
    reply = link.encode(kind, body, link.printed(400), time.process_time() - started)
    if len(reply) > MAX_BYTES - 4:
        reply = link.encode("large", f"takes more than {MAX_BYTES // 2**20} MB")
    return reply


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
            link.announce("line", [frame.f_code.co_filename, frame.f_lineno])
    os._exit(1)
