"""A function's text, and edits of it."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

MAX_LINES = 2  # That a repair may change.
EVIDENT = 0.7  # The cost of an edit that mends what is plainly a slip, whatever else is wrong.

Kinds = Mapping[str, Set[str]]  # What each variable was seen to hold: "number", "list" and so on.
Located = ast.expr | ast.stmt | ast.arg | ast.keyword


class Edit(NamedTuple):
    """Puts `text` in place of the characters from `start` to `stop`."""

    cost: float  # Cheaper edits are smaller or likelier, and are tried first.
    start: int
    stop: int
    text: str
    line: int  # The one to look at.
    size: int = 1  # In lines.
    borrowed: bool = False  # From a correct program.


class Draft:
    """A function as its author indented it. A method comes under a first line `class Name:`."""

    def __init__(self, text: str) -> None:
        self.text, self.lines = text, text.split("\n")
        self.starts = [0, 0, *accumulate(len(line) + 1 for line in self.lines)]  # By line, from 1.
        top = ast.parse(text).body[0]
        node = top.body[0] if isinstance(top, ast.ClassDef) else top
        if not isinstance(node, ast.FunctionDef):
            raise SyntaxError("not a function")
        self.node = node

    def span(self, line: int) -> tuple[int, int]:
        return self.starts[line], self.starts[line + 1] - 1

    def offset(self, line: int, column: int) -> int:
        text = self.lines[line - 1]
        return self.starts[line] + (column if text.isascii() else len(text.encode()[:column].decode()))

    def start(self, node: Located) -> int:
        return self.offset(node.lineno, node.col_offset)

    def stop(self, node: Located) -> int:
        return self.offset(last_line(node), node.end_col_offset or 0)

    def code(self, node: Located) -> str:
        return self.text[self.start(node) : self.stop(node)]

    def operand(self, node: ast.expr) -> str:
        """Its code, in brackets if an operator beside it could split it."""
        loose = ast.BinOp | ast.BoolOp | ast.Compare | ast.IfExp | ast.Lambda | ast.UnaryOp | ast.NamedExpr
        code = self.code(node)
        is_bare_tuple = isinstance(node, ast.Tuple) and not code.startswith("(")
        return f"({code})" if isinstance(node, loose) or is_bare_tuple else code

    def indent(self, node: ast.stmt) -> str:
        line = self.lines[node.lineno - 1]
        return line[: len(line) - len(line.lstrip())]

    def stands_alone(self, node: ast.stmt) -> bool:
        """Whether a statement starts its line, unlike the second one in `if a: return b`."""
        return node.col_offset == len(self.indent(node))

    def replace(self, cost: float, node: Located, text: str) -> Edit:
        size = 1
        if last_line(node) > node.lineno:
            size = changed(self.code(node).split("\n"), text.split("\n"))
        return Edit(cost, self.start(node), self.stop(node), text, node.lineno, size)

    def replace_between(self, cost: float, left: ast.expr, right: ast.expr, operator: str) -> Edit:
        """Another operator between two operands."""
        start = self.stop(left)
        found = _OPERATOR.search(self.text, start, self.start(right))
        assert found
        line = last_line(left) + self.text.count("\n", start, found.start(1))
        return Edit(cost, *found.span(1), operator, line)

    def replace_lines(self, cost: float, first: int, last: int, lines: Sequence[str]) -> Edit:
        text = "".join(f"{line}\n" for line in lines)
        size = max(last - first + 1, len(lines))
        return Edit(cost, self.starts[first], self.starts[last + 1], text, first, size)

    def before(self, cost: float, node: ast.stmt, statement: str) -> Edit:
        return self.replace_lines(cost, node.lineno, node.lineno - 1, [self.indent(node) + statement])

    def after(self, cost: float, node: ast.stmt, statement: str) -> Edit:
        end = last_line(node)
        return self.replace_lines(cost, end + 1, end, [self.indent(node) + statement])._replace(line=end)

    @cached_property
    def body(self) -> list[ast.stmt]:
        return [node for node in self.node.body if not is_filler(node)] or self.node.body

    @cached_property
    def parameters(self) -> list[str]:
        return [each.arg for each in (*self.node.args.posonlyargs, *self.node.args.args)]

    @cached_property
    def names(self) -> list[ast.Name]:
        return [node for part in self.node.body for node in ast.walk(part) if isinstance(node, ast.Name)]

    @cached_property
    def variables(self) -> list[str]:
        inner = (node.arg for node in ast.walk(self.node) if isinstance(node, ast.arg))
        bound = (node.id for node in self.names if isinstance(node.ctx, ast.Store))
        return list(dict.fromkeys([*self.parameters, *bound, *inner]))

    @cached_property
    def places(self) -> list["Place"]:
        return list(_places(self.node, self.node.body, ()))


class Place(NamedTuple):
    """A statement, and where it stands."""

    node: ast.stmt
    block: list[ast.stmt]
    around: tuple[ast.stmt, ...]  # From the function inward.

    @property
    def head(self) -> range:
        """Its lines, less those of the blocks that it holds."""
        body = getattr(self.node, "body", None)
        last = max(body[0].lineno - 1, self.node.lineno) if body else last_line(self.node)
        return range(self.node.lineno, last + 1)

    @property
    def loops(self) -> int:
        """How many it is in."""
        return sum(isinstance(node, ast.For | ast.While) for node in self.around)


def _places(owner: ast.stmt, block: list[ast.stmt], around: tuple[ast.stmt, ...]) -> Iterator[Place]:
    for node in block:
        yield Place(node, block, (*around, owner))
        clauses = (*getattr(node, "handlers", ()), *getattr(node, "cases", ()))
        blocks = [getattr(node, field, []) for field in ("body", "orelse", "finalbody")]
        for inner in (*blocks, *(clause.body for clause in clauses)):
            yield from _places(node, inner, (*around, owner))


_OPERATOR = re.compile(r"(?:[\s()\\]|#.*)*+(not\s+in|is\s+not|\w+|[^\s\w()\\#]+)")


def last_line(node: Located) -> int:
    return node.end_lineno or node.lineno


def is_filler(node: ast.stmt) -> bool:
    return isinstance(node, ast.Pass) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def differences(old: Sequence[str], new: Sequence[str]) -> list[tuple[range, range]]:
    """The runs of lines that differ, counted from 0."""
    steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(range(a, b), range(c, d)) for kind, a, b, c, d in steps if kind != "equal"]


def changed(old: Sequence[str], new: Sequence[str]) -> int:
    """How many lines were replaced, added or removed."""
    return sum(max(len(gone), len(come)) for gone, come in differences(old, new))
