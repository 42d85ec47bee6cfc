"""Small faults made in a solution, one at a time, by Cosmic Ray's operators."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from fairmark.core.course import Assignment
from fairmark.core.errors import FairmarkError
from fairmark.submission.cells.cell import write_cells
from fairmark.submission.cells.samples import cell_programs, with_programs
from fairmark.submission.cells.starter import answer_lines, solution_cells
from fairmark.submission.markers import solution_spans
from fairmark.submission.source import Definition

# Arithmetic turned into a bit operation nearly always raises, which would flatter the share caught,
# and `is` for `==` mostly tests the interpreter's caching.
_UNTELLING = re.compile(
    r"ReplaceBinaryOperator_(?!Bit)\w+_(Bit\w+|[LR]Shift)|ReplaceComparisonOperator_(?!Is)\w+_Is(Not)?"
)


@dataclass(frozen=True)
class Mutant:
    file: str
    line: int
    function: str  # Or `Class.method`. Outside any function, the question or the file's name.
    before: str  # The lines that changed, joined and without indentation.
    after: str
    source: str
    cell: int = 0  # In a notebook.
    question: str = ""


def mutants_of(assignment: Assignment) -> Iterator[Mutant]:
    """Each different program that one operator makes of the lines between the solution markers."""
    for file in assignment.settings.files:
        path = assignment.solutions / file
        if file.endswith(".py"):
            marked = {line for span in solution_spans(path) for line in span}
            yield from _mutants_in(file, path.read_text(encoding="utf-8-sig"), marked, file)
            continue
        cells = solution_cells(path)
        notebook = write_cells(cells).encode()
        for number, text in cell_programs(notebook).items():
            cell = cells[number - 1]
            marked = answer_lines(cell)
            for mutant in _mutants_in(file, text, marked, "".join(cell.questions[:1]) or file):
                source = with_programs(notebook, {number: mutant.source}).decode()
                yield replace(mutant, source=source, cell=number, question="".join(cell.questions[:1]))


def _mutants_in(file: str, source: str, marked: set[int], top_level: str) -> Iterator[Mutant]:
    tree, seen = ast.parse(source), {_meaning(source), None}
    for line, mutated in sorted(_mutations(source, marked), key=lambda pair: pair[0]) if marked else ():
        if (meaning := _meaning(mutated)) not in seen:
            seen.add(meaning)
            yield Mutant(file, line, _owner(tree, line) or top_level, *_change(source, mutated), mutated)


def _mutations(source: str, lines: set[int]) -> Iterator[tuple[int, str]]:
    try:
        from cosmic_ray.ast import ast_nodes, get_ast
        from cosmic_ray.mutating import mutate_code
        from cosmic_ray.operators.provider import OperatorProvider
    except ImportError:
        raise FairmarkError("--mutants needs Cosmic Ray: pip install cosmic-ray") from None
    nodes = list(ast_nodes(get_ast(source)))
    provider: Any = OperatorProvider()
    for name in provider:
        if provider[name].arguments() or _UNTELLING.fullmatch(name):
            continue
        operator = provider[name]()
        starts = (start for node in nodes for start, _ in operator.mutation_positions(node))
        for occurrence, (line, _) in enumerate(starts):
            if line in lines:
                yield line, mutate_code(source, operator, occurrence)


def _meaning(source: str) -> str | None:
    """The program without its layout and annotations, or None if it is not Python."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
    except SyntaxError:
        return None
    for node in ast.walk(tree):
        for field in {"annotation", "returns"}.intersection(node._fields):
            setattr(node, field, None)
    return ast.dump(tree)


def _owner(tree: ast.Module | ast.ClassDef, line: int) -> str:
    for node in tree.body:
        if isinstance(node, Definition):
            first = min(part.lineno for part in (node, *node.decorator_list))
            if first <= line <= (node.end_lineno or first):
                method = _owner(node, line) if isinstance(node, ast.ClassDef) else ""
                return f"{node.name}.{method}" if method else node.name
    return ""


def _change(source: str, mutated: str) -> tuple[str, str]:
    old, new = source.split("\n"), mutated.split("\n")
    for end in (0, -1):
        while old and new and old[end] == new[end]:
            del old[end], new[end]
    return squeezed(" ".join(old)), squeezed(" ".join(new))


def squeezed(code: str) -> str:
    """With single spaces, less the one that Cosmic Ray puts before each number that it changes."""
    return re.sub(r"(?<=[(\[{]) |(?<=\w=) ", "", " ".join(code.split()))
