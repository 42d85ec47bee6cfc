"""Inside a sandbox: calls a function many times, and sends as many of the results as one reply can hold."""

import json
import pickle
from collections.abc import Callable
from functools import partial
from typing import Any

from fairmark.sandbox.inside.objects import keep
from fairmark.sandbox.wire.encode import Encoded, Encoder
from fairmark.sandbox.wire.kind import MAX_VALUES, SCALARS, TooLarge

ROOM = MAX_VALUES  # In bytes of JSON, so that neither limit on a reply is reached.
_IMMUTABLE = SCALARS | {int, tuple}

_unsent: list[object] = []  # To drop the draws that do not fit would bias the sample.


def copier(arguments: bytes) -> Callable[[], Any]:
    return partial(pickle.loads, arguments)


def repeat(function: Callable[..., Any], arguments: Callable[[], Any], count: int, resume: bool) -> Encoded:
    """Lists of draws, from one to `count` in all. With `resume`, they go on from the last request's."""
    if not resume:
        _unsent.clear()
    chunks: list[Any] = []
    sent = size = 0
    step, last = 1, None
    while sent < count and size < ROOM:
        _unsent.extend(function(*arguments()) for _ in range(step - len(_unsent)))
        try:
            chunk = Encoder(keep).each(_unsent[:step], 1)
        except TooLarge:
            if not sent:
                raise
            break
        size += len(json.dumps(chunk, check_circular=False))
        if sent and size > ROOM:
            break
        chunks.append(chunk)
        sent += step
        # A function that changes and returns one and the same list must be read after every call.
        may_be_reused = type(_unsent[0]) not in _IMMUTABLE and (sent == 1 or _unsent[0] is last)
        last = _unsent[step - 1]
        del _unsent[:step]
        step = 1 if may_be_reused else max(1, min(8 * step, count - sent, (ROOM - size) * sent // size))
    return Encoded(chunks)
