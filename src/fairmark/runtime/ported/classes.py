"""The grader's own counterparts of classes that a sandbox names."""

import sys
from collections.abc import Sequence
from functools import lru_cache
from types import BuiltinFunctionType, FunctionType, GeneratorType, MethodType, ModuleType

_UNNAMED = {  # Python says that these are builtins, but they have no name there.
    f"builtins:{cls.__name__}": cls
    for cls in (BuiltinFunctionType, FunctionType, GeneratorType, MethodType, ModuleType)
}


def known_class(place: str) -> type | None:
    """The class at "module:name", if the grader has imported it. The notebook's own classes never are."""
    module, _, name = place.partition(":")
    is_shared = module in sys.modules and not module.startswith(("__main__", "fairmark"))
    found = vars(sys.modules[module]).get(name) if is_shared else None
    return found if isinstance(found, type) else _UNNAMED.get(place)


def error_class(ancestry: Sequence[str]) -> type[BaseException]:
    """A class that `except` treats as it would the sandbox's. One that is not known here is made up."""
    return _error_class(tuple(ancestry[:20]))


@lru_cache(256)
def _error_class(ancestry: tuple[str, ...]) -> type[BaseException]:
    if not ancestry:
        return Exception
    known = known_class(ancestry[0])
    if known and issubclass(known, Exception | SystemExit):
        return known
    return type(ancestry[0].rpartition(":")[2], (_error_class(ancestry[1:]),), {})


class Relayed:
    """Mixed into the exception that stands for one of the sandbox's."""

    text = ""

    def __str__(self) -> str:
        return self.text


def relayed_error(ancestry: Sequence[str], text: str) -> BaseException:
    base = error_class(ancestry)
    try:
        cls = type(base.__name__, (Relayed, base), {"text": text})
        error: BaseException = base.__new__(cls)
    except TypeError:  # It cannot be made without arguments of its own.
        return relayed_error(ancestry[1:], text)
    error.args = (text,)
    return error
