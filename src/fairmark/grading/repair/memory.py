"""Remembers searches, since a class makes the same mistakes in the same words."""

import ast
import builtins
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from fairmark.grading.repair.draft import last_line
from fairmark.grading.repair.job import Repair
from fairmark.grading.repair.program import Function, Program, mentions
from fairmark.grading.repair.subject import Allowance, Spent

MAX_REMEMBERED = 5000
_WORD = re.compile(r"(?<![\w.])\w+")
_MARK = re.compile(r"\0(\d+)")
_RESERVED = {*vars(builtins), "_", "item", "key", "reverse"}  # Edits bring these in.


class _Remembered(NamedTuple):
    steps: int
    finished: bool
    texts: dict[int, str]  # By the function's place among those that the search could reach.
    place: tuple[int, int] | None  # Function and line.


class Memory:
    """Whether a search is remembered changes neither its result nor the steps that it is charged."""

    def __init__(self) -> None:
        self.searches: dict[bytes, _Remembered] = {}

    def recall(
        self,
        program: Program,
        roots: Iterable[Function],
        about: object,
        allowance: Allowance,
        search: Callable[[], Repair | None],
    ) -> Repair | None:
        """The result of a search that depends on `about`, and on all that `roots` may lead to."""
        functions, facts = _context(program, roots)
        names = [_own_names(function) for function in functions]
        texts = [_masked(function.text, own) for function, own in zip(functions, names, strict=True)]
        key = hashlib.blake2b(repr((about, facts, texts)).encode(errors="replace")).digest()
        known, steps = self.searches.get(key), allowance.steps
        if known and (known.finished or known.steps >= steps):
            allowance.spend(known.steps)
            if allowance.steps <= 0 or not known.place:
                return None
            found = {functions[at]: _unmasked(text, names[at]) for at, text in known.texts.items()}
            return Repair(found, functions[known.place[0]], known.place[1])
        try:
            repair, finished = search(), True
        except Spent:
            repair, finished = None, False
        if (
            (finished or allowance.steps <= 0)
            and allowance.time_left > 0
            and len(self.searches) < MAX_REMEMBERED
        ):
            edited = (
                {functions.index(function): text for function, text in repair.texts.items()} if repair else {}
            )
            masked = {at: _masked(text, names[at]) for at, text in edited.items()}
            place = repair and (functions.index(repair.function), repair.line)
            self.searches[key] = _Remembered(
                steps - allowance.steps if finished else steps, finished, masked, place
            )
        return repair if allowance.steps > 0 else None


def _context(program: Program, roots: Iterable[Function]) -> tuple[list[Function], list[object]]:
    """The functions that a search may run, and all else in the submission that could bear on it."""
    package = program.package
    facts: list[object] = [package.spellings]
    names: set[str] = set()
    for source, module in package.names.items():
        facts += [module, list(source.definitions)]
        for statement in source.statements:
            if statement.kind != "define":
                lines = source.texts[statement.code.co_filename].split("\n")
                facts.append(lines[statement.node.lineno - 1 : last_line(statement.node)])
                names |= mentions(statement.code)
    code = {source.path.removeprefix(package.root) for source in package.names}
    facts += [
        (name, hashlib.blake2b(data).digest()) for name, data in package.files.items() if name not in code
    ]
    return program.reach(roots, names), facts


def _own_names(function: Function) -> list[str]:
    """Its variables whose spelling cannot matter: every time that one appears, it is as that variable."""
    nodes = [node for node in ast.walk(function.node) if isinstance(node, ast.Name)]
    uses, words = Counter(node.id for node in nodes), Counter(_WORD.findall(function.text))
    stored = dict.fromkeys(node.id for node in nodes if isinstance(node.ctx, ast.Store))
    taken = function.source.definitions
    return [
        name for name in stored if uses[name] == words[name] and name not in _RESERVED and name not in taken
    ]


def _masked(text: str, names: Collection[str]) -> str:
    marks = {name: f"\0{at}" for at, name in enumerate(names)}
    return _WORD.sub(lambda word: marks.get(word[0], word[0]), text)


def _unmasked(text: str, names: list[str]) -> str:
    return _MARK.sub(lambda mark: names[int(mark[1])], text)
