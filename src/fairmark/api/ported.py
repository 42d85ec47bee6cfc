"""`fairmark.ported`: what tests that `fairmark import` has carried over are written with."""

import ast
import io
import linecache
import random
import re
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import lru_cache
from numbers import Real
from typing import Any

from fairmark.api.scoring import part
from fairmark.core.errors import GraderError
from fairmark.core.text import number, shorten
from fairmark.runtime.case import current, derive
from fairmark.runtime.failure import Failure
from fairmark.runtime.ported.classes import Relayed, known_class
from fairmark.runtime.ported.objects import Globals
from fairmark.runtime.ported.session import Session, is_stand_in
from fairmark.runtime.proxies import Function, Program
from fairmark.sandbox.inside import ported
from fairmark.sandbox.wire.show import show
from fairmark.submission.starter import starter_for

__all__ = [
    "autotest",
    "expect_displayed",
    "expect_printed",
    "inside",
    "notebook",
    "partial_credit",
    "type_of",
    "variables",
]

OWN_SECONDS = 60  # Of CPU time for a test's own code, on top of the check's limit.

_NUMPY_SCALAR = re.compile(
    r"\bnp\.(?:(?:u?int|float|complex)\d+|str_)\(('[^']{0,999}'|[^()]{0,999})\)|\bnp\.(True|False)_"
)
_LONG_FLOAT = re.compile(r"(?<![\w.])(?=[\d.]{18,22}(?![\w.]))\d+\.\d+")
_Template = Callable[[Any], Sequence[object]]  # Gives the aspects of a value that are compared.
_open: list[tuple[Session, io.StringIO]] = []


@contextmanager
def notebook(program: Program, *, seed: int | None = None, advice: str = "") -> Iterator[Any]:
    """The notebook's globals, as attributes, for a test that was written to run among them.

    With a `seed`, the test and the notebook share Python's and NumPy's global generators, seeded with it.
    `advice` is added to the message of a failure.
    """
    case, output, errors = current(), io.StringIO(), io.StringIO()
    module = Function(program._channel, starter_for(program._starters, case.target).file, "")
    session = Session(program._channel, module, shares_streams=seed is not None)
    streams, start = ported.current_streams(), derive(case.seeds[0], case.target) if seed is None else seed
    random.seed(start)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(start)
    _open.append((session, output))
    try:
        try:
            with redirect_stdout(output), redirect_stderr(errors), _time_limit(session):
                yield Globals(session)
        except (Exception, SystemExit) as error:
            if not session.failure:
                session.raise_as_failure(error)
            if session.failure or not (words := _words_for(error, case.folder)):
                raise session.failure or error from None
            raise Failure(words).with_traceback(error.__traceback__) from None
        if session.failure:
            raise session.failure
        if errors.getvalue():  # nbgrader gives such a test no points.
            raise Failure(shorten(errors.getvalue().strip(), 1000))
    except Failure as failure:
        if advice and failure.verdict == "wrong":
            failure.message = f"{failure.message}\n{advice}".strip()
        raise
    finally:
        _open.pop()
        session.is_open = False
        ported.resume_streams(streams)


@contextmanager
def _time_limit(session: Session) -> Iterator[None]:
    """Such a test ran in a process that could be ended. It may loop as often as a student's value says."""

    def stop(*_: object) -> None:
        session.channel.close()  # It may be halfway through a reply.
        session.fail(Failure("With these values, the test itself takes too long.", "limit"))

    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    usual = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, current().budget.seconds + OWN_SECONDS, 0.05)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)


def _words_for(error: BaseException, folder: str) -> str:
    """What the test meant by an exception of its own. A bare `assert` is quoted."""
    if isinstance(error, GraderError | ImportError | OSError | MemoryError):
        return ""  # The engine looks into whose fault it is.
    frame, line = list(traceback.walk_tb(error.__traceback__))[-1]
    file = frame.f_code.co_filename
    statement = _statement_at(file, line) if file.startswith(folder) else None
    if isinstance(statement, ast.Assert) and not statement.msg:
        return f"This should be true, and is not: {_quoted(statement.test)}"
    if isinstance(statement, ast.Raise) or isinstance(error, AssertionError | SystemExit):
        words = f"\n{error}".partition("\nassert ")[0].strip()  # pytest appends the expression.
        return shorten(words or "The test fails.", 1000)
    return ""


def _statement_at(file: str, line: int) -> ast.stmt | None:
    return _statements("".join(linecache.getlines(file))).get(line)


@lru_cache(8)
def _statements(code: str) -> dict[int, ast.stmt]:
    """The innermost at each line."""
    found = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.stmt))
    return {line: node for node in found for line in range(node.lineno, (node.end_lineno or 0) + 1)}


def _quoted(expression: ast.expr) -> str:
    """As the master had it."""
    return shorten(re.sub(r"\bnb\.", "", ast.unparse(expression)).replace("ported.type_of(", "type("), 400)


def _session() -> Session:
    if not _open:
        raise GraderError("This can be used only within `with ported.notebook(student)`.")
    return _open[-1][0]


def inside(function: Callable[..., Any]) -> Callable[..., Any]:
    """A library's function, to be called in the sandbox: one that reads a file there, or draws."""
    name = getattr(function, "__name__", "function")
    return lambda *args, **kwargs: _session().call(name, lambda: name, function, args, kwargs)


class _Variables(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return _session().read(name)

    def __contains__(self, name: object) -> bool:
        return name in _session().names()

    def __iter__(self) -> Iterator[str]:
        return iter(_session().names())

    def __len__(self) -> int:
        return len(_session().names())


def variables() -> Mapping[str, Any]:
    """What `globals()` gives in the notebook."""
    return _Variables()


def type_of(value: Any) -> Any:
    """What `type(value)` gives in the notebook."""
    if isinstance(value, Relayed):
        return type(value).__bases__[1]
    if not is_stand_in(value) or value._fm_opaque:
        return type(value)
    return known_class(value._fm_ancestry[0]) or value._fm_apply(type, "type({})", quiet=True)


def expect_displayed(value: object, text: str) -> None:
    """Fail unless a prompt would show this text for the value. NumPy's scalars count as Python's."""
    caller = sys._getframe(1)

    def opening() -> str:
        match _statement_at(caller.f_code.co_filename, caller.f_lineno):
            case ast.Expr(ast.Call(args=[expression, *_])):
                return f"`{_quoted(expression)}` gives"
        return "It gives"

    _expect_text("" if value is None else repr(value), text, opening)


def expect_printed(text: str) -> None:
    """Fail unless the test, with the code that it called, has printed this text."""
    _session()
    _expect_text(_open[-1][1].getvalue(), text, lambda: "What was printed is")


def _expect_text(got: str, expected: str, opening: Callable[[], str]) -> None:
    got, expected = _in_any_numpy(got), _in_any_numpy(expected)
    if got != expected and (got, expected) not in (("True", "1"), ("False", "0")):  # As doctest allows.
        got, expected = (f"\n{text}\n" if "\n" in text else text or "nothing" for text in (got, expected))
        raise Failure(f"{opening()} {shorten(got, 600)}; expected {shorten(expected, 600)}.", evidence=got)


def _in_any_numpy(text: str) -> str:
    """Its versions write one number as 0.17, 0.17000000000000001 or np.float64(0.17)."""
    plain = _NUMPY_SCALAR.sub(r"\1\2", text).rstrip("\n")
    return _LONG_FLOAT.sub(lambda found: repr(float(found[0])), plain)


def partial_credit(value: object, points: float) -> None:
    """As in nbgrader, a test that ends with a number from 0 to its points earns that number."""
    if isinstance(value, Real) and not isinstance(value, bool) and 0 <= (earned := float(value)) < points:
        with part(points - earned, "Partial credit"):
            raise Failure(f"This earns {number(earned)} of {number(points)} points.")


def autotest(
    test: Callable[[Any, Callable[[str, Any], None]], object],
    student: Program,
    reference: Program,
    templates: Mapping[str, _Template],
    *,
    seed: int | None = None,
) -> None:
    """Run `test(nb, compare)` on the solution and then on the student's notebook.

    The values that it gives `compare` must agree, as text, in all that the template for their type gives.
    """
    answers: list[tuple[_Template, list[str]]] = []

    def note(source: str, value: object) -> None:
        kind = re.sub(r"^<class '|'>$|__main__\.", "", str(type_of(value)))
        template = templates.get(kind, templates.get("default", lambda value: [value]))
        answers.append((template, list(map(str, template(value)))))

    def compare(source: str, value: object) -> None:
        if not answers:
            raise Failure(f"The solution's test does not reach {source}.")
        template, aspects = answers.pop(0)
        for got, expected in zip(map(str, template(value)), aspects, strict=True):
            if got != expected:
                raise Failure(f"{source} is not right: it gives {show(got)} in place of {show(expected)}.")

    for program, action in ((reference, note), (student, compare)):
        with notebook(program, seed=seed) as nb:
            test(nb, action)
