"""Runs a notebook's cells as Jupyter would, stopping at each question's end for its checks."""

import builtins
import random
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from fairmark.sandbox.inside import changes, figures, loader

MAX_FIGURES = 12
# Modules that only a student's own checking needs.
_CHECKERS = ("check", "otter")
_OKPY = ("client", "client.api", "client.api.notebook")

_statements: dict[int, loader.Statement] = {}
_resumers: list[Callable[[], object]] = []  # Each puts a global generator back as the last cell left it.
_drawn: list[Any] = []


class _Idle(ModuleType):
    """Stands in for whatever checks a notebook from within. Nothing that is asked of it does anything."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") and name != "__path__":
            raise AttributeError(name)
        return [] if name == "__path__" else self

    def __call__(self, *args: object, **kwargs: object) -> "_Idle":
        return self


def run(name: str, cells: list[list[int]], before_cell: str) -> None:
    """Run the next question's cells, each given as the numbers of its statements."""
    if name not in loader.loaded:
        _open(name)
    namespace = vars(loader.loaded[name])
    for resume in _resumers:
        resume()
    figures.close_all()  # What a check has drawn.
    _drawn.clear()
    for statements in cells:
        if pyplot := sys.modules.get("matplotlib.pyplot"):
            vars(pyplot)["show"] = _show
        if before_cell:
            exec(before_cell, namespace)
        loader.run_statements([_statements[at] for at in statements], namespace)
        _show()
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        vars(pyplot)["show"] = lambda *args, **kwargs: None  # A check reads the figure that a call shows.
    _resumers[:] = _generator_states()
    changes.forget()


def _open(name: str) -> None:
    module = loader.loaded[name] = sys.modules["__main__"] = ModuleType("__main__")
    _statements.update((statement[0], statement) for statement in loader.prepare(name, vars(module))[0])
    idle = _Idle("checks")
    sys.modules.update(dict.fromkeys(_CHECKERS + _OKPY * (not Path("client.py").exists()), idle))
    vars(builtins)["grader"] = idle


def _show(*args: object, **kwargs: object) -> None:
    """As in Jupyter, a figure is finished once it is shown, or its cell ends."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        shown = [pyplot.figure(each) for each in pyplot.get_fignums()]
        _drawn.extend(figure for figure in shown if figure.axes)
        del _drawn[:-MAX_FIGURES]
        pyplot.close("all")


def drawn(name: str) -> list[Any]:
    """The figures that the last question's cells have drawn."""
    return list(_drawn)


def _generator_states() -> list[Callable[[], object]]:
    resumers: list[Callable[[], object]] = [partial(random.setstate, random.getstate())]
    if numpy := sys.modules.get("numpy.random"):
        resumers.append(partial(numpy.set_state, numpy.get_state(legacy=False)))
    if torch := sys.modules.get("torch.random"):
        resumers.append(partial(torch.set_rng_state, torch.get_rng_state()))
    return resumers
