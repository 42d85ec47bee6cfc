"""Runs a check's own function when the program calls it. Its code never enters the sandbox."""

import time
from collections.abc import Callable
from typing import Any

from fairmark.core.errors import GraderError
from fairmark.runtime.arguments import pickled
from fairmark.runtime.case import Case, Channel
from fairmark.runtime.failure import Failure, ReferenceFailed
from fairmark.sandbox.inside import callbacks, gradients
from fairmark.sandbox.wire.kind import require
from fairmark.sandbox.wire.messages import CalledBack, Reply, fits

MAX_OVERTIME = 5  # Seconds. A sandbox is stopped before this, but recorded replies could go round for ever.
# These end the check as they would anywhere else in it, even if the program catches them.
_ENDS_THE_CHECK = (Failure, AssertionError, GraderError, ReferenceFailed, ImportError, MemoryError)


def serve(case: Case, channel: Channel, reply: Reply | CalledBack, send: Callable[[bytes], Any]) -> Reply:
    """The reply that ends a call, once every callback within it has been answered."""
    ending: BaseException | None = None
    end: tuple[Any, ...]
    while isinstance(reply, CalledBack):
        functions = case.log.callbacks.get(channel, [])
        require(0 <= reply.number < len(functions) and fits(reply.arguments, [list, dict]))
        started, shown = time.thread_time(), len(case.log.calls)
        try:
            if ending:
                raise ending
            end = callbacks.returned, _result(functions[reply.number], *reply.arguments)
        except (Exception, Failure) as error:
            ending = error if isinstance(error, _ENDS_THE_CHECK) else None
            end = callbacks.raised, (_builtin_kind(error), str(error))
        if not ending:
            del case.log.calls[shown:]  # The call that is shown is the check's own.
        if not channel.is_reference:  # The program decides how often this runs, so the time is the program's.
            case.budget.spent += (seconds := time.thread_time() - started)
            case.log.seconds += seconds
            require(case.budget.spent < case.budget.seconds + seconds + MAX_OVERTIME)
        reply = send(pickled(end, channel) + callbacks.ENDS_CALLBACK)
    if ending:
        raise ending
    return reply


def _result(function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> tuple[Any, Any]:
    inputs = gradients.tracked([args, kwargs])
    value = function(*args, **kwargs)
    return value, gradients.Pull(inputs, value) if gradients.computed(value) else None


def _builtin_kind(error: BaseException) -> str:
    """The nearest class that Python has, and that takes a message alone."""
    builtin = (kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
    return next(kind for kind in builtin if not kind.__name__.endswith(("codeError", "Group"))).__name__
