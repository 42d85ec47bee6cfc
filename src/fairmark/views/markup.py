"""Turns what people wrote into HTML that holds no markup of theirs, and loads and runs nothing."""

import html
import re
from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING, Any
from xml.etree.ElementTree import Element

from markupsafe import Markup, escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_CHARACTERS = 100_000  # Of one file.
MAX_FORMULA = 3000
MAX_SCANNED = 2_000_000  # Lines. The parser may read to the end for each formula that is left open.
# Macros can grow without bound, and so can these that repeat their argument.
_EXPANDS = re.compile(r"\\(?:def|(?:re)?new(?:command|environment)|DeclareMathOperator|sideset)(?![A-Za-z])")
CUT = "\n[The rest is not shown.]"
# MathML has others, such as `href` and `style`, that LaTeX can set.
_MATH_ATTRIBUTES = {"display", "displaystyle", "mathvariant", "stretchy", "fence", "form", "accent"}
_MATH_ATTRIBUTES |= {"linethickness", "columnalign", "movablelimits"}


def clipped(text: str, limit: int = MAX_CHARACTERS) -> str:
    return text if len(text) <= limit else text[:limit] + CUT


def listing(text: str, marked: Collection[int] = (), prefix: str = "", limit: int = MAX_CHARACTERS) -> Markup:
    """Code as numbered lines that wrap. A marked line stands out, with `prefix` and its number as id."""
    lines = str(escape(clipped(text, limit).rstrip())).split("\n")
    starts = ["<span>"] * len(lines)
    for number in marked:
        if 0 < number <= len(lines):
            starts[number - 1] = f'<span class="marked" id="{escape(prefix)}{number}">'
    return Markup(
        '<pre class="listing">' + "\n</span>".join(map(str.__add__, starts, lines)) + "</span></pre>"
    )


def markdown(text: str) -> Markup:
    """Markdown, with its maths as MathML. HTML, links and images stay as they were typed.

    Each block has its first line's number as `data-line`. What would take too long is given as a listing.
    """
    parser, text = _parser(), clipped(text)
    if (text.count("$$") + text.count("\\begin")) * (text.count("\n") + text.count("\r")) > MAX_SCANNED:
        return listing(text)
    tokens = parser.parse(text)
    for token in tokens:
        if token.map and token.nesting >= 0:
            token.attrs["data-line"] = token.map[0] + 1
        token.attrs.pop("style", None)  # A cell's alignment, which the pages' policy forbids.
        if token.type.startswith("heading"):
            token.tag = "h4"  # Below the page's own headings.
    return Markup(parser.renderer.render(tokens, parser.options, {}))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.amsmath import amsmath_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    def formula(_: Any, tokens: Any, index: int, *rest: Any) -> str:
        return _formula(tokens[index].content, "inline" if tokens[index].type == "math_inline" else "block")

    parser = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference"])
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    parser.use(amsmath_plugin)
    parser.block.ruler.before("math_block", "formula_starts", _formula_starts, {"alt": ["paragraph"]})
    for rule in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(rule, formula)
    return parser


def _formula_starts(state: Any, line: int, _: int, is_asking: bool) -> bool:
    """Ends a paragraph where a displayed formula starts, so that its lines are not read as Markdown."""
    start = state.bMarks[line] + state.tShift[line]
    is_marker = is_asking and state.src.startswith("$$", start)
    return bool(is_marker and state.src.count("$$", state.bMarks[state.line], start) % 2 == 0)


def _formula(latex: str, display: str) -> str:
    from latex2mathml.converter import convert_to_element

    as_typed = f"<code>{html.escape(latex)}</code>"
    if len(latex) > MAX_FORMULA or _EXPANDS.search(latex):
        return as_typed
    try:
        return _mathml(convert_to_element(latex, display=display))
    except Exception:  # The converter raises many kinds.
        return as_typed


def _mathml(element: Element) -> str:
    """The converter's own output leaves the text inside a formula unescaped."""
    kept = (f' {key}="{html.escape(value)}"' for key, value in element.items() if key in _MATH_ATTRIBUTES)
    text = html.escape(html.unescape(element.text or ""))
    has_lines = element.tag == "mrow" and any(child.get("linebreak") for child in element)
    inner = _lines(element) if has_lines else "".join(map(_mathml, element))
    return f"<{element.tag}{''.join(kept)}>{text}{inner}</{element.tag}>"


def _lines(element: Element) -> str:
    """Browsers ignore a break in a formula, and would run its lines together. A table keeps them apart."""
    parts = (
        "</mtd></mtr><mtr><mtd>"
        if child.get("linebreak")
        else "</mtd><mtd>"
        if child.text == "&"
        else _mathml(child)
        for child in element
    )
    return f'<mtable displaystyle="true"><mtr><mtd>{"".join(parts)}</mtd></mtr></mtable>'
