"""Disguises that change how a program is built. The search was tuned on these too.

Each rewrites the tree wherever it can, so comments and layout are lost too, and then renames.
"""

import ast
from collections.abc import Callable, Iterator
from random import Random

from benchmarks.copies.disguises import (
    WORDS,
    Disguise,
    blocks,
    dead_code,
    fresh_names,
    rename,
    reorder,
    then_renamed,
    together,
)

Names = Iterator[str]
Rewrite = Callable[[ast.stmt, Names, Random], list[ast.stmt] | None]

_MIRRORED = {
    ast.Lt: ast.Gt,
    ast.Gt: ast.Lt,
    ast.LtE: ast.GtE,
    ast.GtE: ast.LtE,
    ast.Eq: ast.Eq,
    ast.NotEq: ast.NotEq,
}


def rewriting(rewrite: Rewrite) -> Disguise:
    def disguise(text: str, rng: Random) -> str:
        tree, names = ast.parse(text), fresh_names(text, rng)
        for body in reversed(list(blocks(tree))):  # The innermost first.
            body[:] = [new for node in body for new in rewrite(node, names, rng) or [node]]
        return ast.unparse(ast.fix_missing_locations(tree)) + "\n"

    return disguise


def code(text: str) -> list[ast.stmt]:
    return ast.parse(text).body


@rewriting
def temporaries(node: ast.stmt, names: Names, rng: Random) -> list[ast.stmt] | None:
    """Half of the conditions, results and first arguments get a variable of their own."""
    field = {ast.If: "test", ast.For: "iter", ast.Return: "value"}.get(type(node))
    name, holder = next(names), getattr(node, "value", None)
    if rng.random() < 0.5:
        return None
    if field and getattr(node, field):
        value = getattr(node, field)
        setattr(node, field, ast.Name(name))
    elif isinstance(holder, ast.Call) and holder.args and not isinstance(holder.args[0], ast.Starred):
        value, holder.args[0] = holder.args[0], ast.Name(name)
    else:
        return None
    return [ast.Assign([ast.Name(name)], value), node]


@rewriting
def conditions(node: ast.stmt, names: Names, rng: Random) -> None:
    """Comparisons are mirrored, and the branches of an `if` change places."""
    if isinstance(node, ast.If | ast.While):
        for part in ast.walk(node.test):
            if isinstance(part, ast.Compare) and len(part.ops) == 1 and type(part.ops[0]) in _MIRRORED:
                part.left, part.comparators = part.comparators[0], [part.left]
                part.ops = [_MIRRORED[type(part.ops[0])]()]
    if isinstance(node, ast.If) and node.orelse:
        node.test, node.body, node.orelse = ast.UnaryOp(ast.Not(), node.test), node.orelse, node.body


@rewriting
def loops(node: ast.stmt, names: Names, rng: Random) -> list[ast.stmt] | None:
    """`for` becomes `while`, a comprehension becomes a loop, and `+=` is written out."""
    name, index = next(names), next(names)
    match node:
        case ast.For(target, over, body, orelse):
            *before, loop = code(
                f"{name} = list({ast.unparse(over)})\n{index} = 0\nwhile {index} < len({name}):\n"
                f"    {ast.unparse(target)} = {name}[{index}]\n    {index} += 1"
            )
            loop.body, loop.orelse = loop.body + body, orelse
            return [*before, loop]
        case ast.Assign(value=ast.ListComp(element, [clause])) | ast.Return(ast.ListComp(element, [clause])):
            add = code(f"{name}.append({ast.unparse(element)})")
            add = [ast.If(test, add, []) for test in clause.ifs[:1]] or add
            if len(clause.ifs) < 2:
                node.value = ast.Name(name)
                return [*code(f"{name} = []"), ast.For(clause.target, clause.iter, add, []), node]
        case ast.AugAssign(target, operation, value):
            return [ast.Assign([target], ast.BinOp(target, operation, value))]
    return None


@rewriting
def idle_code(node: ast.stmt, names: Names, rng: Random) -> list[ast.stmt] | None:
    """A third of the statements get code that does nothing, but not so that a reader of the tree can tell."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom) or rng.random() > 1 / 3:
        return None
    word, number = rng.choice(WORDS), rng.randrange(20, 99)
    *before, last = code(
        rng.choice(
            [
                "print(end='')\npass",
                f"assert len({word!r}) < {number}\npass",
                f"if len({word!r}) > {number}:\n    raise ValueError({word!r})\npass",
                f"if len({word!r}) < {number}:\n    pass",
                "try:\n    pass\nexcept MemoryError:\n    raise",
            ]
        )
    )
    if before:
        return [*before, node]
    last.body = [node]
    return [last]


@rewriting
def helpers(node: ast.stmt, names: Names, rng: Random) -> list[ast.stmt] | None:
    """The second half of each function moves to a new one."""
    if not isinstance(node, ast.FunctionDef) or node.col_offset or len(node.body) < 2:
        return None
    kept, moved = node.body[: len(node.body) // 2], node.body[len(node.body) // 2 :]
    if any(isinstance(part, ast.Yield | ast.YieldFrom | ast.Global) for part in ast.walk(node)):
        return None
    bound = {part.arg for part in ast.walk(node.args) if isinstance(part, ast.arg)}
    parts = [part for line in kept for part in ast.walk(line) if isinstance(part, ast.Name)]
    bound |= {part.id for part in parts if isinstance(part.ctx, ast.Store)}
    used = {part.id for line in moved for part in ast.walk(line) if isinstance(part, ast.Name)}
    call = f"{next(names)}({', '.join(sorted(bound & used))})"
    [helper] = code(f"def {call}: pass")
    helper.body, node.body = moved, [*kept, *code(f"return {call}")]
    return [helper, node]


def messages(text: str, rng: Random) -> str:
    """Every string of several words is reworded."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and len(node.value.split()) > 1:
            node.value = f"{rng.choice(WORDS).title()}: {node.value.lower()}"
    return ast.unparse(tree) + "\n"


_EACH = {
    "Temporary variables": temporaries,
    "Conditions turned": conditions,
    "Loops rewritten": loops,
    "Idle code": idle_code,
    "Functions split": helpers,
    "Messages reworded": messages,
}
REWRITES: dict[str, Disguise] = {
    **then_renamed(_EACH),
    "All eleven": together(reorder, *_EACH.values(), dead_code, rename),
}
