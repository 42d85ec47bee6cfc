"""Small helpers for text that people will read."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

# Control characters other than tab and newline, direction overrides, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Decoded(NamedTuple):
    text: str
    encoding: str
    bom: bytes  # The byte order mark, which is not in the text.
    is_damaged: bool  # Some bytes fit no encoding, and were replaced.


def decode(data: bytes, legacy: str = "windows-1252") -> Decoded:
    """A file's text, by its byte order mark, else as UTF-8, else in the `legacy` code page."""
    import logging

    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # It would print a warning, even for an empty file.
    read = UnicodeDammit(data, user_encodings=["utf-8", legacy])
    text, bom = read.unicode_markup or "", data[: len(data) - len(read.detector.markup)]
    return Decoded(
        text, read.original_encoding or "utf-8", bom, bool(text) and read.contains_replacement_characters
    )


def printable(text: str) -> str:
    """The text with whatever a terminal would obey, or UTF-8 cannot hold, written as an escape."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def shorten(text: str, limit: int) -> str:
    """The text, less its middle if it is longer than `limit`."""
    if len(text) <= limit:
        return text
    return f"{text[: limit * 3 // 4]} ... {text[-(limit // 4) :]}"


def number(points: float) -> str:
    """Points as people write them: 4, 0.5, 12.25."""
    return f"{points:.10g}"


def exact(points: float) -> Decimal:
    """Points as they were written."""
    return Decimal(repr(points))


def exact_sum(points: Iterable[float]) -> float:
    """The sum of points as they were written, so that ten of 0.1 make 1."""
    return float(sum(map(exact, points)))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
