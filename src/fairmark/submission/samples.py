"""The submissions that a course makes of itself: the reference, the stub, and samples laid over them."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from fairmark.core.course import Assignment
from fairmark.core.errors import GraderError
from fairmark.submission.cells.cell import Cell, read_cells, write_cells
from fairmark.submission.cells.samples import cell_programs, with_programs
from fairmark.submission.cells.starter import solution_cells
from fairmark.submission.files import Submission, read_submission
from fairmark.submission.source import Definition
from fairmark.submission.starter import read_starters

PATCH = "patch.py"


@dataclass
class Sample:
    name: str
    submission: Submission
    hint: str = ""
    target: str = ""


def reference_submission(assignment: Assignment) -> Submission:
    submission = read_submission(assignment.solutions)
    for file in assignment.settings.files:
        if file.endswith(".ipynb") and file in submission.files:
            submission.files[file] = write_cells(solution_cells(assignment.solutions / file)).encode()
    return submission


def stub_submission(assignment: Assignment) -> Submission:
    return Submission({starter.file: starter.text.encode() for starter in read_starters(assignment)})


def correct_samples(assignment: Assignment) -> list[Sample]:
    return _samples(assignment, "correct")


def mistake_samples(assignment: Assignment) -> list[Sample]:
    return _samples(assignment, "mistakes")


def _samples(assignment: Assignment, kind: str) -> list[Sample]:
    reference = reference_submission(assignment)
    order = assignment.settings.files
    reference.files = {
        name: reference.files[name] for name in order if name in reference.files
    } | reference.files
    samples = []
    for path in sorted((assignment.fixtures / kind).glob("[!._]*")):
        if path.is_dir() or path.suffix == ".py":
            try:
                samples.append(_sample(path, reference, is_mistake=kind == "mistakes"))
            except (SyntaxError, GraderError) as error:
                place = f"{path / PATCH if path.is_dir() else path} line {getattr(error, 'lineno', 1)}"
                raise GraderError(f"{place}: {getattr(error, 'msg', error)}") from None
    return samples


def _sample(path: Path, reference: Submission, is_mistake: bool) -> Sample:
    files = read_submission(path).files if path.is_dir() else {PATCH: path.read_bytes()}
    source = files.pop(PATCH, b"").decode("utf-8-sig")
    notebooks = {name.removesuffix(".ipynb") + ".py" for name in files if name.endswith(".ipynb")}
    base = Submission({name: data for name, data in reference.files.items() if name not in notebooks} | files)
    patch = _Patch(base, source)
    submission = patch.apply()
    if is_mistake and not patch.hint:
        raise GraderError("a mistake needs a docstring, which is its hint.")
    if is_mistake and not patch.target:
        names = ", ".join(node.name for node in patch.statements if isinstance(node, Definition))
        unknown = f" The solution has no {names}." if names else ""
        raise GraderError(f"a mistake must replace a function of the solution, or name its TARGET.{unknown}")
    return Sample(path.stem, submission, patch.hint, patch.target)


def patched(submission: Submission, source: str) -> Submission:
    """The submission with the functions and methods in `source` in place of its own."""
    return _Patch(submission, source).apply()


class _Patch:
    def __init__(self, base: Submission, source: str) -> None:
        self.base, self.lines = base, source.replace("\r\n", "\n").split("\n")
        tree = ast.parse(source)
        self.hint = " ".join((ast.get_docstring(tree) or "").split())
        self.options: dict[str, str] = {}
        self.statements: list[ast.stmt] = []
        for node in tree.body[bool(self.hint) :]:
            match node:
                case ast.Assign([ast.Name("FILE" | "TARGET" as name)], ast.Constant(str(value))):
                    self.options[name] = value
                case _:
                    self.statements.append(node)
        self.target = self.options.get("TARGET", "")

    def apply(self) -> Submission:
        if not self.statements:
            return self.base
        names = [self.options["FILE"]] if "FILE" in self.options else self.base.files
        if not self.base.files.keys() >= set(names):
            raise GraderError(f"FILE names {self.options['FILE']}, which the solution does not have.")
        if file := self.notebook(names):
            return Submission(self.base.files | {file: self.apply_to_notebook(self.base.files[file])})
        texts = {name: self.base.files[name].decode("utf-8-sig") for name in names if name.endswith(".py")}
        trees = {name: ast.parse(text) for name, text in texts.items()}
        owners = {
            node: next((file for file, tree in trees.items() if _named(tree.body, node)), None)
            for node in self.statements
        }
        files = dict(self.base.files)
        for file in dict.fromkeys(filter(None, owners.values())) or list(trees)[:1]:
            own = [node for node in self.statements if owners[node] in (file, None)]
            files[file] = self.splice(file, texts[file], trees[file], own).encode()
        return Submission(files)

    def notebook(self, names: Iterable[str]) -> str:
        """The notebook that is meant: the one with the target's question, or with the patch's names."""
        notebooks = {name: read_cells(self.base.files[name]) for name in names if name.endswith(".ipynb")}
        own = Cell("code", "\n".join(self.lines)).names - self.options.keys()
        for name, cells in notebooks.items():
            if any(self.target in cell.questions if self.target else own & cell.names for cell in cells):
                return name
        return "" if any(name.endswith(".py") for name in names) else next(iter(notebooks), "")

    def apply_to_notebook(self, notebook: bytes) -> bytes:
        """A definition replaces its namesake. Other statements run at the end of the target's question."""
        cells, programs = read_cells(notebook), cell_programs(notebook)
        own = Cell("code", "\n".join(self.lines)).names
        named = (name for cell in cells if own & cell.names for name in cell.questions)
        target = self.target or next(named, "")
        end = max((at for at in programs if target in cells[at - 1].questions), default=max(programs))
        trees = {at: ast.parse(programs[at]) for at in sorted(programs, reverse=True) if at <= end}
        homes = {
            node: next((at for at, tree in trees.items() if _named(tree.body, node)), None)
            for node in self.statements
        }
        first = min(filter(None, homes.values()), default=end)
        for node in self.statements:  # What a replacement needs must come before it.
            if homes[node] is None and isinstance(node, Definition | ast.Import | ast.ImportFrom):
                homes[node] = first
        edited = {
            at: self.splice(
                "", programs[at], trees[at], [node for node in homes if (homes[node] or end) == at]
            )
            for at in {home or end for home in homes.values()}
        }
        self.target = target or self.target
        return with_programs(notebook, edited)

    def splice(self, file: str, text: str, tree: ast.Module, statements: list[ast.stmt]) -> str:
        """A new statement goes just before the next replaced one, or else at the end."""
        lines = text.replace("\r\n", "\n").split("\n")
        edits: list[tuple[int, int, list[str]]] = []

        def merge(body: list[ast.stmt], new: list[ast.stmt], owner: str) -> None:
            added: list[str] = []
            for node in new:
                old = _named(body, node)
                if isinstance(node, ast.ImportFrom) and f"{node.module}.py" == file:
                    continue
                if isinstance(node, ast.Import | ast.ImportFrom) and not owner:
                    start = next((_span(part)[0] for part in body if not _is_preamble(part)), len(lines))
                    edits.append((start, start, self.lines[slice(*_span(node))]))
                elif old is None:
                    added += [*self.lines[slice(*_span(node))], ""]
                elif isinstance(old, ast.ClassDef) and isinstance(node, ast.ClassDef):
                    edits.append((_span(old)[0], _span(old)[0], added))
                    added = []
                    merge(old.body, node.body, f"{old.name}.")
                else:
                    self.target = self.target or f"{owner}{getattr(node, 'name', '')}"
                    edits.append((*_span(old), added + self.lines[slice(*_span(node))]))
                    added = []
            end = _span(body[-1])[1] if body else 0
            edits.append((end, end, added and ["", *added]))

        merge(tree.body, statements, "")
        for _, (start, stop, new) in sorted(enumerate(edits), key=lambda e: (e[1][:2], e[0]), reverse=True):
            lines[start:stop] = new
        return "\n".join(lines)


def _named(body: list[ast.stmt], node: ast.stmt) -> ast.stmt | None:
    if not isinstance(node, Definition):
        return None
    return next(
        (old for old in reversed(body) if isinstance(old, Definition) and old.name == node.name), None
    )


def _span(node: ast.stmt) -> tuple[int, int]:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return first - 1, node.end_lineno or first


def _is_preamble(node: ast.stmt) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or (isinstance(node, ast.ImportFrom) and node.module == "__future__")
