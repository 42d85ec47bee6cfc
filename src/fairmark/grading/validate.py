"""Refuses a check that would not do what its author meant, and names the line."""

import inspect
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from fairmark.core.errors import GraderError
from fairmark.submission.starter import Starter

DEFAULTS = {"points": None, "hidden": False, "extra": False, "manual": False, "needs": (), "seconds": None}
DEFAULTS |= {"rubric": None}
_DECLARED = re.compile(r"^@(?:\w+\.)*check\(.*?^(?:async )?def (\w+)", re.MULTILINE | re.DOTALL)


def refuse_lost_checks(folder: Path) -> None:
    """pytest passes over these in silence, and their points would go missing."""
    for path in sorted(folder.rglob("*.py")):
        text, seen = path.read_text(encoding="utf-8", errors="replace"), set()
        for match in _DECLARED.finditer(text):
            name, problem = match[1], ""
            if not (path.name.startswith("test_") or path.stem.endswith("_test")):
                problem = "must be in a file named test_....py."
            elif not name.startswith("test"):
                problem = "must be named test_..., or pytest will not find it."
            elif name in seen:
                problem = "has the name of an earlier check, which it would replace."
            if problem:
                line = text.count("\n", 0, match.start(1)) + 1
                raise GraderError(f"{path} line {line}: {name} {problem}")
            seen.add(name)


def declaration_errors(item: Any, body: Any, starters: Sequence[Starter]) -> Iterator[str]:
    """What is wrong with a test's declaration. Only the first is sure to make sense."""
    marker = item.get_closest_marker("check")
    if not marker:
        yield "has no @check, so it would count for nothing."
    if item.cls or inspect.iscoroutinefunction(body) or inspect.isgeneratorfunction(body):
        yield "must be a plain function: not a method, and with no async or yield."
    if any(map(item.get_closest_marker, ("skip", "skipif", "xfail"))):
        yield "cannot be skipped."
    if not (body.__doc__ or "").strip():
        yield "needs a docstring, which is its title."
    options = DEFAULTS | marker.kwargs
    if not _is_amount(options["points"]):
        yield "needs points that are a number, 0 or more."
    if options["seconds"] is not None and not (_is_amount(options["seconds"]) and options["seconds"]):
        yield "needs seconds that are a number above 0."
    for flag in ("hidden", "extra", "manual"):
        if not isinstance(options[flag], bool):
            yield f"needs True or False for {flag}."
    if options["rubric"] is not None:
        yield from _rubric_errors(options["rubric"], options["points"], options["manual"])
    needs = options["needs"] if isinstance(options["needs"], list | tuple) else [options["needs"]]
    names = {name for each in starters for name in (*each.names, *each.variables, *each.questions, each.file)}
    is_sure = all(starter.cells for starter in starters)  # Else it may be a file that is handed in beside.
    if any(starter.is_in_kit for starter in starters):  # It was checked where the variables are known.
        return
    for name in (next(iter(marker.args), 0), *needs):
        if not isinstance(name, str):
            yield "must name its target, and what it needs, as text, such as 'train'."
        owner, dot, rest = str(name).rpartition(".")
        if not (
            options["manual"]
            or name in names
            or owner in names
            or (dot and rest not in names and not is_sure)
        ):
            yield f"names {name!r}, which is no function, method or file of the assignment, nor a question."


def _rubric_errors(rubric: Any, points: float, is_manual: bool) -> Iterator[str]:
    if not is_manual:
        yield "has a rubric, so it needs manual=True."
    if not isinstance(rubric, dict):
        yield "needs a rubric such as {'Names the cause': 2, 'Gives an example': 1}."
    for text, worth in rubric.items():
        if not (isinstance(text, str) and text.strip() and type(worth) in (int, float)):
            yield f"needs text and a number for each item of its rubric, and has {text!r}: {worth!r}."
        if not abs(worth) <= points:
            yield f"has a rubric whose item {text!r} is worth more than the whole check."


def _is_amount(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < math.inf
