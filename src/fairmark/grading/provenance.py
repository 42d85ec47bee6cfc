"""Digests of everything that a verdict depends on, other than the submission."""

import hashlib
import os
import platform
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from fairmark.core.course import Assignment
from fairmark.grading.reads import folded_into_folders
from fairmark.sandbox.host.environment import import_path

_LIBRARIES = ("hypothesis", "matplotlib", "nltk", "numpy", "pandas", "scikit-learn", "scipy")
INSTALLED = "installed packages"  # The one key that may differ between the machines of a cluster.
_FILE = "file "  # Starts the key of a file that the graders read, other than the assignment's own.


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
    parts = [path for path in sorted(package.iterdir()) if path.name != "_course"]
    code = (path for path in files_in(parts) if path.suffix == ".py")
    return f"{metadata.version('fairmark')}+{_digest(code, package)}"


def library_versions(libraries: Iterable[str] = ()) -> str:
    versions = {f"python {platform.python_version()}"}
    for name in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions.add(f"{name} {metadata.version(name)}")
    for module in {library.partition(".")[0] for library in libraries} - sys.stdlib_module_names:
        versions.update(_versions_of(module))
    return ", ".join(sorted(versions))


def _versions_of(module: str) -> Iterator[str]:
    """The packages that hold a module. One that no installer put in place is known by its files."""
    # `packages_distributions` would say this too, in a hundred times as long.
    owners = [
        package
        for package in metadata.distributions()
        if any(f"\n{module}{end}" in f"\n{package.read_text('RECORD')}" for end in "/.")
    ]
    yield from (f"{package.name.lower()} {package.version}" for package in owners)
    if not owners and (spec := find_spec(module)):
        for place in map(Path, spec.submodule_search_locations or [str(spec.origin)]):
            yield f"{module} {_digest(files_in([place]), place.parent)}"


def _installed_packages(libraries: Iterable[str]) -> str:
    """Students' code may import any of them, so adding or upgrading one can change a verdict."""
    folders = filter(os.path.isdir, import_path(libraries))
    names = sorted(path.name for folder in folders for path in Path(folder).glob("*-info"))
    return hashlib.sha256(repr(names).encode()).hexdigest()[:16]


def provenance(assignment: Assignment) -> dict[str, str]:
    return {
        "engine": engine_version(),
        "grader": _digest(grader_files(assignment), assignment.root),
        "data": _digest(data_files(assignment), assignment.root),
        "libraries": library_versions(assignment.settings.libraries),
        INSTALLED: _installed_packages(assignment.settings.libraries),
    }


def other_files(assignment: Assignment, paths: Iterable[Path]) -> dict[str, str]:
    """Keys and digests for those of the files and folders that `provenance` does not cover."""
    root, others = assignment.root, set(paths)
    if others:
        others -= {*grader_files(assignment), *data_files(assignment)}
    names = (
        path.relative_to(root) if path.is_relative_to(root) else path for path in folded_into_folders(others)
    )
    return as_they_are_now(root, [f"{_FILE}{name.as_posix()}" for name in sorted(names)])


def paths_of(root: Path, keys: Iterable[str]) -> Mapping[str, Path]:
    """The other files that a provenance names."""
    return {key: root / key.removeprefix(_FILE) for key in keys if key.startswith(_FILE)}


def as_they_are_now(root: Path, keys: Iterable[str]) -> dict[str, str]:
    """Today's digests of the other files that a provenance names."""
    return {key: _digest(files_in([path]), path.parent) for key, path in paths_of(root, keys).items()}
