"""Notebooks, read as Python with no kernel. IPython turns magics into calls, which are then undone."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from fairmark.core.text import decode

# Magics that only wrap the code that they are given. Any other is dropped.
_WRAPPERS = ("time", "timeit", "capture", "prun")
_MAGIC = re.compile(r"(?:^|\\n)[ \t]{0,99}[%!?,;/]|= *[%!]|\?$", re.MULTILINE)
_FILE = re.compile(r"""(?P<append>-a +|--append +)?['"]?(?:\./)?(?P<path>(?:\w[\w.-]*/)*\w[\w.-]*)['"]?\s*""")
# Alone in a cell, these need no % before them.
_BARE_MAGIC = re.compile(
    r"\s*(?:pip|conda|cd|ls|cat|mkdir|matplotlib|load_ext) +[\w./~'\"-][^\n=]*(?:==.*)?\s*"
)
_PYLAB = "import numpy, matplotlib, numpy as np, matplotlib.pyplot as plt; from pylab import *"
MAX_REREAD = 10_000_000  # Characters.


def read_notebook(data: bytes) -> Any:
    """The notebook in format 4. nbformat raises many kinds of error for what is not one."""
    import nbformat.reader

    return nbformat.convert(nbformat.reader.reads(decode(data).text), 4)  # type: ignore[no-untyped-call]


def code_cells(data: bytes) -> Iterator[tuple[int, str, int | None]]:
    """Each code cell's position among all cells, from 1, its text, and its execution count."""
    for number, cell in enumerate(read_notebook(data).cells, 1):
        if cell.cell_type == "code":
            count = cell.get("execution_count")
            yield number, "".join(cell.source), count if type(count) is int else None


def has_too_many_magics(cells: Iterable[str]) -> bool:
    """IPython reads a cell again for each magic in it, which a submission could make take hours."""
    return sum(len(text) * len(_MAGIC.findall(text)) for text in cells) > MAX_REREAD


def parse_cell(text: str, label: str, written: dict[str, str], skipped_lines: int = 0) -> list[ast.stmt]:
    """The cell's statements. The files that it writes with a magic are added to `written`."""
    with suppress(SyntaxError):  # Most cells are plain Python, and IPython is slow to import.
        return undo_magics(ast.parse("\n" * skipped_lines + text, label), label, written)
    if len(text) < 300 and _BARE_MAGIC.fullmatch(text):
        return []
    from IPython.core.inputtransformer2 import TransformerManager

    blank = len(text) - len(text.lstrip("\n"))  # IPython drops these, which would shift line numbers.
    python = TransformerManager().transform_cell(text)  # type: ignore[no-untyped-call]
    return undo_magics(ast.parse("\n" * (skipped_lines + blank) + python, label), label, written)


def undo_magics(tree: ast.Module, label: str, written: dict[str, str]) -> list[ast.stmt]:
    _Magics(label, written).visit(tree)
    return tree.body


def replace_colab(nodes: list[ast.stmt]) -> None:
    """Point imports from google.colab at a stand-in. One within `try` asks whether this is Colab."""
    pending: list[ast.AST] = list(nodes)
    for node in pending:
        if isinstance(node, ast.ImportFrom) and node.module in ("google.colab", "google.colab.patches"):
            node.module = "fairmark.sandbox.inside.colab"
        elif not isinstance(node, ast.Try | ast.expr):
            pending += ast.iter_child_nodes(node)


class _Magics(ast.NodeTransformer):
    def __init__(self, label: str, written: dict[str, str]) -> None:
        self.label, self.written = label, written

    def visit_Expr(self, node: ast.Expr) -> ast.stmt | list[ast.stmt]:
        match node.value:
            case ast.Call(ast.Attribute(ast.Call(ast.Name("get_ipython")), method), arguments):
                words = [str(argument.value) for argument in arguments if isinstance(argument, ast.Constant)]
                return self.unwrap(method, words, node.lineno) or ast.copy_location(ast.Pass(), node)
        return node

    def unwrap(self, method: str, words: list[str], line: int) -> list[ast.stmt]:
        match method, words:
            case "run_cell_magic", [name, _, body] if name in _WRAPPERS:
                return parse_cell(body, self.label, self.written, line)
            case "run_cell_magic", ["writefile" | "file", options, body] if file := _FILE.fullmatch(options):
                earlier = self.written.get(file["path"], "") if file["append"] else ""
                self.written[file["path"]] = earlier + body
                # Students run such a cell before they add the magic, and go on to use what it defined.
                return self.import_all(file["path"], line, "if False: ")
            case "run_line_magic", ["run", options] if file := _FILE.fullmatch(options.removeprefix("-i ")):
                return self.import_all(file["path"], line)
            case "run_line_magic", ["pylab", _]:
                return ast.increment_lineno(ast.parse(_PYLAB), line - 1).body
            case "run_line_magic", ["time", statement]:
                with suppress(SyntaxError):
                    return parse_cell(statement, self.label, self.written, line - 1)
        return []

    def import_all(self, path: str, line: int, condition: str = "") -> list[ast.stmt]:
        with suppress(SyntaxError):  # Not every file's name can be a module's.
            if path.endswith(".py"):
                source = f"{condition}from {path[:-3].replace('/', '.')} import *"
                return ast.increment_lineno(ast.parse(source), line - 1).body
        return []
