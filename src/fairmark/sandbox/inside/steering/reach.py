"""What a function can reach: data that may change between calls, generators, and other sources of chance."""

import dis
import os
import pickle
import random
import sys
from functools import lru_cache
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from fairmark.sandbox.inside import loader

MAX_BYTES = 2**21
# The libraries whose only chance comes from generators that are steered or watched.
KNOWN = frozenset((
    "", "abc", "array", "bisect", "builtins", "collections", "collections_abc", "contextlib", "copy",
    "copyreg", "dataclasses", "decimal", "enum", "fractions", "functools", "heapq", "itertools", "math",
    "numbers", "numpy", "operator", "pandas", "random", "re", "secrets", "statistics", "string", "typing",
    "warnings",
))  # fmt: skip
# Through these names, code may get entropy or keep state without naming any other library.
UNSEEN = frozenset((
    "open", "input", "id", "hash", "eval", "exec", "globals", "vars", "getattr", "setattr", "now", "today",
    "getstate", "setstate", "get_state", "set_state", "__import__", "__globals__", "__builtins__",
))  # fmt: skip

Place = tuple[Any, str, Any]  # An object or a dict, a name in it, and a value.


class Unsteerable(Exception):
    pass


def kind_of_generator(value: object) -> str:
    kind = type(value)
    if kind is random.Random or kind is random.SystemRandom:
        return kind.__name__
    is_numpy = kind.__name__ in ("Generator", "RandomState") and kind.__module__.startswith("numpy.")
    return kind.__name__ if is_numpy else ""


class Reach(pickle.Pickler):
    """Pickles all that `root` reaches, so that `data` differs if any of it has changed. The pickle is never
    loaded. Globals and the attributes of modules and classes count only if the program names them."""

    def __init__(self, root: object) -> None:
        self.data = bytearray()
        super().__init__(_Bounded(self.data), pickle.HIGHEST_PROTOCOL)
        self.generators: list[Any] = []
        self.places: list[Place] = []
        self.uses_numpy = False
        self._names: set[str] = set()
        self._scopes: dict[int, Any] = {}
        seen, found = set(), [root]
        while found:
            try:
                self.dump(found)
            except Exception:  # What pickle cannot read, such as a running generator, may hold state.
                raise Unsteerable from None
            found = []
            for scope in self._scopes.values():
                contents = scope if isinstance(scope, dict) else vars(scope)
                for name in sorted(contents.keys() & self._names):
                    if (id(scope), name) not in seen:
                        seen.add((id(scope), name))
                        found.append(contents[name])
                        self.places.append((scope, name, contents[name]))
        if not self._names.isdisjoint(UNSEEN):
            raise Unsteerable

    def reducer_override(self, value: Any) -> Any:
        if value is int:
            return NotImplemented
        parts = self._parts(value)
        return NotImplemented if parts is None else (int, (), parts)

    def _parts(self, value: Any) -> Any:
        """What stands for a value that pickle would only name, or None for any other."""
        if kind_of_generator(value):
            self._meet(type(value).__module__)
            self.generators.append(value)
            return id(value)
        if isinstance(value, ModuleType):
            self._meet(value.__name__)
            self._scopes[id(vars(value))] = vars(value)
            return id(value)
        if isinstance(value, type):
            for base in value.__mro__[:-1]:
                self._meet(base.__module__)
                self._scopes[id(base)] = base
                if _is_own(base.__module__):  # Python may call any of its special methods.
                    methods = (name for name, it in vars(base).items() if type(it) is FunctionType)
                    self._names.update(name for name in methods if name.startswith("__"))
            return id(value)
        if isinstance(value, FunctionType) and _is_local(value.__code__.co_filename):
            return self._function(value)
        if isinstance(value, MethodType | classmethod | staticmethod):
            return getattr(value, "__self__", None), value.__func__
        if isinstance(value, property):
            return [value.fget]
        if callable(value) and hasattr(value, "__qualname__"):  # A library's function, or one that it wraps.
            self._meet(getattr(value, "__module__", None) or "")
            self._names |= UNSEEN.intersection([value.__qualname__])
            return value.__qualname__, getattr(value, "__self__", None), getattr(value, "__wrapped__", None)
        attributes = getattr(value, "__dict__", {})
        self.places += [(attributes, name, item) for name, item in attributes.items()]
        return id(value) if hasattr(type(value), "__get__") else None

    def _meet(self, module: str) -> None:
        library = module.partition(".")[0].lstrip("_")
        if library not in KNOWN and not _is_own(module):
            raise Unsteerable
        self.uses_numpy |= library in ("numpy", "pandas")

    def _function(self, function: FunctionType) -> Any:
        names, imports = _names_in(function.__code__)
        self._names |= names
        self._scopes[id(function.__globals__)] = function.__globals__
        held: list[Place] = [(it, "cell_contents", it.cell_contents) for it in function.__closure__ or ()]
        held.append((function, "__defaults__", function.__defaults__))
        held += [(function.__kwdefaults__, name, it) for name, it in (function.__kwdefaults__ or {}).items()]
        self.places += held
        modules = [sys.modules[name] for name in imports]
        return id(function.__code__), vars(function), modules, [item for _, _, item in held]


class _Bounded:
    def __init__(self, data: bytearray) -> None:
        self.data = data

    def write(self, data: Any) -> None:
        self.data += memoryview(data)
        if len(self.data) > MAX_BYTES:
            raise Unsteerable


@lru_cache(4096)
def _names_in(code: CodeType) -> tuple[frozenset[str], tuple[str, ...]]:
    """The names that code uses, and the modules that it imports."""
    names, imports = set(code.co_names), list[str]()
    if dis.opmap["IMPORT_NAME"] in code.co_code[::2]:
        modules = [step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"]
        imports = [*modules, *(name.partition(".")[0] for name in modules)]
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            more_names, more_imports = _names_in(inner)
            names |= more_names
            imports += more_imports
    return frozenset(names), tuple(imports)


def _is_own(module: str) -> bool:
    file = getattr(sys.modules.get(module), "__file__", None)
    return module in loader.modules or (file is not None and _is_local(file))


def _is_local(file: str) -> bool:
    """Whether code is the program's, or provided with it, and not a library's."""
    is_relative = not (os.path.isabs(file) or file.startswith("<frozen"))  # noqa: PTH117
    return is_relative or file.startswith(loader.home or os.devnull)
