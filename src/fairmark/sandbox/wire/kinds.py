"""The table of the kinds of value that leave a sandbox. A new kind is one entry, in its library's module."""

import sys
from functools import lru_cache
from typing import Any

from fairmark.sandbox.wire import arrays, plain, standard, tables, tensors
from fairmark.sandbox.wire.kind import Kind

# A value is of the first kind that fits: pandas's Timestamp is a datetime too, and NumPy's float a float.
KINDS = [*tables.KINDS, *arrays.KINDS, *tensors.KINDS, *plain.KINDS, *standard.KINDS]
BY_TAG = {kind.tag: kind for kind in KINDS}
_TYPES = [(name.rpartition("."), kind) for kind in KINDS for name in kind.types.split()]


@lru_cache(1024)
def kind_for(cls: type) -> Kind | None:
    for (module, _, name), kind in _TYPES:
        # A value can be of a library's type only if the library is already loaded.
        if module in sys.modules and issubclass(cls, getattr(sys.modules[module], name, ())):
            return kind
    return None


def simplest(value: Any) -> tuple[Any, Kind | None]:
    """The plainest value that stands for this one, and its kind."""
    while (kind := kind_for(type(value))) and kind.simpler:  # type: ignore[arg-type]
        if (simpler := kind.simpler(value)) is value:
            break
        value = simpler
    return value, kind


for _common in (str, int, float, bool, type(None), list, tuple, dict, set):  # Once, before any fork.
    kind_for(_common)  # type: ignore[arg-type]
