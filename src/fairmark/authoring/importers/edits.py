"""Changes Python text in place, so that its comments and layout stay."""

import ast
import re
from typing import Any

from fairmark.submission.layout import indent_of


class Edits:
    """Edits of one text, at the nodes of its tree. Make them for outer nodes before inner ones."""

    def __init__(self, code: str) -> None:
        self.data = code.encode()  # A node's columns count bytes.
        self.starts = [0]
        for line in self.data.split(b"\n"):
            self.starts.append(self.starts[-1] + len(line) + 1)
        self.changes: list[tuple[int, int, int, str]] = []

    def span(self, node: Any) -> tuple[int, int]:
        return self.starts[node.lineno - 1] + node.col_offset, self.starts[
            node.end_lineno - 1
        ] + node.end_col_offset

    def text_of(self, node: ast.AST) -> str:
        """As it was before any edit, with its decorators."""
        start, end = self.span(node)
        for decorator in getattr(node, "decorator_list", [])[:1]:
            start = self.starts[decorator.lineno - 1]
        return self.data[start:end].decode()

    def replace(self, node: ast.AST, text: str) -> None:
        start, end = self.span(node)
        self.changes.append((start, len(self.changes), end, text))

    def wrap(self, node: ast.AST, before: str, after: str = "") -> None:
        start, end = self.span(node)
        order = len(self.changes)
        self.changes += [(start, order, start, before), (end, -order - 1, end, after)]

    def done(self) -> str:
        pieces, at = [], 0
        for start, _, end, text in sorted(self.changes):
            if start >= at:  # Otherwise it lies within something that was replaced.
                pieces += [self.data[at:start].decode(), text]
                at = end
        return "".join(pieces) + self.data[at:].decode()


def shifted(code: str, margin: str) -> str:
    """The code with this margin in place of its own. Lines within a string stay, unless it is a docstring."""
    lines = code.split("\n")
    old = indent_of(next((line for line in lines if line.strip() and not line.lstrip().startswith("#")), ""))
    whole = f"if 1:\n{code}" if old else f"\n{code}"
    source, quoted = Edits(whole), set[int]()
    nodes = list(ast.walk(ast.parse(whole)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in (node for node in nodes if node not in docstrings):
        if isinstance(node, ast.Constant | ast.JoinedStr) and (end := node.end_lineno or 0) > node.lineno:
            is_one_piece = re.search(r"\"\"\"|'''|\\\n", source.text_of(node))
            quoted.update(range(node.lineno - 1, end - 1) if is_one_piece else ())
    moved = (
        line if at in quoted else line.strip() and margin + line.removeprefix(old)
        for at, line in enumerate(lines)
    )
    return "\n".join(moved)
