"""What an assignment asks students to write, as its starter files show it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairmark.core.course import Assignment
from fairmark.core.errors import GraderError
from fairmark.submission.markers import solution_spans
from fairmark.submission.source import Definition, Source, gives_up, is_unwritten


@dataclass(frozen=True)
class Starter:
    file: str
    text: str
    names: tuple[str, ...]  # Every function and class, the provided ones included.
    todo: dict[str, tuple[str, ...]]  # Those to complete, with a class's unwritten methods.
    stubs: frozenset[str] = frozenset()  # The `outline` of each function and method to complete.


def read_starters(assignment: Assignment) -> list[Starter]:
    starters = []
    for file in assignment.settings.files:
        path = (assignment.stubs if assignment.is_kit else assignment.solutions) / file
        if not path.is_file():
            raise assignment.setting_error(file, f"{path} does not exist.")
        text = make_stub(path)
        source = Source(file, text.encode())
        if source.error:
            whole = Source(file, path.read_bytes()).error
            raise GraderError(f"In {path.parent}: {whole or f'without its solution, {source.error}'}")
        defined = {name: node for name, node in source.definitions.items() if isinstance(node, Definition)}
        methods = {name: _unwritten_methods(node) for name, node in defined.items()}
        todo = {name: methods[name] for name, node in defined.items() if methods[name] or _has_gap(node)}
        parts = (part for name in todo for part in ast.walk(defined[name]))
        stubs = frozenset(
            outline(part) for part in parts if isinstance(part, ast.FunctionDef) and _has_gap(part)
        )
        starters.append(Starter(file, text, tuple(defined), todo, stubs))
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
    return tuple(part.name for part in methods if isinstance(part, ast.FunctionDef) and _has_gap(part))


def _has_gap(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef) and (is_unwritten(node) or any(map(gives_up, node.body)))


def outline(node: ast.FunctionDef) -> str:
    """A function's body, less its docstring, comments and layout."""
    return "".join(map(ast.dump, node.body[ast.get_docstring(node) is not None :]))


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
