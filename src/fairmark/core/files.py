"""Writes files safely."""

import os
import shutil
from contextlib import suppress
from pathlib import Path


def write_atomically(
    path: str | Path, data: bytes, *, durable: bool = True, drafts: Path | None = None
) -> None:
    """Leave the old file or the whole new one, however this process ends.

    A `durable` file also survives a power cut, and keeps its permissions. The draft is written in `drafts`,
    or beside the file.
    """
    folder, name = os.path.split(path)
    draft = os.path.join(drafts or folder, f".{name}.{os.getpid()}.tmp")
    try:
        with open(draft, "wb") as file:
            file.write(data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
                with suppress(FileNotFoundError):
                    shutil.copymode(path, draft)
        os.replace(draft, path)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
