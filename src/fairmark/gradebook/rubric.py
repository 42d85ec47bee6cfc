"""A manual check's rubric. The grader starts it, and the marking app's copy rules from its first use."""

import hashlib

import msgspec
from msgspec.structs import replace

from fairmark.core.text import number
from fairmark.gradebook.roster import ManualCheck


class RubricItem(msgspec.Struct, frozen=True, omit_defaults=True):
    id: str
    text: str
    points: float
    is_level: bool = False  # An answer has at most one level, and any number of other items.


class Rubric(msgspec.Struct, frozen=True, omit_defaults=True):
    items: tuple[RubricItem, ...]
    counts_down: bool = False  # Whether marks start from the check's points, and not from 0.
    taken_over: dict[str, float] = {}  # The grader's items, as they were when they were copied.


def rubric_of(check: ManualCheck, stored: Rubric | None) -> Rubric:
    """The stored rubric, with any items that the grader has gained since."""
    if stored is None and not check.rubric:
        levels = {"Correct": 0.0, "Partly correct": -check.points / 2, "Wrong or missing": -check.points}
        return Rubric(tuple(_item(*level, is_level=True) for level in levels.items()), counts_down=True)
    rubric = stored or Rubric((), counts_down=all(points <= 0 for _, points in check.rubric))
    new = {text: points for text, points in check.rubric if text not in rubric.taken_over}
    known = {item.id for item in rubric.items}
    added = (_item(text, points) for text, points in new.items())
    items = (*rubric.items, *(item for item in added if item.id not in known))
    return replace(rubric, items=items, taken_over=rubric.taken_over | new)


def unfollowed_changes(check: ManualCheck, rubric: Rubric) -> list[str]:
    """A sentence for each item whose points the author has changed, and the markers have not."""
    items = {item.id: item for item in rubric.items}
    return [
        f"The grader now gives {number(points)} for {text!r} in {check.id}. "
        f"The marking app's {number(item.points)} counts until it is changed there."
        for text, points in check.rubric
        if (item := items.get(_item(text, points).id))
        and points not in (item.points, rubric.taken_over.get(text))
    ]


def _item(text: str, points: float, is_level: bool = False) -> RubricItem:
    return RubricItem(hashlib.sha256(text.encode()).hexdigest()[:8], text, points, is_level)
