"""Puts together a notebook as it is in the editor: as it was last saved, with the cells run since."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from fairmark.submission.cells.cell import MAY_RAISE, Cell
from fairmark.submission.cells.work import HISTORY

MAX_HISTORY = 2000  # Cells.


class Run(msgspec.Struct):
    """One run of a cell, or its deletion, which leaves no text."""

    text: str
    id: str = ""  # If the editor tells the kernel.
    saved: int = 0  # Which version of the file was on the disk.
    raised: bool = False
    is_void: bool = False  # It was interrupted, or has a syntax error.


def as_it_is_now(saved: Sequence[Cell], version: int, runs: Sequence[Run]) -> tuple[list[Cell], bool]:
    """The cells, and whether the place of some is a guess."""
    cells = {cell.id or str(at): cell for at, cell in enumerate(saved)}
    known = set(cells)
    if known.isdisjoint(run.id for run in runs):
        return _history(runs), False
    order, new, last = list(cells), list[str](), ""
    for run in runs:
        if not run.id or run.saved != version:  # The file is newer, and has what became of the cell.
            continue
        cell = cells.get(run.id)
        cells[run.id] = replace(cell, kind="code", text=run.text) if cell else Cell("code", run.text, run.id)
        if run.id not in known:
            order = [name for name in order if name != run.id]
            new = [*(name for name in new if name != run.id), run.id]
        elif run.text:
            at = _place_of_new_cells(order, cells, last, run.id)
            order[at:at], new, last = new, [], run.id
    at = order.index(last) + 1 if last else len(order)
    order[at:at] = new
    order = [name for name in order if cells[name].text or cells[name] in saved]
    return [cells[name] for name in order], not known.issuperset(order)


def _place_of_new_cells(order: list[str], cells: dict[str, Cell], before: str, after: str) -> int:
    """A kernel is not told where a cell lies. It is taken to be above the cell that was run after it, unless
    that was back in an earlier question, and is not the check that it was written for."""
    first, second = order.index(before) if before else 0, order.index(after)
    went_back = any(cells[name].checks for name in order[second:first])
    return first + 1 if went_back and not cells[after].checks else second


def _history(runs: Sequence[Run]) -> list[Cell]:
    """With no way to tell which cell a run was of, all are repeated, which gives the kernel's own state."""
    kept = [run for run in runs if run.text.strip() and not run.is_void][-MAX_HISTORY:]
    return [Cell("code", run.text, tags=(HISTORY, *[MAY_RAISE] * run.raised)) for run in kept]
