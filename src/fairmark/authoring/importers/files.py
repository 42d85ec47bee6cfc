"""Which of the files beside a master an assignment needs, and which libraries."""

import ast
import re
import sys
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from fairmark.authoring.importers.calls import written_path
from fairmark.authoring.importers.master import Master, statements_of
from fairmark.authoring.importers.origins import Origins, imports_in, local_module
from fairmark.core.course import PRIVATE_FOLDERS
from fairmark.core.text import decode

_NOT_NEEDED = ("otter", "client", "nose", "google", "__future__")  # A sandbox does without them.
_PICTURE = re.compile(r"""(?:\]\(|src=["']?)(?:\./)?([^\s"')>]+)""")
_PACKAGES = {"sklearn": "scikit-learn", "skimage": "scikit-image", "cv2": "opencv-python", "PIL": "pillow"}
_PACKAGES |= {"bs4": "beautifulsoup4", "yaml": "pyyaml"}


@dataclass
class Files:
    """Each is known by its path from the master's folder."""

    provided: dict[str, Path] = field(default_factory=dict)
    staff: dict[str, Path] = field(default_factory=dict)
    solutions: dict[str, Path] = field(default_factory=dict)  # The solution's versions of students' files.
    written: set[str] = field(default_factory=set)  # By the notebook.
    absent: list[str] = field(default_factory=list)  # Listed by the master, but not to be had.


def files_of(master: Master, origins: Origins) -> Files:
    folder, found = master.path.parent, Files()
    if master.files is None:
        shown = (node for cell in master.cells if cell.kind == "code" for node in statements_of(cell.source))
        modules = local_modules(folder, {each.module for node in shown for each in imports_in(node)})
        listed = [*_mentioned(master), *(path.name for path in modules)]
        listed = [
            name for name in listed if not any(Path(it).parts[:1] == (name,) for it in master.staff_files)
        ]
    else:
        listed = master.files
    groups = (
        (listed, found.provided),
        (master.staff_files, found.staff),
        (master.student_files, found.solutions),
    )
    for names, kept in groups:
        for name in names:
            is_within = not Path(name).is_absolute() and ".." not in Path(name).parts
            found.absent += [] if is_within and (folder / name).exists() else [name]
            kept.update(files_under(folder, folder / name) if is_within else {})
    nodes = (node for statement in origins.statements for node in ast.walk(statement.node))
    written = {written_path(node) for node in nodes if isinstance(node, ast.Call)}
    written = {*written, *master.student_files, *(f"{module}.py" for module in origins.written)} - {""}
    # Some writers add an ending.
    found.written = {Path(name + end).as_posix() for name in written for end in ("", ".npy", ".npz", ".png")}
    prose = "\n".join(
        cell.source for cell in master.cells if cell.kind == "markdown" and cell.role == "supplied"
    )
    found.written -= set(_PICTURE.findall(prose))  # Students are shown what to draw.
    found.provided = {name: path for name, path in found.provided.items() if not path.samefile(master.path)}
    found.staff = {name: path for name, path in found.staff.items() if name not in found.provided}
    return found


def files_under(folder: Path, path: Path) -> dict[str, Path]:
    inner = {
        each.relative_to(folder).as_posix(): each
        for each in (path, *sorted(path.rglob("*")))
        if each.is_file()
    }
    return {
        name: each
        for name, each in inner.items()
        if each == path or not re.search(r"(^|/)(\.|__pycache__)", name)
    }


def _mentioned(master: Master) -> list[str]:
    """For a master with no list of files. Its folder may hold anything, so only what it names counts."""
    text = "\n".join(cell.test_code or cell.source for cell in master.cells if "staff" not in cell.tags)
    names = []
    for path in sorted(master.path.parent.iterdir()):
        is_private = path.name in (*PRIVATE_FOLDERS, "stubs") or path.suffix in (".ipynb", ".py")
        pattern = r"""["'(/}]""" + re.escape(path.name) + (r"""[/"']""" if path.is_dir() else r"""["')\s]""")
        if not is_private and not path.name.startswith(".") and re.search(pattern, text):
            names.append(path.name)
    return names


def local_modules(folder: Path, modules: set[str]) -> list[Path]:
    """Those of these modules that lie beside the master, with those that they import from there."""
    found = list(dict.fromkeys(filter(None, (local_module(folder, module) for module in sorted(modules)))))
    for path in found:  # It grows.
        inner = (local_module(folder, module) for module in sorted(modules_used_by(path)))
        found += (each for each in dict.fromkeys(inner) if each and each not in found)
    return found


def modules_used_by(path: Path) -> set[str]:
    files = sorted(path.rglob("*.py")) if path.is_dir() else [path]
    statements = (node for file in files for node in statements_of(decode(file.read_bytes()).text))
    return {
        each.module
        for node in statements
        if isinstance(node, ast.Import | ast.ImportFrom)
        for each in imports_in(node)
    }


def libraries_of(master: Master, origins: Origins) -> set[str]:
    """What the notebook is sure to import, other than Python's modules and its own."""
    plain = (each.node for each in origins.statements if isinstance(each.node, ast.Import | ast.ImportFrom))
    modules = {each.module for node in plain for each in imports_in(node)}
    modules |= {
        module
        for path in local_modules(master.path.parent, modules)
        if path.is_file()
        for module in modules_used_by(path)
    }
    return {module for module in third_party(master.path.parent, modules) if module not in origins.written}


def third_party(folder: Path, modules: set[str]) -> set[str]:
    known = {*sys.stdlib_module_names, *_NOT_NEEDED}
    return {it for it in modules if it.partition(".")[0] not in known and not local_module(folder, it)}


def missing_packages(modules: set[str]) -> list[str]:
    names = {module.partition(".")[0] for module in modules}
    return sorted(_PACKAGES.get(name, name) for name in names if not find_spec(name))
