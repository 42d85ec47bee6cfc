"""Starts an assignment from a small one that works."""

import keyword
import re
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from fairmark.authoring.build import build
from fairmark.authoring.shipping import PACKAGE, TEMPLATES
from fairmark.core.course import KIT_RECORDING, PRIVATE_FOLDERS, Course, is_course
from fairmark.core.errors import FairmarkError
from fairmark.grading.provenance import files_in


def working_course(named: Path | None) -> Path:
    """The named folder, else the nearest course, else here. Unlike other commands, never the packaged one."""
    here = Path.cwd().resolve()
    root = named.resolve() if named else next(filter(is_course, (here, *here.parents)), here)
    if root.is_relative_to(PACKAGE):
        raise FairmarkError(f"{root} is part of fairmark's installation. Work in a folder of your own.")
    if any(root.glob(f"graders/*/{KIT_RECORDING}")):
        raise FairmarkError(f"{root} belongs to a students' kit. Work in a folder of your own.")
    return root


def refuse_name(root: Path, name: str, also_in: Iterable[str] = ()) -> None:
    """Raise unless the course can have a new assignment of this name."""
    module = name.replace("-", "_")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name):
        raise FairmarkError(
            f"{name!r} is no good as a name. Start with a letter, and use up to 60 letters, digits, - and _."
        )
    reserved = {*sys.stdlib_module_names, *metadata.packages_distributions(), *keyword.kwlist}
    if module.lower() in reserved | {"check", "fairmark"}:
        raise FairmarkError(f"Python or the kit has a use for the name {module}. Try {name}_lab.")
    for folder in (*PRIVATE_FOLDERS, "stubs", *also_in):
        # Names that differ only in case would be one folder on macOS and Windows.
        for path in (root / folder).glob("*"):
            if path.name.lower().replace("-", "_") == module.lower():
                raise FairmarkError(f"{path} already exists, so nothing was written.")


def create(root: Path, name: str, notebook: bool = False) -> list[Path]:
    refuse_name(root, name)
    module = name.replace("-", "_")
    written, templates = [], TEMPLATES / ("new_notebook" if notebook else "new")
    for source in files_in([templates]):
        inner = source.relative_to(templates).with_suffix("").as_posix()
        path = root / inner.replace("MODULE", module).replace("/", f"/{name}/", 1)
        text = source.read_text(encoding="utf-8").replace("$module", module).replace("$name", name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(text.encode())
        written.append(path)
    return sorted(written + build(Course(root).assignment(name)))
