"""One script or notebook of a student's: parsed and compiled here, but never run here."""

import ast
import re
import warnings
from contextlib import suppress
from functools import cached_property
from importlib.util import decode_source

from fairmark.core.text import decode, shorten
from fairmark.submission import notebook
from fairmark.submission.kinds import without_ending
from fairmark.submission.order import as_it_was_run
from fairmark.submission.salvage import MAX_PROBLEMS, Salvage, StandIn
from fairmark.submission.statements import (
    Definition,
    Statement,
    compile_nodes,
    compile_stand_in,
    compile_statement,
    imports_in,
    without_needless_rescues,
)
from fairmark.submission.stubs import gives_up, is_unwritten
from fairmark.submission.syntax import UNREADABLE, SyntaxProblem, notes_on

__all__ = ["Definition", "Source", "Statement", "gives_up", "is_unwritten"]

MAX_CODE_BYTES = 2**20

_NEWLINE = re.compile(r"\r\n?")
_JSON = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"')
# Code with none of these has no way to see its annotations, which saves compiling it twice.
_SEES_ANNOTATIONS = re.compile(r"class\s|@|annotation|inspect|get_type_hints")
_DOCUMENT = re.compile(r"\s*(?:<[!?a-zA-Z]|\{\\rtf|%PDF|PK\x03)")


class Source:
    """`label` is what messages call the file. By default it is the file's name. With `in_page_order`, every
    statement runs where it stands."""

    def __init__(self, path: str, data: bytes, label: str = "", in_page_order: bool = False) -> None:
        self.path = path
        self.folder, _, self.name = path.rpartition("/")
        self.label = label or self.name
        self.stem = without_ending(self.name)
        self.is_notebook = is_notebook(self.name, data)
        self.written: dict[str, str] = {}  # The files that its cells write, by path.
        self.texts: dict[str, str] = {}  # By label: the file's own, or "work.ipynb cell 3".
        self.counts: dict[str, int | None] = {}  # By label: each cell's execution count.
        self.statements: list[Statement] = []  # In the order in which they run.
        self.problems: list[SyntaxProblem] = []
        self._stood_in: dict[ast.stmt, SyntaxProblem] = {}
        self.notes: list[str] = []
        self.error = self._read(data) or self._compile()  # Why none of the file can be used.
        self.is_unread = bool(self.error)  # As against code that was read, and has a mistake.
        if self.error:
            self.texts, self.statements, self.problems = {}, [], []
        self.statements = without_needless_rescues(self.statements)
        self.notes += notes_on(self.problems)
        if not in_page_order:
            broken = {problem.label for problem in self.problems}
            self.statements, notes = as_it_was_run(self.statements, self.counts, broken)
            self.notes += notes
        if (
            self.problems
            and not self.unreadable
            and all(each.kind == "unreadable" for each in self.statements)
        ):
            self.error = self.problems[0].explanation

    def _read(self, data: bytes) -> str:
        if self.is_notebook:
            try:
                for number, text, count in notebook.code_cells(data):
                    label = f"{self.label} cell {number}"
                    self.texts[label], self.counts[label] = _NEWLINE.sub("\n", text), count
            except Exception as error:  # nbformat raises many kinds.
                reason = shorten(str(error), 200)
                return f"Python cannot read {self.label}: {reason}. It is not a valid notebook."
        elif len(data) <= 4 * MAX_CODE_BYTES:
            self.texts = {self.label: self._decode(data)}
        if (data and not self.is_notebook and not self.texts) or self.size > MAX_CODE_BYTES:
            return f"{self.label} holds more than 1 MB of code."
        if (self.is_notebook or b"get_ipython" in data) and notebook.has_too_many_magics(self.texts.values()):
            return f"{self.label} has too many magics in long cells."
        return ""

    def _decode(self, data: bytes) -> str:
        try:
            return decode_source(data)
        except (SyntaxError, ValueError, LookupError):
            read = decode(data)
            self.notes.append(f"{self.label} was read as {read.encoding}. Python needs it saved as UTF-8.")
            return _NEWLINE.sub("\n", read.text)

    def _compile(self) -> str:
        self._annotates = any(map(_SEES_ANNOTATIONS.search, self.texts.values()))
        with warnings.catch_warnings(action="ignore"):
            for label, text in self.texts.items():
                try:
                    nodes = self._parse(text, label)
                    found = [part for node in nodes for part in self._compiled(node, label)]
                except UNREADABLE:
                    if not self.is_notebook and (_DOCUMENT.match(text) or text.count("\0") > len(text) / 10):
                        return f"{self.label} is a web page or a document. Hand in the code itself."
                    found = self._salvage(text, label)
                self.statements += found
                if len(self.problems) > MAX_PROBLEMS:
                    return f"{self.label} has more than {MAX_PROBLEMS:,} syntax errors. Is it Python?"
        return ""

    def _compiled(self, node: ast.stmt, label: str) -> list[Statement]:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            self._annotates &= all(alias.name != "annotations" for alias in node.names)
        return list(compile_statement(node, label, self._annotates))

    def _parse(self, text: str, label: str, is_whole: bool = True) -> list[ast.stmt]:
        if self.is_notebook:
            nodes = notebook.parse_cell(text, label, self.written)
        else:
            tree = ast.parse(text, label)
            if is_whole and "__doc__" in text:
                _keep_docstring(tree)
            nodes = notebook.undo_magics(tree, label, self.written) if "get_ipython" in text else tree.body
        if "google.colab" in text:
            notebook.replace_colab(nodes)
        return nodes

    def _salvage(self, text: str, label: str) -> list[Statement]:
        def parse(part: str) -> list[ast.stmt]:
            if part[:1].isspace():  # IPython would forgive the indent, as it does a whole cell's.
                return ast.parse(part).body
            nodes = self._parse(part, label, is_whole=False)
            for node in nodes:  # Only compiling finds such errors as a `return` outside a function.
                compile_nodes([node], label)
            return nodes

        salvage = Salvage(text, label, parse, MAX_PROBLEMS - len(self.problems))
        self.problems += salvage.problems
        statements = []
        for part in salvage.parts:
            if isinstance(part, StandIn):
                statements.append(compile_stand_in(part.node, part.names, label))
                self._stood_in[part.node] = part.problem
            else:
                with suppress(*UNREADABLE):  # What is nested nearly too deeply may fail only now.
                    statements += self._compiled(part, label)
        return statements

    @property
    def size(self) -> int:
        return sum(map(len, self.texts.values()))

    @cached_property
    def definitions(self) -> dict[str, ast.stmt]:
        """The statement that gives each top-level name its meaning: its last def, where it has one."""
        found: dict[str, ast.stmt] = {}
        for statement in self.statements:
            for name in statement.names if statement.kind != "unreadable" else ():
                earlier = isinstance(found.get(name), Definition)
                # A block may not run, so what it holds takes the place only of a stub.
                if earlier and statement.kind == "rescue" and not is_unwritten(found[name]):
                    continue
                if not earlier or isinstance(statement.node, Definition | ast.ImportFrom):
                    found[name] = statement.node
        return found

    @cached_property
    def unreadable(self) -> dict[str, str]:
        """The functions and classes whose definition has a syntax error, each with that error."""
        defined = (
            each
            for each in self.statements
            if each.kind == "unreadable" and isinstance(each.node, Definition)
        )
        return {each.names[0]: self._stood_in[each.node].explanation for each in defined}

    @cached_property
    def imports(self) -> dict[str, bool]:
        return imports_in(self.statements)

    @cached_property
    def imported(self) -> list[str]:
        """The modules that it may import: in `from a import b`, b can be one too."""
        return list(imports_in(self.statements, with_members=True))

    def line(self, label: str, number: int) -> str:
        lines = self.texts.get(label, "").split("\n")
        return lines[number - 1].strip() if 0 < number <= len(lines) else ""


def _keep_docstring(tree: ast.Module) -> None:
    """By itself, a string is no statement to run."""
    if docstring := ast.get_docstring(tree, clean=False):
        name = ast.copy_location(ast.Name("__doc__", ast.Store()), tree.body[0])
        value = ast.copy_location(ast.Constant(docstring), name)
        tree.body[0] = ast.copy_location(ast.Assign([name], value), name)


def is_notebook(name: str, data: bytes) -> bool:
    """The content decides, since renaming a file does not convert it."""
    if _JSON.match(data):
        return ".ipynb" in name.lower() or b'"nbformat"' in data
    return ".ipynb" in name.lower() and not re.search(rb"^(?:def|class) ", data, re.MULTILINE)
