"""A submission made ready for a sandbox: its folder's files, and its modules compiled."""

import ast
import copy
import marshal
from collections.abc import Mapping, Sequence

from fairmark.core.course import Settings
from fairmark.core.errors import SubmissionRefused
from fairmark.core.pickles import is_pickle
from fairmark.submission.cells.choice import locate_notebooks
from fairmark.submission.cells.work import Work
from fairmark.submission.files import Submission
from fairmark.submission.locate import Locator, Place
from fairmark.submission.source import Source, Statement
from fairmark.submission.starter import Starter, starter_for
from fairmark.submission.statements import replaced_by_values
from fairmark.submission.unread import other_formats


class Package:
    def __init__(self, submission: Submission, starters: Sequence[Starter], settings: Settings) -> None:
        self.submission, self.starters = submission, starters
        locator = Locator(submission, [starter for starter in starters if not starter.cells])
        found = locator.locate()
        self.works = locate_notebooks(found, submission.files, starters)  # By starter file.
        self.places, self.homes = found.places, found.homes
        homes = {file: home for file, home in found.homes.items() if isinstance(home, Source)}
        used = [
            *homes.values(),
            *(place.source for place in self.places.values() if isinstance(place, Place)),
        ]
        self.root = f"{used[0].folder}/" if used and used[0].folder else ""

        self.names: dict[Source, str] = {}  # What each module is imported as.
        self.helpers: dict[Source, list[str]] = {}  # The modules of the student's own that each imports.
        self._name_modules(used, locator)
        self.statements: list[Statement] = []
        self.modules = {
            name: self._compile(source) for source, name in self.names.items() if not source.error
        }
        for file, home in homes.items():  # So that `import markov` finds "markov (1).py".
            self.modules.setdefault(file.removesuffix(".py"), self.modules[self.names[home]])
        self.spellings = {
            key: (self.names[place.source], place.spelling)
            for key, place in self.places.items()
            if isinstance(place, Place)
        } | {(file, ""): (self.names[home], "") for file, home in homes.items()}

        provided = tuple(f"{name}/" for name in settings.provides)
        # Files beside the work come last, and so win over those of the same name elsewhere.
        ordered = sorted(locator.files.items(), key=lambda item: item[0].startswith(self.root))
        self.files = {
            name: data
            for path, data in ordered
            if not f"{(name := path.removeprefix(self.root))}/".startswith(provided)
            and not (settings.drop_pickles and is_pickle(data))
        }
        cells = [(label, error) for source in self.names for label, error in source.errors.items()]
        self.unread = [*submission.unread, *found.doubts]
        self.lacks_work = bool(found.lacking or found.doubts)
        if found.lacking:
            any_work = sum(map(len, found.lacking.values())) < sum(len(each.todo) for each in starters)
            self.unread += [*locator.unread(), *other_formats(submission.files, found.lacking, any_work)]
        self.notes = [
            *self.unread,
            *submission.notes,
            *found.notes,
            *(f"{label} was skipped: {error.partition(chr(10))[0]}" for label, error in cells),
        ]
        paths = {source.path for source in self.names} | _unread(locator)
        self.sources = sorted({locator.origins.get(path, path) for path in paths})

    def _name_modules(self, sources: list[Source], locator: Locator) -> None:
        """Take in these modules, and the student's own modules that they import."""
        for source in sources:
            if source in self.names:
                continue
            taken = source.stem in self.names.values() or not source.stem.isidentifier()
            self.names[source] = f"module-{len(self.names)}" if taken else source.stem
            self.helpers[source] = []
            for name in source.imports:
                paths = (
                    f"{source.folder}/{name}{ending}".lstrip("/") for ending in (".py", ".py.txt", ".py.html")
                )
                path = next((path for path in paths if path in locator.files), source.path)
                if path != source.path and locator.has_room():
                    sources.append(locator.source(path))
                    self.helpers[source].append(name)

    def _compile(self, source: Source) -> tuple[str, bytes]:
        numbered = enumerate(source.statements, len(self.statements))
        self.statements += source.statements
        code = [(number, each.kind, each.code, each.names, each.fallback) for number, each in numbered]
        asked = {place.spelling for place in self.places.values() if isinstance(place, Place)}
        values = replaced_by_values(source.statements) - asked
        try:
            return source.path.removeprefix(self.root), marshal.dumps((code, values, self.helpers[source]))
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


def _within(statement: Statement, line: int) -> list[ast.FunctionDef]:
    def spans(node: ast.stmt) -> bool:
        return node.lineno <= line <= (node.end_lineno or 0)

    nodes = ast.walk(statement.node) if spans(statement.node) else ()
    return [node for node in nodes if isinstance(node, ast.FunctionDef) and spans(node)]


def _unread(locator: Locator) -> set[str]:
    return {source.path for source in locator.sources.values() if source.error}
