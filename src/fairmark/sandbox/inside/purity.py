"""Proves that a function reads nothing that an earlier call could have changed.

Such a function, given built-in values, would return the same in a new sandbox, so a wrong answer of its need
not be confirmed in one. That saves about a fifth of a light class's time. The proof goes by what the code
can reach: whatever is not listed here as safe makes it fail.
"""

import builtins
from opcode import opmap
from types import CodeType, FunctionType
from typing import Any

_BUILTIN_NAMES = """abs all any bin bool chr dict divmod enumerate filter float frozenset hex int isinstance
    iter len list map max min next ord pow range repr reversed round set slice sorted str sum tuple zip"""
_BUILTINS = {name: getattr(builtins, name) for name in _BUILTIN_NAMES.split()}
_METHODS = {name for kind in (str, list, dict, set, int, float) for name in dir(kind) if name[0] != "_"}
_CONSTANTS = (str, int, float, bool, type(None))
_CHANGING = {opmap[name] for name in ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_ATTR", "DELETE_ATTR")}
_CHANGING.add(opmap["IMPORT_NAME"])

_as_loaded: dict[int, dict[str, Any]] = {}


def remember(namespace: dict[str, Any]) -> None:
    """Note a module's names as they are when it has just been loaded."""
    _as_loaded[id(namespace)] = namespace.copy()


def are_pure(*functions: Any) -> bool:
    pending = list(functions)
    for function in pending:  # It grows as helpers are met.
        if type(function) is not FunctionType or vars(function) or function.__closure__:
            return False
        now, loaded = function.__globals__, _as_loaded.get(id(function.__globals__))
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        codes = _with_inner_code(function.__code__)
        if loaded is None or loaded.get(function.__name__) is not function:
            return False
        if any(type(default) not in _CONSTANTS for default in defaults):
            return False
        if not all(_CHANGING.isdisjoint(code.co_code[::2]) for code in codes):
            return False
        for name in {name for code in codes for name in code.co_names}:  # Globals and attributes alike.
            value = now.get(name, now)
            if value is not loaded.get(name, now):
                return False
            if value is now:  # The module has no such name.
                if vars(builtins).get(name, name in _METHODS) is not _BUILTINS.get(name, True):
                    return False
            elif type(value) not in _CONSTANTS and not any(value is other for other in pending):
                pending.append(value)
    return True


def _with_inner_code(code: CodeType) -> list[CodeType]:
    codes = [code]
    for outer in codes:
        codes += [inner for inner in outer.co_consts if isinstance(inner, CodeType)]
    return codes
