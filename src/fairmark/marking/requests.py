"""What the browser may ask to have changed."""

from typing import Annotated, Literal

import msgspec

from fairmark.gradebook.remarks import Comment

MAX_TEXT = 10_000
Text = Annotated[str, msgspec.Meta(max_length=MAX_TEXT)]
Name = Annotated[str, msgspec.Meta(min_length=1, max_length=100)]


class _Edit(msgspec.Struct, tag_field="do", tag=True):
    pass


class Give(_Edit):
    item: str
    is_given: bool


class SetPoints(_Edit):
    points: Text  # As typed. For the whole grade it may be `excused`.
    reason: Text = ""


class Clear(_Edit):
    """Take the mark away, and leave the comments."""


class Keep(_Edit):
    """Let a mark for earlier work stand for this work."""


class Settle(_Edit):
    use: Literal["app", "sheet"]
    sheet: Text  # The sheet's mark, as the marker saw it.


class Release(_Edit):
    """Let held work's score stand."""


class AddComment(_Edit):
    comment: Comment  # It is pinned in the first student's work.


class RemoveComment(_Edit):
    text: Text
    quote: Text = ""


class SaveItem(_Edit):
    id: Name  # A new one adds an item.
    text: Text
    points: Text


class RemoveItem(_Edit):
    id: Name


class TurnRubric(_Edit):
    """Count up from 0 and not down from full marks, or the other way."""


class Undo(_Edit):
    pass


MarkEdit = Give | SetPoints | Clear | Keep | Settle | Release | AddComment | RemoveComment
RubricEdit = SaveItem | RemoveItem | TurnRubric


class Request(msgspec.Struct):
    """One visit from a window: it says where it is, may bring an edit, and is told what has changed."""

    marker: Name
    window: Name
    question: str
    stamp: str = ""  # These two say how current the window's rows are.
    version: int = 0
    at: str = ""  # The student on the screen.
    edit: MarkEdit | RubricEdit | Undo | None = None
    students: dict[str, str] = {}  # Whom the edit is for, each with the work that was on the screen.
    seen: int = 0  # The version that was on the screen when the edit was made.
