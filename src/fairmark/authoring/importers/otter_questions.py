"""Divides an Otter master into its questions, in the current format or the old v0."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fairmark.authoring.importers.master import Cell, Master

Part = Literal["text", "prompt", "solution", "tests"]

_BOUNDARY = re.compile(r"#\s+(begin|end)\s+(question|prompt|solution|tests)", re.IGNORECASE)
_CONFIG = re.compile(r"#\s+assignment\s+config", re.IGNORECASE)
_FENCE = re.compile(r"^[ \t]*```otter[ \t]*\n(.*?)^[ \t]*```[ \t]*$", re.MULTILINE | re.DOTALL)
_IGNORED = re.compile(r"##?\s*ignore\b", re.IGNORECASE)
_OLD_FENCE = re.compile(r"^```.*\n *BEGIN (QUESTION|ASSIGNMENT) *\n((?:.*\n)*?)```.*", re.MULTILINE)
_OLD_TEST = re.compile(r'##?\s*(hidden\s*)?test|"""\s*#\s*begin\s*test\s*config', re.IGNORECASE)
_OLD_ANSWER = re.compile(r"^(<strong>|\*\*)solution:?(</strong>|\*\*)", re.IGNORECASE | re.MULTILINE)


@dataclass
class Question:
    cell: int
    settings: dict[str, Any]
    cells: list[tuple[Part, Cell]] = field(default_factory=list)

    def part(self, name: Part) -> list[Cell]:
        return [cell for part, cell in self.cells if part == name]


@dataclass
class Outline:
    settings: dict[str, Any] = field(default_factory=dict)
    pieces: list[Cell | Question] = field(default_factory=list)
    is_old: bool = False


def is_otter(cells: list[Cell]) -> bool:
    return _is_current(cells) or any(
        cell.kind == "markdown" and _OLD_FENCE.search(cell.source) for cell in cells
    )


def outline(master: Master, cells: list[Cell]) -> Outline:
    kept = [cell for cell in _unfenced(cells) if not _IGNORED.match(cell.source)]
    return _current(master, kept) if _is_current(cells) else _old(master, kept)


def _is_current(cells: list[Cell]) -> bool:
    raw = (cell.source for cell in _unfenced(cells) if cell.kind == "raw")
    return any(_BOUNDARY.match(text) or _CONFIG.match(text) for text in raw)


def _unfenced(cells: list[Cell]) -> Iterator[Cell]:
    """A fence tagged `otter` stands for a raw cell."""
    for cell in cells:
        pieces = _FENCE.split(cell.source) if cell.kind == "markdown" else []
        if len(pieces) < 2:
            yield cell
            continue
        for at, text in enumerate(pieces):
            if text.strip():
                kind = "raw" if at % 2 else "markdown"
                yield replace(cell, kind=kind, source=text.strip("\n"), id="", tags=[])


def _current(master: Master, cells: list[Cell]) -> Outline:
    found, question, part = Outline(), None, "text"
    for cell in cells:
        boundary = _BOUNDARY.match(cell.source.lstrip()) if cell.kind == "raw" else None
        if cell.kind == "raw" and _CONFIG.match(cell.source):
            found.settings |= master.settings(cell.number, cell.lines)
        elif not boundary:
            if question:
                question.cells.append((part, cell))  # type: ignore[arg-type]
            else:
                found.pieces.append(cell)
        else:
            match boundary[1].lower(), boundary[2].lower():
                case "begin", "question" if not question:
                    question = Question(cell.number, master.settings(cell.number, cell.lines))
                    found.pieces.append(question)
                case "end", "question" if question and part == "text":
                    question = None
                case "begin", name if question and part == "text" and name != "question":
                    part = name
                case "end", name if name == part:
                    part = "text"
                case _:
                    opened = "question" if part == "text" else part
                    where = f"before # END {opened.upper()}" if question else "outside a question"
                    raise master.error(cell.number, f"{boundary[0]} cannot stand {where}.")
    if question:
        raise master.error(question.cell, "# BEGIN QUESTION has no # END QUESTION.")
    return found


def _old(master: Master, cells: list[Cell]) -> Outline:
    """A question is its Markdown cell, perhaps prompts, one solution cell, and then its tests."""
    found, question = Outline(is_old=True), None
    for cell in cells:
        fence = _OLD_FENCE.search(cell.source) if cell.kind == "markdown" else None
        is_answer = cell.kind == "markdown" and bool(_OLD_ANSWER.search(cell.source))
        if fence:
            settings = master.settings(cell.number, fence[2].split("\n"))
            if fence[1] == "ASSIGNMENT":
                found.settings |= settings
                continue
            text = replace(cell, source=cell.source.replace(fence[0], "").strip("\n"))
            question = Question(cell.number, settings, [("text", text)] if text.source else [])
            found.pieces.append(question)
        elif cell.kind == "code" and _OLD_TEST.match(cell.source):
            if not question:
                raise master.error(cell.number, "this test follows no question.")
            question.cells.append(("tests", cell))
        elif question and not (question.part("solution") or question.part("tests")):
            if cell.kind == "code" or is_answer:
                question.cells.append(("solution", cell))
            else:
                question.cells.append(("prompt" if question.settings.get("manual") else "text", cell))
        else:
            question = None
            cell.tags += ["solution"] if is_answer else []
            found.pieces.append(cell)
    return found
