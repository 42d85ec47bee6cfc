"""Short phrases for how a call or a top-level statement went wrong."""

import re
import signal

from fairmark.core.course import Limits
from fairmark.core.text import number, printable, shorten
from fairmark.sandbox.host.process import Ended


def error_text(kind: str, text: str) -> str:
    """Such as "KeyError: 'a'", less the addresses that differ from run to run."""
    text = shorten(re.sub(r" at 0x[0-9a-fA-F]+", "", text[:2000]), 400)
    return printable(f"{kind[:80]}: {text}" if text else kind[:80])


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
