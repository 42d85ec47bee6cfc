"""Disguises that were written after the tuning was frozen. Whoever tunes on them must write new ones.

Each rewrites the tree, so comments and layout are lost too, and then renames.
"""

import ast
from random import Random

from benchmarks.copies.disguises import REMARKS, Disguise, blocks, fresh_names, rename, then_renamed, together
from benchmarks.copies.rewrites import Names, code, rewriting


@rewriting
def documented(node: ast.stmt, names: Names, rng: Random) -> None:
    """Each function gets type hints, and a new docstring."""
    if isinstance(node, ast.FunctionDef):
        for each in node.args.args:
            each.annotation = ast.Name(rng.choice(["int", "list", "object"]))
        node.body[: ast.get_docstring(node) is not None] = code(repr(f"{rng.choice(REMARKS)}: {next(names)}"))


@rewriting
def guarded(node: ast.stmt, names: Names, rng: Random) -> None:
    """Each function checks its last argument, and reports any exception."""
    if isinstance(node, ast.FunctionDef) and node.args.args:
        name = node.args.args[-1].arg
        guard, attempt = code(
            f"if {name} is Ellipsis:\n    raise TypeError('{next(names)} is missing')\n"
            f"try:\n    pass\nexcept Exception as error:\n    print('{next(names)} failed', error)\n    raise"
        )
        attempt.body, node.body = node.body, [guard, attempt]


@rewriting
def arithmetic(node: ast.stmt, names: Names, rng: Random) -> None:
    """`a - b` becomes `a + -b`, and `a + 1` becomes `a - -1`."""
    for part in () if hasattr(node, "body") else ast.walk(node):
        if isinstance(part, ast.BinOp | ast.AugAssign):
            field = "right" if isinstance(part, ast.BinOp) else "value"
            right = getattr(part, field)
            is_number = isinstance(right, ast.Constant) and isinstance(right.value, int)
            if isinstance(part.op, ast.Sub) or (isinstance(part.op, ast.Add) and is_number):
                part.op = ast.Add() if isinstance(part.op, ast.Sub) else ast.Sub()
                setattr(part, field, ast.UnaryOp(ast.USub(), right))


@rewriting
def predicates(node: ast.stmt, names: Names, rng: Random) -> list[ast.stmt] | None:
    """Half of the tests move to a small function of their own."""
    if not isinstance(node, ast.If) or rng.random() < 0.5:
        return None
    [function] = code(f"def {next(names)}():\n    return {ast.unparse(node.test)}")
    node.test = ast.Call(ast.Name(function.name), [], [])
    return [function, node]


@rewriting
def iterators(node: ast.stmt, names: Names, rng: Random) -> list[ast.stmt] | None:
    """A comprehension becomes `map`, and a loop goes through `iter`."""
    match node:
        case ast.Assign(value=ast.ListComp(item, [clause])) | ast.Return(ast.ListComp(item, [clause])):
            if isinstance(clause.target, ast.Name) and not clause.ifs:
                text = (
                    f"list(map(lambda {clause.target.id}: {ast.unparse(item)}, ({ast.unparse(clause.iter)})))"
                )
                node.value = ast.parse(text, mode="eval").body
        case ast.For():
            node.iter = ast.Call(ast.Name("iter"), [node.iter], [])
    return None


def merged(text: str, rng: Random) -> str:
    """Two assignments in a row become one of a tuple, where the second does not read the first."""
    tree = ast.parse(text)
    for body in list(blocks(tree)):
        for at in range(len(body) - 1, 0, -1):
            match body[at - 1 : at + 1]:
                case [ast.Assign([ast.Name() as one], first), ast.Assign([ast.Name() as other], second)]:
                    if all(getattr(part, "id", "") != one.id for part in ast.walk(second)):
                        body[at - 1 : at + 1] = [
                            ast.Assign([ast.Tuple([one, other])], ast.Tuple([first, second]))
                        ]
    return ast.unparse(ast.fix_missing_locations(tree)) + "\n"


def members(text: str, rng: Random) -> str:
    """Methods and functions go in reverse order, and the attributes of `self` get new names."""
    tree, names = ast.parse(text), fresh_names(text, rng)
    parts = [part for part in ast.walk(tree) if isinstance(part, ast.Attribute)]
    own = {
        part.attr for part in parts if isinstance(part.ctx, ast.Store) and ast.unparse(part.value) == "self"
    }
    own -= {part.name for part in ast.walk(tree) if isinstance(part, ast.FunctionDef)}
    new = dict(zip(sorted(own), names, strict=False))
    for part in parts:
        part.attr = new.get(part.attr, part.attr)
    for body in blocks(tree):
        places = [
            at
            for at, node in enumerate(body)
            if isinstance(node, ast.FunctionDef) and not node.decorator_list
        ]
        for at, node in zip(places, [body[at] for at in reversed(places)], strict=True):
            body[at] = node
    return ast.unparse(tree) + "\n"


def partial(text: str, rng: Random) -> str:
    """One function in three is not copied."""
    tree = ast.parse(text)
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    for node in rng.sample(functions, len(functions) // 3):
        node.body = [ast.Pass()]
    return ast.unparse(tree) + "\n"


_EACH = {
    "Hints and new docstrings": documented,
    "Guards and handlers": guarded,
    "Arithmetic turned": arithmetic,
    "Tests moved to functions": predicates,
    "`map` and `iter`": iterators,
    "Assignments merged": merged,
    "Members renamed and moved": members,
    "Two thirds copied": partial,
}
HELD_OUT: dict[str, Disguise] = {
    **then_renamed(_EACH),
    "Those eight together": together(*_EACH.values(), rename),
}
