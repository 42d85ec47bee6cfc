"""Where each name that a test uses comes from: a library, the master's own helpers, or the student."""

import ast
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from fairmark.authoring.importers.edits import Edits
from fairmark.authoring.importers.master import Cell, Master, statements_of
from fairmark.core.text import decode
from fairmark.submission.scopes import bound_name, uses

_REGION = re.compile(
    r"^\s*# BEGIN SOLUTION$.*?^\s*# END SOLUTION$|^[^\n]*# SOLUTION$", re.MULTILINE | re.DOTALL
)
_WRITTEN = re.compile(r"%%(?:write)?file\s+(?:-a\s+)?['\"]?(\w+)\.py")
# Its predicates cannot be pickled, so a test must use the notebook's own.
_STAYS_INSIDE = ("datascience.are", "datascience.predicates.are")


class Import(NamedTuple):
    module: str
    member: str  # Empty for `import module`.
    name: str  # What it binds.

    @property
    def target(self) -> str:
        """What the name stands for, such as "numpy.random.seed"."""
        is_whole = not self.member and self.name == self.module.partition(".")[0]
        return self.name if is_whole else f"{self.module}.{self.member}".rstrip(".")

    def __str__(self) -> str:
        usual = self.member or self.module.partition(".")[0]
        start = f"from {self.module} import {self.member}" if self.member else f"import {self.module}"
        return start if self.name == usual else f"{start} as {self.name}"


@dataclass(eq=False)
class Statement:
    """A top-level statement of the master."""

    node: ast.stmt
    text: str
    cell: Cell
    position: int  # Of its cell, in the solution.
    index: int  # Among all statements.
    imports: dict[str, Import]  # Those that a grader may repeat, by the name that they bind.
    binds: set[str]
    mentions: set[str]


def plain_python(code: str) -> str:
    """The code itself or, if it has magics, what is left without them."""
    try:
        ast.parse(code)
    except (SyntaxError, ValueError):
        return "\n".join(map(ast.unparse, statements_of(code)))
    return code


def local_module(folder: Path, module: str) -> Path | None:
    """The file or package beside the master that this module is, or is in."""
    name = module.partition(".")[0]
    if name and (folder / f"{name}.py").is_file():
        return folder / f"{name}.py"
    return folder / name if name and any((folder / name).glob("**/*.py")) else None


def imports_in(node: ast.AST) -> Iterator[Import]:
    for each in ast.walk(node):
        if isinstance(each, ast.Import):
            yield from (Import(alias.name, "", bound_name(alias)) for alias in each.names)
        elif isinstance(each, ast.ImportFrom) and each.module and not each.level:
            yield from (Import(each.module, alias.name, bound_name(alias)) for alias in each.names)


class Origins:
    def __init__(self, master: Master) -> None:
        self.folder = master.path.parent
        # The modules that are the student's own work.
        self.written = {found[1] for cell in master.cells if (found := _WRITTEN.match(cell.source.lstrip()))}
        self.written |= {name.removesuffix(".py") for name in master.student_files if name.endswith(".py")}
        self.statements: list[Statement] = []
        for position, cell in enumerate(master.cells):
            if cell.kind == "code" and "skip-execution" not in cell.tags:
                self.add(position, cell)
        own = (statement.node for statement in self.statements if statement.cell.role != "test")
        self.read_by_functions = {use.name for use in uses(own) if use.later}
        meanings = {
            (name, each.imports.get(name) or each.text) for each in self.statements for name in each.binds
        }
        self.meanings = Counter(name for name, _ in meanings)

    def add(self, position: int, cell: Cell) -> None:
        code = plain_python(cell.test_code or cell.source)
        starter = "" if "solution" in cell.tags else _REGION.sub("", cell.test_code or cell.source)
        source = Edits(code)
        for node in ast.parse(code).body:
            found, text = list(uses([node])), source.text_of(node)
            binds = {use.name for use in found if use.kind == "bind" and not use.later}
            # An import that is part of an answer may be what is tested, unless it only names a module.
            imports = {
                each.name: each
                for each in self.expanded(node)
                if (text in starter or not each.member) and each.module not in self.written
                if each.target not in _STAYS_INSIDE and (each.name in binds or "*" in binds)
            }
            mentions = {use.name for use in found}
            place = (cell, position, len(self.statements))
            self.statements.append(Statement(node, text, *place, imports, binds | imports.keys(), mentions))

    def expanded(self, node: ast.AST) -> Iterator[Import]:
        for each in imports_in(node):
            names = self.exported(each.module) if each.member == "*" else None
            yield from [each] if names is None else (Import(each.module, name, name) for name in names)

    def exported(self, module: str) -> list[str]:
        """What `from module import *` binds. A module that cannot be read binds nothing."""
        if module == "nose.tools":
            from unittest import TestCase

            names = (name for name in dir(TestCase) if re.fullmatch(r"assert[A-Z]\w+", name))
            return [
                "ok_",
                "eq_",
                *(re.sub(r"[A-Z]", lambda cap: f"_{cap[0].lower()}", name) for name in names),
            ]
        if local_module(self.folder, module):
            path = self.folder / f"{module.replace('.', '/')}.py"
            body = statements_of(decode(path.read_bytes()).text) if path.is_file() else []
            return [
                use.name for use in uses(body) if use.kind == "bind" and not use.name.startswith(("_", "*"))
            ]
        with suppress(Exception), redirect_stdout(sys.stderr):
            library = import_module(module)
            return list(getattr(library, "__all__", [name for name in vars(library) if name[0] != "_"]))
        return []

    def before(self, position: int) -> int:
        """How many statements come before this cell."""
        return sum(statement.position < position for statement in self.statements)

    def binder(self, name: str, index: int) -> Statement | None:
        """The last statement before this one that gives the name its meaning."""
        for statement in reversed(self.statements[:index]):
            # What a test sets for the student's functions to see is the notebook's own from then on.
            is_lent = statement.cell.role == "test" and name in self.read_by_functions
            if name in statement.binds and (name in statement.imports or not is_lent):
                return statement
        return None
