"""A submission made ready for a sandbox: its folder's files, and its modules compiled."""

import ast
import marshal
from collections.abc import Sequence

from fairmark.core.course import Settings
from fairmark.core.errors import SubmissionRefused
from fairmark.core.pickles import is_pickle
from fairmark.submission.files import Submission
from fairmark.submission.locate import Locator, Place
from fairmark.submission.source import Source, Statement
from fairmark.submission.starter import Starter


class Package:
    def __init__(self, submission: Submission, starters: Sequence[Starter], settings: Settings) -> None:
        self.submission, self.starters = submission, starters
        locator = Locator(submission, starters)
        found = locator.locate()
        self.places, self.homes = found.places, found.homes
        homes = {file: home for file, home in found.homes.items() if isinstance(home, Source)}
        used = [
            *homes.values(),
            *(place.source for place in self.places.values() if isinstance(place, Place)),
        ]
        self.root = f"{used[0].folder}/" if used and used[0].folder else ""

        self.names: dict[Source, str] = {}  # What each module is imported as.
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
        ordered = sorted(submission.files.items(), key=lambda item: item[0].startswith(self.root))
        self.files = {
            name: data
            for path, data in ordered
            if not f"{(name := path.removeprefix(self.root))}/".startswith(provided)
            and not (settings.drop_pickles and is_pickle(data))
        }
        cells = [(label, error) for source in self.names for label, error in source.errors.items()]
        self.unread = list(submission.unread)
        self.notes = [
            *self.unread,
            *submission.notes,
            *found.notes,
            *(f"{label} was skipped: {error.partition(chr(10))[0]}" for label, error in cells),
        ]
        self.lacks_work = not all(
            isinstance(self.places[starter.file, name], Place)
            for starter in starters
            for name in starter.todo
        )
        self.sources = sorted({source.path for source in self.names} | _unread(locator))

    def _name_modules(self, sources: list[Source], locator: Locator) -> None:
        """Take in these modules, and the student's own modules that they import."""
        for source in sources:
            if source in self.names:
                continue
            taken = source.stem in self.names.values() or not source.stem.isidentifier()
            self.names[source] = f"module-{len(self.names)}" if taken else source.stem
            for path in (f"{source.folder}/{name}.py".lstrip("/") for name in source.imports):
                if path in self.submission.files and locator.has_room():
                    sources.append(locator.source(path))

    def _compile(self, source: Source) -> tuple[str, bytes]:
        numbered = enumerate(source.statements, len(self.statements))
        self.statements += source.statements
        code = [(number, statement.kind, statement.code, statement.names) for number, statement in numbered]
        try:
            return source.path.removeprefix(self.root), marshal.dumps(code)
        except ValueError:
            raise SubmissionRefused(f"The code in {source.path} is nested too deeply.") from None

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
