"""Runs a check's own Python among a program's global variables."""

import ast
from textwrap import dedent
from typing import Any

from fairmark.core.errors import GraderError
from fairmark.runtime.case import current
from fairmark.runtime.failure import Unavailable
from fairmark.runtime.proxies import Function, Program, garbled, perform, unanswered
from fairmark.sandbox.inside import cells, variables
from fairmark.sandbox.wire.show import ARGUMENT_LIMIT, show
from fairmark.submission.starter import starter_for


def evaluate(program: Program, source: str, /, *, shown: bool = False, **values: Any) -> Any:
    """Run Python in the program, with `values` as further globals, and give its last expression's value.

    With `shown`, it gives all that a prompt would show instead: what is printed, and each expression.
    """
    source, case, channel = dedent(source).strip(), current(), program._channel
    try:
        tree = ast.parse(source)
        compile(tree, variables.LABEL, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise GraderError(
            f"evaluate() was given a syntax error, in line {error.lineno}: {error.msg}"
        ) from None

    def text() -> str:
        return "".join(f"{name} = {show(value, ARGUMENT_LIMIT)}\n" for name, value in values.items()) + source

    module = Function(channel, starter_for(program._starters, case.target).file, "")
    call = perform(channel, case.target, text, (variables.evaluate, module, source, values, shown))
    reply, call.verb = call.value, "shows" if shown else "is"
    if type(reply) is str and reply.isidentifier() and reply in source:
        raise unanswered(reply)
    if type(reply) is not list or len(reply) != 1 or (shown and type(reply[0]) is not str):
        raise garbled(channel, "it is not a value")
    call.value = reply[0]
    return call.value


def last_figure(program: Program) -> Any:
    """The last figure that the cells of the check's question drew."""
    case, channel = current(), program._channel
    starter = starter_for(program._starters, case.target)
    if not starter.cells:
        raise GraderError("plot_of() takes a whole program only if it is a notebook.")
    call = perform(
        channel, "figure", lambda: "The figure", (cells.drawn, Function(channel, starter.file, ""))
    )
    if type(call.value) is not list:
        raise garbled(channel, "it is not a list of figures")
    if not call.value:
        raise Unavailable(f"The cells of {case.target} draw no figure yet.", "missing")
    if not channel.is_reference:
        case.log.calls.pop()
    return call.value[-1]
