"""Edits that take a line from a correct program, with the student's variables in it. They are for staff."""

import ast
import re
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from itertools import islice, pairwise, permutations
from typing import NamedTuple

from fairmark.grading.repair.draft import MAX_LINES, Draft, Edit, Place, is_filler

LEAST_LIKENESS = 0.4  # Below it, a borrowed `return` does the work itself and mends nothing.
MAX_RENAMINGS, RENAMINGS_WEIGHED = 4, 120
_TOKEN = re.compile(r"\w+|\S")
_Pairs = set[tuple[str, str]]


class _Part(NamedTuple):
    """What can be borrowed: a simple statement, a condition, what a loop goes through, a dict's value, or a
    guard, which is an `if` with one simple statement."""

    role: str  # Only parts with the same role are swapped.
    node: ast.expr | ast.stmt
    place: Place


def borrowed_edits(draft: Draft, ran: Set[int], models: Sequence[Draft]) -> Iterator[Edit]:
    ours = [
        (part, _pairs(draft.code(part.node)))
        for part in _parts(draft)
        if part.role != "guard" and not ran.isdisjoint(part.place.head)
    ]
    places = [
        place for place in draft.places if not ran.isdisjoint(place.head) and draft.stands_alone(place.node)
    ]
    roles, known = {"guard", "statement", *(part.role for part, _ in ours)}, set()
    for model in models:
        for theirs in (part for part in _parts(model) if part.role in roles):
            for order, text in enumerate(_renamed(model, theirs.node, draft)):
                if (theirs.role, text) not in known:
                    known.add((theirs.role, text))
                    edits = [*_swaps(draft, ours, theirs, text), *_insertions(draft, places, theirs, text)]
                    yield from (edit._replace(cost=edit.cost + order / 3, borrowed=True) for edit in edits)


def _swaps(draft: Draft, ours: Sequence[tuple[_Part, _Pairs]], theirs: _Part, text: str) -> Iterator[Edit]:
    pairs = _pairs(text)
    for part, own_pairs in ours:
        if part.role == theirs.role:
            likeness = 2 * len(pairs & own_pairs) / (len(pairs) + len(own_pairs))
            if (
                likeness >= LEAST_LIKENESS
                or len(draft.places) <= MAX_LINES
                or not isinstance(theirs.node, ast.Return)
            ):
                yield draft.replace(5 * (1 - likeness), part.node, text)


def _pairs(code: str) -> _Pairs:
    """Each token with the next, so that code is alike only if its order is."""
    return set(pairwise(["", *_TOKEN.findall(code), ""]))


def _insertions(draft: Draft, places: Sequence[Place], theirs: _Part, text: str) -> Iterator[Edit]:
    """A line goes in only among as many loops as it was in. A `return` alone would do all the work."""
    if isinstance(theirs.node, ast.stmt) and not isinstance(theirs.node, ast.Return):
        for place in (place for place in places if place.loops == theirs.place.loops):
            if theirs.role == "statement" and len(place.around) == len(theirs.place.around):
                yield draft.before(4.5, place.node, text)
                yield from [draft.after(4.5, place.node, text)] * (place.node is place.block[-1])
            elif (
                theirs.role == "guard"
                and place.node is place.block[0]
                and not isinstance(place.around[-1], ast.If)
            ):
                yield draft.before(3.5, place.node, text)


def _parts(draft: Draft) -> Iterator[_Part]:
    for place in draft.places:
        match node := place.node:
            case ast.If(test, [only]) if not hasattr(only, "body"):
                yield _Part("condition", test, place)
                yield _Part("guard", node, place)
            case ast.If(test) | ast.While(test):
                yield _Part("condition", test, place)
            case ast.For(_, items):
                yield _Part("items", items, place)
            case ast.Return(ast.Dict(keys, values)) | ast.Assign(_, ast.Dict(keys, values)) if keys:
                for key, value in zip(keys, values, strict=True):
                    yield _Part(f"value of {key and ast.unparse(key)}", value, place)
            case _ if not (hasattr(node, "body") or hasattr(node, "cases") or is_filler(node)):
                yield _Part("statement", node, place)


def _renamed(model: Draft, node: ast.expr | ast.stmt, draft: Draft) -> Iterator[str]:
    """The model's code, for each of the likeliest ways to match its variables with the draft's."""
    pieces = _pieces(model, node)
    fixed = dict(zip(model.parameters, draft.parameters, strict=False))
    free = [name for name in dict.fromkeys(pieces[1::2]) if name not in fixed]
    ours, theirs = _origins(draft), _origins(model)

    def misfit(choice: tuple[str, ...]) -> int:
        return sum(ours[new] != theirs.get(old) for old, new in zip(free, choice, strict=True))

    for choice in sorted(islice(permutations(ours, len(free)), RENAMINGS_WEIGHED), key=misfit)[
        :MAX_RENAMINGS
    ]:
        names = fixed | dict(zip(free, choice, strict=True))
        yield "".join(names[piece] if at % 2 else piece for at, piece in enumerate(pieces))


@lru_cache(2000)
def _pieces(model: Draft, node: ast.expr | ast.stmt) -> list[str]:
    """Its code on one line, cut so that every second piece is one of the function's variables."""
    loops = (part.target for part in ast.walk(node) if isinstance(part, ast.comprehension))
    inner = {part.id for target in loops for part in ast.walk(target) if isinstance(part, ast.Name)}
    inner |= {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
    if isinstance(node, ast.If):
        code = f"if {ast.unparse(node.test)}: {ast.unparse(node.body[0])}"
    else:
        code = model.code(node) if node.lineno == node.end_lineno else ast.unparse(node)
    names = "|".join(name for name in model.variables if name not in inner)
    return re.split(rf"""(?<![\w.'"])({names})\b(?!=[^= ])""", code) if names else [code]


@lru_cache(100)
def _origins(draft: Draft) -> dict[str, str]:
    """How each variable first gets a value, such as by a loop or from a list."""
    found: dict[str, str] = {}
    for place in draft.places:
        match place.node:
            case ast.For(target, value) | ast.Assign([target], value):
                called = getattr(getattr(value, "func", None), "id", "")
                names = (part.id for part in ast.walk(target) if isinstance(part, ast.Name))
                for name in (name for name in names if name not in draft.parameters):
                    found.setdefault(name, f"{type(place.node).__name__} {type(value).__name__} {called}")
    return found
