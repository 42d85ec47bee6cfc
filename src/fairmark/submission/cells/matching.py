"""Finds the starter's cells in a student's notebook, where cells may be added, deleted, moved or changed."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise

from fairmark.submission.cells.cell import ANSWER, Cell

Matches = dict[int, int]  # A cell's index in the starter: its index in the student's notebook.

LEAST_LIKENESS = 0.5
# An answer may keep nothing of its placeholder, so its place among the other cells counts for this much.
PLACE_ALONE = 0.25

_WORD = re.compile(r"\w+")
_KEYS: tuple[Callable[[Cell], object], ...] = (
    lambda cell: cell.id,
    lambda cell: cell.grade_id,
    lambda cell: cell.checks,
    lambda cell: cell.questions and (cell.is_code, cell.questions),
    # An untouched copy of an answer cell is no sign of where the answer is.
    lambda cell: ANSWER not in cell.tags and " ".join(cell.text.split()),
)


def certain_matches(starter: Sequence[Cell], cells: Sequence[Cell]) -> Matches:
    """The cells that share a name or a text with no other, in whatever order."""
    matches: Matches = {}
    for key in _KEYS:
        taken = set(matches.values())
        theirs = _unique({at: key(cell) for at, cell in enumerate(cells) if at not in taken})
        ours = _unique({at: key(cell) for at, cell in enumerate(starter) if at not in matches})
        matches |= {at: theirs[name] for name, at in ours.items() if name in theirs}
    return matches


def _unique(keys: dict[int, object]) -> dict[object, int]:
    counts = Counter(keys.values())
    return {key: at for at, key in keys.items() if key and counts[key] == 1}


def all_matches(starter: Sequence[Cell], cells: Sequence[Cell], certain: Matches) -> Matches:
    """Between the certain matches that are in order, the other cells are paired by likeness, in order."""
    matches, taken = dict(certain), set(certain.values())
    anchors = [(-1, -1), *_longest_in_order(certain), (len(starter), len(cells))]
    for (start, their_start), (stop, their_stop) in pairwise(anchors):
        ours = [at for at in range(start + 1, stop) if at not in certain]
        theirs = [at for at in range(their_start + 1, their_stop) if at not in taken]
        if ours and theirs:
            pairs = _paired([starter[at] for at in ours], [cells[at] for at in theirs])
            matches |= {ours[row]: theirs[column] for row, column in pairs}
    return matches


def _longest_in_order(matches: Matches) -> list[tuple[int, int]]:
    chains: list[list[tuple[int, int]]] = []  # Of each length, the one that ends earliest.
    for pair in sorted(matches.items()):
        length = bisect_left(chains, pair[1], key=lambda chain: chain[-1][1])
        chains[length : length + 1] = [[*(chains[length - 1] if length else ()), pair]]
    return chains[-1] if chains else []


def _paired(ours: Sequence[Cell], theirs: Sequence[Cell]) -> list[tuple[int, int]]:
    """The pairing that keeps both orders and has the greatest total likeness."""
    their_words = [set(_WORD.findall(cell.text)) for cell in theirs]
    best = [[0.0] * (len(theirs) + 1)]
    for cell in ours:
        words, above, row = set(_WORD.findall(cell.text)), best[-1], [0.0]
        for at, other in enumerate(theirs):
            gain = _likeness(cell, words, their_words[at]) if _may_be(cell, other) else 0
            row.append(max(row[-1], above[at + 1], above[at] + gain))
        best.append(row)
    pairs, down, across = [], len(ours), len(theirs)
    while down and across:
        if best[down][across] == best[down][across - 1]:
            across -= 1
        elif best[down][across] == best[down - 1][across]:
            down -= 1
        else:
            down, across = down - 1, across - 1
            pairs.append((down, across))
    return pairs


def _may_be(cell: Cell, other: Cell) -> bool:
    is_renamed = cell.grade_id and other.grade_id and cell.grade_id != other.grade_id
    return cell.is_code == other.is_code and not is_renamed and cell.checks == other.checks


def _likeness(cell: Cell, words: set[str], others: set[str]) -> float:
    shared = len(words & others)
    if ANSWER in cell.tags:
        return PLACE_ALONE + shared / (len(words) + 1)
    likeness = shared / max(len(words) + len(others) - shared, 1)
    return likeness if likeness >= LEAST_LIKENESS else 0
