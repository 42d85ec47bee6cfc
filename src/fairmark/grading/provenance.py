"""Digests of everything that a verdict depends on, other than the submission."""

import hashlib
import os
import platform
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from fairmark.core.course import Assignment
from fairmark.core.result import Result
from fairmark.grading.reads import folded_into_folders, noting_reads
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


class Provenance:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        self.other_files: dict[str, str] = {}  # Digests of what the graders read, other than their own files.
        self.other_files_now = cache(self._other_files_now)

    @cached_property
    def _fixed(self) -> dict[str, str]:
        assignment = self.assignment
        return {
            "engine": engine_version(),
            "grader": _digest(grader_files(assignment), assignment.root),
            "data": _digest(data_files(assignment), assignment.root),
            "libraries": library_versions(assignment.settings.libraries),
            INSTALLED: _installed_packages(assignment.settings.libraries),
        }

    def of(self, seed: int) -> dict[str, str]:
        """All that is known before any check has run."""
        return self._fixed | {"seed": str(seed)}

    def of_result(self, seed: int, submission: str) -> dict[str, str]:
        return self.of(seed) | self.other_files | {"submission": submission}

    def now(self, seed: int, earlier: Result) -> dict[str, str]:
        """Today's state of all that an earlier result rests on, other than its submission."""
        return self.of(seed) | self.other_files_now(tuple(earlier.provenance))

    @contextmanager
    def noting_reads(self) -> Iterator[None]:
        root, read = self.assignment.root, set[Path]()
        with noting_reads(root, read):
            yield
        if read:
            read -= {*grader_files(self.assignment), *data_files(self.assignment)}
        paths = sorted(
            path.relative_to(root) if path.is_relative_to(root) else path
            for path in folded_into_folders(read)
        )
        self.other_files |= self._other_files_now(tuple(f"{_FILE}{path.as_posix()}" for path in paths))

    def paths(self, keys: Iterable[str]) -> dict[str, Path]:
        """The other files that a provenance's keys name."""
        return {key: self.assignment.root / key.removeprefix(_FILE) for key in keys if key.startswith(_FILE)}

    def _other_files_now(self, keys: tuple[str, ...]) -> dict[str, str]:
        return {key: _digest(files_in([path]), path.parent) for key, path in self.paths(keys).items()}
