"""Reads a program's global variables, and runs a check's own Python among them."""

import ast
from types import FunctionType
from typing import Any

from fairmark.sandbox.inside import changes, link, loader

LABEL = "<check>"


def value_of(module: str, name: str) -> Any:
    namespace = vars(loader.loaded[module])
    if name not in namespace:
        raise loader.Absent(name)
    changes.lend(namespace, [name])
    return namespace[name]


def read(module: str, name: str) -> list[Any]:
    """The value; or nothing, if it is a function or a class."""
    value = value_of(module, name)
    return [] if isinstance(value, FunctionType | type) else [value]


def evaluate(module: str, source: str, values: dict[str, Any], shown: bool) -> list[Any] | str:
    """The last expression's value, or all that a prompt would show. If it fails for want of an answer that
    is still `...`, that variable's name."""
    namespace, statements = vars(loader.loaded[module]), ast.parse(source).body
    names = changes.names_in(compile(source, LABEL, "exec", dont_inherit=True))
    changes.lend(namespace, names)
    namespace.update(values)
    value = None
    try:
        for node in statements:
            if shown:
                exec(compile(ast.Interactive([node]), LABEL, "single", dont_inherit=True), namespace)
            elif isinstance(node, ast.Expr):
                value = eval(compile(ast.Expression(node.value), LABEL, "eval", dont_inherit=True), namespace)
            else:
                exec(compile(ast.Module([node], []), LABEL, "exec", dont_inherit=True), namespace)
                value = None
    except Exception as error:
        if isinstance(error, NameError) and error.name in names and not loader.describe(error).file:
            raise loader.Absent(error.name) from None
        if unanswered := _unanswered(names, namespace):
            return unanswered
        raise
    if shown:
        value = link.printed()
    is_blank = value is ... or (shown and value == "Ellipsis\n")
    return (is_blank and _unanswered(names, namespace)) or [value]


def _unanswered(names: set[str], namespace: dict[str, Any]) -> str:
    return min((name for name in names if namespace.get(name) is ... and name.strip("_")), default="")
