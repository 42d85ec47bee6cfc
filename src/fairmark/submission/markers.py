"""The comments that mark a solution's answers. One that is not understood is refused, as ignoring it would
hand the answer to the class."""

import ast
import re
from pathlib import Path

from fairmark.core.errors import GraderError

_MARKER = re.compile(r"\s*# (BEGIN|END) SOLUTION\s*")
_MISSPELT = re.compile(
    r"(?i:#[\W_]*(?:(?:begin|start|end)[\W_]*solution"
    r"|solution[\W_]*(?:begin|start|end)s?\W*$))|(?:BEGIN|END) SOLUTION"
)
_TRAILING = re.compile(r"#+ ?SOLUTION(?: NO PROMPT)?[\s#]*$", re.IGNORECASE)
# The other marks of Otter and nbgrader, for what students must not get.
_FOREIGN = re.compile(
    r"(?:BEGIN|END) (?:HIDDEN TESTS?|MARK SCHEME)|#[#\s]*(?:SOLUTION:|(?:HASHED )?AUTOTEST\b)"
    r"|#[#\s]*(?:SOLUTION|HIDDEN(?: TESTS?)?|SEED|IGNORE|(?:BEGIN|END) (?:TESTS?|QUESTION))[#:\s]*$"
    # In small letters, only what nobody writes as a heading.
    r"|(?i:#\W*(?:(?:begin|end)\W+(?:prompt|ignore|test config|hidden\W+tests?|mark\W+scheme)"
    r"|solution no prompt)\W*$)"
)


def solution_spans(path: Path) -> list[range]:
    """The line numbers from each `# BEGIN SOLUTION` to its `# END SOLUTION`, and those of each statement
    that ends in `# SOLUTION`."""
    text = path.read_text(encoding="utf-8-sig")
    regions, statements = marked_spans(text, str(path))
    return _joined([*regions, *statements], text.split("\n"))


def marked_spans(text: str, path: str) -> tuple[list[range], list[range]]:
    """The same two kinds, apart. `path` names the file or the cell."""
    spans, single, start = [], [], 0
    for number, line in enumerate(text.split("\n"), 1):
        place, marker = f"{path} line {number}", _MARKER.fullmatch(line)
        if marker:
            if bool(start) == (marker[1] == "BEGIN"):
                raise GraderError(f"{place}: this marker has no partner.")
            spans += [range(start, number + 1)] if start else []
            start = 0 if start else number
        elif _MISSPELT.search(line):
            raise GraderError(f"{place}: write '# BEGIN SOLUTION' or '# END SOLUTION' alone.")
        elif start:
            continue
        elif _TRAILING.search(line) and not line.lstrip().startswith("#"):
            single.append(_statement_at(text, number, place))
        elif foreign := _FOREIGN.search(line):
            raise GraderError(
                f"{place}: fairmark has no marker {foreign[0].strip()!r}. Put what students must not get "
                "between '# BEGIN SOLUTION' and '# END SOLUTION', or remove the comment."
            )
    if start:
        raise GraderError(f"{path} line {start}: this marker has no partner.")
    return spans, single


def is_in_function(tree: ast.Module, span: range, indent: int) -> bool:
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return any(
        node.lineno < span.start <= (node.end_lineno or 0) + 1 and node.col_offset < indent
        for node in functions
    )


def _statement_at(text: str, line: int, place: str) -> range:
    try:
        tree = ast.parse(text)
    except SyntaxError as error:
        raise GraderError(f"{place}: the marked code has a syntax error, in line {error.lineno}.") from None
    statements = (node for node in ast.walk(tree) if isinstance(node, ast.stmt))
    around = [node for node in statements if node.lineno <= line <= (node.end_lineno or 0)]
    node = max(around, key=lambda node: node.lineno, default=None)  # Of those on one line, the outermost.
    if node is None or isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        raise GraderError(f"{place}: put '# BEGIN SOLUTION' and '# END SOLUTION' around the answer instead.")
    return range(node.lineno, (node.end_lineno or line) + 1)


def _joined(spans: list[range], lines: list[str]) -> list[range]:
    """Spans that overlap, or that follow each other within one block, leave one gap."""

    def indent(span: range) -> int:
        return len(lines[span.start - 1]) - len(lines[span.start - 1].lstrip())

    joined: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start < joined[-1].stop + (indent(span) == indent(joined[-1])):
            joined[-1] = range(joined[-1].start, max(joined[-1].stop, span.stop))
        else:
            joined.append(span)
    return joined
