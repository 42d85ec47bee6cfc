"""pandas's kinds. Labels count when tables are compared; the names of a Series and of its index do not."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fairmark.sandbox.wire.arrays import arrays_differ, nanoseconds, show_shape, transposed
from fairmark.sandbox.wire.kind import Difference, Kind, Text, called, library, matching, require, within
from fairmark.sandbox.wire.standard import (
    ZONE,
    duration_meaning,
    offset_of,
    zone_from,
    zone_name,
    zone_of,
)

if TYPE_CHECKING:
    from fairmark.sandbox.wire.compare import Comparison

# pandas hashes categories in one step that cannot be timed. With more, a column is sent as its values.
MAX_CATEGORIES = 20_000
_COLUMN = "ndarray|categorical|times|periods|intervals|column"
_INDEX = "index|multi"
_FREQUENCY = r"\d{0,6}[A-Za-z]{1,3}(-[A-Z]{3})?"
_NULLABLE = r"U?Int(8|16|32|64)|Float(32|64)|boolean|str|string"
_DTYPES = (
    rf"{_NULLABLE}|period\[{_FREQUENCY}\]|datetime64\[\w+, (UTC[+-][\d:]+|[A-Z][\w+-]*(/[\w+-]+)*)\]"
    r"|interval(\[(u?int|float|datetime|timedelta)\d+(\[\w+\])?, \w+\])?|Sparse\[\w+, [\w.]+\]"
)


def _pandas() -> Any:
    return library("pandas")


def _values(column: Any) -> Any:
    """What a Series or an Index holds, as NumPy's array or as one of pandas's own."""
    return column.to_numpy() if isinstance(column.dtype, library("numpy").dtype) else column.array


def _flat(values: Any) -> Any:
    require(values.ndim == 1 and not getattr(values.dtype, "names", None))
    return values


def _series(values: Any, index: Any = None, name: Any = None) -> Any:
    return _pandas().Series(_flat(values), index, values.dtype, name)


def _frame(names: Any, index: Any, columns: list[Any]) -> Any:
    pd = _pandas()
    require(
        all(isinstance(it, library("numpy").ndarray | pd.api.extensions.ExtensionArray) for it in columns)
    )
    require(all(len(column) == len(index) for column in columns))
    frame = pd.DataFrame(dict(enumerate(map(_series, columns))), pd.RangeIndex(len(index)))
    frame.index, frame.columns = index, names
    return frame


def _multi_index(levels: list[Any], codes: list[Any], names: list[Any]) -> Any:
    pd = _pandas()
    require(len(levels) == len(names) <= 32)
    for level, code in zip(levels, codes, strict=True):  # pandas's own check would hash the levels.
        require(isinstance(level, pd.Index) and level.nlevels == 1 and type(code) is library("numpy").ndarray)
        require(code.dtype.kind == "i" and code.shape == (len(codes[0]),))
        require(((code >= -1) & (code < len(level))).all())
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)


def _categories(categories: Any, ordered: bool) -> Any:
    require(categories is None or len(categories) <= MAX_CATEGORIES)
    return _pandas().CategoricalDtype(categories, ordered)


def _zone(times: Any) -> Any:
    """The one zone that all these times can be sent with, if there is one."""
    offset = times.tz.utcoffset(None)
    return zone_name(times.tz) or (None if offset is None else int(offset.total_seconds()))


def _simpler_times(times: Any) -> Any:
    if times.tz is None:
        return times.to_numpy()
    return times if _zone(times) is not None else times.astype(object)


def _in_zone(utc: Any, zone: Any) -> Any:
    return utc if zone is None else utc.tz_localize("UTC").tz_convert(zone_from(zone))


def _times(utc: Any, zone: Any) -> Any:
    require(utc.dtype.kind == "M")
    return _in_zone(_pandas().array(_flat(utc)), zone)


def _periods(ordinals: Any, frequency: str) -> Any:
    pd = _pandas()
    require(ordinals.dtype == "i8")
    return pd.arrays.PeriodArray(_flat(ordinals), dtype=pd.PeriodDtype(matching(_FREQUENCY, frequency)))


def _frequency(periods: Any) -> str:
    return str(periods.dtype.name).removeprefix("period[")[:-1]


def _column_parts(values: Any) -> list[Any]:
    missing = values.isna()
    dtype = getattr(values.dtype, "numpy_dtype", object)
    return [values.dtype.name, values[~missing].to_numpy(dtype), missing]


def _column(dtype: str, present: Any, missing: Any) -> Any:
    np = library("numpy")
    require(missing.dtype == bool and set(map(type, present.tolist())) <= {str, int, float, bool})
    places = np.where(_flat(missing), -1, np.cumsum(~missing) - 1)
    return _pandas().array(_flat(present), matching(_NULLABLE, dtype)).take(places, allow_fill=True)


def _comparable(column: Any) -> Any:
    """As a NumPy array, in which every way to say that an entry is missing is pd.NA."""
    pd, np = _pandas(), library("numpy")
    return np.where(_series(np.asarray(column.astype(object))).isna(), pd.NA, column.astype(object))


def _columns_differ(comparison: "Comparison", got: Any, expected: Any) -> Difference | None:
    """Of the values alone."""
    np, types = library("numpy"), [getattr(column, "dtype", None) for column in (got, expected)]
    if comparison.family(got) != "array" or got.shape != expected.shape:
        return arrays_differ(comparison, got, _comparable(expected))
    if all(isinstance(dtype, np.dtype) and dtype.kind != "O" for dtype in types):
        return arrays_differ(comparison, got, np.asarray(expected))
    if all(isinstance(dtype, _pandas().CategoricalDtype) for dtype in types):
        orders = [list(dtype.categories) if dtype.ordered else None for dtype in types if dtype is not None]
        if comparison.difference(*orders):
            order = (
                f"in the order {comparison.show(orders[1])}" if expected.dtype.ordered else "with no order"
            )
            return Difference("", f"expected categories {order}")
    if type(got).__module__.startswith("pandas"):
        got = np.asarray(got.astype(object))
    return arrays_differ(comparison, got, _comparable(expected))


def _labels_differ(comparison: "Comparison", got: Any, expected: Any) -> Difference | None:
    return _columns_differ(comparison, got if len(got) == len(expected) else list(got), expected)


def _has_labels(index: Any) -> bool:
    return not (index.dtype.kind in "iu" or index.empty) or index.tolist() != list(range(len(index)))


def _by_label(comparison: "Comparison", found: Difference | None, index: Any) -> Difference | None:
    position = found and re.match(r"\[(\d+)\]", found.path)
    if not (found and position and _has_labels(index)):
        return found
    label = comparison.show(index[int(position[1])], 60)
    return Difference(f".loc[{label}]{found.path[position.end() :]}", found.text)


def _series_differ(comparison: "Comparison", got: Any, expected: Any) -> Difference | None:
    if not isinstance(got, _pandas().Series):
        if _has_labels(expected.index):
            return comparison.mismatch(got, "a Series, with its labels")
    elif len(got) == len(expected):
        labels = within(".index", _columns_differ(comparison, got.index, expected.index))
        if labels and not _only_ties_differ(comparison, got, expected):
            return labels
    return _by_label(comparison, _columns_differ(comparison, got, expected), expected.index)


def _only_ties_differ(comparison: "Comparison", got: Any, expected: Any) -> bool:
    """Whether the Series is sorted by value, as counts are, and each label has its right value."""
    is_sorted = expected.is_monotonic_increasing or expected.is_monotonic_decreasing
    if not (is_sorted and expected.index.is_unique and expected.dtype.kind in "iuf"):
        return False
    if list(got.index) == list(expected.index) or _columns_differ(comparison, got, expected):
        return False
    return not comparison.difference(dict(got.items()), dict(expected.items()))


def _frames_differ(comparison: "Comparison", got: Any, expected: Any) -> Difference | None:
    if not isinstance(got, _pandas().DataFrame):
        return comparison.mismatch(got, "a DataFrame")
    found = (
        transposed(got.shape, expected.shape)
        or within(".columns", _labels_differ(comparison, got.columns, expected.columns))
        or within(".index", _labels_differ(comparison, got.index, expected.index))
    )
    for at, name in enumerate([] if found else expected.columns):
        if found := _columns_differ(comparison, got.iloc[:, at], expected.iloc[:, at]):
            return within(f"[{comparison.show(name, 60)}]", _by_label(comparison, found, expected.index))
    return found


def _timestamp_meaning(value: Any) -> tuple[int, int | None]:
    """As for a datetime, but its year may be past 9999."""
    return nanoseconds(value.tz_localize(None).asm8), offset_of(value)


def _intervals_differ(comparison: "Comparison", got: Any, expected: Any) -> Difference | None:
    ends = ([interval.left, interval.right, interval.closed] for interval in (got, expected))
    return comparison.difference(*ends) and comparison.unequal(got, expected)


def _labels(index: Any, limit: int) -> list[Any] | None:
    return index[:limit].tolist() if _has_labels(index[:limit]) else None


def _show_frame(frame: Any, limit: int) -> Iterable[object]:
    if max(frame.size, *frame.shape) > limit // 8:
        return show_shape(frame, limit)
    columns = {name: column.tolist() for name, column in frame.items()}
    return called("pd.DataFrame", columns, index=_labels(frame.index, limit))


def _column_kind(tag: str, types: str, name: str = "pd.array", **how: Any) -> Kind:
    def show(column: Any, limit: int) -> Iterable[object]:
        return called(name, list(column[:limit]))

    return Kind(tag, types, family="array", differ=_columns_differ, show=show, **how)


KINDS = [
    Kind(
        "frame",
        "pandas.DataFrame",
        parts=lambda frame: [frame.columns, frame.index, [_values(column) for _, column in frame.items()]],
        form=f"{_INDEX} {_INDEX} list",
        build=_frame,
        family="array",
        differ=_frames_differ,
        show=_show_frame,
    ),
    Kind(
        "series",
        "pandas.Series",
        parts=lambda series: [_values(series), series.index, [series.name]],
        form=f"{_COLUMN} {_INDEX} list",
        build=lambda values, index, name: _series(values, index, name[0]),
        family="array",
        differ=_series_differ,
        show=lambda it, limit: called("pd.Series", it.head(limit).tolist(), index=_labels(it.index, limit)),
    ),
    _column_kind(
        "multi",
        "pandas.MultiIndex",
        "pd.Index",
        parts=lambda index: [list(index.levels), list(index.codes), list(index.names)],
        form="list list list",
        build=_multi_index,
    ),
    _column_kind(
        "index",
        "pandas.Index",
        "pd.Index",
        parts=lambda index: [_values(index), [index.name]],
        form=f"{_COLUMN} list",
        build=lambda values, name: _pandas().Index(
            _flat(values), values.dtype, name=name[0], tupleize_cols=False
        ),
    ),
    _column_kind(
        "categorical",
        "pandas.Categorical",
        "pd.Categorical",
        simpler=lambda values: values if len(values.categories) <= MAX_CATEGORIES else values.to_numpy(),
        parts=lambda values: [values.codes, values.dtype],
        form="ndarray categories",
        build=lambda codes, dtype: _pandas().Categorical.from_codes(_flat(codes), dtype=dtype),
    ),
    _column_kind(
        "times",
        "pandas.arrays.DatetimeArray",
        simpler=_simpler_times,
        parts=lambda times: [times.tz_convert(None).to_numpy(), _zone(times)],
        form="ndarray str|int",
        build=_times,
    ),
    _column_kind(
        "periods",
        "pandas.arrays.PeriodArray",
        parts=lambda periods: [periods.asi8, _frequency(periods)],
        form="ndarray str",
        build=_periods,
    ),
    _column_kind(
        "intervals",
        "pandas.arrays.IntervalArray",
        parts=lambda intervals: [intervals.left, intervals.right, intervals.closed],
        form="index index str",
        build=lambda *parts: _pandas().arrays.IntervalArray.from_arrays(*parts),
    ),
    _column_kind(
        "column",
        "pandas.api.extensions.ExtensionArray",
        simpler=lambda values: (
            values
            if re.fullmatch(_NULLABLE, values.dtype.name) and type(values).__name__ != "NumpyExtensionArray"
            else library("numpy").asarray(values)
        ),
        parts=_column_parts,
        form="str ndarray ndarray",
        build=_column,
    ),
    Kind(
        "missing",
        "pandas.api.typing.NAType pandas.api.typing.NaTType",
        parts=lambda value: [value is _pandas().NaT],
        form="bool",
        build=lambda is_time: _pandas().NaT if is_time else _pandas().NA,
        show=lambda value, limit: [Text("pd.NaT" if value is _pandas().NaT else "pd.NA")],
    ),
    Kind(
        "timestamp",
        "pandas.Timestamp",
        parts=lambda value: [int(value.asm8.view("i8")), value.unit, zone_of(value)],
        form=f"int str {ZONE}",
        build=lambda count, unit, zone: _in_zone(
            _pandas().Timestamp(library("numpy").datetime64(count, matching("[mun]?s", unit))), zone
        ),
        family="datetime",
        meaning=_timestamp_meaning,
        show=lambda value, limit: called("pd.Timestamp", str(value)),
    ),
    Kind(
        "duration",
        "pandas.Timedelta",
        parts=lambda value: [int(value.asm8.view("i8")), value.unit],
        form="int str",
        build=lambda count, unit: _pandas().Timedelta(
            library("numpy").timedelta64(count, matching("[mun]?s", unit))
        ),
        family="timedelta",
        meaning=duration_meaning,
        show=lambda value, limit: called("pd.Timedelta", str(value)),
    ),
    Kind(
        "period",
        "pandas.Period",
        parts=lambda value: [value.ordinal, value.freqstr],
        form="int str",
        build=lambda ordinal, frequency: _pandas().Period(
            ordinal=ordinal, freq=matching(_FREQUENCY, frequency)
        ),
        show=lambda value, limit: called("pd.Period", str(value), value.freqstr),
    ),
    Kind(
        "interval",
        "pandas.Interval",
        parts=lambda value: [value.left, value.right, value.closed],
        form="int|float|timestamp|duration int|float|timestamp|duration str",
        build=lambda *parts: _pandas().Interval(*parts),
        differ=_intervals_differ,
        show=lambda value, limit: called("pd.Interval", value.left, value.right, value.closed),
    ),
    Kind(
        "categories",
        "pandas.CategoricalDtype",
        parts=lambda it: (
            [it.categories, bool(it.ordered)]
            if it.categories is None or len(it.categories) <= MAX_CATEGORIES
            else [None, bool(it.ordered)]
        ),
        form=f"{_INDEX}|none bool",
        build=_categories,
        family="dtype",
        meaning=lambda dtype: dtype,
    ),
    Kind(
        "extension",
        "pandas.api.extensions.ExtensionDtype",
        parts=lambda dtype: [str(dtype)] if re.fullmatch(_DTYPES, str(dtype)) else None,
        form="str",
        build=lambda name: _pandas().api.types.pandas_dtype(matching(_DTYPES, name)),
        family="dtype",
        meaning=str,
        show=lambda dtype, limit: called("pd.api.types.pandas_dtype", str(dtype)),
    ),
]
