"""Reads a student's folder, file or archive into memory, less the clutter."""

import hashlib
import io
import os
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath

from fairmark.core.course import PRIVATE_FOLDERS, is_course
from fairmark.core.errors import SubmissionRefused
from fairmark.sandbox.host.plan import MB
from fairmark.submission import kinds
from fairmark.submission.tars import tar_files

MAX_FILE_BYTES = 50 * MB
MAX_TOTAL_BYTES = 200 * MB
MAX_FILES = 50_000
MAX_FOLDER_DEPTH = 30
MAX_ZIP_DEPTH = 4
MAX_TARS = 20  # Unlike a zip, each must be expanded to learn what it holds.

CLUTTER = {"__MACOSX", "__pycache__", "node_modules", "site-packages", "Thumbs.db"}


@dataclass
class Submission:
    files: dict[str, bytes] = field(default_factory=dict)  # By relative path, with forward slashes.
    notes: list[str] = field(default_factory=list)
    # A sentence for each file that may hold work and could not be read, naming the file and the cause.
    unread: list[str] = field(default_factory=list)

    def digest(self) -> str:
        digest = hashlib.sha256()
        for name, data in sorted(self.files.items()):
            if not kinds.is_zip(name):  # A zip counts by what it holds.
                digest.update(f"{name!a} {len(data)}\n".encode())
                digest.update(data)
        digest.update("".join(map(ascii, self.unread)).encode())
        return digest.hexdigest()


def read_submission(path: Path | str, ignore: Collection[str] = ()) -> Submission:
    """Read a folder, file or zip. `ignore` names provided files and folders, which need not be read."""
    reader = _Reader(ignore)
    if os.path.isdir(path):
        reader.add_folder(str(path), "", 0)
    else:
        reader.add(os.path.basename(path), os.path.getsize(path), partial(read_file, path))
    return reader.finish()


def gather_submission(
    members: Iterable[tuple[str, int, Callable[[], bytes]]], ignore: Collection[str] = ()
) -> Submission:
    """Make a submission of files that lie elsewhere, each given as its name, size and reader."""
    reader = _Reader(ignore)
    members = list(members)
    environments = kinds.environment_parts(name for name, _, _ in members)
    for name, size, read in members:
        if not name.startswith(environments):
            reader.add(name, size, read)
    return reader.finish()


class _Reader:
    def __init__(self, ignore: Collection[str]) -> None:
        self.submission = Submission()
        self.ignore = [f"/{name}/" for name in ignore]
        self.count = self.size = self.tars = 0
        self.zips: dict[str, bytes] = {}

    def finish(self) -> Submission:
        """Code may open a zip of data by itself, so a zip stays if code outside it speaks of one."""
        files = self.submission.files
        code = (path for path in (files if self.zips else ()) if kinds.is_code(path))
        users = [path for path in code if b".zip" in files[path]][:100]
        for name, data in self.zips.items():
            if not all(path.startswith(f"{kinds.without_ending(name)}/") for path in users):
                files[name] = data
        return self.submission

    def leave_out(self, name: str, cause: str, may_hold_work: bool) -> None:
        said = self.submission.unread if may_hold_work else self.submission.notes
        said.append(f"{name} {cause}; it was left out.")

    def add_folder(self, folder: str, prefix: str, depth: int) -> None:
        with os.scandir(folder) as scan:
            entries = {entry.name: entry for entry in scan}
        if prefix and "conda-meta" in entries:
            return
        if prefix and "pyvenv.cfg" in entries:  # After `python -m venv .`, the work is in here too.
            own = {name: entry for name, entry in entries.items() if not kinds.is_venv_part(name)}
            entries = own and own | {"pyvenv.cfg": entries["pyvenv.cfg"]}
        if depth > MAX_FOLDER_DEPTH:
            raise SubmissionRefused(f"Folders are nested more than {MAX_FOLDER_DEPTH} deep.")
        private = PRIVATE_FOLDERS if "graders" in entries and is_course(Path(folder)) else ()
        for name, entry in sorted(entries.items()):
            if name in private or self._is_clutter(prefix + name):
                continue
            try:
                if entry.is_dir(follow_symlinks=False):
                    self._count(0)
                    self.add_folder(entry.path, f"{prefix}{name}/", depth + 1)
                elif entry.is_file(follow_symlinks=False):
                    self.add(prefix + name, entry.stat().st_size, partial(read_file, entry))
                else:
                    self.leave_out(prefix + name, "is a link or a device", kinds.may_hold_code(name))
            except PermissionError:
                if name.endswith((".py", ".ipynb", ".zip")):
                    raise
                self.leave_out(prefix + name, "could not be read", True)

    def add(self, name: str, size: int, read: Callable[[], bytes], depth: int = 0) -> None:
        name = _safe_name(name)
        if self._is_clutter(name):
            return
        is_zip, is_tar = kinds.is_zip(name), kinds.is_tar(name)
        if size > (MAX_TOTAL_BYTES if is_zip else MAX_FILE_BYTES):
            self.leave_out(name, f"is too large ({size:,} bytes)", True)
            return
        self._count(size)
        if is_zip:
            self._add_zip(name, read(), depth + 1)
            return
        data = self.submission.files[name] = read()
        if f"/{name.rpartition('/')[2].partition('.')[0]}/" in self.ignore:  # The provided data, packed.
            return
        if is_tar:
            self._add_tar(name, data, depth + 1)
        elif kinds.is_closed_archive(name):
            self.leave_out(name, "is a kind of archive that cannot be opened here (a zip can)", True)

    def _add_tar(self, name: str, data: bytes, depth: int) -> None:
        if depth > MAX_ZIP_DEPTH:
            raise SubmissionRefused(f"Archives are nested more than {MAX_ZIP_DEPTH} deep.")
        self.tars += 1
        try:
            if self.tars > MAX_TARS:
                raise ValueError(f"there are more than {MAX_TARS} such archives")
            files = tar_files(data, MAX_TOTAL_BYTES - self.size, MAX_FILES - self.count)
        except Exception as error:  # tarfile and its codecs raise many kinds.
            self.leave_out(name, f"could not be unpacked ({error})", True)
            return
        environments = kinds.environment_parts(files)
        holds_code = any(map(kinds.may_hold_code, files))  # Data stays packed, as the student has it.
        for path, content in files.items():
            if holds_code and not path.startswith(environments):
                inner = f"{kinds.without_ending(name) or 'archive'}/{_safe_name(path)}"
                self.add(inner, len(content), partial(bytes, content), depth)

    def _add_zip(self, name: str, data: bytes, depth: int) -> None:
        if depth > MAX_ZIP_DEPTH:
            raise SubmissionRefused(f"Zips are nested more than {MAX_ZIP_DEPTH} deep.")
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                for path, info in self._members(name, archive):
                    # Reading no more than the declared size keeps a zip that lies from filling memory.
                    def read(info: zipfile.ZipInfo = info) -> bytes:
                        with archive.open(info) as member:
                            return member.read(info.file_size)

                    self.add(f"{name[:-4]}/{path}", info.file_size, read, depth)
        except SubmissionRefused:
            raise
        except Exception as error:  # zipfile and its codecs raise many kinds.
            self.leave_out(name, f"could not be unzipped ({error}; {len(data):,} bytes)", True)
        else:
            self.zips[name] = data

    def _members(self, name: str, archive: zipfile.ZipFile) -> list[tuple[str, zipfile.ZipInfo]]:
        found = [(_safe_name(info.filename), info) for info in archive.infolist() if not info.is_dir()]
        environments = kinds.environment_parts(path for path, _ in found)
        members = [
            (path, info)
            for path, info in found
            if not path.startswith(environments) and not self._is_clutter(path)
        ]
        for path, info in members:
            if stat.S_ISLNK(info.external_attr >> 16):
                raise SubmissionRefused(f"{name} holds a link, {path}. Hand in the file itself.")
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # zipfile expands bzip2 and LZMA without a bound.
                raise SubmissionRefused(f"{name} uses an unusual compression. Make an ordinary zip.")
        if sum(info.file_size for _, info in members) > MAX_TOTAL_BYTES:
            raise SubmissionRefused(f"{name} expands to more than {MAX_TOTAL_BYTES // MB} MB.")
        return members

    def _is_clutter(self, name: str) -> bool:
        hidden = any(part in CLUTTER or part.startswith(".") for part in name.split("/"))
        is_data = "." in name.rpartition("/")[2] and any(part in f"/{name}/" for part in self.ignore)
        return hidden or (is_data and not (kinds.is_code(name) or kinds.is_zip(name)))

    def _count(self, size: int) -> None:
        self.count += 1
        self.size += size
        if self.count > MAX_FILES or self.size > MAX_TOTAL_BYTES:
            raise SubmissionRefused(
                f"The submission has more than {MAX_FILES:,} files or {MAX_TOTAL_BYTES // MB} MB."
            )


def read_file(path: os.PathLike[str] | str) -> bytes:
    """`Path.read_bytes`, less the path and the buffer, which are slow by the thousand."""
    with open(path, "rb", buffering=0) as file:
        return file.readall()


def _safe_name(name: str) -> str:
    path = PurePosixPath(unicodedata.normalize("NFC", name).replace("\\", "/"))
    if path.is_absolute() or ".." in path.parts or PureWindowsPath(name).is_absolute():
        raise SubmissionRefused(f"The path {name!r} leads out of the submission.")
    return str(path)
