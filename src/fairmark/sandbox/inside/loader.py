"""Loads a student's modules inside the sandbox, a statement at a time, so that one that fails costs no more
than itself."""

import marshal
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from fairmark.sandbox.inside import link

# A statement's number, kind, code and the names that it binds. The kinds:
# "define" is a plain def, "import" may be slow through no fault of the student's, "run" is anything else,
# and "rescue" is a def or import within a block, run only if the block did not get to it.
Statement = tuple[int, str, CodeType, tuple[str, ...]]

modules: dict[str, tuple[str, bytes]] = {}  # Import name: path, and marshalled statements.
home = ""  # The sandbox's folder, with a separator at its end.
own_files: set[str] = set()
skipped: set[int] = set()  # Statements that an earlier sandbox did not survive.
unbound: dict[str, int] = {}  # Name: the statement that failed to bind it.


class Absent(Exception):
    """The name that the grader asked for does not exist."""


class Finder:
    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in modules else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        execute(module.__name__, vars(module))


def execute(name: str, namespace: dict[str, Any]) -> BaseException | None:
    """Run a module's statements. Gives the last error, other than a failed import or an exit."""
    path, data = modules[name]
    namespace["__file__"] = home + path
    definitions: dict[str, object] = {}
    last_error = None
    statements: list[Statement] = marshal.loads(data)
    for number, kind, code, names in statements:
        own_files.add(code.co_filename)
        if number in skipped:
            unbound.update(dict.fromkeys(names, number))
            continue
        if kind == "rescue" and all(name in namespace for name in names):
            continue
        if kind != "define":
            link.announce("statement", number)
        quiet = kind == "run" and not link.printed(1)
        try:
            exec(code, namespace)
        except BaseException as error:
            if kind != "rescue":
                unbound.update(dict.fromkeys(names, number))
                link.announce("skipped", [number, *describe(error)[:2]])
            if kind == "run" and not isinstance(error, SystemExit):
                last_error = error
        else:
            if quiet and link.printed(1):
                link.announce("printed", number)
            definitions.update((name, namespace[name]) for name in names if callable(namespace.get(name)))
    # A demo such as `train, test = split(data)` must not take the place of the function `train`.
    for name, definition in definitions.items():
        if getattr(definition, "__module__", None) == namespace["__name__"] and not callable(
            namespace.get(name)
        ):
            namespace[name] = definition
    return last_error


def describe(error: BaseException) -> list[Any]:
    """The error's type, text, last place in the student's files, and the failed statement behind it."""
    text, file, line = "", "", 0
    with suppress(BaseException):
        text = str(error).replace(home, "")[:1000]
    trace = error.__traceback__
    while trace:
        if trace.tb_frame.f_code.co_filename in own_files:
            file, line = trace.tb_frame.f_code.co_filename, trace.tb_lineno or 0
        trace = trace.tb_next
    name = error.name if isinstance(error, NameError) else text if isinstance(error, Absent) else None
    return [type(error).__name__, text, file, line, unbound.get(name or "", -1)]
