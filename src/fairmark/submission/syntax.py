"""Explains to a beginner why Python cannot read their file."""

import re

from fairmark.core.text import shorten

_PYTHON_2 = re.compile(
    r"""^\s*(print|exec)\s+[^\s(=]|:\s*print\s+[^\s(=]|^\s*except\s+[\w.]+\s*,\s*\w+\s*:|^\s*raise\s+\w+\s*,"""
    r"""|<>|\bur['"]|\b\d+L\b|`\w+`"""
)
_ADVICE = {
    "Missing parentheses in call to": "This is Python 2. The course uses Python 3: write print(x).",
    "expected ':'": "A line that opens a block (def, if, for, while) ends with a colon.",
    "was never closed": "Every opening bracket needs a closing one.",
    "unmatched": "This closing bracket has no opening one.",
    "does not match opening": "This closing bracket is of another kind than its opening one.",
    "unterminated": "This text has an opening quote and no closing one.",
    "inconsistent use of tabs": "Indent with spaces only, or with tabs only.",
    "expected an indented block": "The line after a colon must be indented further.",
    "indent": "The lines of one block must all start in the same column.",
    "invalid character": "This character may come from a word processor. Type it again.",
    "null bytes": "The file is not plain text. Save it again as UTF-8.",
}


def explain(error: BaseException, label: str, text: str) -> str:
    if not isinstance(error, SyntaxError):
        reason = "it is nested too deeply" if isinstance(error, (RecursionError, MemoryError)) else error
        return f"Python cannot read {label}: {reason}."
    lines, number = text.split("\n"), error.lineno or 0
    if not 0 < number <= len(lines):
        return f"Python cannot read {label}: {error.msg}. {_advice(error.msg, '')}"
    line = lines[number - 1].replace("\t", " ").rstrip()
    column = min(max((error.offset or 1) - 1, 0), len(line))
    start = max(min(len(line) - len(line.lstrip()), column), column - 70)
    return (
        f"{label} line {number} has a syntax error: {shorten(error.msg, 200).rstrip('.')}.\n"
        f"    {line[start : start + 100]}\n    {' ' * (column - start)}^\n{_advice(error.msg, line[:200])}"
    )


def _advice(message: str, line: str) -> str:
    for phrase, advice in _ADVICE.items():
        if phrase in message:
            return advice
    if _PYTHON_2.search(line):
        return "This is Python 2. The course uses Python 3."
    return "Python stopped reading there. The slip may be just before that place."
