"""Copies an assignment's provided files to where students' code can use them."""

import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from fairmark.core.errors import GraderError

ARCHIVES = (".zip", ".tar.gz", ".tgz")


def unpacks(name: str, source: Path) -> bool:
    return source.name.endswith(ARCHIVES) and not name.endswith(ARCHIVES)


def copy_provided(name: str, source: Path, target: Path) -> None:
    """Copy, never link: NLTK refuses hard links, and the original may lie among secrets."""
    if not source.exists():
        raise GraderError(f"The assignment provides {name}, but {source} does not exist.")
    if source.is_dir():
        files = {path.relative_to(source).as_posix(): path for path in source.rglob("*") if path.is_file()}
        for inner, path in files.items():
            (target / inner).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / inner)
    elif unpacks(name, source):
        members = dict(archive_members(source))
        wrapped = len({path.parts[0] for path in members}) == 1 and all(path.parent.name for path in members)
        places = {target.joinpath(*path.parts[wrapped:]): data for path, data in members.items()}
        for folder in {target, *(place.parent for place in places)}:
            folder.mkdir(parents=True, exist_ok=True)
        for place, data in places.items():
            place.write_bytes(data)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def archive_members(archive: Path) -> Iterator[tuple[PurePosixPath, bytes]]:
    try:
        if archive.suffix == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                found = [(info.filename, zipped.read(info)) for info in zipped.filelist if not info.is_dir()]
        else:
            with tarfile.open(archive) as tar:
                found = [(info.name, file.read()) for info in tar if (file := tar.extractfile(info))]
    except (zipfile.BadZipFile, tarfile.TarError, EOFError) as error:
        raise GraderError(f"{archive} could not be unpacked: {error}") from None
    for name, data in found:
        path = PurePosixPath(name.lstrip("/"))
        if not any(part.startswith(".") or part == "__MACOSX" for part in path.parts):
            yield path, data
