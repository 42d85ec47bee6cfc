"""Reads an nbgrader master: each cell's role, the regions within it, and the course's settings."""

import ast
import re
from pathlib import Path
from typing import Any

from fairmark.authoring.importers.master import Cell, Master, Snippet, Test, region, statements_of
from fairmark.core.errors import FairmarkError
from fairmark.core.text import decode, shorten
from fairmark.submission.layout import indent_of

AUTOTEST = re.compile(r"(\s*)#+\s*(HASHED\s+)?AUTOTEST\b(.*)")

# Each region, by the word in its two settings, which nbgrader spells `begin_solution_delimeter` and so on.
_REGIONS = {"solution": "SOLUTION", "test": "HIDDEN TESTS", "mark_scheme": "MARK SCHEME"}


def is_nbgrader(cells: list[Cell]) -> bool:
    return any(_flags(cell).get(flag) for cell in cells for flag in ("solution", "grade", "task"))


def read_nbgrader(master: Master, cells: list[Cell]) -> None:
    _Reader(master).read(cells)


def _flags(cell: Cell) -> dict[str, Any]:
    flags = cell.metadata.get("nbgrader")
    return flags if isinstance(flags, dict) else {}


def _nearest(master: Master, name: str) -> Path | None:
    """A file beside the master, or in its course: that is the folder above source/<assignment>/."""
    return next(filter(Path.is_file, (folder / name for folder in master.path.resolve().parents[:3])), None)


class _Reader:
    def __init__(self, master: Master) -> None:
        self.master = master
        self.delimiters = {
            f"{end}_{word}_delimeter": f"{end.upper()} {text}"
            for word, text in _REGIONS.items()
            for end in ("begin", "end")
        }
        config = _nearest(master, "nbgrader_config.py")
        for statement in (
            statements_of(decode(config.read_bytes()).text) if config else ()
        ):  # It is never run.
            match statement:
                case ast.Assign([ast.Attribute(attr=name)], ast.Constant(str(text))) if (
                    name in self.delimiters
                ):
                    self.delimiters[name] = text

    def read(self, cells: list[Cell]) -> None:
        master, answers = self.master, list[Cell]()
        if any(
            "# YOUR CODE HERE" in cell.source and "checksum" in _flags(cell) for cell in cells
        ) and not any(self.delimiters["begin_solution_delimeter"] in cell.source for cell in cells):
            raise FairmarkError(
                f"{master.path} is a students' copy, with no solutions or hidden tests. "
                "Import the one in nbgrader's source folder."
            )
        for cell in cells:
            flags = _flags(cell)
            cell.locked = bool(flags.get("locked") or flags.get("grade")) and not flags.get("solution")
            if flags.get("grade") and cell.kind == "code" and not flags.get("solution"):
                self.add_test(cell, answers)
                answers = []
            else:
                self.add_cell(cell)
                if cell.kind == "code" and (answers or cell.role == "answer"):
                    answers.append(cell)
        if any(AUTOTEST.match(line) for cell in cells for line in cell.test_code.split("\n")):
            self.read_autotests()

    def name_and_points(self, cell: Cell) -> tuple[str, float]:
        flags = _flags(cell)
        points = flags.get("points") or 0
        if isinstance(points, str) and re.fullmatch(
            r"\d+(\.\d*)?", points.strip()
        ):  # As the oldest files have.
            points = float(points)
        name = self.master.question_name(cell.number, flags.get("grade_id") or f"cell-{cell.number}")
        return name, self.master.amount(cell.number, points)

    def pieces(self, cell: Cell, word: str) -> list[tuple[str, list[str]]]:
        """Runs of lines. Each has the line that opens its region, or "" if it lies outside any."""
        begin, end = (self.delimiters[f"{side}_{word}_delimeter"] for side in ("begin", "end"))
        pieces: list[tuple[str, list[str]]] = [("", [])]
        for number, line in enumerate(cell.lines, 1):
            if begin in line or end in line:
                if (begin in line) == bool(pieces[-1][0]):
                    raise self.master.error(cell.number, f"the marker on line {number} has no partner.")
                pieces.append((line if begin in line else "", []))
            else:
                pieces[-1][1].append(line)
        if pieces[-1][0]:
            raise self.master.error(cell.number, f"{begin} has no {end}.")
        return pieces

    def add_cell(self, cell: Cell) -> None:
        master, flags, staff = self.master, _flags(cell), list[str]()
        for word in ("test", "mark_scheme"):
            pieces = self.pieces(cell, word)
            staff += (line for opener, lines in pieces if opener for line in lines)
            cell.source = "\n".join(line for opener, lines in pieces if not opener for line in lines)
        self.mark_solutions(cell, whole=bool(flags.get("solution")))
        if flags.get("grade") or flags.get("task"):
            name, points = self.name_and_points(cell)
            cell.tags.append(f"question:{name}")
            master.tests.append(Test(name, f"{name}, marked by hand", points))
        master.cells.append(cell)
        if staff:
            master.cells.append(
                Cell(cell.number, cell.kind, "\n".join(staff), tags=["staff", "skip-execution"])
            )

    def mark_solutions(self, cell: Cell, *, whole: bool) -> None:
        """With no region, the `whole` of an answer cell is its solution."""
        pieces, done = self.pieces(cell, "solution"), list[str]()
        for opener, lines in pieces:
            if opener and cell.kind == "code":
                done += region(lines, None, indent_of(opener))
            else:
                done += ["<!-- BEGIN SOLUTION -->", *lines, "<!-- END SOLUTION -->"] if opener else lines
        cell.source = "\n".join(done)
        if whole or len(pieces) > 1:
            cell.role, cell.locked = "answer", False
            cell.tags += ["solution"] if len(pieces) == 1 else []

    def add_test(self, cell: Cell, answers: list[Cell]) -> None:
        master = self.master
        name, points = self.name_and_points(cell)
        if len(self.pieces(cell, "solution")) > 1:
            raise master.error(cell.number, "a test cell cannot hold a solution, as students would see it.")
        pieces = self.pieces(cell, "test")
        code = "\n".join(line for _, lines in pieces for line in lines)
        seen = [line for opener, lines in pieces if not opener for line in lines]
        # A hashed value is there for students to test against, but not to read, and a kit can be read.
        public = "\n".join(line for line in seen if not ((found := AUTOTEST.match(line)) and found[2]))
        shown = [earlier for earlier in master.cells if "staff" not in earlier.tags]
        if not shown:
            master.cells.append(Cell(cell.number, "markdown", f"## {name}"))
        for earlier in answers or shown[-1:] or master.cells[-1:]:
            earlier.tags.append(f"question:{name}")
        title, after = _title(name, public), len(master.cells)
        hidden = _substance(public) != _substance(code)
        if hidden and (
            any(map(_can_fail, statements_of(public))) or any(map(AUTOTEST.match, public.split("\n")))
        ):
            visible = [Snippet(cell.number, public, "cell")]
            master.tests.append(Test(name, f"{title} (the visible part)", 0, False, visible, after))
        whole = [Snippet(cell.number, code, "cell")]
        master.tests.append(Test(name, title, points, hidden, whole, after, gives_partial_credit=True))
        cell.role, cell.test_code = "test", code
        cell.source = "\n".join(line for line in seen if not AUTOTEST.match(line))
        cell.tags.append("raises-exception")
        master.cells.append(cell)

    def read_autotests(self) -> None:
        path = _nearest(self.master, "autotests.yml")
        if not path:
            raise FairmarkError(
                f"{self.master.path} uses AUTOTEST. Put the course's autotests.yml beside it."
            )
        kernels = Master(path, "").settings(1, [decode(path.read_bytes()).text])
        try:
            templates = (kernels.get("python3") or kernels["python"])["templates"]
            self.master.autotests = {
                str(kind): [re.sub(r"\{\{\s*snippet\s*\}\}", "value", test["test"]) for test in tests]
                for kind, tests in templates.items()
            }
        except (KeyError, TypeError, AttributeError):
            raise FairmarkError(f"{path} has no templates for python3, each with its `test`.") from None


def _substance(code: str) -> list[str]:
    lines = (line.strip() for line in code.split("\n"))
    return [line for line in lines if line and (not line.startswith("#") or AUTOTEST.match(line))]


def _can_fail(statement: ast.stmt) -> bool:
    """Whether it is more than a docstring, an import or a message."""
    match statement:
        case ast.Expr(ast.Constant() | ast.Call(ast.Name("print"))) | ast.Import() | ast.ImportFrom():
            return False
    return not isinstance(statement, ast.Pass | ast.FunctionDef)


def _title(name: str, code: str) -> str:
    docstring = ast.get_docstring(ast.Module(statements_of(code), [])) or ""
    return shorten(" ".join(docstring.partition("\n\n")[0].split()), 200) or name
