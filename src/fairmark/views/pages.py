"""What the HTML pages share: escaping, styles, and a policy that lets nothing else load or run."""

import base64
import hashlib
from collections.abc import Callable
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from markupsafe import Markup

from fairmark.core.text import number, plural, printable
from fairmark.views.lines import trace_lines
from fairmark.views.markup import clipped, listing, markdown
from fairmark.views.wording import brief, message

if TYPE_CHECKING:
    import jinja2

TEMPLATES = Path(__file__).with_name("templates")


def environment(*folders: Path) -> "jinja2.Environment":
    """Finds templates in `folders`, then among the shared ones: `page.html` and `macros.html`."""
    import jinja2

    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader([*folders, TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    jinja.filters |= {"number": _number, "percent": _percent, "plural": plural, "quote": quote}
    jinja.filters |= {"base64": _base64, "clipped": clipped, "listing": listing, "markdown": markdown}
    jinja.filters |= {"brief": brief, "message": message, "moment": _moment, "trace_lines": trace_lines}
    return jinja


@cache
def _shared() -> "jinja2.Environment":
    return environment()


def fragment(name: str) -> Callable[..., str]:
    """Renders `name.html`, which is a part of a page."""
    return _shared().get_template(f"{name}.html").render


@cache
def template(name: str) -> Callable[..., bytes]:
    """Renders `name.html` as one file, with `name.css`, and `name.js` if there is one, inside it."""
    style = _asset("page.css") + _asset(f"{name}.css")
    script = _asset(f"{name}.js") if (TEMPLATES / f"{name}.js").exists() else ""
    policy = (
        f"default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src {_hash(style)}"
    )
    assets = {
        "style": Markup(style),
        "script": Markup(script),
        "policy": Markup(policy + (f"; script-src {_hash(script)}" if script else "")),
    }
    page = fragment(name)

    def render(**values: Any) -> bytes:
        text = page(values | assets)
        # The test is far quicker than the search, and few pages fail it.
        is_plain = text.isascii() and not text.encode().translate(None, _PLAIN)
        return (text if is_plain else printable(text)).encode()

    return render


_PLAIN = b"\t\n" + bytes(range(32, 127))


def _asset(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return f"'sha256-{_base64(hashlib.sha256(text.encode()).digest())}'"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _number(value: float | None) -> str:
    return "" if value is None else number(value)


def _moment(moment: datetime) -> str:
    return f"{moment.day} {moment:%b %Y, %H:%M %Z}"


def _percent(share: float) -> str:
    """Whole percents, except that nearly none or nearly all is not shown as none or all."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"
