"""A submission as a set of functions that can be given other text."""

import ast
import copy
import warnings
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import unified_diff
from functools import cached_property
from types import CodeType

from fairmark.core.names import same_name
from fairmark.core.result import Location
from fairmark.core.text import printable, shorten
from fairmark.grading.repair.draft import Draft, last_line
from fairmark.submission.locate import Place
from fairmark.submission.package import Package
from fairmark.submission.source import Source, Statement
from fairmark.submission.statements import compile_statement

MAX_CHARACTERS = 20_000  # Of a function that is searched.


@dataclass(frozen=True, eq=False)
class Function:
    """A top-level function, or a method of a top-level class."""

    source: Source
    statement: Statement
    node: ast.FunctionDef
    name: str  # Or `Class.method`.

    @property
    def label(self) -> str:
        return self.statement.code.co_filename

    @property
    def cell(self) -> int | None:
        return int(self.label.rpartition(" ")[2]) if self.source.is_notebook else None

    @property
    def is_method(self) -> bool:
        return self.node is not self.statement.node

    @property
    def shift(self) -> int:
        """From a line of `text` to that line in the file."""
        return self.node.lineno - 1 - self.is_method

    @cached_property
    def text(self) -> str:
        lines = self.source.texts[self.label].split("\n")[self.node.lineno - 1 : last_line(self.node)]
        head = [f"class {self.name.partition('.')[0]}:"] * self.is_method
        return "\n".join([*head, *lines, ""])

    @cached_property
    def is_editable(self) -> bool:
        """Whether its text is Python by itself, which a notebook's magics can spoil, and not too long."""
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings(action="ignore"):
            return len(self.text) <= MAX_CHARACTERS and Draft(self.text).node.name == self.node.name
        return False

    def location(self, line: int) -> tuple[Location, str]:
        """Where a line of `text` is in the submission, and what it says."""
        line += self.shift
        location = Location(printable(self.source.label), line, self.cell)
        return location, printable(shorten(self.source.line(self.label, line), 120))

    @cached_property
    def mentions(self) -> set[str]:
        code = self.statement.code
        for part in self.name.split("."):
            code = [each for each in code.co_consts if getattr(each, "co_name", None) == part][-1]
        return mentions(code) | {self.name.partition(".")[0]}


Texts = Mapping[Function, str]


def mentions(code: CodeType) -> set[str]:
    inner = (mentions(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def functions_in(source: Source) -> list[Function]:
    """Each of them, though a later one may take its name."""
    found = []
    for statement in (each for each in source.statements if each.kind != "unreadable"):
        match statement.node:
            case ast.FunctionDef(name) as node if not node.col_offset:
                found.append(Function(source, statement, node, name))
            case ast.ClassDef(name, body=body):
                for node in (each for each in body if isinstance(each, ast.FunctionDef)):
                    found.append(Function(source, statement, node, f"{name}.{node.name}"))
    return found


class Program:
    def __init__(self, package: Package) -> None:
        self.package = package
        self.defined = [function for source in package.names for function in functions_in(source)]
        self.functions = _last_of_each_name(self.defined)

    def of(self, target: str) -> list[Function]:
        """The functions that a check's target stands for: one, a class's, a file's or a question's."""
        if work := self.package.work_for(target):
            last = work.end_of(target)
            before = max((end for end in work.end_numbers.values() if end < last), default=0)
            own = (each for each in self.defined if each.source is work.source)
            return _last_of_each_name(each for each in own if before < (each.cell or 0) <= last)
        if home := self.package.homes.get(target):
            return [function for function in self.functions if function.source is home]
        name, _, method = target.partition(".")
        places = (place for (_, known), place in self.package.places.items() if known == name)
        if not isinstance(place := next(places, None), Place):
            return []
        return [
            function
            for function in self.functions
            if function.source is place.source
            and function.name.partition(".")[0] == place.spelling
            and (not method or same_name(function.node.name, method))
        ]

    def reach(self, roots: Iterable[Function], names: Iterable[str] = ()) -> list[Function]:
        """These functions, and all that they or `names` may lead to."""
        found, names = list(roots), set(names)
        while True:
            names.update(*(function.mentions for function in found))
            taken = {(function.source, function.name) for function in found}
            more = [it for it in self.functions if (it.source, it.name) not in taken and _is_named(it, names)]
            if not more:
                return found
            found += more

    def edited(self, texts: Texts) -> Package:
        if not texts:
            return self.package
        nodes: dict[ast.stmt, ast.stmt] = {each.node: _parsed(each, text) for each, text in texts.items()}
        for function in (function for function in texts if function.is_method):
            owner = nodes[function.statement.node] = copy.copy(function.statement.node)
            assert isinstance(owner, ast.ClassDef)
            owner.body = [nodes.get(part, part) for part in owner.body]
        changes = {}
        for at, old in enumerate(self.package.statements):
            if old.node in nodes:
                with warnings.catch_warnings(action="ignore"):
                    changes[at] = next(
                        compile_statement(nodes[old.node], old.code.co_filename, bool(old.fallback))
                    )
        return self.package.edited(changes)

    def files(self, texts: Texts) -> dict[str, tuple[str, str]]:
        """The text of each file that they change, before and after. In a notebook, each cell is a file."""
        files: dict[str, tuple[str, str]] = {}
        for function in sorted(texts, key=lambda function: -function.node.lineno):
            old = function.source.texts[function.label]
            lines = files.get(function.label, (old, old))[1].split("\n")
            new = texts[function].split("\n")[function.is_method : -1]
            lines[function.node.lineno - 1 : last_line(function.node)] = new
            files[function.label] = old, "\n".join(lines)
        return files

    def diff(self, texts: Texts) -> str:
        lines: list[str] = []
        for label, versions in sorted(self.files(texts).items()):
            old, new = (text.removesuffix("\n").split("\n") for text in versions)
            lines += unified_diff(old, new, label, label, n=1, lineterm="")
        return "".join(f"{printable(line)}\n" for line in lines)


def _last_of_each_name(functions: Iterable[Function]) -> list[Function]:
    return list({(function.source, function.name): function for function in functions}.values())


def _is_named(function: Function, names: set[str]) -> bool:
    owner, _, name = function.name.rpartition(".")
    return name in names or (name.startswith("__") and owner in names)


def _parsed(function: Function, text: str) -> ast.FunctionDef:
    node = ast.increment_lineno(Draft(text).node, function.shift)
    node.decorator_list = function.node.decorator_list
    return node
