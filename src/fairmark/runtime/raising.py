"""Lets `pytest.raises` expect an exception of the program's.

Everywhere else such an exception is a `Failure`, which no `except Exception` catches. So pytest is shown a
likeness of it, and only where a block of `raises` ends. Outside a check, pytest behaves as it always does.
"""

from functools import cache
from types import TracebackType
from typing import Any

from fairmark.runtime.case import current, is_running
from fairmark.runtime.failure import Failure
from fairmark.runtime.proxies import Function
from fairmark.sandbox.wire.kind import Text
from fairmark.sandbox.wire.messages import Raised


@cache
def adapt_pytest() -> None:
    import pytest

    raises: Any = pytest.RaisesExc
    usual_start, usual_exit = raises.__init__, raises.__exit__

    def start(self: Any, expected: Any = None, /, **options: Any) -> None:
        kinds = tuple(map(_as_class, expected)) if isinstance(expected, tuple) else _as_class(expected)
        usual_start(self, kinds, **options)

    def leave(self: Any, kind: Any, error: BaseException | None, trace: TracebackType | None) -> Any:
        __tracebackhide__ = True
        if not is_running():
            return usual_exit(self, kind, error, trace)
        log, expected = current().log, self.expected_exceptions or (Exception,)
        wanted = f"It should raise {' or '.join(each.__name__ for each in expected)}."
        if error is None:
            raise Failure(wanted)
        if not (log.raised and log.raised[0] is error):
            return not isinstance(error, Failure) and usual_exit(self, kind, error, trace)
        if (likeness := _likeness(log.raised[1], expected)) is None:
            if isinstance(error, Failure) and log.calls:
                log.calls[-1].remark = wanted
            return False
        if not self.matches(likeness) and isinstance(error, Failure) and log.calls:
            pattern = f": its message should match {self.match.pattern!r}" if self.match else ""
            log.calls[-1].remark = f"That is the right kind of exception, but not the expected one{pattern}."
            return False
        if isinstance(error, Failure) and log.calls:
            log.calls[-1].verb, log.calls[-1].value = "raised", likeness
        return usual_exit(self, type(likeness), likeness, trace)

    raises.__init__, raises.__exit__ = start, leave


def _as_class(expected: Any) -> Any:
    """One of the assignment's own exceptions is known by its name."""
    return type(expected._name, (Exception,), {}) if isinstance(expected, Function) else expected


def _likeness(raised: Raised, expected: tuple[type[BaseException], ...]) -> BaseException | None:
    """An exception of the expected class with the same message, if the raised one is of that class."""
    bases = raised.bases if type(raised.bases) is list else []
    kind = next((each for each in expected if each.__name__ in bases), None)
    # A stub and an unreadable function raise these, and must not pass for having raised some other.
    if kind is None or (
        raised.error in ("NotImplementedError", "SyntaxError") and kind.__name__ != raised.error
    ):
        return None
    likeness = kind.__new__(kind)
    likeness.args = (Text(raised.text),)  # A KeyError shows the repr of this, and the text is one already.
    return likeness
