"""Opens a tar archive in memory, with bounded work whatever it claims to hold."""

import bz2
import gzip
import io
import lzma
import tarfile
from collections.abc import Callable
from itertools import islice
from typing import Any

MAX_HEADER_BYTES = 2**14
_OPENERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}


class _Member(tarfile.TarInfo):
    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. Some versions take quadratic time over an extended header."""
        if self.size < 0 or (not self.isreg() and self.size > MAX_HEADER_BYTES):
            raise ValueError("it has a damaged header")
        return super()._proc_member(archive)  # type: ignore[misc]


def tar_files(data: bytes, max_bytes: int, max_files: int) -> dict[str, bytes]:
    """The ordinary files, by name. The first bytes decide the compression, as browsers may undo it."""
    if opener := _OPENERS.get(data[:2]):
        data = opener(io.BytesIO(data)).read(max_bytes + 1)
    if len(data) > max_bytes:
        raise ValueError("it expands to too much")
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:", tarinfo=_Member) as archive:
        members = list(islice(archive, max_files + 1))
        if len(members) > max_files or sum(member.size for member in members) > max_bytes:
            raise ValueError("it holds too much")
        files = (member for member in members if member.isreg())
        return {member.name: file.read() for member in files if (file := archive.extractfile(member))}
