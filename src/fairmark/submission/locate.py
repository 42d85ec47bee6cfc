"""Finds where a student wrote each function, whatever they called the file."""

import ast
import difflib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from fairmark.core.names import folded
from fairmark.core.result import Verdict
from fairmark.submission.files import Submission
from fairmark.submission.source import Definition, Source, is_unwritten
from fairmark.submission.starter import Starter

MAX_SEARCHED_FILES = 200
MAX_SEARCHED_BYTES = 2 * 2**20
MAX_NAMESAKES = 5


class Place(NamedTuple):
    source: Source
    spelling: str


class Absence(NamedTuple):
    verdict: Verdict
    message: str


@dataclass
class Found:
    places: dict[tuple[str, str], Place | Absence] = field(default_factory=dict)  # By starter file and name.
    homes: dict[str, Source | Absence] = field(default_factory=dict)  # What stands for each starter file.
    notes: list[str] = field(default_factory=list)


def is_code(path: str) -> bool:
    return path.lower().endswith((".py", ".ipynb", ".py.txt"))


def _stem(path: str) -> str:
    return folded(path.rpartition("/")[2].partition(".")[0])


class Locator:
    def __init__(self, submission: Submission, starters: Sequence[Starter]) -> None:
        self.files, self.starters = submission.files, starters
        self.paths = sorted(filter(is_code, self.files), key=lambda path: (path.count("/"), path))
        self.sources: dict[str, Source] = {}
        self.spellings: dict[str, dict[str, list[str]]] = {}
        self.parsed = 0
        self.found = Found()

    def source(self, path: str) -> Source:
        if path not in self.sources:
            self.sources[path] = Source(path, self.files[path])
            self.parsed += sum(map(len, self.sources[path].texts.values()))
        return self.sources[path]

    def locate(self) -> Found:
        for starter in self.starters:
            self.locate_file(starter)
        return self.found

    def locate_file(self, starter: Starter) -> None:
        named = [path for path in self.paths if _stem(path) == _stem(starter.file)][:MAX_NAMESAKES]

        def rank(path: str) -> tuple[bool, bool, int]:
            return (path.rpartition("/")[2] != starter.file, path.endswith(".ipynb"), path.count("/"))

        tiers = [list(tier) for _, tier in groupby(sorted(named, key=rank), rank)]
        places = {name: self.locate_work(starter, name, tiers) for name in starter.todo}
        used = Counter(place.source for place in places.values() if isinstance(place, Place))
        source = max(used, key=used.__getitem__) if used else self.source(named[0]) if named else None
        for name in starter.names:
            place = places.get(name) or self.defined_in(
                [*filter(None, [source]), *map(self.source, named)], name
            )
            self.found.places[starter.file, name] = place or self.absence(starter, name, source)
        unread = source and source.error and Absence("raised", source.error)
        self.found.homes[starter.file] = unread or source or self.no_file(starter)
        for other in used:
            if other.name != starter.file:
                names = [
                    name
                    for name, place in places.items()
                    if isinstance(place, Place) and place.source is other
                ]
                some = f", for {', '.join(names)}" if len(used) > 1 else ""
                self.found.notes.append(f"{other.path} was graded in place of {starter.file}{some}.")
        for name, place in places.items():
            if isinstance(place, Place) and place.spelling != name:
                self.found.notes.append(f"{place.spelling} was graded as {name}.")

    def locate_work(self, starter: Starter, name: str, tiers: list[list[str]]) -> Place | Absence | None:
        """The expected file wins, then one that is spelt nearly like it, then any that holds real work."""
        for tier in tiers:
            if place := self.choose(tier, starter, name, True):
                return place
        named = [path for tier in tiers for path in tier]
        others = [
            path for path in self.searchable() if path not in named and self.may_hold(path, starter, name)
        ]
        return self.choose(others, starter, name, False) or self.defined_in(
            map(self.source, named + others), name
        )

    def choose(self, paths: list[str], starter: Starter, name: str, expected: bool) -> Place | Absence | None:
        written = []
        for source in map(self.source, paths):
            for spelling in self.spelt(source, name):
                if _is_work(source, spelling, starter.todo[name], expected):
                    written.append(Place(source, spelling))
                    break
        if len(written) > 1 and len({_dump(place) for place in written}) > 1:
            files = " and ".join(place.source.path for place in written[:5])
            return Absence(
                "missing", f"{name} is written differently in {files}. Keep one, as {starter.file}."
            )
        return _readable(written[0]) if written else None

    def defined_in(self, sources: Iterable[Source], name: str) -> Place | Absence | None:
        places = (Place(source, spelling) for source in sources for spelling in self.spelt(source, name))
        return next((_readable(place) for place in places if not _is_value(place)), None)

    def spelt(self, source: Source, name: str) -> list[str]:
        """The file's spellings of a name, the exact one first."""
        if source.path not in self.spellings:
            index = self.spellings[source.path] = {}
            for spelling in source.definitions | source.unreadable:
                index.setdefault(folded(spelling), []).append(spelling)
        return sorted(self.spellings[source.path].get(folded(name), ()), key=name.__ne__)

    def has_room(self) -> bool:
        """Parsed code takes a hundred times its size in memory, so only so much of it is read."""
        return len(self.sources) < MAX_SEARCHED_FILES and self.parsed < MAX_SEARCHED_BYTES

    def searchable(self) -> list[str]:
        for path in self.paths:
            if self.has_room():
                self.source(path)
        return [path for path in self.paths if path in self.sources]

    def may_hold(self, path: str, starter: Starter, name: str) -> bool:
        """Where two starters ask for the same name, a file goes to the one that it is named more like."""
        rivals = [other for other in self.starters if name in other.names]
        likeness = [difflib.SequenceMatcher(None, _stem(path), _stem(other.file)).ratio() for other in rivals]
        return rivals[likeness.index(max(likeness))] is starter

    def absence(self, starter: Starter, name: str, home: Source | None) -> Absence:
        if home and home.error:
            return Absence("raised", home.error)
        asked = {folded(other) for each in self.starters for other in each.names}
        sources = [home] if home else map(self.source, self.searchable())
        spare = [
            other
            for source in sources
            for other, node in source.definitions.items()
            if isinstance(node, Definition) and folded(other) not in asked
        ]
        close = [other for other in spare if folded(name) in folded(other)]
        close += difflib.get_close_matches(name, [other[:100] for other in spare[:1000]], n=1)
        guess = f" Did you mean {close[0][:100]} to be {name}? The name must match." if close else ""
        if home or guess:
            return Absence("missing", f"{home.name if home else 'Your code'} does not define {name}.{guess}")
        return self.no_file(starter)

    def no_file(self, starter: Starter) -> Absence:
        return Absence("missing", f"{starter.file} was not found, and no other file has its functions.")


def _is_work(source: Source, spelling: str, methods: tuple[str, ...], expected: bool) -> bool:
    node = source.definitions.get(spelling)
    if node is None or (spelling in source.unreadable and is_unwritten(node)):
        return True
    if isinstance(node, ast.ClassDef):
        own = [part for part in node.body if isinstance(part, ast.FunctionDef) and part.name in methods]
        return not own or not all(map(is_unwritten, own))
    if isinstance(node, Definition):
        return not is_unwritten(node)
    # Elsewhere, an import is only a use of the work. In the expected file, it says where the work is.
    is_lambda = isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda)
    is_alias = isinstance(node, ast.Assign) and isinstance(node.value, ast.Name | ast.Attribute)
    return is_lambda or (expected and (is_alias or isinstance(node, ast.ImportFrom)))


def _is_value(place: Place) -> bool:
    """Such as `train, test = ...`, which does not define the function `train`."""
    node = place.source.definitions.get(place.spelling)
    return isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Name)


def _readable(place: Place) -> Place | Absence:
    node, error = place.source.definitions.get(place.spelling), place.source.unreadable.get(place.spelling)
    return Absence("raised", error) if error and (node is None or is_unwritten(node)) else place


def _dump(place: Place) -> object:
    """Equal for copies of a definition. Compiled code would differ by its line numbers."""
    node = place.source.definitions.get(place.spelling)
    try:
        return ast.dump(node) if node else place.source.path
    except RecursionError:
        return place.source.path
