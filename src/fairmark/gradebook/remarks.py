"""What markers say to a student about one check, or about the whole grade."""

import msgspec


class Item(msgspec.Struct, frozen=True):
    """A line of a rubric."""

    text: str
    points: float  # Below 0 for a deduction.


class Comment(msgspec.Struct, frozen=True, omit_defaults=True):
    text: str
    file: str = ""  # Empty unless it is pinned.
    cell: int = 0  # In a notebook, from 1 among all cells. Lines are counted within it.
    line: int = 0
    page: int = 0  # In a PDF.
    quote: str = ""  # What the line said. It outlasts `line`, which is 0 once the work has changed.

    def unpinned(self) -> "Comment":
        """For work whose lines may say something else."""
        return Comment(self.text, self.file, quote=self.quote)


class Remarks(msgspec.Struct, frozen=True, omit_defaults=True):
    items: tuple[Item, ...] = ()
    counts_down: bool = False  # Whether the items start from full marks, and not from 0.
    adjustment: float = 0  # On top of the items.
    comments: tuple[Comment, ...] = ()
    reason: str = ""  # Why an automatic score, or the whole grade, was overridden.
