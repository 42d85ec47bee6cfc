"""Values and calls as Python that can be pasted, cut short only when they are too long to read."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache, partial
from types import BuiltinMethodType, FunctionType
from typing import Any

from fairmark.sandbox.wire.kind import Text, is_generator, library, library_type
from fairmark.sandbox.wire.kinds import simplest

ARGUMENT_LIMIT = 1500
VALUE_LIMIT = 400
_NAMES = {
    "str": "string",
    "ndarray": "array",
    "Tensor": "tensor",
    "csr_matrix": "sparse matrix",
    "MixingDecimal": "Decimal",
    "PurePosixPath": "Path",
}


def show(value: object, limit: int = VALUE_LIMIT) -> str:
    pieces, room = [], limit
    for piece in _pieces(value, limit):  # Lazily, as the value may be huge.
        pieces.append(piece)
        room -= len(piece)
        if room < 0:
            size = f" ({len(value):,} in all)" if isinstance(value, str | list | tuple | dict | set) else ""
            return f"{''.join(pieces)[:limit]} ...{size}"
    return "".join(pieces)


def show_call(function: object, args: Iterable[object], kwargs: Mapping[str, object]) -> str:
    named = (f"{name}={show(value, ARGUMENT_LIMIT)}" for name, value in kwargs.items())
    return f"{function!r}({', '.join([*(show(value, ARGUMENT_LIMIT) for value in args), *named])})"


def kind_of(value: object) -> str:
    """Such as "a list" or "None"."""
    if value is None:
        return "None"
    name = getattr(value, "_kinds", [type(value).__name__])[0]
    name = _NAMES.get(name, name)
    return f"{'an' if name[:1].lower() in 'aeiou' else 'a'} {name}"


def _pieces(value: Any, limit: int) -> Iterator[str]:
    if type(value) is Text:
        yield value
        return
    try:
        value, kind = simplest(value)
        items = kind.show(value, limit) if kind and kind.show else [Text(_describe(value))]
    except Exception:  # A library can hold what it cannot write, such as a date past the year 9999.
        items = [Text(f"<{type(value).__name__}>")]
    for item in items:
        if type(item) is Text:
            yield item
        else:
            yield from _pieces(item, limit)


def _describe(value: Any) -> str:
    """What is not in the table: mostly the arguments that a check passes in."""
    if isinstance(value, partial):
        return show_call(Text("functools.partial"), (value.func, *value.args), value.keywords)
    if library_type(value, "sklearn.base", "BaseEstimator"):
        is_fitted = any(name.endswith("_") for name in vars(value))
        return " ".join(repr(value).split()) + ".fit(...)" * is_fitted
    if is_generator(value):
        return "rng"  # Its repr has an address, which differs from run to run.
    if isinstance(value, FunctionType) and "<" in value.__qualname__:
        return _lambda_at(value.__code__.co_filename, value.__code__.co_firstlineno) or value.__name__
    if isinstance(value, BuiltinMethodType) and type(value.__self__) in (list, set, dict):
        return f"{type(value.__self__).__name__}().{value.__name__}"
    if callable(value) and type(value).__name__ in ("function", "builtin_function_or_method", "type"):
        return f"{value.__module__}.{value.__qualname__}".removeprefix("builtins.")
    return repr(value)


@lru_cache(64)
def _lambda_at(file: str, line: int) -> str:
    """The source of a check's lambda, if it is the only one on that line."""
    ast = library("ast")
    nodes = ast.walk(ast.parse("".join(library("linecache").getlines(file))))
    found = [ast.unparse(node) for node in nodes if isinstance(node, ast.Lambda) and node.lineno == line]
    return found[0] if len(found) == 1 else ""
