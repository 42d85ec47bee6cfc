"""Notebooks written as text. `# %% TAG ...` starts a code cell, and `# %% md TAG ...` a Markdown one."""

import re
import textwrap
from dataclasses import replace

from fairmark.core.course import Course
from fairmark.submission.cells.cell import Cell, write_cells
from fairmark.submission.files import Submission


def cells_of(text):
    """The words `id=...`, `grade_id=...` and `locked` in a heading are no tags, but set those fields."""
    cells = []
    for heading, body in re.findall(r"^# %%(.*)\n((?:(?!# %%).*\n?)*)", textwrap.dedent(text), re.M):
        words = heading.split()
        fields = dict(word.split("=") for word in words if "=" in word)
        tags = tuple(word for word in words if "=" not in word and word not in ("md", "locked"))
        kind = "markdown" if "md" in words else "code"
        cells.append(Cell(kind, body.strip("\n"), tags=tags, is_locked="locked" in words, **fields))
    return cells


def notebook(cells):
    return write_cells(cells_of(cells) if isinstance(cells, str) else cells).encode()


def handed_in(cells, name="lab.ipynb"):
    return Submission({name: notebook(cells)})


def stripped(cells):
    """As an editor that keeps no metadata would save them."""
    return [Cell(cell.kind, cell.text) for cell in cells]


def edited(cells, **texts):
    """With new text in the cells that have these ids. None deletes one, and a list adds cells below it."""
    result = []
    for cell in cells:
        text = texts.get(cell.id, cell.text)
        if text is not None:
            first, *more = [text] if isinstance(text, str) else text
            result += [replace(cell, text=first), *(Cell("code", added) for added in more)]
    return result


def write_assignment(root, notebooks, checks="", toml=""):
    """An assignment `lab`. `notebooks` is the text of lab.ipynb, or that of several by their names."""
    notebooks = {"lab.ipynb": notebooks} if isinstance(notebooks, str) else notebooks
    files = {
        **{f"solutions/lab/{name}": notebook(text) for name, text in notebooks.items()},
        "graders/lab/test_lab.py": f"from fairmark import *\n{textwrap.dedent(checks)}".encode(),
        "graders/lab/assignment.toml": f'title = ""\npoints = 1\nfiles = {list(notebooks)}\n{toml}'.encode(),
        "stubs/lab/README.md": b"# lab\n",
    }
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return Course(root).assignment("lab")
