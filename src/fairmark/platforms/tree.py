"""A download's files and folders, alike on disk and in a zip. Nothing is read until it is asked for."""

import io
import os
import zipfile
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from fairmark.core.errors import FairmarkError
from fairmark.core.text import decode
from fairmark.submission.files import Submission, gather_submission, read_submission


@dataclass(slots=True)
class OnDisk:
    place: str  # Not a Path, of which thousands are slow to make and large to keep.
    path: str  # Within the download.
    is_dir: bool
    is_ordinary: bool = True  # Not a link, a pipe or a device.

    @property
    def location(self) -> Path:
        return Path(self.place)

    @property
    def name(self) -> str:
        return self.place.rpartition(os.sep)[2]

    @property
    def size(self) -> int:
        return self.location.stat().st_size

    def names(self) -> set[str]:
        return set(os.listdir(self.place))  # noqa: PTH208

    def children(self) -> list["Node"]:
        found: list[Node] = []
        with os.scandir(self.place) as scan:
            for entry in sorted(scan, key=lambda entry: entry.name):
                is_dir = entry.is_dir(follow_symlinks=False)
                is_ordinary = is_dir or entry.is_file(follow_symlinks=False)
                found.append(OnDisk(entry.path, _join(self.path, entry.name), is_dir, is_ordinary))
        return found

    def open(self) -> IO[bytes]:
        return self.location.open("rb")

    def read(self) -> bytes:
        return self.location.read_bytes()

    def submission(self, ignore: Collection[str]) -> Submission:
        return read_submission(self.place, ignore)


@dataclass
class Zipped:
    archive: zipfile.ZipFile
    path: str
    is_dir: bool
    members: list[tuple[str, zipfile.ZipInfo]]  # Each with its path below this one; a file has itself.
    is_ordinary: bool = True

    @cached_property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def size(self) -> int:
        return self.members[-1][1].file_size

    def names(self) -> set[str]:
        return {child.name for child in self.children()}

    def children(self) -> list["Node"]:
        groups = defaultdict(list)
        for path, info in self.members:
            name, slash, rest = path.partition("/")
            if path:
                groups[name, bool(slash)].append((rest, info))
        return [
            Zipped(self.archive, _join(self.path, name), is_dir, members, name not in ("", ".."))
            for (name, is_dir), members in sorted(groups.items())
        ]

    def open(self) -> IO[bytes]:
        return self.archive.open(self.members[-1][1])

    def read(self) -> bytes:
        with self.open() as file:
            return file.read(self.size)  # No more, whatever it expands to.

    def submission(self, ignore: Collection[str]) -> Submission:
        files = (
            (path, info.file_size, Zipped(self.archive, path, False, [("", info)]).read)
            for path, info in self.members
            if not info.is_dir()
        )
        return gather_submission(files, ignore)


Node = OnDisk | Zipped


def open_tree(path: Path) -> Node:
    if path.is_dir():
        return OnDisk(str(path.resolve()), "", is_dir=True)
    if not path.is_file():
        raise FairmarkError(f"There is no folder or zip named {path}.")
    try:
        archive = zipfile.ZipFile(_Unshared(path.resolve()))
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise FairmarkError(f"{path} is not a folder or a whole zip ({error}). Download it again.") from None
    return Zipped(archive, "", True, [(_member_path(info), info) for info in archive.infolist()])


def _member_path(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not name.isascii() and not info.flag_bits & 0x800:
        # macOS writes UTF-8 names without the flag that says so.
        name = decode(info.orig_filename.encode("cp437"), legacy="cp437").text
    return name.replace("\\", "/").removeprefix("./")


def _join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


class _Unshared(io.RawIOBase):
    """A file that is open only while it is being read.

    Forked workers would share an open file's offset, and a sandbox must not inherit the whole class.
    """

    def __init__(self, path: Path) -> None:
        self.path, self.offset, self.size = path, 0, path.stat().st_size

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.offset = max(0, offset + (0, self.offset, self.size)[whence])
        return self.offset

    def readinto(self, buffer: Any) -> int:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            count = file.readinto(buffer)
        self.offset += count
        return count
