"""Decides what each of a student's files is imported as, by following the imports of the graded ones."""

import sys
from collections.abc import Iterator

from fairmark.submission.locate import Locator
from fairmark.submission.source import Source

MAX_MODULES = 500
_ENDINGS = (".py", ".py.txt", ".py.html")


def module_name(file: str) -> str:
    """`net/layers.py` is `net.layers`, and `net/__init__.py` is `net`."""
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def parent(folder: str) -> str:
    return folder.rpartition("/")[0]


def _join(*parts: str) -> str:
    return "/".join(filter(None, parts))


class Modules:
    def __init__(self, locator: Locator) -> None:
        self.locator = locator
        self.sources: dict[str, Source] = {}  # By import name. One file may have several names.
        self.folders: dict[
            str, str
        ] = {}  # Where each package's files are, whether or not it has an __init__.py.
        self.names: dict[Source, str] = {}  # The name that each file is graded under.
        self.helpers: dict[Source, list[str]] = {}  # The student's own top-level modules that each imports.
        self.uses: dict[Source, list[Source]] = {}  # The student's own files that each imports.

    def add(self, source: Source, name: str = "") -> None:
        """Take in a graded file, under the name that it has in the starter's package, or else its own."""
        if source not in self.names:
            self.register(name or self.own_name(source), source)

    def own_name(self, source: Source) -> str:
        """A file with relative imports is in a package: the folders that these reach, or that say so."""
        levels = max((len(name) - len(name.lstrip(".")) for name in source.imports), default=0)
        parts, folder = [] if source.stem == "__init__" else [source.stem.replace(".", "-")], source.folder
        for level in range(min(levels, 30) and 30):
            if level >= levels and not (folder and _join(folder, "__init__.py") in self.locator.files):
                break
            name = folder.rpartition("/")[2]
            parts.insert(
                0, name if name.isidentifier() and name not in sys.stdlib_module_names else f"package-{level}"
            )
            folder = parent(folder)
        name = ".".join(parts)
        is_free = name not in self.sources and name not in self.folders and (levels or name.isidentifier())
        return name if is_free else f"{name.rpartition('.')[0]}.module-{len(self.names)}".lstrip(".")

    def register(self, name: str, source: Source) -> None:
        self.sources[name] = source
        self.names.setdefault(source, name)
        is_package = source.stem == "__init__"
        package, folder = name if is_package else name.rpartition(".")[0], source.folder
        while package and package not in self.folders:
            self.folders[package] = folder
            package, _, last = package.rpartition(".")
            # A platform may have dropped the folders, and left a package's files side by side.
            if folder.rpartition("/")[2] == last or not self.is_starters(package):
                folder = parent(folder)

    def is_starters(self, package: str) -> bool:
        return any(module_name(each.file).startswith(f"{package}.") for each in self.locator.starters)

    def follow_imports(self) -> None:
        """Take in the files that the graded ones import, and each package's __init__.py."""
        done: set[str] = set()
        while pending := [name for name in (*self.folders, *self.sources) if name not in done]:
            for name in dict.fromkeys(pending):
                done.add(name)
                if name not in self.sources and (path := self.file_at(_join(self.folders[name], "__init__"))):
                    self.take(name, path)
                if source := self.sources.get(name):
                    self.follow(name, source)

    def follow(self, name: str, source: Source) -> None:
        package = (name if source.stem == "__init__" else name.rpartition(".")[0]).split(".")
        helpers, uses = self.helpers.setdefault(source, []), self.uses.setdefault(source, [])
        for imported in source.imported:
            level = len(imported) - len(imported.lstrip("."))
            start = package[: len(package) + 1 - level] if level else []
            parts = [*start, *imported[level:].split(".")]
            if level and not "".join(start):
                continue
            # In a package, and in any folder but the file's own, Python's modules come before the student's.
            folders = list(_upwards(source.folder))
            if parts[0] in sys.stdlib_module_names:
                folders = [] if package != [""] else folders[:1]
            if self.find(parts, folders, source):
                helpers += [parts[0]] if parts[0] not in (*helpers, package[0]) else []
                wholes = (".".join(parts[:end]) for end in range(1, len(parts) + 1))
                uses += [self.sources[each] for each in wholes if each in self.sources]

    def find(self, parts: list[str], folders: list[str], importer: Source) -> bool:
        """Whether the module is one of the student's."""
        name = ".".join(parts)
        if name in self.sources:
            return self.sources[name] is not importer
        known = max((end for end in range(len(parts)) if ".".join(parts[:end]) in self.folders), default=0)
        for folder in [self.folders[".".join(parts[:known])]] if known else folders:
            place = _join(folder, *parts[known:])
            path = self.file_at(f"{place}/__init__") or self.file_at(place)
            if path and path != importer.path:
                return self.take(name, path)
        return False

    def file_at(self, place: str) -> str:
        return next((place + ending for ending in _ENDINGS if place + ending in self.locator.files), "")

    def take(self, name: str, path: str) -> bool:
        has_room = len(self.sources) < MAX_MODULES and (
            path in self.locator.sources or self.locator.has_room()
        )
        if has_room:
            self.register(name, self.locator.source(path))
        return has_room


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder:
        yield (folder := parent(folder))
