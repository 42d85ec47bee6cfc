"""Values and calls as Python that can be pasted, cut short only when they are too long to read."""

import math
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

ARGUMENT_LIMIT = 1500
VALUE_LIMIT = 400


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
    name = {"str": "string", "ndarray": "array", "csr_matrix": "sparse matrix"}.get(name, name)
    return f"{'an' if name[:1].lower() in 'aeiou' else 'a'} {name}"


def library_type(value: object, module: str, name: str) -> bool:
    """`isinstance`, without importing the library."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name, ()))


def _pieces(value: Any, limit: int) -> Iterator[str]:
    def joined(opening: str, items: Iterable[Iterable[str]], closing: str) -> Iterator[str]:
        yield opening
        for position, item in enumerate(items):
            yield ", " * bool(position)
            yield from item
        yield closing

    def pair(key: object, item: object) -> Iterator[str]:
        yield from _pieces(key, limit)
        yield ": "
        yield from _pieces(item, limit)

    def each(items: Iterable[object]) -> Iterator[Iterator[str]]:
        return (_pieces(item, limit) for item in items)

    if isinstance(value, str | bytes):
        yield repr(value[: limit + 1])
    elif isinstance(value, float) and not math.isfinite(value):
        yield f"float('{value}')"
    elif isinstance(value, int) and value.bit_length() > 4 * limit:
        yield f"<an integer of about {int(value.bit_length() * math.log10(2)) + 1:,} digits>"
    elif isinstance(value, list):
        yield from joined("[", each(value), "]")
    elif type(value) is tuple:
        yield from joined("(", each(value), ",)" if len(value) == 1 else ")")
    elif isinstance(value, dict):
        yield from joined("{", (pair(*item) for item in value.items()), "}")
    elif isinstance(value, set | frozenset) and value:
        members = sorted(value, key=partial(show, limit=40)) if len(value) <= limit else value
        yield from joined("{", each(members), "}")
    elif isinstance(value, partial):
        yield show_call(_Text("functools.partial"), (value.func, *value.args), value.keywords)
    elif library_type(value, "numpy", "generic"):
        yield from _pieces(value.item(), limit)
    elif library_type(value, "numpy", "ndarray"):
        small = value.size <= limit and value.size
        yield from (
            joined("np.array(", each([value.tolist()]), ")") if small else [f"<array of shape {value.shape}>"]
        )
    elif library_type(value, "pandas", "DataFrame") and value.size <= limit // 8:
        yield from joined(
            "pd.DataFrame(", each([{name: list(column) for name, column in value.items()}]), ")"
        )
    elif library_type(value, "pandas", "Series"):
        yield from joined("pd.Series(", each([value.head(limit).tolist()]), ")")
    elif type(value).__module__.startswith(("pandas", "scipy")) and hasattr(value, "shape"):
        yield f"<{type(value).__name__} of shape {value.shape}>"
    elif library_type(value, "sklearn.base", "BaseEstimator"):
        is_fitted = any(name.endswith("_") for name in vars(value))
        yield " ".join(repr(value).split()) + ".fit(...)" * is_fitted
    elif callable(value) and type(value).__name__ in ("function", "builtin_function_or_method", "type"):
        yield f"{value.__module__}.{value.__qualname__}".removeprefix("builtins.")
    else:
        yield repr(value)


class _Text(str):
    __repr__ = str.__str__
