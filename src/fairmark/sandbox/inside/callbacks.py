"""Stands in for a function that a check has passed in. The function itself runs where the check does."""

import builtins
import pickle
from _thread import RLock
from collections.abc import Callable
from typing import Any

from fairmark.sandbox.inside import gradients, link
from fairmark.sandbox.inside.objects import keep
from fairmark.sandbox.wire.encode import Encoder
from fairmark.sandbox.wire.messages import CalledBack, Request, pack

# Follows the pickle of a request that ends a callback. Any other is a call that the callback itself makes.
ENDS_CALLBACK = b"!"

answer: Callable[[bytes], bytes] = bytes  # The agent's, once the sandbox is connected.
_lock = RLock()


class Callback:
    def __init__(self, number: int, name: str) -> None:
        self.number, self.__name__ = number, name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with _lock:
            link.frames.send(pack(CalledBack(self.number, Encoder(keep).encode([list(args), kwargs]))))
            while not (data := link.frames.receive()).endswith(ENDS_CALLBACK):
                link.frames.send(answer(data))
        end, details = pickle.loads(Request.unpack(data).call)
        gradients.take_arrived()
        return end([args, kwargs], *details)


def returned(arguments: Any, value: Any, pull: Callback | None) -> Any:
    return gradients.joined(value, gradients.tracked(arguments), pull) if pull else value


def raised(arguments: Any, error: str, text: str) -> Any:
    raise getattr(builtins, error)(text)
