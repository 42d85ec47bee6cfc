"""Makes what follows from the solutions: stubs, notebooks, golden files, and the handout's pass marks."""

import ast
import json
import re
import runpy
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from fairmark.api.expect import expect_output
from fairmark.core.course import Assignment
from fairmark.core.errors import GraderError
from fairmark.grading.collect import describe_course_error, forget_modules
from fairmark.grading.grader import Grader
from fairmark.runtime.case import Case, Replay
from fairmark.runtime.channels import REFERENCE_SECONDS, Live
from fairmark.runtime.failure import Failure
from fairmark.runtime.proxies import Program
from fairmark.runtime.runner import Runner
from fairmark.sandbox.host.process import Budget
from fairmark.submission.starter import Starter, read_starters, with_helpers

_MARK = re.compile(r"(<!-- mark (\S+) -->).*?(<!-- /mark -->)")


def build(assignment: Assignment) -> list[Path]:
    """Write the files that are out of date, and name them."""
    written = []
    for path, data in _products(assignment):
        if _is_stale(path, data):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            written.append(path)
    return written


def stale_files(assignment: Assignment) -> list[Path]:
    return [path for path, data in _products(assignment) if _is_stale(path, data)]


def _is_stale(path: Path, data: bytes) -> bool:
    if not path.is_file():
        return True
    old = path.read_bytes()
    if old == data or path.suffix in (".py", ".ipynb", ".md"):
        return old != data
    try:  # Another machine's arithmetic may change a golden file's last digits.
        expect_output(*(re.sub(r"([,\[\]{}])", r" \1 ", text.decode()) for text in (old, data)))
    except (Failure, UnicodeDecodeError):
        return True
    return False


def _products(assignment: Assignment) -> Iterator[tuple[Path, bytes]]:
    for starter in read_starters(assignment):
        yield assignment.stubs / starter.file, starter.text.encode()
        if assignment.settings.notebook and not starter.cells:
            yield (assignment.stubs / starter.file).with_suffix(".ipynb"), _notebook(starter).encode()
    yield from _derived(assignment)
    handout, marks = assignment.stubs / "README.md", assignment.fixtures / "marks.json"
    if handout.is_file() and marks.is_file():
        values = json.loads(marks.read_bytes())

        def fill(match: re.Match[str]) -> str:
            if match[2] not in values:
                raise GraderError(f"{handout} names the mark {match[2]!r}, which {marks} does not have.")
            return f"{match[1]}{values[match[2]]}{match[3]}"

        yield handout, _MARK.sub(fill, handout.read_text(encoding="utf-8")).encode()


def _notebook(starter: Starter) -> str:
    """A cell for each function or class, and one for each run of other statements."""
    import nbformat.v4

    v4: Any = nbformat.v4
    tree, lines = ast.parse(starter.text), starter.text.split("\n")
    introduction = ast.get_docstring(tree)
    cells = [v4.new_markdown_cell(introduction)] if introduction else []
    start = (tree.body[0].end_lineno or 0) if introduction else 0
    body = tree.body[bool(introduction) :]
    for node, following in zip(body, [*body[1:], None], strict=False):
        if following is None or any(isinstance(n, ast.FunctionDef | ast.ClassDef) for n in (node, following)):
            cells.append(v4.new_code_cell("\n".join(lines[start : node.end_lineno]).strip("\n")))
            start = node.end_lineno or 0
    if tail := "\n".join(lines[start:]).strip("\n"):  # Comments that ask for variables or written answers.
        cells.append(v4.new_code_cell(tail))
    for number, cell in enumerate(cells, 1):
        cell.id = f"cell-{number}"
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return f"{v4.writes(v4.new_notebook(cells=cells, metadata={'kernelspec': kernel}))}\n"


def _derived(assignment: Assignment) -> Iterator[tuple[Path, bytes]]:
    """What the assignment's own `build.py` yields."""
    script = assignment.graders / "build.py"
    if not script.is_file():
        return
    case = Case((0,), Budget(10 * REFERENCE_SECONDS), Replay([]), frozenset(), "", str(assignment.graders))
    with ExitStack() as stack:
        stack.callback(forget_modules, assignment)
        sys.path[:0] = [str(assignment.graders), str(assignment.graders.parent)]
        stack.enter_context(case)
        try:
            reference = _LateProgram(assignment, stack)
            for name, content in runpy.run_path(str(script))["build"](assignment.root, reference):
                yield assignment.root / name, content.encode() if isinstance(content, str) else content
        except (Exception, Failure) as error:
            raise GraderError(describe_course_error(error, assignment.root, str(script))) from None


class _LateProgram(Program):
    """The reference, started on first use, since `build.py` may first have to write files that it reads."""

    def __init__(self, assignment: Assignment, stack: ExitStack) -> None:
        self._assignment, self._stack = assignment, stack
        self._starters = with_helpers(assignment, read_starters(assignment))

    def __getattr__(self, name: str) -> Any:
        if name != "_channel":
            return super().__getattr__(name)
        grader = self._stack.enter_context(Grader(self._assignment, 0, confine=None))
        assert grader.context.solution
        self._channel = Live(Runner(grader.launcher, grader.context.solution, self._assignment.settings), {})
        self._stack.callback(self._channel.close)
        return self._channel
