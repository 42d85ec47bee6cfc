"""Recognises code that has nowhere to keep anything between calls.

A call of such code fails in a new sandbox just as it did in a used one, so it need not be confirmed there.
The test is cautious, and tricking it gains nothing: it can only cost a failing call its second chance.
"""

import ast
import re
from dis import opmap
from types import CodeType

from fairmark.submission.source import Source, Statement

# The global generators of `random` and NumPy do not count, as they are seeded afresh for every call.
_STANDARD = ("collections", "heapq", "itertools", "math", "operator", "random", "re", "statistics", "string")
_MODULES = {*_STANDARD, "typing", "nltk", "numpy", "pandas", "scipy", "sklearn"}
# How those modules change their own settings, write files, or draw on a figure that stays open.
_LASTING = re.compile(r"_|set_|seterr|options|path|cache|to_|tofile|save|dump|write|plot|hist|from_estimator")
_WRITES = {
    opmap[name] for name in ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR", "IMPORT_NAME")
}
_BACK_DOORS = {"open", "globals", "vars", "eval", "exec", "getattr", "setattr", "delattr"}


def is_stateless(source: Source) -> bool:
    return all(map(_keeps_nothing, source.statements))


def _keeps_nothing(statement: Statement) -> bool:
    match statement.node:
        case ast.Import([ast.alias(module)]) | ast.ImportFrom(str(module)):
            return module.partition(".")[0] in _MODULES and not any(
                map(_LASTING.match, statement.code.co_names)
            )
        case ast.Assign(_, ast.Constant()):
            return all(isinstance(target, ast.Name) for target in statement.node.targets)
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")]), _, []):
            return True
    return statement.kind == "define" and _writes_nothing(statement.code)


def _writes_nothing(function: CodeType) -> bool:
    codes = [function]
    for code in codes:
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    names = {name for code in codes for name in code.co_names}
    has_back_door = any(name in _BACK_DOORS or _LASTING.match(name) for name in names)
    return not has_back_door and all(_WRITES.isdisjoint(code.co_code[::2]) for code in codes)
