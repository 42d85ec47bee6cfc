"""Finds what a student handed in for a check that a person marks."""

from base64 import b64decode
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from fairmark.core.names import folded
from fairmark.core.result import CheckResult
from fairmark.core.text import decode
from fairmark.submission import notebook
from fairmark.submission.cells.cell import cell_of
from fairmark.submission.kinds import is_code, may_hold_code

MAX_ANSWERS = 5
MAX_OUTPUTS = 20
IMAGES = {"png": "image/png", "jpg": "image/jpeg", "jpeg": "image/jpeg", "gif": "image/gif"}


class Answer(NamedTuple):
    name: str  # The file's path in the submission.
    kind: Literal["text", "markdown", "code", "image", "pdf", "other"]
    text: str = ""  # Of the first three kinds.
    data: bytes = b""  # Of the others.

    @property
    def media_type(self) -> str:
        other = "application/pdf" if self.kind == "pdf" else "application/octet-stream"
        return IMAGES[_ending(self.name)] if self.kind == "image" else other


def answers_of(check: CheckResult, files: Mapping[str, bytes], sources: Collection[str] = ()) -> list[Answer]:
    """The answer to a manual check: its cells, if it is a question of a notebook, else as `answers_to`."""
    node = check.answer and read_notebook(files.get(check.answer.file, b""))
    if not (check.answer and node):
        return answers_to(check.target, files, sources)
    cells, answers = node.cells, []
    for number in check.answer.numbers:
        name, cell = f"{check.answer.file} cell {number}", cell_of(cells[number - 1])
        answers.append(Answer(name, "code" if cell.is_code else "markdown", cell.text))
        with suppress(AttributeError, TypeError, ValueError):  # Outputs may be anything.
            answers += _shown_by(name, cells[number - 1])
    return answers


def _shown_by(name: str, cell: Any) -> Iterator[Answer]:
    """A cell's saved outputs, and the pictures that were pasted into it."""
    bundles = [output.get("data") or {"text/plain": output.get("text")} for output in cell.get("outputs", ())]
    for bundle in [*bundles, *cell.get("attachments", {}).values()][:MAX_OUTPUTS]:
        if ending := next((ending for ending, kind in IMAGES.items() if kind in bundle), ""):
            yield Answer(
                f"{name}, as saved.{ending}", "image", data=b64decode("".join(bundle[IMAGES[ending]]))
            )
        elif text := "".join(bundle.get("text/plain") or ""):
            yield Answer(f"{name}, as saved", "text", text)


def answers_to(target: str, files: Mapping[str, bytes], sources: Collection[str] = ()) -> list[Answer]:
    """The answer to a manual check of `target`, in as many parts as it has. `sources` were graded.

    It is the file of that name, or else of nearly that name, such as `Answers (1).md` for `answers.txt`.
    Without one, it is the graded code if the target is code, and otherwise the notebooks' Markdown.
    """
    paths = sorted(files, key=lambda path: (path.count("/"), path))
    named = [path for path in paths if f"/{path}".endswith(f"/{target}")][:1]
    wants_code = is_code(target) or target.isidentifier()
    alike = [path for path in paths if _stem(path) == _stem(target) and is_code(path) == wants_code]
    chosen = named or [path for path in alike if is_code(path) or not may_hold_code(path)]
    if wants_code:
        chosen = chosen or [path for path in sources if path in files]
    answers = [read_answer(path, files[path]) for path in chosen[:MAX_ANSWERS]]
    if wants_code or any(answer.data or answer.text.strip() for answer in answers):
        return answers
    notebooks = [path for path in paths if path.lower().endswith(".ipynb")][:MAX_ANSWERS]
    written = (Answer(path, "markdown", _markdown(files[path])) for path in notebooks)
    return [answer for answer in written if answer.text] or answers


def read_answer(path: str, data: bytes) -> Answer:
    ending = _ending(path)
    if b"%PDF-" in data[:1024] and (ending == "pdf" or data.startswith(b"%PDF-")):
        return Answer(path, "pdf", data=data)
    if ending in IMAGES:
        return Answer(path, "image", data=data)
    if cells := ending == "ipynb" and notebook_cells(data):
        fence = "`" * 8
        parts = (text if kind == "markdown" else f"{fence}\n{text}\n{fence}" for _, kind, text in cells)
        return Answer(path, "markdown", "\n\n".join(parts))
    text = file_text(data)
    if "\0" in text:
        return Answer(path, "other", data=data)
    return Answer(
        path, "markdown" if ending in ("md", "markdown") else "code" if is_code(path) else "text", text
    )


def file_text(data: bytes) -> str:
    """A file's text, in whatever encoding, with every line ending in a line feed."""
    return decode(data).text.replace("\r\n", "\n").replace("\r", "\n")


def _markdown(data: bytes) -> str:
    return "\n\n".join(text for _, kind, text in notebook_cells(data) if kind == "markdown").strip()


def _ending(path: str) -> str:
    return path.rpartition(".")[2].lower()


def _stem(path: str) -> str:
    """A file's name, less its ending and the number that a browser gives a second copy."""
    return folded(path.rpartition("/")[2].partition(".")[0].partition("(")[0].strip())


def notebook_cells(data: bytes) -> list[tuple[int, str, str]]:
    """Each cell's position from 1, its type and its text. There are none in what is not a notebook."""
    with suppress(AttributeError, TypeError):
        cells = enumerate(read_notebook(data).cells, 1)
        return [(number, cell.cell_type, "".join(cell.source)) for number, cell in cells]
    return []


def read_notebook(data: bytes) -> Any:
    """nbformat's node, in version 4, or None."""
    with suppress(Exception):  # nbformat raises many kinds.
        return notebook.read_notebook(data)
    return None
