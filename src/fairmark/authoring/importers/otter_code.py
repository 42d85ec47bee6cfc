"""Rewrites the comments with which Otter marks answers in code as fairmark's."""

import ast
import re
from itertools import takewhile

from fairmark.authoring.importers.master import Cell, Master, region, statements_of
from fairmark.submission.layout import indent_of

_BEGIN = re.compile(r"\s*# BEGIN SOLUTION( NO PROMPT)?")
_TRAILING = re.compile(r"\s*# ?SOLUTION.*")
_UNSEEN = re.compile(r"\s*# (SOLUTION NO PROMPT|SEED)\s*$")
_ASSIGNMENT = re.compile(r"\s*[\w.]+(\[.*?\])*(\s*,\s*[\w.]+(\[.*?\])*)*\s*=(?!=)")
_LABEL = re.compile(r"\s*#[#\s]*solution[#:\s]*", re.IGNORECASE)
_OWN_USE = re.compile(
    r"(import otter|from otter import Notebook|grader = (otter\.)?Notebook\(.*\)"
    r"|(_ = )?grader\.(check|check_all|export|to_pdf)\(.*\));?\s*(#.*)?"
)


def without_ignored(master: Master, cell: Cell) -> str:
    """The cell's text, less the lines that Otter leaves out of everything."""
    kept, ignoring = [], False
    for line in cell.lines:
        if re.match(r"\s*#\s*BEGIN\s*IGNORE", line, re.IGNORECASE):
            ignoring = True
        elif line.rstrip().endswith("# END IGNORE"):
            ignoring = False
        elif not (ignoring or line.rstrip().endswith("# IGNORE")):
            kept.append(line)
    if ignoring:
        raise master.error(cell.number, "# BEGIN IGNORE has no # END IGNORE.")
    return "\n".join(kept)


def without_otter(source: str) -> str:
    """Code less its calls of Otter itself. If only comments are left, they go too."""
    lines = source.split("\n")
    kept = [line for line in lines if not _OWN_USE.fullmatch(line)]
    has_code = any(line.strip() and not line.lstrip().startswith("#") for line in kept)
    return "\n".join(kept) if has_code or kept == lines else ""


def marked(master: Master, cell: Cell, seed: tuple[str, object] | None) -> str:
    """The cell with fairmark's markers. `seed` is a variable, and the value that students see it get."""
    lines, done = cell.lines, list[str]()
    whole = {  # The lines that are one simple statement each. fairmark reads their marker as it is.
        node.lineno - 1
        for top in statements_of(cell.source)
        for node in ast.walk(top)
        if isinstance(node, ast.stmt) and node.lineno == node.end_lineno and not hasattr(node, "body")
    }

    def until(start: int, end: str) -> list[str]:
        inner = list(takewhile(lambda line: not line.rstrip().endswith(end), lines[start + 1 :]))
        if start + 1 + len(inner) == len(lines) or any(map(_BEGIN.match, inner)):
            raise master.error(cell.number, f"line {start + 1} has no {end} to match it.")
        return inner

    def hide(code: str, placeholder: list[str]) -> None:
        start: list[str] = []  # No comment can stand within a line that a backslash continues.
        while done and done[-1].endswith("\\"):
            start.insert(0, done.pop())
        done.extend(region([*start, code], [*start, *placeholder], indent_of([*start, code][0])))

    at = 0
    while at < len(lines):
        line, indent, inner = lines[at], indent_of(lines[at]), None
        if begin := _BEGIN.match(line):
            inner = until(at, "# END SOLUTION")
            answer = [_TRAILING.sub("", _UNSEEN.sub("", text)) for text in inner]
            done += region(answer, [] if begin[1] else None, indent)
        elif line.rstrip().endswith("# BEGIN PROMPT"):
            inner = until(at, "# END PROMPT")
            margin = min((indent_of(text) for text in [line, *inner] if text.strip()), key=len)
            done += region([], inner, margin)
        elif line.rstrip().endswith(("# END SOLUTION", "# END PROMPT")):
            raise master.error(cell.number, f"line {at + 1} ends what has not begun.")
        elif _LABEL.fullmatch(line):
            pass
        elif _UNSEEN.search(line):
            hide(_UNSEEN.sub("", line), [])
        elif _TRAILING.search(line):
            code, target = _TRAILING.sub("", line), _ASSIGNMENT.match(line)
            if at in whole and not code.endswith(":"):
                done.append(f"{code}  # SOLUTION")
            else:
                hide(code, [f"{target[0]} ..." if target else f"{indent}..."])
        elif seed and re.match(rf"\s*{re.escape(seed[0])}\s*=(?!=)", line):
            hide(line, [f"{indent}{seed[0]} = {seed[1]}"])
        else:
            done.append(line)
        at += 1 if inner is None else len(inner) + 2
    return "\n".join(done)
