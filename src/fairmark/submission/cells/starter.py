"""Makes a starter of a solution notebook. What is not known to be harmless is left out or refused."""

import ast
import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fairmark.core.course import Assignment
from fairmark.core.errors import GraderError
from fairmark.submission.cells.cell import (
    ANSWER,
    MAY_RAISE,
    NOT_RUN,
    QUESTION,
    Cell,
    as_python,
    cell_of,
    why_unreadable,
)
from fairmark.submission.markers import is_in_function, marked_spans
from fairmark.submission.notebook import read_notebook

SOLUTION, STAFF = "solution", "staff"  # Tags.
CODE_PLACEHOLDER = "...  # Write your answer here."
TEXT_PLACEHOLDER = "*Write your answer here.*"

_CODE_PROMPT = re.compile(r"([ \t]*)# STARTER: ?(.*)")
_TEXT_PROMPT = re.compile(r"()[ \t]*<!-- STARTER: ?(.*?) ?-->\s*")
_TEXT_MARKER = re.compile(r"\s*<!-- (BEGIN|END) SOLUTION -->\s*")
_FOREIGN_TEXT = re.compile(
    r"(?:BEGIN|END)[ _-]+(?:SOLUTION|MARK SCHEME|HIDDEN TESTS|TESTS|PROMPT)\b|ASSIGNMENT CONFIG"
    r"|^\W*SOLUTION\W*?:|<!-- STARTER"
    r"|(?i:^\s*(?:<!--|#+)\W*(?:begin|start|end)[\W_]*solution\W*$)"
)
_NAME = re.compile(r"\w[\w.-]*")

_SET_UP = """\
# Run this cell first. Where the checks and the data are missing, as on Colab, it unpacks them.
try:
    from check import grader
except ImportError:
    from os import chdir, getcwd, listdir
    from shutil import unpack_archive
    from sys import path as import_path
{fetch_import}
    if {name!r} not in listdir():
        {fetch}
        unpack_archive({zip!r})
    chdir({name!r})
    import_path.insert(0, getcwd())
    from check import grader"""


def solution_cells(path: Path) -> list[Cell]:
    """The solution, each cell with an id that its copy in the starter shares."""
    return [solution for solution, _ in _pairs(path)]


def starter_cells(assignment: Assignment, file: str) -> list[Cell]:
    """What students get, with a cell to set up the checks, and one to check each question that has code."""
    path = assignment.solutions / file
    given = [cell for _, cell in _pairs(path) if cell]
    last = {name: cell.id for cell in given for name in cell.questions}
    has_code = {name for cell in given if cell.is_code for name in cell.questions}
    cells = []
    for cell in given:
        cells.append(cell)
        for name in cell.questions:
            if last[name] == cell.id and name in has_code:
                cells.append(Cell("code", f'grader.check("{name}")', _id("check", name)))
    if not has_code:
        cells.append(Cell("code", "grader.check_all()", _id("check")))
    first_code = next(at for at, cell in enumerate(cells) if cell.is_code)
    cells.insert(min(first_code, 1), Cell("code", _set_up(assignment), _id("set-up"), (NOT_RUN,)))
    return cells


def answer_lines(cell: Cell) -> set[int]:
    """The lines of a solution's code cell that students write for themselves."""
    if STAFF in cell.tags:
        return set()
    if SOLUTION in cell.tags:
        return set(range(1, cell.text.count("\n") + 2))
    return {line for span, _ in _code_gaps(cell.text, "") for line in span}


def _set_up(assignment: Assignment) -> str:
    url, archive = assignment.settings.kit_url, f"{assignment.name}.zip"
    upload = f'assert {archive!r} in listdir(), "Upload the kit as {archive}, then run this cell again."'
    return _SET_UP.format(
        name=assignment.name,
        zip=archive,
        fetch_import="    from urllib.request import urlretrieve\n" if url else "",
        fetch=f"urlretrieve({url!r}, {archive!r})" if url else upload,
    )


def _id(*parts: object) -> str:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=4).hexdigest()


def _pairs(path: Path) -> Iterator[tuple[Cell, Cell | None]]:
    """Each cell of the solution, and what students get of it."""
    try:
        nodes = read_notebook(path.read_bytes()).cells
        cells = list(map(cell_of, nodes))
    except Exception as error:  # nbformat raises many kinds.
        raise GraderError(f"{path} is not a valid notebook: {why_unreadable(error)}") from None
    seen: Counter[str] = Counter()
    for number, (node, cell) in enumerate(zip(nodes, cells, strict=True), 1):
        given = _given(cell, node, f"{path} cell {number}")
        name = cell.id
        if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII) or seen[name]:
            # It follows neither from the answer nor from the position, which moves when a cell is added.
            name = _id(given and given.text, cell.questions, cell.grade_id)
        seen[name] += 1
        name = name if seen[name] == 1 else _id(name, seen[name])
        yield replace(cell, id=name), given and replace(given, id=name)


def _given(cell: Cell, node: Any, place: str) -> Cell | None:
    for name in cell.questions:
        if not _NAME.fullmatch(name):
            raise GraderError(f"{place}: {name!r} cannot name a question. Use letters, digits, _, - and '.'.")
    if STAFF in cell.tags:
        if cell.questions:
            raise GraderError(
                f"{place}: students do not get a '{STAFF}' cell, so it cannot be in a question."
            )
        return None
    if cell.checks:
        raise GraderError(
            f"{place}: remove this check; `fairmark build` adds one after the cells that have the tag "
            f"'{QUESTION}{cell.checks[0]}'."
        )
    text = _without_answers(cell, place)
    is_answer = text != cell.text
    if not is_answer and _is_said_to_be_an_answer(cell, node):
        raise GraderError(
            f"{place}: its metadata calls this cell a solution, but nothing in it is marked. Give it the tag "
            f"'{SOLUTION}', or start with `fairmark import`."
        )
    tags = [tag for tag in cell.tags if tag.startswith(QUESTION) or tag in (MAY_RAISE, NOT_RUN)]
    shown = unquote(text)
    return replace(
        cell,
        text=text,
        tags=(*tags, *[ANSWER] * is_answer),
        is_locked=cell.is_locked and not is_answer,
        attachments={name: data for name, data in cell.attachments.items() if f"attachment:{name}" in shown},
    )


def _is_said_to_be_an_answer(cell: Cell, node: Any) -> bool:
    nbgrader = (node.get("metadata") or {}).get("nbgrader")
    return (isinstance(nbgrader, dict) and bool(nbgrader.get("solution"))) or any(
        re.search(r"solution|^answer", tag) for tag in cell.tags if not tag.startswith(QUESTION)
    )


def _without_answers(cell: Cell, place: str) -> str:
    lines = cell.text.split("\n")
    prompt = _CODE_PROMPT if cell.is_code else _TEXT_PROMPT
    if SOLUTION in cell.tags:
        placeholder = CODE_PLACEHOLDER if cell.is_code else TEXT_PLACEHOLDER
        return "\n".join(_prompted(lines, prompt, placeholder))
    if cell.is_code:
        gaps = list(_code_gaps(cell.text, place))
    else:
        gaps = [(span, TEXT_PLACEHOLDER) for span in _text_spans(lines, place)]
    for span, placeholder in reversed(gaps):
        part = slice(span.start - 1, span.stop - 1)
        lines[part] = _prompted(lines[part], prompt, placeholder)
    if cell.is_code and any(map(prompt.fullmatch, lines)):
        raise GraderError(f"{place}: '# STARTER:' belongs between '# BEGIN SOLUTION' and '# END SOLUTION'.")
    return "\n".join(lines)


def _prompted(lines: Sequence[str], prompt: re.Pattern[str], placeholder: str) -> list[str]:
    """The author's own placeholder, if these lines have one."""
    own = [f"{match[1]}{match[2]}".rstrip() for match in map(prompt.fullmatch, lines) if match]
    return [] if own == [""] else own or [placeholder]


def _code_gaps(text: str, place: str) -> Iterator[tuple[range, str]]:
    python = as_python(text)
    lines, tree = text.split("\n"), ast.parse(python or "")
    regions, statements = marked_spans(python or text, place)
    end = 0
    for span in sorted([*regions, *statements], key=lambda span: (span.start, -span.stop)):
        if span.stop <= end:
            continue
        first = lines[span.start - 1]
        if span.start < end:
            raise GraderError(f"{place} line {span.start}: this answer lies partly within another.")
        end, indent = span.stop, first[: len(first) - len(first.lstrip())]
        if span not in regions and (left := _left_side(tree, span.start, first)):
            yield span, f"{left} = ..."
        elif is_in_function(tree, span, len(indent)):
            yield span, f"{indent}raise NotImplementedError"
        else:
            yield span, f"{indent}{CODE_PLACEHOLDER}"


def _left_side(tree: ast.Module, number: int, line: str) -> str:
    """Of an assignment that starts this line."""
    statements = (node for node in ast.walk(tree) if isinstance(node, ast.stmt) and node.lineno == number)
    match min(statements, key=lambda node: node.col_offset, default=None):
        case ast.Assign([*_, target]) | ast.AnnAssign(target) if target.end_lineno == number:
            return line.encode()[: target.end_col_offset].decode()
    return ""


def _text_spans(lines: Sequence[str], place: str) -> Iterator[range]:
    start = 0
    for number, line in enumerate(lines, 1):
        if marker := _TEXT_MARKER.fullmatch(line):
            if bool(start) == (marker[1] == "BEGIN"):
                raise GraderError(f"{place} line {number}: this marker has no partner.")
            if start:
                yield range(start, number + 1)
            start = 0 if start else number
        elif not start and (foreign := _FOREIGN_TEXT.search(line)):
            raise GraderError(
                f"{place} line {number}: fairmark has no marker {foreign[0].strip()!r}. Put a written answer "
                "between the lines '<!-- BEGIN SOLUTION -->' and '<!-- END SOLUTION -->'. For a master of "
                "Otter's or nbgrader's, run `fairmark import`."
            )
    if start:
        raise GraderError(f"{place} line {start}: this marker has no partner.")
