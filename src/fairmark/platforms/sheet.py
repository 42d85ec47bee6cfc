"""Delimited text as spreadsheets save it. It is written back with only the cells that were set changed."""

import codecs
import csv
import io
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from pathlib import Path
from typing import Literal

from fairmark.core.errors import FairmarkError
from fairmark.core.text import decode

MAX_BYTES = 100 * 2**20
MAX_ROWS_ABOVE_HEADER = 30

# The start of a formula, also where a spreadsheet set to another delimiter would start a cell.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=\s*[=+\-@])")


def as_text(cell: str) -> str:
    """The cell with an apostrophe before anything that a spreadsheet would run."""
    return _FORMULA.sub("'", cell)


def label(cell: str) -> str:
    """A header or a name, less differences of case, width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", cell).split()).casefold()


def words(text: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", label(text))


def parse_number(text: str) -> Decimal:
    """A number with a decimal point or comma. The text of the ValueError completes a sentence about it."""
    text = text.replace("\N{FULLWIDTH FULL STOP}", ".")
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"could be {text.replace(',', '')} or {text.replace(',', '.')}; write one of those")
    if not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d\d?)?", text):
        raise ValueError("is not a number")
    return Decimal(text.replace(",", "."))


@dataclass(slots=True)
class Row:
    cells: list[str]
    line: int = 0
    text: str | None = None  # As it was read, until a cell is set.

    def __getitem__(self, column: int | None) -> str:
        return self.cells[column].strip() if column is not None and column < len(self.cells) else ""

    def __setitem__(self, column: int, value: str) -> None:
        self.cells += [""] * (column + 1 - len(self.cells))
        self.cells[column], self.text = value, None


@dataclass
class Sheet:
    header: Row
    rows: list[Row] = field(default_factory=list)
    above: list[Row] = field(default_factory=list)  # Titles and the like.
    delimiter: str = ","
    quote_all: bool = False
    newline: str = "\r\n"
    encoding: str = "utf-8"
    bom: bytes = b""

    def columns(self, *names: str) -> list[int]:
        wanted = [label(name) for name in names]
        return [index for index, cell in enumerate(self.header.cells) if label(cell) in wanted]

    def column(self, *names: str) -> int | None:
        return next(iter(self.columns(*names)), None)

    def overflow(self, row: Row) -> str:
        """A complaint if the row is wider than the header, as its cells may be under the wrong headings."""
        if not "".join(row.cells[len(self.header.cells) :]).strip():
            return ""
        return f"It has more cells than the header. Put quotes around a cell that holds {self.delimiter!r}."

    def to_bytes(self) -> bytes:
        text = io.StringIO(newline="")
        quoting: Literal[0, 1] = csv.QUOTE_ALL if self.quote_all else csv.QUOTE_MINIMAL
        for row in (*self.above, self.header, *self.rows):
            if row.text is None:
                # With any other terminator, csv would leave some line breaks in cells unquoted.
                line = io.StringIO(newline="")
                csv.writer(line, delimiter=self.delimiter, quoting=quoting).writerow(row.cells)
                text.write(line.getvalue().removesuffix("\r\n") + self.newline)
            else:
                text.write(row.text if row.text.endswith(("\r", "\n")) else row.text + self.newline)
        try:
            return self.bom + text.getvalue().encode(self.encoding)
        except UnicodeEncodeError:  # A new name has letters that the sheet's code page lacks.
            return codecs.BOM_UTF8 + text.getvalue().encode()


def read_sheet(path: Path, is_header: Callable[[list[str]], bool], header: str) -> Sheet:
    """Read the sheet whose header is the first row with labels that pass `is_header`, or as `header` says."""
    if path.stat().st_size > MAX_BYTES:
        raise FairmarkError(f"{path} is larger than {MAX_BYTES // 2**20} MB, the limit for a sheet.")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise FairmarkError(f"{path} is a workbook or a zip. Save the sheet as CSV UTF-8.")
    decoded = decode(data)
    if "\0" in decoded.text or decoded.is_damaged:
        raise FairmarkError(f"{path} is not text in a known encoding. Save the sheet as CSV UTF-8.")
    lines = list(io.StringIO(decoded.text, newline=""))
    csv.field_size_limit(MAX_BYTES)  # A Moodle worksheet can hold a whole essay in a cell.
    for delimiter in ",;\t|":
        top = islice(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), MAX_ROWS_ABOVE_HEADER)
        for index, cells in enumerate(top):
            if len(cells) > 1 and is_header([label(cell) for cell in cells]):
                rows = _read_rows(path, lines, delimiter, index)
                as_saved = rows[index].text or ""
                return Sheet(
                    rows[index],
                    rows[index + 1 :],
                    rows[:index],
                    delimiter,
                    quote_all=as_saved.count('"') >= 2 * len(cells),
                    newline=as_saved[len(as_saved.rstrip("\r\n")) :] or "\r\n",
                    encoding=decoded.encoding,
                    bom=decoded.bom,
                )
    raise FairmarkError(f"{path} has no header row with {header}.")


def _read_rows(path: Path, lines: list[str], delimiter: str, header: int) -> list[Row]:
    rows: list[Row] = []
    is_spaced = any(f'{delimiter} "' in line for line in lines) and f"{delimiter} " in lines[header]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    start = 0
    try:
        for cells in reader:
            rows.append(Row(cells, start + 1, "".join(lines[start : reader.line_num])))
            start = reader.line_num
    except csv.Error:
        # To read on would put the following students' rows into one cell.
        raise FairmarkError(f"{path} line {start + 1}: A quote is not closed, or not doubled.") from None
    return rows
