"""A submission made ready for a sandbox: its folder's files, and its modules compiled."""

import ast
import copy
import marshal
from collections.abc import Mapping, Sequence
from itertools import islice

from fairmark.core.course import Settings
from fairmark.core.errors import SubmissionRefused
from fairmark.core.pickles import is_pickle
from fairmark.submission.cells.choice import locate_notebooks
from fairmark.submission.cells.work import Work
from fairmark.submission.files import Submission
from fairmark.submission.kinds import is_code
from fairmark.submission.locate import Locator, Place
from fairmark.submission.modules import Modules, module_name, parent
from fairmark.submission.signatures import mismatches
from fairmark.submission.source import Source, Statement
from fairmark.submission.starter import Starter, starter_for
from fairmark.submission.statements import replaced_by_values
from fairmark.submission.unread import other_formats

MAX_OWN_DATA = 200


class Package:
    def __init__(self, submission: Submission, starters: Sequence[Starter], settings: Settings) -> None:
        self.submission, self.starters = submission, starters
        locator = Locator(submission, [starter for starter in starters if not starter.cells])
        found = locator.locate()
        self.works = locate_notebooks(found, submission.files, starters)  # By starter file.
        self.places, self.homes = found.places, found.homes
        homes = {file: home for file, home in found.homes.items() if isinstance(home, Source)}
        modules = _name_modules(locator, homes)
        self.names, self.uses = modules.names, modules.uses
        self.root = _root(homes, list(self.names))

        self.statements: list[Statement] = []
        compiled = {
            source: self._compile(source, modules.helpers[source])
            for source in self.names
            if not source.error
        }
        # By import name. A folder with no __init__.py is a package with no statements.
        self.modules = {
            name: (self._placed(f"{folder}/__init__.py".lstrip("/")), marshal.dumps(([], set(), [])))
            for name, folder in modules.folders.items()
        } | {name: compiled[source] for name, source in modules.sources.items() if source in compiled}
        self.spellings = {
            key: (self.names[place.source], place.spelling)
            for key, place in self.places.items()
            if isinstance(place, Place)
        } | {(file, ""): (self.names[home], "") for file, home in homes.items()}

        provided = tuple(f"{name}/" for name in settings.provides)
        # Files nearer the work come later, and so win over those of the same name elsewhere.
        ordered = sorted(locator.files.items(), key=lambda item: len(self._shared_folder(item[0])))
        self.files = {
            name: data
            for path, data in ordered
            if not f"{(name := self._placed(path))}/".startswith(provided)
            and not (settings.drop_pickles and is_pickle(data))
        }
        own = dict.fromkeys(name.partition("/")[0] for name in self.files if not is_code(name))
        self.data = [*settings.provides, *islice(own, MAX_OWN_DATA)]  # What a path of the student's may mean.
        self.mismatches = {
            function: words
            for starter in starters
            for name in starter.todo
            if isinstance(place := self.places.get((starter.file, name)), Place)
            for function, words in mismatches(starter, name, place)
        }
        self.unread = [*submission.unread, *found.doubts]
        self.lacks_work = bool(found.lacking or found.doubts)
        if found.lacking:
            any_work = sum(map(len, found.lacking.values())) < sum(len(each.todo) for each in starters)
            self.unread += [*locator.unread(), *other_formats(submission.files, found.lacking, any_work)]
        self.notes = [
            *self.unread,
            *submission.notes,
            *found.notes,
            *(note for source in self.names for note in source.notes),
            *self.mismatches.values(),
        ]
        paths = {source.path for source in self.names} | _unread(locator)
        self.sources = sorted({locator.origins.get(path, path) for path in paths} & submission.files.keys())

    def _shared_folder(self, path: str) -> str:
        """The innermost folder that holds both this file and the work."""
        folder = self.root
        while not path.startswith(folder):
            folder = folder[: folder.rfind("/", 0, -1) + 1]
        return folder

    def _placed(self, path: str) -> str:
        """Where a file goes in the sandbox's folder, which stands for the work's and for each around that."""
        return path.removeprefix(self._shared_folder(path))

    def _compile(self, source: Source, helpers: list[str]) -> tuple[str, bytes]:
        numbered = enumerate(source.statements, len(self.statements))
        self.statements += source.statements
        code = [(number, each.kind, each.code, each.names, each.fallback) for number, each in numbered]
        asked = {place.spelling for place in self.places.values() if isinstance(place, Place)}
        values = replaced_by_values(source.statements) - asked
        try:
            return self._placed(source.path), marshal.dumps((code, values, helpers))
        except ValueError:
            raise SubmissionRefused(f"The code in {source.path} is nested too deeply.") from None

    def edited(self, changes: Mapping[int, Statement]) -> "Package":
        """The same program, with other code in place of the statements that have these numbers."""
        package = copy.copy(self)
        package.modules = {}
        for name, (path, data) in self.modules.items():
            statements, *rest = marshal.loads(data)
            for at, (number, kind, _, names, _) in enumerate(statements):
                if new := changes.get(number):
                    statements[at] = number, kind, new.code, names, new.fallback
            package.modules[name] = path, marshal.dumps((statements, *rest))
        return package

    def work_for(self, target: str) -> Work | None:
        """The notebook that a check of this target is about."""
        return self.works.get(starter_for(self.starters, target).file) if self.works else None

    def statement_numbers(self, source: Source) -> dict[str, list[int]]:
        """By the label of the cell that they are in."""
        numbers: dict[str, list[int]] = {}
        own = set(map(id, source.statements))
        for number, statement in enumerate(self.statements):
            if id(statement) in own:
                numbers.setdefault(statement.code.co_filename, []).append(number)
        return numbers

    def function_at(self, label: str, line: int) -> str:
        """The innermost function around a line."""
        nodes = (
            node for each in self.statements if each.code.co_filename == label for node in _within(each, line)
        )
        return "".join([node.name for node in nodes][-1:])

    def line(self, label: str, number: int) -> str:
        return next((source.line(label, number) for source in self.names if label in source.texts), "")


def _name_modules(locator: Locator, homes: Mapping[str, Source]) -> Modules:
    modules = Modules(locator)
    for file, home in homes.items():
        modules.add(home, module_name(file) if "/" in file else "")
    for place in locator.found.places.values():
        if isinstance(place, Place):
            modules.add(place.source)
    for file, home in homes.items():  # So that `import markov` finds "markov (1).py".
        name = module_name(file)
        if file.endswith(".py") and name not in modules.sources and name not in modules.folders:
            modules.register(name, home)
    modules.follow_imports()
    return modules


def _root(homes: Mapping[str, Source], sources: Sequence[Source]) -> str:
    """The folder that the work is run from: the first file's own, or the one that holds its package."""
    folder = sources[0].folder if sources else ""
    for file in list(homes)[:1]:
        for name in reversed(file.split("/")[:-1]):
            folder = parent(folder) if folder.rpartition("/")[2] == name else folder
    return folder and f"{folder}/"


def _within(statement: Statement, line: int) -> list[ast.FunctionDef]:
    def spans(node: ast.stmt) -> bool:
        return node.lineno <= line <= (node.end_lineno or 0)

    nodes = ast.walk(statement.node) if spans(statement.node) else ()
    return [node for node in nodes if isinstance(node, ast.FunctionDef) and spans(node)]


def _unread(locator: Locator) -> set[str]:
    return {source.path for source in locator.sources.values() if source.error or source.problems}
