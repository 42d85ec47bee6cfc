"""One script or notebook of a student's: parsed and compiled here, but never run here."""

import ast
import re
import warnings
from functools import cached_property
from importlib.util import decode_source

from fairmark.core.text import shorten
from fairmark.submission import notebook, syntax
from fairmark.submission.kinds import without_ending
from fairmark.submission.statements import (
    Definition,
    Statement,
    compile_statement,
    imports_in,
    without_needless_rescues,
)

__all__ = ["Definition", "Source", "Statement", "gives_up", "is_unwritten"]

MAX_CODE_BYTES = 2**20

_DEFINED = re.compile(r"^(?:def|class)[ \t]+(\w+)", re.MULTILINE)
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')
# Code with none of these has no way to see its annotations, which saves compiling it twice.
_SEES_ANNOTATIONS = re.compile(r"class\s|@|annotation|inspect|get_type_hints")
_FUTURE = re.compile(r"^from __future__ import .*annotations", re.MULTILINE)
_UNREADABLE = (SyntaxError, ValueError, RuntimeError, MemoryError)
_LITERAL = ast.Constant | ast.Tuple | ast.List | ast.Dict | ast.Load | ast.UnaryOp | ast.USub
_FILLER = ast.Pass | ast.Expr | ast.Return | _LITERAL


class Source:
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.folder, _, self.name = path.rpartition("/")
        self.stem = without_ending(self.name)
        self.is_notebook = is_notebook(self.name, data)
        self.written: dict[str, str] = {}  # The files that its cells write, by path.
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
        whole = "\n".join(self.texts.values())
        self.is_unread = bool(self.error)  # As against code that was read, and has a mistake.
        annotate = bool(_SEES_ANNOTATIONS.search(whole)) and not _FUTURE.search(whole)
        with warnings.catch_warnings(action="ignore"):
            for label, text in self.texts.items():
                try:
                    nodes = self._parse(label)
                    self.statements += [
                        part for node in nodes for part in compile_statement(node, label, annotate)
                    ]
                except _UNREADABLE as error:
                    self.errors[label] = syntax.explain(error, label, text)
        if self.error and whole.lstrip().startswith(("<", "{\\rtf", "%PDF")):
            self.is_unread = True
            self.errors[self.name] = f"{self.name} is a web page or a document. Hand in the code itself."
        self.statements = without_needless_rescues(self.statements)

    def _read(self, data: bytes) -> dict[str, str]:
        if self.is_notebook:
            return {f"{self.name} cell {number}": text for number, text in notebook.code_cells(data)}
        return {self.name: decode_source(data)}

    def _parse(self, label: str) -> list[ast.stmt]:
        text = self.texts[label]
        if self.is_notebook:
            return notebook.parse_cell(text, label, self.written)
        tree = ast.parse(text, label)
        if "__doc__" in text and ast.get_docstring(tree):  # By itself, a string is no statement to run.
            name = ast.copy_location(ast.Name("__doc__", ast.Store()), tree.body[0])
            value = ast.copy_location(ast.Constant(ast.get_docstring(tree, clean=False)), name)
            tree.body[0] = ast.copy_location(ast.Assign([name], value), name)
        return notebook.undo_magics(tree, label, self.written) if "get_ipython" in text else tree.body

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
                # A block may not run, so what it holds takes the place only of a stub.
                if earlier and statement.kind == "rescue" and not is_unwritten(found[name]):
                    continue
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
        return imports_in(self.statements)

    def line(self, label: str, number: int) -> str:
        lines = self.texts.get(label, "").split("\n")
        return lines[number - 1].strip() if 0 < number <= len(lines) else ""


def is_notebook(name: str, data: bytes) -> bool:
    """The content decides, since renaming a file does not convert it."""
    if _JSON.match(data):
        return ".ipynb" in name.lower() or b'"nbformat"' in data
    return ".ipynb" in name.lower() and not re.search(rb"^(?:def|class) ", data, re.MULTILINE)


def is_unwritten(node: ast.stmt) -> bool:
    """Whether a function is a stub: it only passes or returns a constant, or can only end by raising
    NotImplementedError. That line may also be left over below an answer, or guard against bad input."""
    if not isinstance(node, ast.FunctionDef):
        return False
    if gives_up(node.body[-1]):
        return not any(isinstance(part, ast.Return | ast.Yield | ast.YieldFrom) for part in ast.walk(node))
    return all(map(_is_filler, node.body))


def gives_up(node: ast.stmt) -> bool:
    raised = ast.walk(node) if isinstance(node, ast.Raise) else ()
    return any(isinstance(part, ast.Name) and part.id == "NotImplementedError" for part in raised)


def _is_filler(node: ast.stmt) -> bool:
    return all(isinstance(part, _FILLER) for part in ast.walk(node))
