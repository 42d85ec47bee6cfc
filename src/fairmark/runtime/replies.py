"""Checks the form of a sandbox's replies, and puts into words how a call went wrong."""

import re
import signal
from typing import Any, NamedTuple

from fairmark.core.course import Limits
from fairmark.core.text import number, shorten
from fairmark.sandbox.host.process import Ended
from fairmark.sandbox.wire.decode import MakeHandle, decode
from fairmark.sandbox.wire.kind import Garbled

_ERROR = [str, str, str, int, int]
_BODIES: dict[str, type | list[type]] = {
    "value": object,
    "large": str,
    "statement": int,
    "printed": int,
    "skipped": [int, str, str],
    "line": [str, int],
    **dict.fromkeys(("raised", "absent", "memory", "disk"), _ERROR),
}


class Reply(NamedTuple):
    kind: str
    body: Any
    printed: str
    seconds: float


def read_reply(data: bytes, make_handle: MakeHandle = lambda number, kinds: None) -> Reply:
    parts = decode(data, make_handle)
    if type(parts) is list and len(parts) == 4 and type(parts[0]) is str and type(parts[2]) is str:
        form = _BODIES.get(parts[0])
        if form is object or (form and has_form(parts[1], form)):
            return Reply(*parts)
    raise Garbled("it is not in the form of a reply")


def is_error(value: object) -> bool:
    return has_form(value, _ERROR)


def has_form(value: object, form: type | list[type]) -> bool:
    if isinstance(form, list):
        return type(value) is list and list(map(type, value)) == form
    return type(value) is form


def error_text(kind: str, text: str) -> str:
    """Such as "KeyError: 'a'", less the addresses that differ from run to run."""
    text = shorten(re.sub(r" at 0x[0-9a-fA-F]+", "", text[:2000]), 400)
    return f"{kind[:80]}: {text}" if text else kind[:80]


def what_it_did(kind: str, text: str) -> str:
    if kind == "EOFError" and "reading a line" in text:
        return "calls input()"
    return "calls exit()" if kind == "SystemExit" else f"raised {error_text(kind, text)}"


def how_it_ended(ended: Ended, limits: Limits) -> str:
    if ended.cause == "crash" and ended.status < 0:
        return f"crashed Python ({signal.strsignal(-ended.status) or 'a signal'})"
    return {
        "time": "ran past the time limit",
        "memory": f"used more than the memory limit of {number(limits.memory_mb)} MB",
        "disk": f"wrote more than the disk limit of {number(limits.disk_mb)} MB, or too many files",
        "processes": "started more threads or processes than the limit",
        "crash": f"ended Python (exit status {ended.status})",
        "garbled": "interfered with the grader's connection",
    }[ended.cause]
