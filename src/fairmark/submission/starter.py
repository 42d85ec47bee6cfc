"""What an assignment asks students to write, as its starter files show it."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairmark.core.course import Assignment
from fairmark.core.errors import GraderError
from fairmark.submission.source import Definition, Source, is_unwritten

_MARKER = re.compile(r"(\s*)# (BEGIN|END) SOLUTION\s*")


@dataclass(frozen=True)
class Starter:
    file: str
    text: str
    names: tuple[str, ...]  # Every function and class, the provided ones included.
    todo: dict[str, tuple[str, ...]]  # Those to complete, with a class's unwritten methods.


def read_starters(assignment: Assignment) -> list[Starter]:
    starters = []
    for file in assignment.settings.files:
        path = (assignment.stubs if assignment.is_kit else assignment.solutions) / file
        if not path.is_file():
            raise assignment.slip(file, f"{path} does not exist.")
        text = make_stub(path)
        source = Source(file, text.encode())
        if source.error:
            whole = Source(file, path.read_bytes()).error
            raise GraderError(f"In {path.parent}: {whole or f'without its solution, {source.error}'}")
        defined = {name: node for name, node in source.definitions.items() if isinstance(node, Definition)}
        methods = {name: _unwritten_methods(node) for name, node in defined.items()}
        todo = {name: methods[name] for name, node in defined.items() if methods[name] or is_unwritten(node)}
        starters.append(Starter(file, text, tuple(defined), todo))
    return starters


def with_helpers(assignment: Assignment, starters: Sequence[Starter]) -> list[Starter]:
    """The starters with the names that only the solution has, which a check may ask of the reference."""
    whole = []
    for starter in starters:
        source = Source(starter.file, (assignment.solutions / starter.file).read_bytes())
        names = (name for name, node in source.definitions.items() if isinstance(node, Definition))
        whole.append(replace(starter, names=tuple(names)))
    return whole


def _unwritten_methods(node: ast.stmt) -> tuple[str, ...]:
    methods = node.body if isinstance(node, ast.ClassDef) else []
    return tuple(part.name for part in methods if isinstance(part, ast.FunctionDef) and is_unwritten(part))


def solution_spans(path: Path) -> list[range]:
    """The line numbers from each `# BEGIN SOLUTION` to its `# END SOLUTION`."""
    spans, start = [], 0
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").split("\n"), 1):
        marker = _MARKER.fullmatch(line)
        # A misspelt marker would hand the answer to the class.
        if not marker and re.search(r"#\W*(begin|start|end)\W*solution", line, re.IGNORECASE):
            raise GraderError(f"{path} line {number}: write '# BEGIN SOLUTION' or '# END SOLUTION' alone.")
        if marker and bool(start) == (marker[2] == "BEGIN"):
            raise GraderError(f"{path} line {number}: this marker has no partner.")
        if marker and start:
            spans.append(range(start, number + 1))
        if marker:
            start = 0 if start else number
    if start:
        raise GraderError(f"{path} line {start}: this marker has no partner.")
    return spans


def make_stub(path: Path) -> str:
    text = path.read_text(encoding="utf-8-sig")
    lines = text.split("\n")
    try:
        functions = [node for node in ast.walk(ast.parse(text)) if isinstance(node, ast.FunctionDef)]
    except SyntaxError:
        return text
    for span in reversed(solution_spans(path)):
        marker = lines[span.start - 1]
        indent = marker[: len(marker) - len(marker.lstrip())]
        if any(
            node.lineno < span.start <= (node.end_lineno or 0) + 1
            for node in functions
            if node.col_offset < len(indent)
        ):
            lines[span.start - 1 : span.stop - 1] = [f"{indent}raise NotImplementedError"]
        else:
            start, stop = span.start - 1, span.stop - 1
            while start and not lines[start - 1] and not "".join(lines[stop : stop + 1]):
                start -= 1  # The blank lines before the block would double those after it.
            del lines[start:stop]
    return "\n".join(lines)
