"""Explains to a beginner why Python cannot read their file."""

import re
import sys
from collections.abc import Sequence
from typing import NamedTuple

from fairmark.core.text import shorten

UNREADABLE = (SyntaxError, ValueError, RuntimeError, MemoryError)  # What parsing or compiling may raise.
MAX_NOTED = 4
PYTHON_2 = "This is Python 2. The course uses Python 3"

_PYTHON_2 = re.compile(
    r"""^\s*(print|exec)\s+[^\s(=]|:\s*print\s+[^\s(=]|^\s*except\s+[\w.]+\s*,\s*\w+\s*:|^\s*raise\s+\w+\s*,"""
    r"""|<>|\bur['"]|\b\d+L\b|`\w+`|\blambda\s*\(|^\s*def\s+\w+\s*\((?:[^=]*,)?\s*\("""
)
# What Python 2 had and Python 3 lacks, as the error that its use raises.
_GONE = re.compile(
    r"NameError: name '(?:xrange|raw_input|unicode|unichr|basestring|long|cmp|reduce|execfile)' is not"
    r"|AttributeError: .* has no attribute '(?:has_key|iter(?:items|keys|values)|maxint)'"
    r"|AttributeError: module 'string' has no attribute '(?:maketrans|letters|lowercase|uppercase)'"
    r"|AttributeError: '(?:str' object has no attribute 'decode|dict_\w+' object has no attribute 'sort)'"
    r"|ModuleNotFoundError: No module named '(?:cPickle|c?StringIO|urllib2|Tkinter|Queue|sets)'"
    r"|TypeError: '(?:dict_keys|dict_values|dict_items|map|filter|zip)' object is not subscriptable"
)
_NESTED_QUOTES = re.compile(r"""\bf(["'])(?:(?!\1).)*\{(?:(?!\1)[^}])*(?:\1|\\).*\}""")
_ADVICE = {
    "Missing parentheses in call to": f"{PYTHON_2}: write print(x).",
    "leading zeros": "Leave out the zero. In Python 2, it made the number octal.",
    "unicodeescape": "In a Windows path, write / for each backslash.",
    "expected ':'": "A line that opens a block (def, if, for, while) ends with a colon.",
    "was never closed": "Every opening bracket needs a closing one.",
    "unmatched": "This closing bracket has no opening one.",
    "does not match opening": "This closing bracket is of another kind than its opening one.",
    "unterminated": "This text has an opening quote and no closing one.",
    "inconsistent use of tabs": "Indent with spaces only, or with tabs only. Python 2 let you mix them.",
    "expected an indented block": "The line after a colon must be indented further.",
    "indent": "The lines of one block must all start in the same column.",
    "invalid character": "This character may come from a word processor. Type it again.",
    "non-printable character": "This invisible character may come from a web page. Type the line again.",
    "outside function": "This line must be indented, as part of its function.",
    "null bytes": "The file is not plain text. Save it again as UTF-8.",
}


class SyntaxProblem(NamedTuple):
    label: str
    line: int
    message: str  # Python's own.
    advice: str
    quoted: str  # The line, and a caret below it.
    lost: str = ""  # The function or method that holds it, if one does.

    @property
    def sentence(self) -> str:
        return self.message if self.message.endswith("?") else f"{self.message}."

    @property
    def summary(self) -> str:
        return f"{self.sentence} {self.advice}"

    @property
    def explanation(self) -> str:
        heading = f"{self.label} line {self.line} has a syntax error: {self.sentence}"
        return f"{heading}\n{self.quoted}\n{self.advice}"


def problem_of(error: BaseException, label: str, lines: list[str], span: range, shift: int) -> SyntaxProblem:
    """The problem with some of a text's lines, which were parsed alone as if `shift` lines further up."""
    number, offset = span.start + 1, 1
    if isinstance(error, SyntaxError):
        message = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + shift), error.msg[:1000])
        if error.lineno:
            number, offset = min(max(error.lineno + shift, number), span.stop), error.offset or 1
    else:
        message = "it is nested too deeply" if isinstance(error, RecursionError | MemoryError) else str(error)
    line = lines[number - 1].replace("\t", " ").rstrip()
    column = min(max(offset - 1, 0), len(line))
    start = max(min(len(line) - len(line.lstrip()), column), column - 70)
    quoted = f"    {line[start : start + 100]}\n    {' ' * (column - start)}^"
    return SyntaxProblem(
        label,
        number,
        shorten(message.partition(". Did you mean")[0], 200).rstrip("."),
        _advice(message, line[:200]),
        quoted,
    )


def _advice(message: str, line: str) -> str:
    if sys.version_info < (3, 12) and _NESTED_QUOTES.search(line):
        return (
            "An f-string with its own kind of quote, or a backslash, between its braces needs Python 3.12. "
            "This is Python 3.11."
        )
    if line.lstrip().startswith(("!", "%")):
        return "A line that starts with ! or % works only in a notebook."
    for phrase, advice in _ADVICE.items():
        if phrase in message:
            return advice
    if _PYTHON_2.search(line):
        return f"{PYTHON_2}."
    return "Python stopped reading there. The slip may be just before that place."


def notes_on(problems: Sequence[SyntaxProblem]) -> list[str]:
    """What each of a file's first problems is and what it cost, and where the others are."""
    notes = [
        f"{problem.label} line {problem.line} has a syntax error, so {problem.lost or 'that statement'} was "
        f"left out: {problem.summary}"
        for problem in problems[:MAX_NOTED]
    ]
    if rest := problems[MAX_NOTED:]:
        places = ", ".join(f"{problem.label} line {problem.line}" for problem in rest[:8])
        notes.append(f"More was left out for syntax errors, at {places}{' and others' * (len(rest) > 8)}.")
    return notes


def python_2_advice(error: str, text: str) -> str:
    """For an exception that comes of writing Python 2."""
    return (
        "That works in Python 2. The course uses Python 3." if _GONE.match(f"{error}: {text[:400]}") else ""
    )
