"""One script or notebook of a student's: parsed and compiled here, but never run here."""

import __future__

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from importlib.util import decode_source
from types import CodeType
from typing import NamedTuple

from fairmark.core.text import shorten
from fairmark.submission import notebook, syntax

MAX_CODE_BYTES = 2**20

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_DEFINED = re.compile(r"^(?:def|class)[ \t]+(\w+)", re.MULTILINE)
_IMPORTED = re.compile(
    r"^([ \t]*)(?:from[ \t]+([\w.]+)[ \t]+import\b|import[ \t]+([\w., \t]+))", re.MULTILINE
)
_UNREADABLE = (SyntaxError, ValueError, RuntimeError, MemoryError)
_LITERAL = ast.Constant | ast.Tuple | ast.List | ast.Dict | ast.Load | ast.UnaryOp | ast.USub
_FILLER = ast.Pass | ast.Expr | ast.Return | _LITERAL


class Statement(NamedTuple):
    kind: str  # See `fairmark.sandbox.inside.loader`.
    code: CodeType
    names: tuple[str, ...]
    node: ast.stmt

    @property
    def place(self) -> str:
        return f"{self.code.co_filename} line {self.node.lineno}"


class Source:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.folder, _, self.name = path.rpartition("/")
        self.stem = self.name.rpartition(".")[0]
        self.is_notebook = path.lower().endswith(".ipynb")
        self.texts: dict[str, str] = {}  # By label: the file's name, or "work.ipynb cell 3".
        self.statements: list[Statement] = []
        self.errors: dict[str, str] = {}  # By label. A notebook loses only the cells that have one.
        try:
            self.texts = self._read(data)
        except Exception as error:  # nbformat raises many kinds.
            advice = "It is not a valid notebook" if self.is_notebook else "Save it as UTF-8"
            self.errors[self.name] = f"Python cannot read {self.name}: {shorten(str(error), 200)}. {advice}."
        if sum(map(len, self.texts.values())) > MAX_CODE_BYTES:
            self.texts, self.errors = {}, {self.name: f"{self.name} holds more than 1 MB of code."}
        if (self.is_notebook or b"get_ipython" in data) and notebook.has_too_many_magics(self.texts.values()):
            self.texts, self.errors = {}, {self.name: f"{self.name} has too many magics in long cells."}
        with warnings.catch_warnings(action="ignore"):
            for label, text in self.texts.items():
                try:
                    self.statements += [part for node in self._parse(label) for part in _compile(node, label)]
                except _UNREADABLE as error:
                    self.errors[label] = syntax.explain(error, label, text)

    def _read(self, data: bytes) -> dict[str, str]:
        if self.is_notebook:
            return {f"{self.name} cell {number}": text for number, text in notebook.code_cells(data)}
        return {self.name: decode_source(data)}

    def _parse(self, label: str) -> list[ast.stmt]:
        text = self.texts[label]
        if self.is_notebook:
            return notebook.parse_cell(text, label)
        tree = ast.parse(text, label)
        return notebook.undo_magics(tree, label) if "get_ipython" in text else tree.body

    @property
    def error(self) -> str:
        """Why none of the file can be read."""
        return self.errors.get(self.name, "")

    @cached_property
    def definitions(self) -> dict[str, ast.stmt]:
        """The statement that gives each top-level name its meaning: its last def, where it has one."""
        found: dict[str, ast.stmt] = {}
        for statement in self.statements:
            for name in statement.names:
                earlier = isinstance(found.get(name), Definition)
                if not earlier or isinstance(statement.node, Definition | ast.ImportFrom):
                    found[name] = statement.node
        return found

    @cached_property
    def unreadable(self) -> dict[str, str]:
        """The names that seem to be defined in code that has a syntax error, each with that error."""
        labels = self.errors.items()
        return {
            name: error for label, error in labels for name in _DEFINED.findall(self.texts.get(label, ""))
        }

    @cached_property
    def imports(self) -> dict[str, bool]:
        """The modules that the code seems to import, and whether it does so within a block."""
        found: dict[str, bool] = {}
        for indent, package, names in _IMPORTED.findall("\n".join(self.texts.values())):
            for words in map(str.split, (package or names).split(",")):
                if words:
                    found.setdefault(words[0], bool(indent))
        return found

    def line(self, label: str, number: int) -> str:
        lines = self.texts.get(label, "").split("\n")
        return lines[number - 1].strip() if 0 < number <= len(lines) else ""


def _compile(node: ast.stmt, label: str, rescue: bool = False) -> Iterator[Statement]:
    if isinstance(node, ast.Import) and len(node.names) > 1:  # One missing library must not cost the others.
        for alias in node.names:
            yield from _compile(ast.copy_location(ast.Import([alias]), node), label, rescue)
        return
    if isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
        return
    # Annotations are not evaluated, so a mistaken one does not cost the function.
    flags = __future__.annotations.compiler_flag
    code = compile(ast.Module([node], []), label, "exec", flags, dont_inherit=True)
    yield Statement("rescue" if rescue else _kind(node), code, _bound(node), node)
    if not isinstance(node, Definition):
        for inner in _within(node):
            yield from _compile(inner, label, rescue=True)


def _kind(node: ast.stmt) -> str:
    if isinstance(node, ast.FunctionDef) and not node.decorator_list:
        defaults = (*node.args.defaults, *node.args.kw_defaults)
        if all(isinstance(default, ast.Constant | None) for default in defaults):
            return "define"
    return "import" if isinstance(node, ast.Import | ast.ImportFrom) else "run"


def _bound(node: ast.stmt) -> tuple[str, ...]:
    if isinstance(node, Definition):
        return (node.name,)
    if isinstance(node, ast.Import | ast.ImportFrom):
        return tuple(alias.asname or alias.name.partition(".")[0] for alias in node.names)
    if isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        parts = (part for target in targets for part in ast.walk(target) if isinstance(part, ast.Name))
        return tuple(part.id for part in parts if isinstance(part.ctx, ast.Store))
    return ()


def _within(node: ast.AST) -> Iterator[ast.stmt]:
    """The definitions and imports inside a block."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Definition | ast.Import | ast.ImportFrom):
            yield child
        elif isinstance(child, ast.stmt | ast.excepthandler):
            yield from _within(child)


def is_unwritten(node: ast.stmt) -> bool:
    """Whether a function is a stub: it raises NotImplementedError, only passes, or returns a constant."""
    if not isinstance(node, ast.FunctionDef):
        return False
    return _gives_up(node.body[-1]) or all(map(_is_filler, node.body))


def _gives_up(node: ast.stmt) -> bool:
    raised = ast.walk(node) if isinstance(node, ast.Raise) else ()
    return any(isinstance(part, ast.Name) and part.id == "NotImplementedError" for part in raised)


def _is_filler(node: ast.stmt) -> bool:
    return all(isinstance(part, _FILLER) for part in ast.walk(node))
