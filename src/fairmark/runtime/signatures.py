"""A digest of how a case failed that is equal for programs which make the same mistake."""

import hashlib
from decimal import Decimal
from fractions import Fraction
from typing import Any

from fairmark.runtime.proxies import Handle
from fairmark.sandbox.wire.kind import library_type
from fairmark.sandbox.wire.show import show
from fairmark.sandbox.wire.tensors import as_array, is_tensor

SIGNATURE_BYTES = 8


def signature(circumstances: list[object], evidence: object) -> bytes:
    essence = (circumstances, _canonical(evidence, [20_000]))
    return hashlib.blake2b(ascii(essence).encode(), digest_size=SIGNATURE_BYTES).digest()


def _canonical(value: Any, room: list[int]) -> object:
    """The value without what varies between programs that behave alike: order of keys, and rounding."""
    room[0] -= 1
    if room[0] < 0:
        return None
    if type(value) is str:
        return len(value), value[:2000]
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**53):
        return f"{round(float(value), 10) + 0.0:.7g}"
    if isinstance(value, list | tuple):
        return isinstance(value, list), len(value), [_canonical(item, room) for item in value[:20_000]]
    if isinstance(value, dict | set | frozenset) and len(value) <= 20_000:
        items = value.items() if isinstance(value, dict) else value
        return isinstance(value, dict), sorted(ascii(_canonical(item, room)) for item in items)
    if is_tensor(value):
        return _canonical(as_array(value), room)
    if hasattr(type(value), "toarray"):
        return _canonical(value.toarray() if value.shape[0] * value.shape[1] < 10**6 else value.shape, room)
    if library_type(value, "pandas", "DataFrame") or library_type(value, "pandas", "Series"):
        return _canonical(value.to_numpy(), room)
    if library_type(value, "numpy", "ndarray") and value.size > 2000:
        return value.shape, _canonical(value.ravel()[:: value.size // 1000], room)
    if library_type(value, "numpy", "ndarray") or library_type(value, "numpy", "generic"):
        return _canonical(value.tolist(), room)
    if isinstance(value, Fraction | Decimal) and -1e300 < value < 1e300:
        return _canonical(float(value), room)
    return value._description if isinstance(value, Handle) else show(value, 2000)
