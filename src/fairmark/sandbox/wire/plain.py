"""The built-in kinds. A subclass is read through its base, so that it brings no behaviour of its own."""

import binascii
import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from fairmark.core.text import plural
from fairmark.sandbox.wire.kind import Difference, Kind, Text, listed, within

if TYPE_CHECKING:
    from fairmark.sandbox.wire.compare import Comparison

_COMMA, _COLON = Text(", "), Text(": ")


def base64(data: bytes | bytearray) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def numbers_differ(comparison: "Comparison", got: Any, expected: Any) -> Difference | None:
    return None if comparison.close(got, expected) else comparison.unequal(got, expected)


def _texts_differ(comparison: "Comparison", got: str, expected: str) -> Difference | None:
    if got == expected:
        return None
    if max(len(got), len(expected)) <= 60:
        return comparison.unequal(got, expected)
    same = next((at for at, (a, b) in enumerate(zip(got, expected, strict=False)) if a != b), None)
    start = max((min(len(got), len(expected)) if same is None else same) - 10, 0)
    return within(f"[{start}:]", comparison.unequal(got[start:], expected[start:], 40))


def sequences_differ(comparison: "Comparison", got: Any, expected: Any) -> Difference | None:
    inner = comparison.first(zip(got, expected, range(len(expected)), strict=False))
    if len(got) == len(expected):
        return inner
    sizes = f"got {plural(len(got), 'item')}, expected {len(expected):,}"
    return Difference("", f"{sizes}. {str(inner)[:-1]}" if inner else sizes)


def _dicts_differ(comparison: "Comparison", got: Any, expected: Any) -> Difference | None:
    near = _pair_members(comparison, got, expected, "key")
    if isinstance(near, Difference):
        return near
    return comparison.first((got[near.get(key, key)], value, key) for key, value in expected.items())


def sets_differ(comparison: "Comparison", got: Any, expected: Any) -> Difference | None:
    near = _pair_members(comparison, got, expected, "item")
    return near if isinstance(near, Difference) else None


def _pair_members(
    comparison: "Comparison", got: Any, expected: Any, noun: str
) -> dict[Any, Any] | Difference:
    """For each expected member that `got` has only within rounding, the member that stands for it."""
    missing = [member for member in expected if member not in got]
    if not missing and len(got) == len(expected):
        return {}
    extra, near = [member for member in got if member not in expected], {}
    if missing and extra and not isinstance(missing[0], str):
        extra.sort(key=_rank, reverse=True)  # So that the match is usually the first that is tried.
        for member in sorted(missing, key=_rank):
            places = reversed(range(len(extra)))
            at = next((at for at in places if not comparison.difference(extra[at], member)), None)
            if at is None:
                missing = [member]
                break
            near[member] = extra.pop(at)
        else:
            missing = []
    if not (odd := missing or extra):
        return near
    first = odd[0] if noun == "key" else min(odd[:1000], key=comparison.show)
    problem = "is missing" if missing else "should not be there"
    return Difference("", f"the {noun} {comparison.show(first, 80)} {problem}")


def _rank(member: Any) -> tuple[Any, ...]:
    """Orders members of any kinds, in a way that rounding seldom changes."""
    if isinstance(member, int | float) and -1e300 < member < 1e300:
        return 0, float(f"{float(member):.7g}")
    if isinstance(member, tuple | frozenset):
        ranks = list(map(_rank, member))
        return 1, *(ranks if isinstance(member, tuple) else sorted(ranks))
    return (2, member) if isinstance(member, str) else (3,)


def _show_int(value: int, limit: int) -> Iterable[object]:
    if value.bit_length() <= min(4 * limit, 14_000):  # Python refuses to write more digits.
        return [Text(value)]
    return [Text(f"<an integer of about {int(value.bit_length() * math.log10(2)) + 1:,} digits>")]


def _show_start(value: str | bytes, limit: int) -> Iterable[object]:
    return [Text(repr(value[: limit + 1]))]


def _show_tuple(value: tuple[Any, ...], limit: int) -> Iterable[object]:
    return listed("(", value, ",)" if len(value) == 1 else ")")


def _show_dict(value: dict[Any, Any], limit: int) -> Iterator[object]:
    yield Text("{")
    for position, (key, item) in enumerate(value.items()):
        yield from (_COMMA, key, _COLON, item) if position else (key, _COLON, item)
    yield Text("}")


def _show_set(value: Any, limit: int) -> Iterable[object]:
    if not value:
        return [Text("set()" if isinstance(value, set) else "frozenset()")]
    return listed("{", sorted(value, key=_rank) if len(value) <= limit else value, "}")


KINDS = [
    Kind("none", "types.NoneType", meaning=repr),
    Kind("bool", "builtins.bool", family="number", differ=numbers_differ),
    Kind(
        "int",
        "builtins.int",
        simpler=int,
        parts=lambda value: [hex(value)],  # Only of one that is too long for JSON.
        form="str",
        build=lambda digits: int(digits, 16),
        family="number",
        differ=numbers_differ,
        show=_show_int,
    ),
    Kind(
        "float",
        "builtins.float",
        simpler=float,
        family="number",
        differ=numbers_differ,
        show=lambda value, limit: [Text(value if math.isfinite(value) else f"float('{value}')")],
    ),
    Kind(
        "complex",
        "builtins.complex",
        parts=lambda value: [float(value.real), float(value.imag)],
        form="float float",
        build=complex,
        family="number",
        differ=numbers_differ,
    ),
    Kind("str", "builtins.str", simpler=str.__str__, differ=_texts_differ, show=_show_start),
    Kind(
        "bytes",
        "builtins.bytes builtins.bytearray",
        simpler=bytes,
        parts=lambda value: [base64(value)],
        form="str",
        build=binascii.a2b_base64,
        meaning=bytes,
        show=_show_start,
    ),
    Kind(
        "list",
        "builtins.list",
        simpler=lambda value: value if type(value) is list else list.copy(value),
        differ=sequences_differ,
        show=lambda value, limit: listed("[", value, "]"),
    ),
    Kind(
        "tuple",
        "builtins.tuple",
        parts=lambda value: list(tuple.__iter__(value)),
        build=lambda items, fill: tuple(items),
        differ=sequences_differ,
        show=_show_tuple,
    ),
    Kind(
        "dict",
        "builtins.dict",
        parts=lambda value: [list(dict.keys(value)), list(dict.values(value))],
        paired=True,
        build=lambda halves, fill: fill({}, zip(*halves, strict=True), len(halves[0])),
        differ=_dicts_differ,
        show=_show_dict,
    ),
    Kind(
        "set",
        "builtins.set",
        parts=list,
        build=lambda items, fill: fill(set(), items, len(items)),
        differ=sets_differ,
        show=_show_set,
    ),
    Kind(
        "frozenset",
        "builtins.frozenset",
        parts=list,
        build=lambda items, fill: frozenset(fill(set(), items, len(items))),
        family="set",
        differ=sets_differ,
        show=_show_set,
    ),
]
