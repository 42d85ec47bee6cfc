"""A notebook as a list of cells, with no outputs and only the metadata that has a meaning here."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fairmark.core.text import shorten
from fairmark.submission.notebook import read_notebook

QUESTION = "question:"  # Tags.
ANSWER, MAY_RAISE, NOT_RUN = "answer", "raises-exception", "skip-execution"

# Ours and Otter's, and that of okpy, which came before Otter.
_CHECK = re.compile(
    r"""^[ \t]*(?:_ ?= ?)?(?:grader\.check|ok\.grade)\(\s*["']([^"'\n]+)["']\s*\);?[ \t]*$""", re.M
)
_MAGIC = re.compile(r"^([ \t]*)((?:\w[\w, ]{0,99}= ?)?[%!](?![= ]).*)", re.M)
_ASSIGNED = re.compile(r"^(?:(?:def|class) +(\w+)|(\w+) *=(?!=))", re.M)
_MASK = "pass  #magic#"
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


@dataclass(frozen=True)
class Cell:
    kind: str  # "code", "markdown" or "raw".
    text: str
    id: str = ""
    tags: tuple[str, ...] = ()
    grade_id: str = ""  # nbgrader's name for it.
    is_locked: bool = False
    attachments: Mapping[str, Any] = field(default_factory=dict)

    @property
    def is_code(self) -> bool:
        return self.kind == "code"

    @cached_property
    def questions(self) -> tuple[str, ...]:
        return tuple(tag.removeprefix(QUESTION) for tag in self.tags if tag.startswith(QUESTION))

    @cached_property
    def checks(self) -> tuple[str, ...]:
        """The questions that it checks."""
        return tuple(_CHECK.findall(self.text)) if self.is_code else ()

    @cached_property
    def names(self) -> set[str]:
        """Those that it plainly defines or assigns, even if it has a syntax error."""
        return {match[1] or match[2] for match in _ASSIGNED.finditer(self.text)} if self.is_code else set()

    @property
    def definitions(self) -> set[str]:
        """Those of its names that are only ever set by `def` or `class`."""
        return self.names - {match[2] for match in _ASSIGNED.finditer(self.text)}


def read_cells(data: bytes) -> list[Cell]:
    """nbformat raises many kinds of error for what is not a notebook."""
    return list(map(cell_of, read_notebook(data).cells))


def why_unreadable(error: Exception) -> str:
    """For bad JSON, nbformat quotes the file's start, and it is the cause that has the place."""
    return shorten(str(error.__cause__ or error), 200)


def cell_of(node: Mapping[str, Any]) -> Cell:
    metadata = _part(node, "metadata", dict)
    tags = [_tag(tag) for tag in _part(metadata, "tags", list) if isinstance(tag, str)]
    tags += [f"{QUESTION}{name}" for name in _part(_part(metadata, "otter", dict), "tests", list)]
    return Cell(
        str(node.get("cell_type")),
        "".join(node.get("source") or "").replace("\r\n", "\n"),
        _part(node, "id", str) or _part(metadata, "id", str),  # Colab keeps it among the metadata.
        tuple(dict.fromkeys(tags)),
        _part(_part(metadata, "nbgrader", dict), "grade_id", str),
        metadata.get("editable") is False,
        _part(node, "attachments", dict),
    )


def _part(node: Mapping[str, Any], key: str, kind: type) -> Any:
    return value if isinstance(value := node.get(key), kind) else kind()


def _tag(tag: str) -> str:
    """Only a question's name keeps its case."""
    word, colon, name = tag.partition(":")
    return f"{word.strip().lower()}{colon}{name.strip()}"


def write_cells(cells: Iterable[Cell]) -> str:
    """A notebook's text, laid out as Jupyter saves it."""
    notebook = {
        "cells": list(map(_node, cells)),
        "metadata": {"kernelspec": _KERNEL, "language_info": {"name": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, sort_keys=True) + "\n"


def _node(cell: Cell) -> dict[str, Any]:
    metadata: dict[str, Any] = {"tags": list(cell.tags)} if cell.tags else {}
    if cell.grade_id:
        metadata["nbgrader"] = {"grade_id": cell.grade_id}
    if cell.is_locked:
        metadata |= {"editable": False, "deletable": False}
    node = {"cell_type": cell.kind, "id": cell.id, "metadata": metadata, "source": cell.text.splitlines(True)}
    if cell.is_code:
        return node | {"execution_count": None, "outputs": []}
    return node | ({"attachments": cell.attachments} if cell.attachments else {})


def as_python(text: str) -> str | None:
    """A cell that Python can parse, line for line, with its magics masked. `as_cell` undoes it."""
    for python in (text, _MAGIC.sub(rf"\1{_MASK}\2", text)):
        with suppress(SyntaxError, ValueError):
            ast.parse(python)
            return python
    return None


def as_cell(python: str) -> str:
    return python.replace(_MASK, "")
