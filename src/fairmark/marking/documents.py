"""Lays a student's file out as blocks that the answer's template shows."""

import base64
import hashlib
import re
import subprocess
import sys
import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import unquote

import msgspec
from markupsafe import Markup

from fairmark.core.result import Location
from fairmark.core.text import shorten
from fairmark.marking import convert
from fairmark.marking.code import excerpts, highlighted
from fairmark.marking.convert import Converted
from fairmark.submission.answers import file_text, notebook_cells, read_answer, read_notebook
from fairmark.views.markup import listing, markdown

PAGES_AT_ONCE = 3
MAX_PAGES = 300
MAX_CELLS = 1000
MAX_OUTPUT = 5000  # Characters.
MAX_PICTURES = 30  # That a text names.
CONVERSIONS_KEPT = 60
PICTURES = {"png": "png", "jpg": "jpeg", "jpeg": "jpeg", "gif": "gif", "webp": "webp", "svg": "svg+xml"}
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


@dataclass
class Block:
    kind: Literal["code", "text", "markdown", "html", "output", "picture", "page", "notice"]
    content: str = ""  # HTML as `Markup`, plain text, or a picture's address. A later page has none.
    cell: int = 0
    page: int = 0


@dataclass
class Document:
    name: str
    blocks: list[Block] = field(default_factory=list)
    is_whole: bool = True
    suspect: Location | None = None  # The line that a repair changes.


class Converter:
    """Runs `convert`, and remembers its latest results."""

    def __init__(self) -> None:
        self._kept: OrderedDict[tuple[object, ...], Converted] = OrderedDict()
        self._lock, self._places = threading.Lock(), threading.Semaphore(2)

    def __call__(self, data: bytes, *words: object) -> Converted:
        key = (hashlib.sha256(data).digest(), *words)
        if known := self._kept.get(key):
            return known
        with self._places:
            converted = self._kept.get(key) or _convert(data, words)
        with self._lock:
            self._kept[key] = converted
            if len(self._kept) > CONVERSIONS_KEPT:
                self._kept.popitem(last=False)
        return converted

    def pages(self, data: bytes, number: int) -> tuple[Converted, dict[int, bytes]]:
        """A few pages of a PDF, by number. This one is among them, if it exists."""
        first = max(0, number - 1) // PAGES_AT_ONCE * PAGES_AT_ONCE
        converted = self(data, "pdf", first, PAGES_AT_ONCE)
        return converted, dict(enumerate(converted.pages, first + 1))


def _convert(data: bytes, words: tuple[object, ...]) -> Converted:
    command = [sys.executable, "-P", convert.__file__, *map(str, words)]
    try:
        done = subprocess.run(
            command, input=data, capture_output=True, timeout=3 * convert.SECONDS, check=True
        )
        return msgspec.msgpack.decode(done.stdout, type=Converted)
    except (subprocess.SubprocessError, msgspec.DecodeError):
        return Converted(problem="It takes too much time or memory, or it is damaged.")


def lay_out(
    name: str, files: Mapping[str, bytes], converter: Converter, cells: Collection[int] = (), page: int = 1
) -> Document:
    """With `cells`, only those of a notebook. Of a PDF, the pages around `page` come at once."""
    data, ending = files[name], name.rpartition(".")[2].lower()
    if ending in PICTURES:
        return Document(name, [_picture(ending, data)])
    if ".ipynb" in name.lower() and (notebook := read_notebook(data)):
        with suppress(AttributeError, KeyError, TypeError):  # It is shown as text, as it is not a notebook.
            return Document(name, list(_notebook(notebook, files, cells)), is_whole=not cells)
    answer = read_answer(name, data)
    if answer.kind == "pdf":
        return Document(name, _pdf(*converter.pages(data, page)))
    if ending == "docx":
        lacking = Block(
            "notice", "Word's equations and drawings are not shown here. Download the file to see any."
        )
        return Document(name, [lacking, _html(converter(data, "word"))])
    if ending in ("html", "htm"):
        return Document(name, [_html(converter(file_text(data).encode(), "html"))])
    if answer.kind == "other":
        return Document(
            name, [Block("notice", "This kind of file cannot be shown here. Download it to read it.")]
        )
    if not answer.text.strip():
        return Document(name, [Block("notice", "This file is empty.")])
    if answer.kind == "markdown" and ending != "ipynb":
        return Document(name, [Block("markdown", markdown(answer.text)), *named_pictures(answer.text, files)])
    if answer.kind == "code":
        return Document(name, [Block("code", highlighted(answer.text))])
    is_aligned = re.search(r"\S(?: {3,}|\t+)\S", answer.text[:20_000])  # Columns need letters of one width.
    return Document(name, [Block("code" if is_aligned else "text", listing(answer.text))])


def definitions(name: str, data: bytes, target: str, place: Location | None) -> Document:
    """Only the target's code in a file, and the code around the place, if that is in this file."""
    cells = notebook_cells(data) if ".ipynb" in name.lower() else []
    marked = {place.cell or 0: place.line} if place and place.file == name else {}
    blocks = [
        Block("code", excerpt, cell)
        for cell, kind, text in cells or [(0, "code", file_text(data))]
        if kind == "code"
        for excerpt in excerpts(text, target.rpartition(".")[2], marked.get(cell, 0))
    ]
    return Document(name, blocks, is_whole=False, suspect=place if marked else None)


def _pdf(converted: Converted, pictures: dict[int, bytes]) -> list[Block]:
    if converted.problem or not converted.page_count:
        return [_failure(converted)]
    blocks = [Block("page", page=page) for page in range(1, min(converted.page_count, MAX_PAGES) + 1)]
    for block in (each for each in blocks if each.page in pictures):
        block.content = _picture("jpeg", pictures[block.page]).content
    rest = Block("notice", f"Only the first {MAX_PAGES} pages are shown. Download the file for the rest.")
    return blocks + [rest] * (converted.page_count > MAX_PAGES)


def _html(converted: Converted) -> Block:
    return _failure(converted) if converted.problem else Block("html", Markup(converted.html))


def _failure(converted: Converted) -> Block:
    return Block(
        "notice", f"This file could not be shown. Download it to try it yourself. {converted.problem}"
    )


def _notebook(notebook: Any, files: Mapping[str, bytes], wanted: Collection[int]) -> Iterator[Block]:
    for number, cell in enumerate(notebook.cells, 1):
        if wanted and number not in wanted:
            continue
        if number > MAX_CELLS and not wanted:
            yield Block("notice", f"Only the first {MAX_CELLS:,} cells are shown.")
            return
        text = "".join(cell.source)
        if cell.cell_type == "markdown":
            yield Block("markdown", markdown(text), number)
            yield from named_pictures(text, files)
            for bundle in (cell.get("attachments") or {}).values():
                yield from _bundle(bundle)
        elif text.strip():
            yield Block("code", highlighted(text) if cell.cell_type == "code" else listing(text), number)
        printed = ""
        for output in cell.get("outputs") or ():
            if output.output_type == "stream":  # A long loop leaves hundreds of these.
                printed += "".join(output.text)
                continue
            yield from _output(printed)
            printed = ""
            if output.output_type == "error":
                yield from _output(f"{output.ename}: {output.evalue}")
            else:
                yield from _bundle(output.get("data") or {})
        yield from _output(printed)


def _bundle(data: Mapping[str, Any]) -> Iterator[Block]:
    """One of the forms in which a notebook holds an output."""
    for kind in ("png", "jpeg", "gif"):
        if encoded := data.get(f"image/{kind}"):
            yield Block("picture", f"data:image/{kind};base64,{''.join(''.join(encoded).split())}")
            return
    if drawing := data.get("image/svg+xml"):
        yield _picture("svg", "".join(drawing).encode(errors="replace"))
    elif prose := data.get("text/markdown") or data.get("text/latex"):
        yield Block("html", markdown("".join(prose)))
    else:
        yield from _output("".join(data.get("text/plain", "")))


def _output(text: str) -> Iterator[Block]:
    lines = (line.rstrip("\r").rpartition("\r")[2] for line in _TERMINAL_CODE.sub("", text).split("\n"))
    if shown := "\n".join(lines).strip("\n"):
        yield Block("output", shorten(shown, MAX_OUTPUT))


def named_pictures(text: str, files: Mapping[str, bytes]) -> list[Block]:
    """The student's own pictures that a text links to, in its order."""
    text = unquote(text)
    found = [
        (place, ending, data)
        for name, data in files.items()
        if (ending := name.rpartition(".")[2].lower()) in PICTURES
        and (place := text.find(name.rpartition("/")[2])) >= 0
    ]
    return [_picture(ending, data) for _, ending, data in sorted(found)[:MAX_PICTURES]]


def _picture(ending: str, data: bytes) -> Block:
    """As the source of an `img`, not even an SVG can run or load anything."""
    return Block("picture", f"data:image/{PICTURES[ending]};base64,{base64.b64encode(data).decode()}")
