"""NumPy's and SciPy's kinds."""

import binascii
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from fairmark.sandbox.wire.kind import (
    MAX_BYTES,
    Difference,
    Kind,
    Text,
    TooLarge,
    called,
    library,
    library_type,
    matching,
    require,
)
from fairmark.sandbox.wire.plain import base64

if TYPE_CHECKING:
    from fairmark.sandbox.wire.compare import Comparison

_PACKED = r"[<>|][biufc]\d{1,2}|[<>][mM]8(\[\w{1,8}\])?"  # The types whose bytes are sent as they are.


def _parts(array: Any) -> list[Any]:
    if array.nbytes > MAX_BYTES:
        raise TooLarge(f"takes more than {MAX_BYTES // 2**20} MB")
    array = library("numpy").asarray(array)
    if array.dtype.names:
        return [list(array.shape), "fields", {name: array[name] for name in array.dtype.names}]
    if array.dtype.kind in "biufcmM":
        return [list(array.shape), array.dtype.str, base64(array.tobytes())]
    return [list(array.shape), "objects", array.ravel().tolist()]


def _array(shape: list[int], dtype: str, data: Any) -> Any:
    np = library("numpy")
    if dtype == "objects":  # Text stays in object arrays: a fixed width would pad to the longest item.
        require(type(data) is list)
        return np.fromiter(data, object, len(data)).reshape(shape)
    if dtype == "fields":
        fields, rank = data.items(), len(shape)
        require(all(type(field) is np.ndarray and list(field.shape[:rank]) == shape for _, field in fields))
        array = np.empty(shape, [(name, field.dtype, field.shape[rank:]) for name, field in fields])
        for name, field in fields:
            array[name] = field
        return array
    return np.frombuffer(bytearray(binascii.a2b_base64(data)), matching(_PACKED, dtype)).reshape(shape)


def cells_in(shape: list[int], *rest: object) -> int:
    """A shape can promise more than was sent."""
    require(len(shape) <= 32 and all(type(side) is int and 0 <= side <= MAX_BYTES for side in shape))
    return math.prod(max(side, 1) for side in shape) * (16 if 0 in shape else 1)


def _masked(data: Any, mask: Any) -> Any:
    require(data.shape == mask.shape)
    return library("numpy.ma").MaskedArray(data, mask)


def _sparse_parts(matrix: Any) -> list[Any]:
    cells = matrix.tocoo()
    return [*cells.shape, cells.data, cells.row, cells.col]


def _sparse(height: int, width: int, data: Any, rows: Any, columns: Any) -> Any:
    return library("scipy.sparse").coo_matrix((data, (rows, columns)), (height, width)).tocsr()


def _scalar(value: Any) -> Any:
    """Python's own value, if it has one."""
    if value.dtype.kind in "mM":
        return value if isinstance(value.item(), int | None) else value.item()
    if value.dtype.kind in "fc":  # The longest floats have no `item`.
        return float(value) if value.dtype.kind == "f" else complex(value)
    return value.item()


def _time_parts(value: Any) -> list[Any]:
    return [value.dtype.str, int(value.astype("i8"))]


def _time(dtype: str, count: int) -> Any:
    return library("numpy").array(count, "i8").view(matching(r"[<>][mM]8(\[\w{1,8}\])?", dtype))[()]


def nanoseconds(value: Any) -> Any:
    unit, step = library("numpy").datetime_data(value.dtype)
    count = int(value.astype("i8")) * step
    scale = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}.get(unit)
    return count * scale if scale else (count * 12, "M") if unit == "Y" else (count, unit)


def _dense(value: Any) -> Any:
    if library_type(value, "numpy.ma", "MaskedArray"):
        return value
    return value.toarray() if hasattr(type(value), "toarray") else library("numpy").asarray(value)


def _as_lists(value: Any) -> Any:
    """Nested lists, in which a masked entry is None and a time keeps its unit."""
    if library_type(value, "numpy", "ndarray") and value.ndim:
        if value.dtype.kind not in "mM":
            return value.tolist()
        value = list(value)
    return [_as_lists(item) for item in value] if isinstance(value, list | tuple) else value


def _shape(rows: Any) -> tuple[int, ...]:
    return (len(rows), *_shape(rows[0])) if isinstance(rows, list | tuple) and rows else ()


def transposed(got: tuple[int, ...], expected: tuple[int, ...]) -> Difference | None:
    if got == expected or got != expected[::-1]:
        return None
    return Difference("", f"got shape {got}, expected {expected}. Rows and columns are swapped (transposed)")


def arrays_differ(comparison: "Comparison", got: Any, expected: Any) -> Difference | None:
    wanted = _dense(expected)
    if isinstance(got, list | tuple):
        items = _as_lists(wanted)
        found = comparison.difference(_as_lists(got), _as_lists(items))
        return found and (transposed(_shape(got), wanted.shape) or found)
    if comparison.family(got) != "array":
        return comparison.mismatch(got, f"an array of shape {wanted.shape}")
    if got.shape != wanted.shape:
        shapes = Difference("", f"got shape {got.shape}, expected {wanted.shape}")
        return transposed(got.shape, wanted.shape) or shapes
    actual = _dense(got)
    if names := wanted.dtype.names:
        if actual.dtype.names != names:
            return Difference("", f"expected an array with the fields {comparison.show(names)}")
        return comparison.first((actual[name], wanted[name], name) for name in names)
    kinds = {actual.dtype.kind, wanted.dtype.kind}
    is_masked = hasattr(actual, "mask") or hasattr(wanted, "mask")
    if is_masked or not (kinds <= set("biufc") or kinds in ({"m"}, {"M"})):
        return comparison.difference(_as_lists(actual), _as_lists(wanted))
    return _entries_differ(comparison, actual, wanted, kinds)


def _entries_differ(comparison: "Comparison", got: Any, wanted: Any, kinds: set[str]) -> Difference | None:
    np = library("numpy")

    def alike(array: Any) -> Any:
        if kinds <= set("mM") or (kinds <= set("biu") and comparison.is_strict):
            return (array == wanted) | ((array != array) & (wanted != wanted))
        with np.errstate(all="ignore"):
            return np.isclose(array, wanted, comparison.rel, comparison.abs, equal_nan=True)

    wrong = np.flatnonzero(~alike(got))
    if not wrong.size:
        return None
    at = tuple(map(int, np.unravel_index(wrong[0], wanted.shape)))
    text = (
        f"{comparison.unequal(got[at], wanted[at]).text} ({wrong.size:,} of {wanted.size:,} entries differ)"
    )
    if got.shape == got.T.shape and alike(got.T).all():
        text += ". Rows and columns are swapped: its transpose is right"
    return Difference(str(list(at)), text)


def _show(array: Any, limit: int) -> Iterable[object]:
    if not 0 < array.size <= limit:
        return [Text(f"<array of shape {array.shape}>")]
    if hasattr(array, "mask"):
        return called("np.ma.array", array.filled(array.dtype.type()), mask=array.mask.tolist())
    if array.dtype.kind in "mM" or array.dtype.names:
        return called(
            "np.array", array.tolist(), dtype=array.dtype.descr if array.dtype.names else array.dtype.name
        )
    return called("np.array", array.tolist())


def show_shape(value: Any, limit: int) -> Iterable[object]:
    return [Text(f"<{type(value).__name__} of shape {value.shape}>")]


def _dtype(name: str) -> Any:
    return library("numpy").dtype(matching(_PACKED + r"|\|O|[<>|][SU]\d{1,6}", name))


KINDS = [
    Kind(
        "masked",
        "numpy.ma.MaskedArray",
        simpler=lambda value: value if value.ndim else None if value.mask else value.data,
        parts=lambda value: [value.data, library("numpy.ma").getmaskarray(value)],
        form="ndarray ndarray",
        build=_masked,
        family="array",
        differ=arrays_differ,
        show=_show,
    ),
    Kind(
        "ndarray",
        "numpy.ndarray",
        simpler=lambda value: value if value.ndim else value[()],
        parts=_parts,
        form="list str str|list|dict",
        build=_array,
        cells=cells_in,
        family="array",
        differ=arrays_differ,
        show=_show,
    ),
    Kind(
        "sparse",
        "scipy.sparse.spmatrix scipy.sparse.sparray",
        simpler=lambda value: value if value.ndim == 2 else value.toarray(),
        parts=_sparse_parts,
        form="int int ndarray ndarray ndarray",
        build=_sparse,
        cells=lambda height, width, *rest: 8 * (abs(height) + abs(width)),
        family="array",
        differ=arrays_differ,
        show=show_shape,
    ),
    Kind(
        "datetime64",
        "numpy.datetime64",
        simpler=_scalar,
        parts=_time_parts,
        form="str int",
        build=_time,
        family="datetime",
        meaning=lambda value: (nanoseconds(value), None),
    ),
    Kind(
        "timedelta64",
        "numpy.timedelta64",
        simpler=_scalar,
        parts=_time_parts,
        form="str int",
        build=_time,
        family="timedelta",
        meaning=nanoseconds,
    ),
    Kind("scalar", "numpy.generic", simpler=_scalar),
    Kind(
        "dtype",
        "numpy.dtype",
        parts=lambda value: [value.str] if value.kind in "biufcmMOSU" else None,
        form="str",
        build=_dtype,
        meaning=str,
        show=lambda value, limit: called("np.dtype", str(value)),
    ),
]
