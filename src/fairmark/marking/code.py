"""Python as numbered, coloured lines."""

import re

from markupsafe import Markup, escape
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, String

from fairmark.core.names import same_name
from fairmark.views.markup import clipped

_COLOURS = {
    Comment: "remark",
    String: "string",
    Number: "number",
    Keyword: "keyword",
    Name.Function: "defined",
}
_DEFINITION = re.compile(r"([ \t]*)(?:async +)?(?:def|class) +(\w+)")


def highlighted(code: str, first: int = 1) -> Markup:
    """Each line has its number, counted from `first`, as `data-line`."""
    lines = [""]
    for _, token, text in PythonLexer().get_tokens_unprocessed(clipped(code).rstrip()):
        colour = next((_COLOURS[kind] for kind in token.split() if kind in _COLOURS), "")
        for index, part in enumerate(str(escape(text)).split("\n")):
            if index:
                lines.append("")
            lines[-1] += f'<i class="{colour}">{part}</i>' if colour and part else part
    spans = (f'<span data-line="{number}">{line}\n</span>' for number, line in enumerate(lines, first))
    return Markup(f'<pre class="listing">{"".join(spans)}</pre>')


def excerpts(code: str, name: str, line: int = 0) -> list[Markup]:
    """The definitions of this name, and the function that holds this line. The code need not parse."""
    lines = clipped(code).split("\n")
    spans = [
        (start, _end(lines, start, len(match[1])), match)
        for start, text in enumerate(lines)
        if (match := _DEFINITION.match(text)) and len(match[1]) <= 8  # So that deep nesting takes no time.
    ]
    chosen = [(start, end) for start, end, match in spans if same_name(match[2], name)]
    if line and not any(start < line <= end for start, end in chosen):
        around = [(start, end) for start, end, _ in spans if start < line <= end]
        chosen += around[-1:] or [(max(0, line - 3), line + 2)]
    return [highlighted("\n".join(lines[start:end]), start + 1) for start, end in sorted(chosen)[:10]]


def _end(lines: list[str], start: int, indent: int) -> int:
    for index in range(start + 1, len(lines)):
        text = lines[index].lstrip()
        if text and not text.startswith(("#", ")")) and len(lines[index]) - len(text) <= indent:
            return index
    return len(lines)
