"""Digests of everything that a verdict depends on, other than the submission."""

import hashlib
import platform
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from fairmark.course import Assignment

_LIBRARIES = ("hypothesis", "matplotlib", "nltk", "numpy", "pandas", "scikit-learn", "scipy")
_ENGINE_PARTS = ("checks", "grading", "sandbox", "stats", "submission", "authoring/samples.py")


def files_in(places: Iterable[Path]) -> Iterator[Path]:
    for place in places:
        if place.is_dir():
            inside = sorted(
                path for path in place.iterdir() if not path.name.startswith((".", "__pycache__"))
            )
            yield from files_in(path for path in inside if not (path.is_symlink() and path.is_dir()))
        elif place.is_file():
            yield place


def grader_files(assignment: Assignment) -> list[Path]:
    shared = sorted(assignment.graders.parent.glob("*.py"))
    own = assignment.stubs if assignment.is_kit else assignment.solutions
    return list(files_in([*shared, assignment.graders, own, assignment.fixtures]))


def data_files(assignment: Assignment) -> list[Path]:
    names = [*assignment.settings.provides.values(), *assignment.settings.public, f"data/{assignment.name}"]
    return sorted(set(files_in(assignment.root / name for name in names)))


def _digest(paths: Iterable[Path], root: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        data = path.read_bytes()
        digest.update(f"{path.relative_to(root).as_posix()!a} {len(data)}\n".encode() + data)
    return digest.hexdigest()[:16]


@cache
def engine_version() -> str:
    package = Path(__file__).parent.parent
    digest = _digest(files_in(package / part for part in _ENGINE_PARTS), package)
    return f"{metadata.version('fairmark')}+{digest}"


def library_versions(libraries: Iterable[str] = ()) -> str:
    versions = [f"python {platform.python_version()}"]
    for name in sorted({*_LIBRARIES, *(library.partition(".")[0] for library in libraries)}):
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{name} {metadata.version(name)}")
    return ", ".join(versions)


def provenance(assignment: Assignment) -> dict[str, str]:
    return {
        "engine": engine_version(),
        "grader": _digest(grader_files(assignment), assignment.root),
        "data": _digest(data_files(assignment), assignment.root),
        "libraries": library_versions(assignment.settings.libraries),
    }
