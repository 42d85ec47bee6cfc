"""One ported test's dealings with a notebook. What the test would have seen in the notebook's own process,
it sees here: exact types, exceptions, printed text, changed arguments, and the random streams."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from fairmark.runtime.case import Call, Channel, current
from fairmark.runtime.failure import Failure
from fairmark.runtime.ported.classes import error_class, relayed_error
from fairmark.runtime.ported.objects import CallableStandIn, StandIn
from fairmark.runtime.proxies import Handle, carry_gradients, garbled, perform, unanswered, watch
from fairmark.runtime.runner import Restart
from fairmark.sandbox.inside import gradients, ported, variables
from fairmark.sandbox.wire.kind import Text, library_type
from fairmark.sandbox.wire.retype import retyped
from fairmark.sandbox.wire.show import ARGUMENT_LIMIT, show
from fairmark.sandbox.wire.tensors import is_tensor

MAX_WATCHED_CELLS = 10_000  # A test's own changes to a larger table or array stay in its copy.

Label = Callable[[], str]


def is_stand_in(value: object) -> bool:
    return type(value) in (StandIn, CallableStandIn)


class Session:
    def __init__(self, channel: Channel, module: object, shares_streams: bool) -> None:
        """In the sandbox, `module` becomes the name of the notebook's module."""
        self.channel, self.module, self.shares_streams = channel, module, shares_streams
        self.is_open = True
        self.failure: Failure | Restart | None = (
            None  # It stands, though the test catches it with a bare `except`.
        )
        self.values: dict[
            str, Any
        ] = {}  # The globals that have been read since the notebook's code last ran.
        self.copies: dict[int, Any] = {}  # All that has been read since then, by the original's id.
        self.stand_ins: dict[int, StandIn] = {}  # By the object's id, so that `is` works.
        self.errors: dict[int, tuple[BaseException, int, Label]] = {}  # Those relayed, by id.

    def fail(self, failure: Failure | Restart) -> NoReturn:
        self.failure = self.failure or failure
        raise failure

    def read(self, name: str) -> Any:
        if name not in self.values:
            value = self.ask(name, lambda: name, variables.value_of, (self.module, name), reads=True)
            if value is ...:
                self.fail(unanswered(name))
            self.values[name] = value
        if is_stand_in(
            self.values[name]
        ):  # One object may have several names, of which the solution's differ.
            vars(self.values[name]).update(_fm_name=name, _fm_label=lambda: name)
        return self.values[name]

    def assign(self, name: str, *value: object) -> None:
        text = f"{name} = {self.show(*value)}" if value else f"del {name}"
        self.values.pop(name, None)
        self.ask("=", lambda: text, ported.assign, (self.module, name, *value))

    def names(self) -> list[str]:
        return list(self.ask("dir", lambda: "dir()", ported.names, (self.module,), quiet=True))

    def show(self, value: Any) -> str:
        if is_stand_in(value):
            return str(value._fm_label())
        with self.inert():
            return show(value, ARGUMENT_LIMIT)

    @contextmanager
    def inert(self) -> Iterator[None]:
        """While the engine handles them, stand-ins show their labels, and pose as nothing else."""
        was_open, self.is_open = self.is_open, False
        try:
            yield
        finally:
            self.is_open = was_open

    def call(
        self, name: str, label: Label, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        shown = [*map(self.show, args), *(f"{key}={self.show(value)}" for key, value in kwargs.items())]
        return self.ask(f"{name}()", lambda: f"{label()}({', '.join(shown)})", function, args, kwargs)

    def ask(
        self,
        name: str,
        text: Label,
        function: Any,
        args: tuple[Any, ...],
        kwargs: dict[str, Any] | None = None,
        *,
        opaque: bool = False,
        reads: bool = False,
        quiet: bool = False,
    ) -> Any:
        """Apply a function in the sandbox. The solution's replies to the same `name` say what is opaque.

        `reads` is for what the notebook holds, as against makes. What is `quiet` is not shown in feedback.
        """
        given = [*args, *(kwargs or {}).values()]
        watched = [at for at, value in enumerate(given) if not reads and _can_change(value)]
        streams = ported.current_streams() if self.shares_streams and not (reads or quiet) else None
        if not (reads or quiet):
            self.values = {key: value for key, value in self.values.items() if type(value) is CallableStandIn}
            self.copies = {}
        call = self.send(
            name, text, (ported.act, self.module, function, args, kwargs or {}, watched, streams)
        )

        def other(tag: str, detail: Any, value: Any) -> Any:
            if tag == "error":
                return error_class(detail)
            if type(value) is not Handle:
                return value
            is_opaque = opaque or value._opaque
            label = value.__repr__ if value is not whole or not (reads or quiet) else text
            return self.stand_in(value, *detail, name=name, label=label, opaque=is_opaque)

        value: Any = None
        error, whole = None, None
        try:
            outcome, printed, changes, streams_after = call.value
            sys.stdout.write(printed)
            for at, changed, types in changes:
                _take_contents(given[watched[watched.index(at)]], retyped(changed, types, other))
            if streams and streams_after:
                ported.resume_streams(streams_after)
            match outcome:
                case ["raised", int(number), list(ancestry), str(message)]:
                    error = relayed_error(ancestry, message)
                    self.errors[id(error)] = error, number, text
                    call.verb, call.value = "raised", Text(type(error).__name__[:80])
                case ["given", at] if at in watched:
                    value = call.value = given[at]
                case ["value", int(number), int(identity), whole, types]:
                    value = retyped(whole, types, other)
                    call.verb, call.value = "is" if reads else "returned", whole
                    call.is_variable = function is variables.value_of
                    if reads and _can_change(value):
                        value = self.one_copy(value, identity, number, text)
                case _:
                    raise ValueError
        except Exception:
            call.value = None
            self.fail(garbled(self.channel, "it is not what was asked for"))
        is_only_reached = reads and is_stand_in(value) and not value._fm_opaque
        if (quiet or is_only_reached or isinstance(error, StopIteration)) and not self.channel.is_reference:
            current().log.calls.remove(call)
        if error:
            raise error
        return value

    def send(self, name: str, text: Label, request: tuple[Any, ...]) -> Call:
        try:
            with self.inert():
                call = perform(self.channel, name, text, request)
                if gradients.computed(call.value):
                    carry_gradients(call)
        except (Failure, Restart) as failure:
            self.fail(failure)
        return call

    def one_copy(self, value: Any, identity: int, number: int, text: Label) -> Any:
        """Two names for one object give one copy, and the test's changes to it reach the object."""
        if identity not in self.copies:
            self.copies[identity] = value
            if is_tensor(value) or getattr(value, "size", 0) <= MAX_WATCHED_CELLS:
                watch(self.channel, text, number, value)
        return self.copies[identity]

    def stand_in(
        self, handle: Handle, identity: int, is_callable: bool, ancestry: list[str], **about: Any
    ) -> Any:
        known = self.stand_ins.get(identity)
        if known is None:
            cls = CallableStandIn if is_callable else StandIn
            known = self.stand_ins[identity] = cls(session=self, handle=handle, ancestry=ancestry, **about)
        elif about["opaque"]:
            vars(known)["_fm_opaque"] = True
        return known

    def raise_as_failure(self, error: BaseException) -> None:
        """If the test did not expect an exception of the notebook's, it fails as any check would."""
        if id(error) in self.errors:
            _, number, text = self.errors[id(error)]
            calls = current().log.calls
            if calls and calls[-1].text is text:
                calls.pop()
            perform(self.channel, "raise", text, (ported.raise_again, number))


def _is_table(value: object) -> bool:
    return library_type(value, "pandas", "Series") or library_type(value, "pandas", "DataFrame")


def _can_change(value: object) -> bool:
    if is_stand_in(value):
        return False
    is_array = library_type(value, "numpy", "ndarray") or is_tensor(value)
    return isinstance(value, list | dict | set | deque | bytearray) or is_array or _is_table(value)


def _take_contents(mine: Any, theirs: Any) -> None:
    """Change an argument in place, as the notebook's code has changed its copy."""
    if isinstance(mine, dict | set):
        mine.clear()
        mine.update(theirs)
    elif isinstance(mine, list | deque | bytearray):
        mine.clear()
        mine.extend(theirs)
    elif _is_table(mine):
        mine.__init__(theirs)
    elif is_tensor(mine):
        mine.data.copy_(theirs.data)
    elif mine.flags.writeable:
        if mine.shape != theirs.shape:
            mine.shape = theirs.shape
        mine[...] = theirs
