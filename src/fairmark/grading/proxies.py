"""Stand-ins for what lives in a sandbox: a program, its functions, and the objects that they return.

Their own attributes start with an underscore, as every other name belongs to the student.
"""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from fairmark.checks.failure import Failure
from fairmark.errors import GraderError
from fairmark.grading.case import Call, current
from fairmark.grading.replies import Reply, read_reply
from fairmark.grading.routes import CallFailed, Route
from fairmark.grading.taped import Taped
from fairmark.names import folded
from fairmark.sandbox import agent, operations
from fairmark.sandbox.process import request
from fairmark.sandbox.wire.kind import Garbled
from fairmark.sandbox.wire.show import show_call
from fairmark.submission.starter import Starter


class Program:
    """The `student` and `reference` fixtures."""

    def __init__(self, route: Route, starters: Sequence[Starter]) -> None:
        self._route, self._starters = route, starters

    def __getattr__(self, name: str) -> "Function":
        if name.startswith("_"):
            raise AttributeError(name)
        for same in (str, folded):
            for starter in self._starters:
                for known in starter.names:
                    if same(known) == same(name):
                        return vars(self).setdefault(name, Function(self._route, starter.file, known))  # type: ignore[no-any-return]
        if (
            isinstance(self._route, Taped) and not self._route.live
        ):  # A kit does not know the solution's helpers.
            return Function(self._route, "", name)
        files = " or ".join(starter.file for starter in self._starters)
        raise GraderError(f"There is no function or class {name} in the starter {files}.")

    def __getitem__(self, file: str) -> "Program":
        starters = [starter for starter in self._starters if starter.file == file]
        if not starters:
            raise GraderError(f"{file} is not among the assignment's files.")
        return Program(self._route, starters)


class Remote:
    """Something in a sandbox that can be called, or passed to a call."""

    _route: Route
    _name: str

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        message = (operations.call, self, args, kwargs) if kwargs else (self, *args)
        return perform(self._route, self._name, lambda: show_call(self, args, kwargs), message).value


class Function(Remote):
    def __init__(self, route: Route, file: str, name: str) -> None:
        self._route, self._file, self._name = route, file, name

    def __reduce__(self) -> tuple[Any, ...]:
        current().mentioned.append(self)
        return operations.find, (self._file, self._name)

    def __repr__(self) -> str:
        return self._name


class Method(Remote):
    def __init__(self, owner: "Handle", name: str) -> None:
        self._route, self._owner, self._name = owner._route, owner, f".{name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return operations.member, (self._owner, self._name[1:])

    def __repr__(self) -> str:
        return f"{self._owner!r}{self._name}"


class Handle(Remote):
    def __init__(self, route: Route, number: int, kinds: list[str], opaque: bool) -> None:
        self._route, self._number, self._kinds, self._name = route, number, kinds, "()"
        # Where a plain value is due, an object must not answer for one: its `startswith` could say anything.
        self._opaque = opaque
        self._variable = ""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse_if_opaque()
        call = perform(self._route, f".{name}", lambda: f"{self!r}.{name}", (operations.look_up, self, name))
        if type(call.value) is not tuple or len(call.value) != 2:
            raise garbled(self._route, "it is not an attribute")
        is_method, call.value = call.value
        if is_method is not True:
            call.verb = "is"
            return call.value
        if not self._route.is_reference:
            current().calls.pop()
        return vars(self).setdefault(name, Method(self, name))

    def __reduce__(self) -> tuple[Any, ...]:
        self._refuse_if_opaque()
        current().mentioned.append(self)
        return agent.kept, (self._number,)

    def __bool__(self) -> NoReturn:
        raise Failure(f"{self._description} is neither true nor false.")

    def __repr__(self) -> str:
        return self._variable or self._description

    @property
    def _description(self) -> str:
        return f"<{self._kinds[0]} object>"

    def _refuse_if_opaque(self) -> None:
        if self._opaque:
            raise Failure("The result should be a plain value, such as a number, a string, a list or a dict.")


def perform(route: Route, name: str, text: Callable[[], str], message: tuple[Any, ...]) -> Call:
    """Apply `message[0]` to the rest of `message` in the route's sandbox."""
    case = current()
    data = request(*message)
    mentioned, case.mentioned = case.mentioned, []
    needs = []
    for thing in mentioned:
        if isinstance(thing, Function):
            needs.append((thing._file, thing._name))
        if thing._route.is_reference != route.is_reference or (
            isinstance(thing, Handle) and thing._route is not route
        ):
            raise TypeError(f"{thing!r} belongs to another program")

    def make_handle(number: int, kinds: list[str]) -> Handle:
        if not route.is_reference:
            case.handled.add(name)
        return Handle(route, number, kinds, name in case.plain and not route.is_reference)

    call = Call(name, text, route)
    if not route.is_reference:
        case.calls.append(call)
    try:
        reply = read_reply(route.exchange(data, needs, case), make_handle)
    except Garbled as error:
        raise garbled(route, str(error)) from None
    if reply.kind != "value":
        raise _trouble(route, reply, name, case.target)
    call.value, call.printed = reply.body, reply.printed
    if type(reply.seconds) is float and not route.is_reference:
        case.seconds += reply.seconds
    return call


class NoSuchAttribute(AttributeError):
    pass


def _trouble(route: Route, reply: Reply, name: str, target: str) -> BaseException:
    if reply.kind == "absent" and name.startswith(".") and not target.endswith(name):
        if not route.is_reference:
            current().calls.pop()
        return NoSuchAttribute(f"it has no attribute {name[1:]}")  # So that `hasattr` works.
    return route.trouble(reply)


def garbled(route: Route, reason: str) -> Failure:
    route.close()
    return CallFailed(f"gave an answer that cannot be read: {reason}.", "raised")
