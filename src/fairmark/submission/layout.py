"""Finds where statements start in code that Python cannot parse. Python's own tokenizer stops at the first
error, so this one knows only strings, comments and brackets, and forgives each of them."""

import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"#[^\n]*|\\.|[][(){}\n]"
    r'|"""(?:[^"\\]|\\.|"(?!""))*+"""|"(?:[^"\\\n]|\\.)*+"?'
    r"|'''(?:[^'\\]|\\.|'(?!''))*+'''|'(?:[^'\\\n]|\\.)*+'?",
    re.DOTALL,
)
_DEFINES = re.compile(r"\n[ \t]*(?:async )?(?:def|class) \w+ ?[(:]")
_OPENS_DOCSTRING = re.compile(r"""[\w)\]]:[ \t]*(?:#.*)?\n\s*[ru]?(?:"{3}|'{3})$""")
_NEVER_IN_BRACKETS = re.compile(r"\s*(?:def|class|import|return|while|try|with|from\s+\S+\s+import)\b")


def _tokens(text: str) -> Iterator[str]:
    """A docstring that is never closed would run on to the next one's start, over the code between them."""
    position = 0
    while match := _TOKEN.search(text, position):
        token, position = match[0], match.end()
        if len(token) > 6 and _DEFINES.search(token) and _OPENS_DOCSTRING.search(token[-200:]):
            position = match.start() + 3
        else:
            yield token


def logical_lines(lines: list[str]) -> list[int]:
    """The index of each line that starts a statement or a clause. A bracket that is never closed joins no
    lines."""
    reach = list(range(len(lines)))  # For each line, the last that belongs with it.
    opened: list[int] = []
    at = 0
    for token in _tokens("\n".join(lines)):
        if token == "\n":
            at += 1
            if opened and _NEVER_IN_BRACKETS.match(lines[at]):
                opened.clear()
        elif token in "([{":
            opened.append(at)
        elif token in ")]}":
            if opened:
                reach[opened.pop()] = at
        else:
            reach[at] = at + token.count("\n")
            at = reach[at]
    starts, taken = [], -1
    for at in range(len(lines)):
        if at > taken and lines[at].lstrip()[:1] not in ("", "#"):
            starts.append(at)
        taken = max(taken, reach[at])
    return starts


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def depth_of(line: str) -> int:
    return len(indent_of(line).expandtabs())
