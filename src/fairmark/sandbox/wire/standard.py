"""The standard library's kinds: exact numbers, dates and times, paths, and the other collections."""

import numbers
import operator
from collections import deque
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from fairmark.sandbox.wire.kind import MAX_VALUES, Kind, Text, called, library, matching, require
from fairmark.sandbox.wire.plain import numbers_differ, sequences_differ, sets_differ

# Arithmetic on a longer number could hold up the grader, so it is sent as the nearest float.
MAX_DIGITS = 100_000
ZONE = "str|int|none"  # A name, an offset in seconds, or no zone.


class MixingDecimal(Decimal):
    """A Decimal that can be used with floats, since a check cannot know which of the two it will get."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Decimal, (str(self),)


def _mixing(name: str, operation: Callable[[Any, Any], Any], reflected: bool) -> None:
    def method(self: Decimal, other: Any) -> Any:
        result = getattr(Decimal, name)(self, other)
        if result is NotImplemented:
            return operation(other, float(self)) if reflected else operation(float(self), other)
        return MixingDecimal(result)

    setattr(MixingDecimal, name, method)


for _name in ("add", "sub", "mul", "truediv", "pow"):
    _mixing(f"__{_name}__", getattr(operator, _name), False)
    _mixing(f"__r{_name}__", getattr(operator, _name), True)
numbers.Real.register(MixingDecimal)


def _is_modest_decimal(value: Decimal) -> bool:
    return value.is_finite() and abs(value.adjusted()) < MAX_DIGITS and len(str(value)) < MAX_DIGITS


def _decimal(text: str) -> Decimal:
    require(_is_modest_decimal(value := MixingDecimal(text)))
    return value


def _is_modest_ratio(top: int, bottom: int) -> bool:
    return max(top.bit_length(), bottom.bit_length()) < 3 * MAX_DIGITS


def _fraction(top: int, bottom: int) -> Any:
    require(_is_modest_ratio(top, bottom))
    return library("fractions").Fraction(top, bottom)


def zone_name(zone: Any) -> str | None:
    return getattr(zone, "key", None) or getattr(zone, "zone", None)  # The second is pytz's.


def zone_of(moment: Any) -> str | int | None:
    return zone_name(moment.tzinfo) or offset_of(moment)


def offset_of(moment: Any) -> int | None:
    offset = moment.utcoffset()
    return None if offset is None else int(offset.total_seconds())


def zone_from(zone: str | int | None) -> Any:
    if isinstance(zone, str):
        return library("zoneinfo").ZoneInfo(matching(r"[\w+-]+(/[\w+-]+){0,2}", zone))
    datetime = library("datetime")
    return None if zone is None else datetime.timezone(datetime.timedelta(seconds=zone))


def _zone_parts(zone: Any) -> list[Any] | None:
    if name := zone_name(zone):
        return [name]
    return [int(zone.utcoffset(None).total_seconds())] if type(zone).__name__ == "timezone" else None


def _day(value: Any) -> list[int]:
    return [value.year, value.month, value.day]


def _clock(value: Any) -> list[int]:
    return [value.hour, value.minute, value.second, value.microsecond]


def _timed(name: str) -> Callable[..., Any]:
    return lambda fold, zone, *fields: getattr(library("datetime"), name)(*fields, zone_from(zone), fold=fold)


def _moment_meaning(value: Any) -> tuple[int, int | None]:
    """Nanoseconds since 1970 on the local clock, and that clock's offset."""
    days = value.toordinal() - 719_163
    seconds = ((days * 24 + value.hour) * 60 + value.minute) * 60 + value.second
    return seconds * 10**9 + value.microsecond * 1000, offset_of(value)


def duration_meaning(value: Any) -> int:
    """Nanoseconds."""
    microseconds: int = (value.days * 86_400 + value.seconds) * 10**6 + value.microseconds
    return microseconds * 1000 + getattr(value, "nanoseconds", 0)


KINDS = [
    Kind(
        "decimal",
        "decimal.Decimal",
        simpler=lambda value: value if _is_modest_decimal(value) else float(value),
        parts=lambda value: [str(value)],
        form="str",
        build=_decimal,
        family="number",
        differ=numbers_differ,
        show=lambda value, limit: called("Decimal", str(value)),
    ),
    Kind(
        "fraction",
        "fractions.Fraction",
        simpler=lambda value: (
            value if _is_modest_ratio(int(value.numerator), int(value.denominator)) else float(value)
        ),
        parts=lambda value: [value.numerator, value.denominator],
        form="int int",
        build=_fraction,
        family="number",
        differ=numbers_differ,
        show=lambda value, limit: called("Fraction", value.numerator, value.denominator),
    ),
    Kind("integral", "numbers.Integral", simpler=int),
    Kind("real", "numbers.Real", simpler=float),
    Kind("imaginary", "numbers.Complex", simpler=complex),
    Kind(
        "datetime",
        "datetime.datetime",
        parts=lambda value: [value.fold, zone_of(value), *_day(value), *_clock(value)],
        form=f"int {ZONE}" + " int" * 7,
        build=_timed("datetime"),
        meaning=_moment_meaning,
    ),
    Kind(
        "date",
        "datetime.date",
        parts=_day,
        form="int int int",
        build=lambda *fields: library("datetime").date(*fields),
    ),
    Kind(
        "time",
        "datetime.time",
        parts=lambda value: [value.fold, zone_of(value), *_clock(value)],
        form=f"int {ZONE}" + " int" * 4,
        build=_timed("time"),
        meaning=lambda value: (_clock(value), offset_of(value)),
    ),
    Kind(
        "timedelta",
        "datetime.timedelta",
        parts=lambda value: [value.days, value.seconds, value.microseconds],
        form="int int int",
        build=lambda *fields: library("datetime").timedelta(*fields),
        meaning=duration_meaning,
    ),
    Kind("zone", "datetime.tzinfo", parts=_zone_parts, form="str|int", build=zone_from),
    Kind(
        "path",
        "pathlib.PurePath",
        parts=lambda value: [value.as_posix()],
        form="str",
        # A pure path, so that no check opens a file of the grader's because a student named it.
        build=lambda text: library("pathlib").PurePosixPath(text),
        show=lambda value, limit: called("Path", value.as_posix()),
    ),
    Kind(
        "uuid",
        "uuid.UUID",
        parts=lambda value: [value.hex],
        form="str",
        build=lambda digits: library("uuid").UUID(digits),
    ),
    Kind(
        "range",
        "builtins.range",
        parts=lambda value: None if value[MAX_VALUES:] else [value.start, value.stop, value.step],
        form="int int int",
        build=range,
        cells=lambda *bounds: len(range(*bounds)) * (1 + max(map(int.bit_length, bounds)) // 8),
        meaning=lambda value: value,
    ),
    Kind(
        "slice",
        "builtins.slice",
        parts=lambda value: [value.start, value.stop, value.step],
        build=lambda bounds, fill: slice(*bounds),
        differ=lambda comparison, *both: comparison.difference(
            *([it.start, it.stop, it.step] for it in both)
        ),
        show=lambda value, limit: called("slice", value.start, value.stop, value.step),
    ),
    Kind(
        "deque",
        "collections.deque",
        # A student's own class, such as a queue, keeps its methods.
        parts=lambda value: [list(value), value.maxlen] if type(value) is deque else None,
        form="list int|none",
        build=deque,
        differ=sequences_differ,
        show=lambda value, limit: called("deque", list(value), maxlen=value.maxlen),
    ),
    Kind(
        "typed",
        "array.array",
        parts=lambda value: [value.typecode, value.tolist()],
        form="str list",
        build=lambda code, items: library("array").array(code, items),
        differ=sequences_differ,
        show=lambda value, limit: called("array.array", value.typecode, value[:limit].tolist()),
    ),
    Kind(
        "keys",
        "_collections_abc.dict_keys",
        parts=list,
        build=lambda keys, fill: fill({}, zip(keys, keys, strict=True), len(keys)).keys(),
        family="set",
        differ=sets_differ,
        show=lambda value, limit: [*called("dict.fromkeys", list(value)), Text(".keys()")],
    ),
    Kind(
        "values",
        "_collections_abc.dict_values",
        parts=list,
        build=lambda values, fill: dict(enumerate(values)).values(),
        differ=sequences_differ,
        show=lambda value, limit: [dict(enumerate(value)), Text(".values()")],
    ),
    Kind(
        "items",
        "_collections_abc.dict_items",
        parts=lambda value: [dict(value)],
        form="dict",
        build=dict.items,
        differ=lambda comparison, got, expected: comparison.difference(dict(got), dict(expected)),
        show=lambda value, limit: [dict(value), Text(".items()")],
    ),
    Kind("mapping", "types.MappingProxyType", simpler=dict),
]
