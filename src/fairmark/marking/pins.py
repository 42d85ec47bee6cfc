"""Ties a comment to a line by what the line says, so that it can be found again in other work."""

from collections.abc import Mapping

from msgspec.structs import replace

from fairmark.core.errors import FairmarkError
from fairmark.core.text import shorten
from fairmark.gradebook.remarks import Comment
from fairmark.submission.answers import file_text, notebook_cells

MAX_QUOTE = 300


def pinned(comment: Comment, files: Mapping[str, bytes]) -> Comment:
    """The comment, with the text of its line."""
    if comment.file not in files:
        raise FairmarkError("The comment's file is not in this work.")
    if not comment.line:
        return Comment(comment.text, comment.file, page=max(0, comment.page))
    lines = _lines(comment.file, files[comment.file])
    if (comment.cell, comment.line) not in lines:
        raise FairmarkError(f"There is no line {comment.line} to pin the comment to.")
    return replace(comment, page=0, quote=lines[comment.cell, comment.line])


def pinned_again(comment: Comment, files: Mapping[str, bytes]) -> Comment | None:
    """The comment on the nearest line that says the same, in a file of the same name, if there is one."""
    name = comment.file.rpartition("/")[2]
    places = [
        (path != comment.file, abs(cell - comment.cell), abs(line - comment.line), path, cell, line)
        for path, data in files.items()
        if comment.quote and path.rpartition("/")[2] == name
        for (cell, line), text in _lines(path, data).items()
        if text == comment.quote
    ]
    if not places:
        return None
    path, cell, line = min(places)[3:]
    return replace(comment, file=path, cell=cell, line=line)


def _lines(name: str, data: bytes) -> dict[tuple[int, int], str]:
    """By cell and line."""
    cells = notebook_cells(data) if ".ipynb" in name.lower() else []
    texts = [(cell, text) for cell, _, text in cells] or [(0, file_text(data))]
    return {
        (cell, line): shorten(words.strip(), MAX_QUOTE)
        for cell, text in texts
        for line, words in enumerate(text.split("\n"), 1)
    }
