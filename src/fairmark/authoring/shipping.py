"""What a kit and a bundle both carry: the engine without its course, and the libraries' versions."""

import ast
import shutil
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from fairmark.core.course import Assignment
from fairmark.core.errors import FairmarkError
from fairmark.grading.provenance import files_in

PACKAGE = Path(__file__).resolve().parent.parent
TEMPLATES = PACKAGE / "authoring" / "templates"
MARKING_LIBRARIES = ("flask", "mammoth", "nh3", "pypdfium2", "waitress", "werkzeug")


def require_solutions(assignment: Assignment) -> None:
    if assignment.is_kit:
        raise FairmarkError(f"{assignment.root} belongs to a kit. This needs the course, with its solutions.")


def copy_files(paths: Iterable[Path], source: Path, target: Path) -> None:
    """Copy files from one tree to the same places in another, without their permissions."""
    for path in paths:
        copy = target / path.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def template(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def ship_engine(assignment: Assignment, sources: Iterable[str], folder: Path) -> None:
    """Write `engine`, to be put on PYTHONPATH, with `requirements.txt` and the constraints in `pins.txt`.

    `sources` are the modules that will run there, whose imports are among the requirements.
    """
    # Both the packaged course and the template of `fairmark new` hold solutions.
    parts = [path for path in files_in(sorted(PACKAGE.iterdir())) if _is_engine(path)]
    copy_files(parts, PACKAGE.parent, folder / "engine")
    version = metadata.version("fairmark")
    about = f"Metadata-Version: 2.1\nName: fairmark\nVersion: {version}\n"
    write_text(folder / "engine" / f"fairmark-{version}.dist-info" / "METADATA", about)
    requirements = _requirements(assignment, sources)
    write_text(folder / "requirements.txt", "".join(f"{requirement}\n" for requirement in requirements))
    write_text(folder / "pins.txt", "".join(f"{name}=={at}\n" for name, at in sorted(_pins(requirements))))


def _is_engine(path: Path) -> bool:
    left_out = (PACKAGE / "_course", PACKAGE / "__pycache__", PACKAGE / "marking", TEMPLATES)
    return not any(map(path.is_relative_to, left_out))


def _requirements(assignment: Assignment, sources: Iterable[str]) -> list[Requirement]:
    own = map(Requirement, metadata.requires("fairmark") or ())
    found = {canonicalize_name(each.name): each for each in own if "extra ==" not in str(each.marker)}
    found = {name: each for name, each in found.items() if name not in MARKING_LIBRARIES}
    modules = {*assignment.settings.libraries, *(name for source in sources for name in _imports(source))}
    libraries = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"fairmark"}
    distributions = metadata.packages_distributions()
    for name in sorted(name for library in libraries for name in distributions.get(library, ())):
        found.setdefault(canonicalize_name(name), Requirement(name))
    return list(found.values())


def _imports(source: str) -> Iterable[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module


def _pins(requirements: Iterable[Requirement]) -> Iterable[tuple[str, str]]:
    """The installed version of each requirement, and of all that it requires in turn."""
    versions, seen = {}, set()
    pending = [(requirement, "") for requirement in requirements]
    while pending:
        requirement, extra = pending.pop()
        if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
            continue
        name = canonicalize_name(requirement.name)
        try:
            installed = metadata.distribution(name)
        except metadata.PackageNotFoundError:
            raise FairmarkError(f"{name} is needed, but is not installed, so it cannot be pinned.") from None
        versions[name] = installed.version.partition("+")[0]  # No index has a local build's label.
        for extra in {"", *requirement.extras}:
            if (name, extra) not in seen:
                seen.add((name, extra))
                pending += [(Requirement(text), extra) for text in installed.requires or ()]
    return versions.items()
