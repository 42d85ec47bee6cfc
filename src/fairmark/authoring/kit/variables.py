"""Keeps the value of a variable that is an answer out of a kit's recording."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from fairmark.core.course import Assignment
from fairmark.core.errors import GraderError
from fairmark.submission.cells.samples import cell_programs
from fairmark.submission.source import Definition
from fairmark.submission.starter import read_starters


def refuse_answer_variables(assignment: Assignment, sources: Mapping[Path, str]) -> None:
    """`sources` are the kit's grader modules."""
    answers = set(_answers(assignment))
    for path, text in sources.items() if answers else ():
        for node in ast.walk(ast.parse(text)):
            for name in sorted(answers.intersection(_asked_of_reference(node))):
                raise GraderError(
                    f"{path} line {getattr(node, 'lineno', 1)}: a public check reads the reference's {name}, "
                    "so the kit would hold that answer. Hide the check, and let a public one say only "
                    "whether the student's value is plausible."
                )


def _asked_of_reference(node: ast.AST) -> list[str]:
    match node:
        case ast.Attribute(ast.Name("reference") | ast.Subscript(ast.Name("reference")), name):
            return [name]
        case ast.Call(ast.Name("evaluate" | "getattr"), [ast.Name("reference"), ast.Constant(str(code)), *_]):
            return re.findall(r"(?<![\w.])\w+", code)
    return []


def _answers(assignment: Assignment) -> Iterator[str]:
    """The variables that the solution sets in a statement that the starter lacks."""
    for starter in read_starters(assignment):
        data = (assignment.solutions / starter.file).read_bytes()
        given = set(map(ast.dump, _statements(starter.programs)))
        for statement in _statements(cell_programs(data).values() if starter.cells else [data]):
            if not isinstance(statement, Definition) and ast.dump(statement) not in given:
                names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
                yield from (node.id for node in names if isinstance(node.ctx, ast.Store))


def _statements(programs: Iterable[str | bytes]) -> Iterator[ast.stmt]:
    return (statement for program in programs for statement in ast.parse(program).body)
