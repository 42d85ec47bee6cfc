"""More disguises that the search was tuned on.

Two are other people's tools. The rest rewrite the tree, so comments and layout are lost too, and then rename.
"""

import ast
import subprocess
from pathlib import Path
from random import Random

from benchmarks.copies.disguises import WORDS, Disguise, fresh_names, rename, then_renamed, together
from benchmarks.copies.rewrites import Names, code, rewriting

DECOYS = [
    "def {0}({1}):\n    {2} = 0\n    for {3} in {1}:\n        {2} += {3} * {n}\n    return {2} / len({1})",
    "def {0}({1}, {2}):\n    if {1} > {2} + {n}:\n        return str({1})[::-1]\n    return max({1}, {2})",
    "def {0}({1}):\n    {2} = sorted({1})\n    while len({2}) > {n}:\n        {2}.pop()\n    return {2}",
]


@rewriting
def branches(node: ast.stmt, names: Names, rng: Random) -> list[ast.stmt] | None:
    """`and` becomes nested tests and back, and a choice of two values becomes a conditional expression."""
    match node:
        case ast.If(ast.BoolOp(ast.And(), tests), body, []):
            for test in reversed(tests):
                body = [ast.If(test, body, [])]
            return body
        case ast.If(outer, [ast.If(inner, body, [])], []):
            return [ast.If(ast.BoolOp(ast.And(), [outer, inner]), body, [])]
        case ast.If(test, [ast.Return(ast.expr() as yes)], [ast.Return(ast.expr() as no)]):
            return [ast.Return(ast.IfExp(test, yes, no))]
        case ast.If(test, [ast.Assign([one], yes)], [ast.Assign([other], no)]):
            return [ast.Assign([one], ast.IfExp(test, yes, no))] if ast.dump(one) == ast.dump(other) else None
    return None


@rewriting
def idioms(node: ast.stmt, names: Names, rng: Random) -> list[ast.stmt] | None:
    """Other ways to append, to test for emptiness, and to test for truth."""
    match node:
        case ast.Expr(ast.Call(ast.Attribute(owner, "append"), [item])):
            return code(f"{ast.unparse(owner)}.extend([{ast.unparse(item)}])")
        case ast.If(ast.Compare(ast.Call(ast.Name("len"), [whole]), [ast.Eq()], [ast.Constant(0)])):
            node.test = ast.UnaryOp(ast.Not(), whole)
        case ast.If(ast.Compare(left, [ast.Eq()], [right])):
            node.test = ast.Compare(left, [ast.In()], [ast.Tuple([right])])
        case ast.If(ast.Name() | ast.Call() as test):
            node.test = ast.Call(ast.Name("bool"), [test], [])
    return None


@rewriting
def traced(node: ast.stmt, names: Names, rng: Random) -> list[ast.stmt] | None:
    """Half of the assignments and loops log their variable."""
    target = node.targets[0] if isinstance(node, ast.Assign) else getattr(node, "target", None)
    if not isinstance(target, ast.Name) or rng.random() < 0.5:
        return None
    log = code(f"import logging\nlogging.debug('{rng.choice(WORDS)} is %r', {target.id})")
    if isinstance(node, ast.For):
        node.body[:0] = log
        return None
    return [node, *log]


@rewriting
def wrapped(node: ast.stmt, names: Names, rng: Random) -> None:
    """Each function's body moves to a function inside it, which it calls."""
    if isinstance(node, ast.FunctionDef) and not node.col_offset:
        call = f"{next(names)}({', '.join(each.arg for each in node.args.args)})"
        inner, result = code(f"def {call}: pass\nreturn {call}")
        inner.body, node.body = node.body, [inner, result]


@rewriting
def thinned(node: ast.stmt, names: Names, rng: Random) -> list[ast.stmt] | None:
    """One simple statement in seven is left out, as in a careless copy."""
    is_simple = isinstance(node, ast.Assign | ast.AugAssign | ast.Expr)
    return [ast.Pass()] if is_simple and rng.random() < 1 / 7 else None


def named_numbers(text: str, rng: Random) -> str:
    """Each number gets a name at the top of the file."""
    names, given = fresh_names(text, rng), {}

    class Namer(ast.NodeTransformer):
        def visit_Constant(self, node: ast.Constant) -> ast.expr:
            if type(node.value) not in (int, float):
                return node
            return ast.Name(given.setdefault(repr(node.value), next(names).upper()))

    tree = Namer().visit(ast.parse(text))
    at = sum(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in tree.body)
    tree.body[at:at] = code("\n".join(f"{name} = {value}" for value, name in given.items()))
    return ast.unparse(tree) + "\n"


def decoys(text: str, rng: Random) -> str:
    """Functions that nothing calls make the program half as long again."""
    names, count = fresh_names(text, rng), 1 + len(text.split("\n")) // 12
    added = (
        rng.choice(DECOYS).format(*(next(names) for _ in range(4)), n=rng.randrange(99)) for _ in range(count)
    )
    return "\n\n".join([text, *added]) + "\n"


def harder(python: Path) -> dict[str, Disguise]:
    """`python` has peers.txt."""

    def tool(words: str) -> Disguise:
        command = [python, "-m", *words.split()]
        return lambda text, rng: subprocess.check_output(command, input=text, encoding="utf-8")

    rules = "SIM,C4,PERF,RET,UP,FURB,PLR,PIE,RUF,F,E7"
    fixes = tool(f"ruff check --isolated -q --preview --fix-only --unsafe-fixes --select {rules} -")
    own = {
        "Branches reshaped": branches,
        "Other idioms": idioms,
        "Numbers named": named_numbers,
        "Logging added": traced,
        "Bodies wrapped": wrapped,
        "Decoy functions": decoys,
        "Statements left out": thinned,
    }
    return {
        "Ruff's fixes and format": together(fixes, tool("ruff format --isolated -"), rename),
        "python-minifier": tool("python_minifier --rename-globals --remove-literal-statements -"),
        **then_renamed(own),
        "Those seven together": together(*own.values(), rename),
    }
