"""Edits that take a line from a correct program, with the student's variables in it. They are for staff."""

import ast
import re
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from itertools import islice, pairwise, permutations
from typing import NamedTuple

from fairmark.grading.repair.draft import MAX_LINES, Draft, Edit, Place, is_filler

LEAST_LIKENESS = 0.4  # Below it, a borrowed `return` does the work itself and mends nothing.
SHARED_COST = 3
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
    """The first model's lines are tried first."""
    ours = [part for part in _parts(draft) if part.role != "guard" and not ran.isdisjoint(part.place.head)]
    places = [it for it in draft.places if not ran.isdisjoint(it.head) and draft.stands_alone(it.node)]
    roles = {"guard", "statement", *(part.role for part in ours)}
    borrowed: dict[tuple[str, str], tuple[_Part, float]] = {}
    for model in models:
        for theirs in (part for part in _parts(model) if part.role in roles):
            for order, text in _renamed(model, theirs.node, draft):
                borrowed.setdefault((theirs.role, text), (theirs, order / 3 + (model is not models[0])))
    # A line that a correct program has too is seldom at fault, and seldom wanted a second time.
    codes = [(part, draft.code(part.node)) for part in ours]
    shared = {code for part, code in codes if (part.role, code) in borrowed}
    swappable = [(part, _pairs(code), SHARED_COST * (code in shared)) for part, code in codes]
    for (_, text), (theirs, cost) in borrowed.items():
        cost += SHARED_COST * (text in shared)
        for edit in (*_swaps(draft, swappable, theirs, text), *_insertions(draft, places, theirs, text)):
            yield edit._replace(cost=edit.cost + cost, borrowed=True)


def _swaps(
    draft: Draft, ours: Sequence[tuple[_Part, _Pairs, float]], theirs: _Part, text: str
) -> Iterator[Edit]:
    pairs, is_short = _pairs(text), len(draft.places) <= MAX_LINES
    for part, own_pairs, cost in ours:
        if part.role == theirs.role:
            likeness = 2 * len(pairs & own_pairs) / (len(pairs) + len(own_pairs))
            if likeness >= LEAST_LIKENESS or is_short or not isinstance(theirs.node, ast.Return):
                yield draft.replace(cost + 3 * (1 - likeness), part.node, text)


def _pairs(code: str) -> _Pairs:
    """Each token with the next, so that code is alike only if its order is."""
    return set(pairwise(["", *_TOKEN.findall(code), ""]))


def _insertions(draft: Draft, places: Sequence[Place], theirs: _Part, text: str) -> Iterator[Edit]:
    """A line goes in only among as many loops as it was in. A `return` alone would do all the work."""
    if "\n" not in text and isinstance(theirs.node, ast.stmt) and not isinstance(theirs.node, ast.Return):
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


def _renamed(model: Draft, node: ast.expr | ast.stmt, draft: Draft) -> Iterator[tuple[int, str]]:
    """The model's code, for each of the likeliest ways to match its variables with the draft's."""
    layouts = _layouts(model, node)
    fixed = dict(zip(model.parameters, draft.parameters, strict=False))
    free = [name for name in dict.fromkeys(layouts[0][1::2]) if name not in fixed]
    ours, theirs = _origins(draft), _origins(model)

    def misfit(choice: tuple[str, ...]) -> int:
        return sum(ours[new] != theirs.get(old) for old, new in zip(free, choice, strict=True))

    choices = [tuple(free)]  # Where the student has the same names, they most likely mean the same.
    if not set(free) <= set(draft.variables):
        choices = sorted(islice(permutations(ours, len(free)), RENAMINGS_WEIGHED), key=misfit)
    for order, choice in enumerate(choices[:MAX_RENAMINGS]):
        names = fixed | dict(zip(free, choice, strict=True))
        for pieces in layouts:
            yield order, "".join(names.get(it, it) if at % 2 else it for at, it in enumerate(pieces))


@lru_cache(2000)
def _layouts(model: Draft, node: ast.expr | ast.stmt) -> list[list[str]]:
    """Its code as it is written, and on one line. Each is cut so that every second piece is a variable."""
    loops = (part.target for part in ast.walk(node) if isinstance(part, ast.comprehension))
    inner = {part.id for target in loops for part in ast.walk(target) if isinstance(part, ast.Name)}
    inner |= {part.arg for part in ast.walk(node) if isinstance(part, ast.arg)}
    if isinstance(node, ast.If):
        codes = [f"if {ast.unparse(node.test)}: {ast.unparse(node.body[0])}"]
    else:
        codes = [model.code(node), *[ast.unparse(node)] * (node.lineno != node.end_lineno)]
    names = "|".join(name for name in model.variables if name not in inner)
    return [re.split(rf"""(?<![\w.'"])({names})\b(?!=[^= ])""", code) if names else [code] for code in codes]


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
