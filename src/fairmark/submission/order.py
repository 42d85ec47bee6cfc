"""Decides the order in which a file's statements run, and which of two definitions counts.

Top to bottom is the rule. A notebook departs from it only where that is shown not to be how it was run:
execution counts tell when a cell last ran, but not when it first did, and they start again with each kernel.
"""

import ast
import builtins
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

from fairmark.submission.scopes import uses
from fairmark.submission.statements import Definition, Import, Statement, compile_statement
from fairmark.submission.stubs import gives_up, is_unwritten

MAX_REORDERED_CELLS = 1000

Counts = Mapping[str, int | None]


def as_it_was_run(
    statements: list[Statement], counts: Counts, broken: Collection[str]
) -> tuple[list[Statement], list[str]]:
    """The statements in their order, and notes on each departure. A script has no `counts`, and `broken`
    are the labels of the cells with a syntax error."""
    notes: list[str] = []
    counts = {label: counts[label] for label in map(_label, statements) if label in counts}
    known = [count for count in counts.values() if count]
    ran = {label: count or 0 for label, count in counts.items()} if len(set(known)) == len(known) else {}
    if ran and sorted(ran.values()) == list(range(1, len(ran) + 1)) and known != sorted(known):
        statements = sorted(statements, key=lambda statement: ran[_label(statement)])  # Each ran just once.
        notes.append(f"The cells were run in the order that you ran them, from {_label(statements[0])} on.")
    statements = _without_superseded(statements, ran, broken, notes)
    if 0 < len(counts) <= MAX_REORDERED_CELLS:
        statements = _Dependencies(statements).ordered(notes)
    return statements, notes


def _label(statement: Statement) -> str:
    return statement.code.co_filename


def _without_superseded(
    statements: list[Statement], ran: Mapping[str, int], broken: Collection[str], notes: list[str]
) -> list[Statement]:
    """A definition gives way to an earlier one if it is a stub, cannot be read, or was run before it."""
    versions: dict[str, list[Statement]] = {}
    for statement in statements:
        for name in statement.names if statement.kind != "rescue" else ():
            versions.setdefault(name, []).append(statement)

    def standing(statement: Statement) -> tuple[int, ...]:
        is_readable, label = statement.kind != "unreadable", _label(statement)
        return -_gaps(statement.node), is_readable, label not in broken, ran.get(label, 0)

    @cache
    def used() -> set[str]:
        """By functions, which see only a name's last value."""
        return {name for each in statements for name in _Names.of(each.node).later}

    dropped, repeated = set(), []
    for name, rivals in versions.items():
        if len(rivals) == 1:
            continue
        if all(map(_is_constant, rivals)) and name in used():  # Cells may use each value, so none is dropped.
            best = max(reversed(rivals), key=standing)
            stale = [] if _is_copy(best, rivals[-1]) else rivals[-1:]
            repeated += [best] if stale else []
        elif rivals := [each for each in rivals if isinstance(each.node, Definition)]:
            best = max(reversed(rivals), key=standing)
            later = rivals[[each is best for each in rivals].index(True) + 1 :]
            stale = [each for each in later if name not in _Names.of(each.node).reads]  # As in `class A(A)`.
            dropped |= {each.node for each in stale}
        else:
            continue
        for each in [each for each in stale if each.kind != "unreadable" and not _is_copy(each, best)][-1:]:
            why = ("is a stub", "", "is in a cell with a syntax error", "was not run last")
            reason = next(
                text for text, a, b in zip(why, standing(best), standing(each), strict=True) if a != b
            )
            notes.append(f"The {name} in {best.place} was used, as the one in {each.place} {reason}.")
    return [*(each for each in statements if each.node not in dropped), *repeated]


def _is_copy(one: Statement, other: Statement) -> bool:
    with suppress(RecursionError):
        return ast.dump(one.node) == ast.dump(other.node)
    return False


def _gaps(node: ast.stmt) -> int:
    """How many functions in a definition are stubs that give no value, not even a constant."""
    if isinstance(node, ast.ClassDef):
        return sum(map(_gaps, node.body))
    if not (isinstance(node, ast.FunctionDef) and is_unwritten(node)):
        return 0
    return gives_up(node.body[-1]) or not any(
        isinstance(part, ast.Return) and part.value for part in node.body
    )


def _is_constant(statement: Statement) -> bool:
    match statement.node:
        case ast.Assign([ast.Name()], ast.Constant(value)):
            return value is not None and value is not ...  # These two are placeholders.
    return False


@dataclass
class _Names:
    """What a piece of code does with global names."""

    binds: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)  # As it runs.
    later: set[str] = field(default_factory=set)  # When a function in it is called.

    @staticmethod
    def of(top: ast.AST) -> "_Names":
        names = _Names()
        with suppress(RecursionError):  # What is nested that deeply stays where it is.
            for use in uses([top]):
                if use.kind == "bind":
                    names.binds.add(use.name)
                elif use.later:
                    names.later.add(use.name)
                elif use.name not in names.binds:
                    names.reads.add(use.name)
        return names


@dataclass(eq=False)
class _Cell:
    statements: list[Statement] = field(default_factory=list)
    binds: set[str] = field(default_factory=set)
    needs: set[str] = field(default_factory=set)  # From other cells.
    reached: set[str] = field(default_factory=set)  # All that it reads, itself or through its calls.


class _Dependencies:
    """A cell that needs a name from further down waits for it, and so does each that shares its data."""

    def __init__(self, statements: list[Statement]) -> None:
        self.names = {each.node: _Names.of(each.node) for each in statements if each.kind != "rescue"}
        self.when_called: dict[str, set[str]] = {}
        self.not_data: set[str] = set()
        for node, names in self.names.items():
            self.not_data |= names.binds if isinstance(node, Definition | Import) else set()
            for name in names.binds if names.later else ():
                self.when_called.setdefault(name, set()).update(names.later)
        self.cells: list[_Cell] = []
        for statement in self.with_needed_main_blocks(statements):
            if not self.cells or _label(self.cells[-1].statements[-1]) != _label(statement):
                self.cells.append(_Cell())
            cell, names = self.cells[-1], self.names.get(statement.node, _Names())
            cell.statements.append(statement)
            cell.needs |= self.newly_reached(names.reads, cell.reached) - cell.binds - vars(builtins).keys()
            cell.binds |= names.binds

    def with_needed_main_blocks(self, statements: list[Statement]) -> Iterable[Statement]:
        """Jupyter runs `if __name__ == "__main__":`. Most are demos, but some hold a function's data."""
        others = [names for node, names in self.names.items() if not _is_main_block(node)]
        wanted = (
            set().union(*(names.later for names in others)).difference(*(names.binds for names in others))
        )
        wanted -= {name for each in statements for name in each.names} | vars(builtins).keys()
        for statement in statements:
            node = statement.node
            if isinstance(node, ast.If) and _is_main_block(node) and self.names[node].binds & wanted:
                node.test = ast.copy_location(ast.Constant(True), node.test)
                yield next(compile_statement(node, _label(statement), annotate=False))
            else:
                yield statement

    def newly_reached(self, names: set[str], reached: set[str]) -> set[str]:
        """These names and those that their functions read, if they are new to `reached`, which gains them."""
        found = list(names - reached)
        reached.update(found)
        for name in found:
            new = self.when_called.get(name, set()) - reached
            reached |= new
            found += new
        return set(found)

    def ordered(self, notes: list[str]) -> list[Statement]:
        anywhere = set().union(*(cell.binds for cell in self.cells))
        for cell in self.cells:  # A name that no cell binds may come from `import *`.
            cell.needs = {name if name in anywhere else "*" for name in cell.needs} & anywhere
        pending, bound, statements = list(self.cells), set[str](), list[Statement]()
        lacked: dict[_Cell, str] = {}
        while pending:
            shared: set[str] = set()
            for cell in pending:
                lacking = set() if "*" in bound else cell.needs - bound
                if shared.isdisjoint(cell.needs | cell.binds):
                    if not lacking:
                        break
                    lacked.setdefault(cell, min(lacking))
                shared |= cell.binds | (cell.needs - self.not_data - lacking)
            else:
                cell = pending[0]  # They wait for each other.
                lacked.pop(cell, None)
            if name := lacked.get(cell):
                what = "an import" if name == "*" else name
                notes.append(
                    f"{_label(cell.statements[0])} needs {what} from a cell below, so it ran after that."
                )
            pending.remove(cell)
            bound |= cell.binds
            statements += cell.statements
        return statements


def _is_main_block(node: ast.stmt) -> bool:
    match node:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False
