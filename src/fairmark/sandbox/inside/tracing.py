"""Follows one call of a student's code line by line, and notes the variables that each line changes."""

import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from fairmark.sandbox.inside import agent, loader
from fairmark.sandbox.wire.kinds import kind_for
from fairmark.sandbox.wire.show import show

MAX_STEPS = 12  # That are shown: the first and the last ones, half each.
MAX_CHANGES = 3  # For one step.
MAX_LINES = 1000  # That are followed. Of a longer call, only the first steps are shown.
VALUE_WIDTH = 60
COMPARED_WIDTH = 300


class Traced(NamedTuple):
    file: str
    line: int
    changed: list[tuple[str, str]]
    skipped: int = 0  # How many steps are left out before it.
    is_cut: bool = False  # Those after it were too many to follow.


class _TooLong(BaseException):
    pass


class _Tracer:
    def __init__(self) -> None:
        self.steps: list[Traced] = []
        self.lines = 0
        # For each call that is under way: its variables when last seen, and the step that it is on.
        self.frames: dict[FrameType, tuple[dict[str, str], Traced | None]] = {}

    def on_call(self, frame: FrameType, event: str, value: object) -> Callable[..., Any] | None:
        code = frame.f_code
        if code.co_filename not in loader.own_files or code.co_name.startswith("<"):
            return None
        if not self.frames:  # Of many draws, it is the last that raised.
            self.steps = []
        self.frames[frame] = _variables(frame), None
        return self.on_line

    def on_line(self, frame: FrameType, event: str, value: object) -> Callable[..., Any]:
        if event not in ("line", "return") or frame not in self.frames:
            return self.on_line
        self.lines += 1
        if self.lines > MAX_LINES:
            raise _TooLong
        (before, step), now = self.frames.pop(frame), _variables(frame)
        if event == "line" and step and step.line == frame.f_lineno:  # A loop or comprehension on one line.
            self.frames[frame] = before, step
            return self.on_line
        if step:
            changed = [(name, text) for name, text in now.items() if before.get(name) != text]
            step.changed.extend((name, _short(text)) for name, text in changed[:MAX_CHANGES])
        if event == "line":
            self.steps.append(Traced(frame.f_code.co_filename, frame.f_lineno, []))
            self.frames[frame] = now, self.steps[-1]
        return self.on_line


def trace(requests: Sequence[bytes]) -> list[Traced]:
    """Answer the requests, and give the steps of the last."""
    for request in requests[:-1]:
        agent.answer(request)
    tracer = _Tracer()
    try:
        sys.settrace(tracer.on_call)
        agent.answer(requests[-1])
    finally:
        sys.settrace(None)
    steps, half = tracer.steps, MAX_STEPS // 2
    if tracer.lines > MAX_LINES:
        *first, last = steps[:MAX_STEPS]
        return [*first, last._replace(is_cut=True)]
    if len(steps) <= MAX_STEPS:
        return steps
    return [*steps[:half], steps[-half]._replace(skipped=len(steps) - MAX_STEPS), *steps[1 - half :]]


def _variables(frame: FrameType) -> dict[str, str]:
    shared = ((name, frame.f_globals.get(name)) for name in frame.f_code.co_names)
    values = {name: value for name, value in shared if isinstance(value, list | dict | set | int)}
    values |= frame.f_locals
    if "self" in values:
        attributes = getattr(values.pop("self"), "__dict__", {})
        values |= {f"self.{name}": value for name, value in attributes.items()}
    return {
        name: _text(value)
        for name, value in values.items()
        if not isinstance(value, FunctionType | ModuleType)
    }


def _text(value: object) -> str:
    """Showing an iterator would use it up, and another object's text may hold its address."""
    with suppress(Exception):
        if (value is None or kind_for(type(value))) and not hasattr(value, "__next__"):  # type: ignore[arg-type]
            return re.sub(r" at 0x[0-9a-fA-F]+", "", show(value, COMPARED_WIDTH))
    return f"<{type(value).__name__}>"


def _short(text: str) -> str:
    """Both ends, since it is mostly the end of a list or a text that changes."""
    half = VALUE_WIDTH // 2
    return text if len(text) <= VALUE_WIDTH else f"{text[:half]} ... {text[-half:]}"
