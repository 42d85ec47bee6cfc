"""The sandbox's half of `fairmark.ported`: it does what a test asks, and reports all that this changed."""

import pickle
import random
import sys
from collections.abc import Callable
from typing import Any, NoReturn

from fairmark.sandbox.inside import changes, link, loader, objects, variables
from fairmark.sandbox.wire.retype import ancestry, types_of


def act(
    module: str,  # Naming it has the grader run the notebook's cells first.
    function: Callable[..., Any],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    watched: list[int],
    streams: list[Any] | None,
) -> list[Any]:
    """Gives the outcome, the printed text, the `watched` arguments that changed, and the random streams."""
    given = [*args, *kwargs.values()]
    before = [_frozen(given[at]) for at in watched]
    if streams:
        resume_streams(streams)
    try:
        value = function(*args, **kwargs)
    except (NotImplementedError, MemoryError, loader.Absent):
        raise  # No test can be expecting these.
    except (Exception, SystemExit) as error:
        outcome = ["raised", objects.keep(error), ancestry(type(error)), loader.describe(error).text]
    else:
        same = next((at for at in watched if given[at] is value), None)
        outcome = (
            ["given", same]
            if same is not None
            else ["value", objects.keep(value), id(value), value, types_of(value)]
        )
    changed = [at for at, was in zip(watched, before, strict=True) if not was or _frozen(given[at]) != was]
    after = streams and current_streams()
    updates = [[at, given[at], types_of(given[at])] for at in changed]
    return [outcome, link.printed(), updates, None if after == streams else after]


def _frozen(value: object) -> bytes:
    try:
        return pickle.dumps(value, 5)
    except Exception:
        return b""


def raise_again(number: int) -> NoReturn:
    raise objects.kept(number)


def current_streams() -> list[Any]:
    """The state of Python's global generator, and of NumPy's."""
    numpy = sys.modules.get("numpy.random")
    state = numpy and numpy.get_state()
    version, words, spare = random.getstate()
    return [[version, list(words), spare], state and [state[0], state[1].tolist(), *state[2:]]]


def resume_streams(streams: list[Any]) -> None:
    (version, words, spare), state = streams
    random.setstate((version, tuple(words), spare))
    if state:
        import numpy

        # With a state that no seed gives, NumPy may read past its end, or never finish a draw.
        if not 0 <= state[2] <= len(state[1]) < 2 * len(set(state[1])):
            raise ValueError("that is not the state of a generator")
        numpy.random.set_state(tuple(state))


def names(module: str) -> list[str]:
    return [name for name, value in vars(loader.loaded[module]).items() if value is not ...]


def assign(module: str, name: str, *value: object) -> None:
    """Set a global name until the case ends or, with no value, delete it."""
    namespace = vars(loader.loaded[module])
    changes.lend(namespace, [])
    if value:
        namespace[name] = value[0]
    else:
        variables.value_of(module, name)
        del namespace[name]


def same(one: object, other: object) -> bool | None:
    """Whether they are one object; or None, if either would rather say for itself what it equals."""
    identity: Any = object.__eq__
    if one is other:
        return True
    return False if type(one).__eq__ is identity or isinstance(one, type) else None
