"""Stands for as many calls of a function as a statistical check needs."""

import pickle
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, Self

from fairmark.api.programs import require_remote
from fairmark.core.errors import GraderError
from fairmark.runtime.arguments import pickled
from fairmark.runtime.case import Call, current
from fairmark.runtime.failure import Failure
from fairmark.runtime.proxies import Remote, garbled, perform
from fairmark.sandbox.inside import draws as inside
from fairmark.sandbox.wire.kind import library_type
from fairmark.sandbox.wire.show import kind_of, show, show_call


@dataclass(frozen=True)
class _NewSeed:
    make: Callable[[int], Any] | None

    def __reduce__(self) -> tuple[Any, ...]:
        return inside.new_seed, (self.make,)

    def __repr__(self) -> str:
        return f"{getattr(self.make, '__name__', self.make)}(<a new seed>)" if self.make else "<a new seed>"


def new_seed(make: Callable[[int], Any] | None = None) -> Any:
    """An argument for `draws` that is another seed for each draw, or what `make` makes of that seed."""
    return _NewSeed(make)


@dataclass(frozen=True)
class _Built:
    """In the sandbox, `function(*args)`."""

    function: Callable[..., Any]
    args: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.args


class Draws:
    """Repeated calls of one function with the same arguments."""

    unit, one = "call", "call returned"  # For messages.

    def __init__(self, function: Remote, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.function, self.args, self.kwargs = function, args, kwargs
        self.is_reference = function._channel.is_reference
        self.reads_printed = False
        self.taken = 0

    def or_printed(self) -> Self:
        """These draws, where a call that returns None counts as the text that it printed."""
        other = copy(self)
        other.reads_printed = True
        return other

    def items(self) -> "Draws":
        """Each item of each list that these draws return, as a draw of its own."""
        items = _Items(self.function, self.args, self.kwargs)
        items.reads_printed = self.reads_printed
        return items

    @cached_property
    def _mentions(self) -> tuple[bool, bool]:
        """Whether the arguments hold only built-in values, and whether they may hold a new seed."""
        log = current().log
        mentioned = log.mentioned.copy()
        data = pickled((self.args, self.kwargs), self.function._channel, for_draws=True)
        log.mentioned = mentioned
        plain = pickle.STACK_GLOBAL not in data  # A pickle names each class or function with this opcode.
        return plain, not plain and inside.new_seed.__name__.encode() in data

    @property
    def has_plain_arguments(self) -> bool:
        return self._mentions[0]

    @property
    def can_be_steered(self) -> bool:
        return not self._mentions[1]

    def ask(self, request: Callable[..., Any], *args: Any) -> Call:
        """Apply one of the sandbox's functions to what makes a draw. The log keeps only the latest call."""
        self.forget()
        seeded = self._mentions[1]
        copier = _Built(
            inside.copier, (pickled((self.args, self.kwargs), self.function._channel, for_draws=True), seeded)
        )
        caller = _Built(inside.Caller, (self.function, copier, self.reads_printed))
        return perform(self.function._channel, self.function._name, self.text, (request, caller, *args))

    def forget(self) -> None:
        calls = current().log.calls
        if calls and calls[-1].text == self.text:
            calls.pop()

    def take(self, count: int) -> list[Any]:
        values = list[Any]()
        while len(values) < count:  # Long draws come in several replies.
            wanted = count - len(values)
            call = self.ask(inside.repeat, wanted, bool(values))
            chunks = call.value
            is_list = type(chunks) is list and set(map(type, chunks)) == {list}
            if not (is_list and 0 < (taken := sum(map(len, chunks))) <= wanted):
                raise garbled(self.function._channel, "it is not the draws that were asked for")
            values += chain.from_iterable(chunks)
            self.taken += taken
            call.times, call.value = self.taken, values[0]
        return values

    def text(self) -> str:
        return show_call(self.function, self.args, self.kwargs)


class _Items(Draws):
    unit, one = "draw", "draw was"

    def __init__(self, function: Remote, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        super().__init__(function, args, kwargs)
        self.unread: list[Any] = []
        self.found = 0

    @property
    def can_be_steered(self) -> bool:
        return False

    def take(self, count: int) -> list[Any]:
        count = max(count, 0)
        while len(self.unread) < count:
            calls = (count - len(self.unread)) * self.taken // self.found if self.found else 1
            for value in super().take(max(calls, 1)):
                is_array = library_type(value, "numpy", "ndarray") or library_type(value, "pandas", "Series")
                items = value.tolist() if is_array else value
                if not isinstance(items, list | tuple | str) or not items:
                    if self.is_reference:
                        raise GraderError(
                            f"items() needs a list of draws, and the reference gave {show(value)}."
                        )
                    call = current().log.calls[-1]
                    call.times, call.value = 0, value
                    raise Failure("It should return a list of draws.", evidence=kind_of(value))
                self.unread += items
                self.found += len(items)
        values, self.unread = self.unread[:count], self.unread[count:]
        return values


def draws(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Draws:
    """Stands for as many calls of `function(*args, **kwargs)` as a statistical check needs."""
    return Draws(require_remote(function, "draws"), args, kwargs)
