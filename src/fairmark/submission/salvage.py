"""Reads what can be read of code that has syntax errors. An error costs the function, method or top-level
statement that holds it, and nothing is ever mended or translated."""

import ast
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from keyword import iskeyword
from typing import NamedTuple

from fairmark.submission.layout import depth_of, indent_of, logical_lines
from fairmark.submission.syntax import UNREADABLE, SyntaxProblem, problem_of

MAX_PROBLEMS = 1000  # In one file. Past that, it is not Python.

_GOES_ON = re.compile(r"\s*(?:(?:else|elif|except|finally)\b|[)\]}](?!\w))")
_DEFINITION = re.compile(r"\s*(?:async\s+)?(def|class)\s+(\w+)")
# Such as `Def f(x):` or `f(x):`.
_MISTYPED_DEF = re.compile(r"\s*(?!(?:if|elif|while|for|with|except)\b)(?:\w+\s+)?(\w+)\s*\(.*\).*:\s*$")
_METHOD = re.compile(r"\s*def\s+\w+\s*\(\s*(?:self|cls)\b")
_ASSIGNMENT = re.compile(r"\s*(\w+(?:\s*,\s*\w+)*)\s*=(?!=)")
_IMPORT = re.compile(r"\s*(?:from\s+\S+\s+)?import\s(.*)")
_OF_A_FUNCTION = re.compile(r"\b(?:return|yield|self)\b")
_RETURN = re.compile(r"\s*return\b")
_MISALIGNED = ("unexpected indent", "unindent does not match")


class StandIn(NamedTuple):
    """Takes the place of a statement, and raises its error where it would have run or been called."""

    node: ast.stmt
    names: tuple[str, ...]  # What the statement seems meant to bind.
    problem: SyntaxProblem


class Salvage:
    """`parse` gives the statements of a text, and raises if Python would not compile it."""

    def __init__(self, text: str, label: str, parse: Callable[[str], list[ast.stmt]], room: int) -> None:
        self.lines, self.label, self.parse = text.split("\n"), label, parse
        self.starts = logical_lines(self.lines)
        self.problems: list[SyntaxProblem] = []
        self.parts: list[ast.stmt | StandIn] = []
        self.last: range | None = None  # The lines of the definition that was read last, and may go on.
        self.marks = (0, 0)  # How many parts and problems came before it.
        at = self.starts[0] if self.starts else len(self.lines)
        while at < len(self.lines) and len(self.problems) <= room:
            at = self.read(range(at, self.end_of(at, len(self.lines), "")))

    def read(self, span: range) -> int:
        """Take in a top-level statement, or its first part. Gives the line to go on from."""
        found = self.attempt(span)
        if isinstance(found, SyntaxProblem):
            if self.last and self.fell_out(span, found):
                del self.parts[self.marks[0] :], self.problems[self.marks[1] :]
                span, self.last = range(self.last.start, span.stop), None
                self.take(span, self.attempt(span))
                return span.stop
            if stop := self.stray_line(span, found):
                span = range(span.start, stop)
                found = self.attempt(span)
        self.last = span if _DEFINITION.match(self.lines[self.header(span)]) else None
        self.marks = len(self.parts), len(self.problems)
        self.take(span, found)
        return span.stop

    def take(self, span: range, found: list[ast.stmt] | SyntaxProblem) -> None:
        if not isinstance(found, SyntaxProblem):
            self.parts += found
        elif whole := self.class_of(span):
            self.parts.append(whole)
        else:
            self.parts += self.stand_ins(span, found)

    def attempt(self, span: range, before: str = "", after: str = "") -> list[ast.stmt] | SyntaxProblem:
        shift = span.start - before.count("\n")
        try:
            nodes = self.parse(before + "\n".join(self.lines[span.start : span.stop]) + after)
        except UNREADABLE as error:
            return problem_of(error, self.label, self.lines, span, shift)
        return ast.increment_lineno(ast.Module(nodes, []), shift).body

    def within(self, span: range) -> list[int]:
        return self.starts[bisect_left(self.starts, span.start) : bisect_left(self.starts, span.stop)]

    def header(self, span: range) -> int:
        """The first line after any decorators."""
        return next((at for at in self.within(span) if self.lines[at].lstrip()[:1] != "@"), span.start)

    def end_of(self, start: int, stop: int, indent: str) -> int:
        """Where the statement ends that starts on this line, among others with this indent."""
        previous = self.lines[start]
        for index in range(bisect_right(self.starts, start), bisect_left(self.starts, stop)):
            line = self.lines[self.starts[index]]
            defines = _DEFINITION.match(line) or line.lstrip().startswith("@")
            is_inner = line.startswith(indent) and indent_of(line) != indent
            is_next = not is_inner if defines else indent_of(line) == indent
            if is_next and not _GOES_ON.match(line) and not (defines and previous.lstrip().startswith("@")):
                return self.starts[index]
            previous = line
        return stop

    def has_returned(self, span: range) -> bool:
        """Whether these lines are a function whose own last statement is a `return`."""
        body = [self.lines[at] for at in self.within(range(self.header(span) + 1, span.stop))]
        return bool(body and _RETURN.match(body[-1]) and depth_of(body[-1]) == depth_of(body[0]))

    def fell_out(self, span: range, problem: SyntaxProblem) -> bool:
        """Whether these lines belong to the definition before them, and the first has lost its indent."""
        assert self.last
        header, before = self.lines[self.header(span)], self.lines[span.start - 1]
        if _DEFINITION.match(header):
            return bool(_METHOD.match(header) and self.lines[self.header(self.last)].startswith("class"))
        lines = [self.lines[at] for at in self.within(span)]
        is_adjacent = bool(indent_of(before) and before.strip())
        if problem.message.startswith(_MISALIGNED) or "outside" in problem.message:
            belongs = is_adjacent or len(lines) > 2 or any(map(_OF_A_FUNCTION.search, lines))
        else:
            belongs = is_adjacent and len(lines) > 1
        return belongs and not self.has_returned(self.last)

    def stray_line(self, span: range, problem: SyntaxProblem) -> int:
        """The line at fault, if it starts a statement of its own that has been indented by mistake."""
        at, header = problem.line - 1, self.lines[self.header(span)]
        if at <= self.header(span) or not problem.message.startswith(_MISALIGNED):
            return 0
        if not (definition := _DEFINITION.match(header)):
            is_alone = len(self.within(range(span.start, at))) == 1
            return at if is_alone else 0
        new = _DEFINITION.match(self.lines[at])
        if definition[1] == "class" and not (new and new[1] == "class"):
            return 0
        body = self.within(range(self.header(span) + 1, at))
        is_outer = body and depth_of(self.lines[at]) < depth_of(self.lines[body[0]])
        return at if is_outer and (new or self.has_returned(range(span.start, at))) else 0

    def class_of(self, span: range) -> ast.ClassDef | None:
        """The class in these lines, with a stand-in for each member that cannot be read."""
        header = self.header(span)
        body = self.within(range(header + 1, span.stop))
        if not (body and self.lines[header].startswith("class")):
            return None
        indents = [
            indent_of(self.lines[at])
            for at in body
            if _METHOD.match(self.lines[at]) or self.lines[at].lstrip()[0] == "@"
        ]
        usual = Counter(filter(None, [indent_of(self.lines[body[0]]), *indents]))
        indent = max(usual, key=lambda each: (len(each.expandtabs()) % 2 == 0, usual[each]), default="")
        match self.attempt(range(span.start, body[0]), after=f"\n{indent}pass"):
            case [ast.ClassDef() as whole] if indent:
                whole.body = list(self.members(range(body[0], span.stop), indent)) or whole.body
                whole.end_lineno = span.stop
                return whole
        return None

    def members(self, body: range, indent: str) -> Iterator[ast.stmt]:
        at, opening = body.start, f"class _:\n{indent}pass\n"
        while at < body.stop and len(self.problems) <= MAX_PROBLEMS:
            span = range(at, self.end_of(at, body.stop, indent))
            found = self.attempt(span, opening)
            if isinstance(found, SyntaxProblem) and (stop := self.stray_line(span, found)):
                span = range(at, stop)
                found = self.attempt(span, opening)
            match found:
                case [ast.ClassDef(body=members)]:
                    yield from members[1:]
                case _:  # With more statements than the class, a line has lost its indent.
                    if not isinstance(found, SyntaxProblem):
                        found = self.unindented(span, found[1].lineno)
                    stand_ins = self.stand_ins(span, found)
                    yield from (each.node for each in stand_ins if isinstance(each.node, ast.FunctionDef))
            at = span.stop

    def unindented(self, span: range, line: int) -> SyntaxProblem:
        error = IndentationError("unexpected unindent", (self.label, line, 1, ""))
        return problem_of(error, self.label, self.lines, span, 0)

    def stand_ins(self, span: range, problem: SyntaxProblem) -> list[StandIn]:
        header = self.header(span)
        line = self.lines[header][:1000]
        failure = f"raise SyntaxError({problem.summary!r})"
        if definition := _DEFINITION.match(line) or _MISTYPED_DEF.match(line):
            functions, is_definition = [definition.groups()[-1]], True
        else:  # A block may hold definitions.
            inner = (_DEFINITION.match(self.lines[at]) for at in self.within(span))
            functions, is_definition = [match[2] for match in inner if match], False
        functions = [name for name in functions if _is_name(name)]
        self.problems.append(problem._replace(lost=functions[0] if is_definition and functions else ""))
        stand_ins = (
            [StandIn(_at(failure, problem.line), _bound_by(line), problem)] if not is_definition else []
        )
        for name in functions:
            node = _at(f"def {name}(*args, **kwargs): {failure}", problem.line)
            node.lineno, node.end_lineno = min(header + 1, problem.line), span.stop
            stand_ins.append(StandIn(node, (name,), problem))
        return stand_ins


def _is_name(word: str) -> bool:
    return word.isidentifier() and not iskeyword(word) and word != "__debug__"


def _at(source: str, line: int) -> ast.stmt:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt | ast.expr | ast.arg):
            node.lineno, node.end_lineno, node.col_offset, node.end_col_offset = line, line, 0, 0
    return tree.body[0]


def _bound_by(line: str) -> tuple[str, ...]:
    match = _ASSIGNMENT.match(line) or _IMPORT.match(line)
    return tuple(filter(_is_name, re.findall(r"\w+", match[1]))) if match else ()
