"""Reads what leaves the sandbox. The sender is untrusted: whatever it sends, decoding is quick, takes
bounded memory, and gives plain values or `Garbled`."""

import binascii
import json
import math
import re
import time
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

from fairmark.sandbox.encode import MAX_BYTES, MAX_DEPTH, MAX_VALUES, SCALARS, are_rows

MAX_SECONDS = 5.0
_SIMPLE = SCALARS | {int}
_DTYPE = re.compile(r"[<>|][biufc]\d{1,2}|[<>][mM]8(\[\w{1,8}\])?")
_BATCH = 256
_parse = json.JSONDecoder().decode

MakeHandle = Callable[[int, list[str]], object]


class Garbled(Exception):
    pass


def decode(data: bytes, make_handle: MakeHandle) -> Any:
    if len(data) > MAX_BYTES:
        raise Garbled("it is too long")
    # Every value that the parser would build needs one of these marks, so they bound its memory.
    if len(data) > MAX_VALUES and sum(map(data.count, b",[{:")) > 2 * MAX_VALUES:
        raise Garbled("it has too many parts")
    try:
        return _Decoder(make_handle).value(_parse(data.decode("ascii")), -1)
    except (Garbled, ImportError):
        raise
    except Exception as error:  # Each library has its own ways to refuse nonsense.
        raise Garbled(f"it holds a malformed value ({type(error).__name__})") from None


class _Decoder:
    def __init__(self, make_handle: MakeHandle) -> None:
        self.make_handle = make_handle
        self.cells = MAX_BYTES  # Shared by all arrays, as a shape can promise more than was sent.
        self.deadline = math.inf

    def value(self, node: Any, depth: int) -> Any:
        if type(node) is list:
            return self.each(node, depth)
        if type(node) is not dict:
            return node
        ((tag, body),) = node.items()
        if tag == "rows":
            return self.each(node, depth)
        if tag == "tuple":
            return tuple(self.each(body, depth))
        if tag == "dict":
            keys, values = (self.each(half, depth) for half in body)
            return self.fill({}, zip(keys, values, strict=True), len(keys))
        if tag in ("set", "frozenset"):
            items = self.each(body, depth)
            members = self.fill(set(), items, len(items))
            return members if tag == "set" else frozenset(members)
        if tag == "int":
            return int(body, 16)
        if tag == "bytes":
            return binascii.a2b_base64(body)
        if tag == "complex":
            return complex(*map(float, body))
        if tag == "handle":
            number, kinds = body
            if type(number) is not int or type(kinds) is not list or set(map(type, kinds)) != {str}:
                raise Garbled("it holds a malformed handle")
            return self.make_handle(number, [kind[:80] for kind in kinds[:50]])
        return self.scientific(tag, body, depth)

    def each(self, nodes: Any, depth: int) -> list[Any]:
        if type(nodes) is dict and depth < MAX_DEPTH and are_rows(nodes["rows"], list):
            return list(map(tuple, nodes["rows"]))
        if type(nodes) is not list or depth > MAX_DEPTH:
            raise Garbled("it is malformed or nested too deep")
        if _SIMPLE.issuperset(map(type, nodes)):
            return nodes
        return [self.value(node, depth + 1) for node in nodes]

    def fill(self, container: Any, items: Iterable[Any], count: int) -> Any:
        """Fill a set or dict in batches, since keys chosen to collide make that quadratic."""
        if count <= 16:
            container.update(items)
            return container
        remaining = iter(items)
        while batch := list(islice(remaining, _BATCH)):
            self.mind_the_time()
            container.update(batch)
        return container

    def mind_the_time(self) -> None:
        now = time.thread_time()
        self.deadline = min(self.deadline, now + MAX_SECONDS)
        if now > self.deadline:
            raise Garbled("it takes too long to read")

    def reserve(self, shape: Any, cells: Callable[[Iterable[int]], int]) -> tuple[int, ...]:
        if len(shape) > 32 or any(type(side) is not int or not 0 <= side <= MAX_BYTES for side in shape):
            raise Garbled("it holds a malformed shape")
        self.cells -= cells(max(side, 1) for side in shape) * (16 if 0 in shape else 1)
        if self.cells < 0:
            raise Garbled("its arrays are too large")
        return tuple(shape)

    def scientific(self, tag: str, body: Any, depth: int) -> Any:
        import numpy as np

        self.mind_the_time()
        if tag == "array":
            shape, dtype, data = body
            if not _DTYPE.fullmatch(dtype):
                raise Garbled("it holds an array of an unknown type")
            flat = np.frombuffer(bytearray(binascii.a2b_base64(data)), dtype)
            return flat.reshape(self.reserve(shape, math.prod))
        if tag == "objects":  # Text stays in object arrays: a fixed width would pad to the longest item.
            shape, items = body[0], self.each(body[1], depth)
            return np.fromiter(items, object, len(items)).reshape(self.reserve(shape, math.prod))
        parts = self.each(body, depth)

        def vector(part: Any) -> Any:
            if type(part) is not np.ndarray or part.ndim != 1:
                raise Garbled("it holds a malformed table")
            return part

        if tag == "sparse":
            from scipy.sparse import coo_matrix

            data, rows, columns = map(vector, parts[2:])
            return coo_matrix((data, (rows, columns)), self.reserve(parts[:2], lambda s: 8 * sum(s))).tocsr()
        import pandas as pd

        def index(part: Any) -> Any:  # From a list, pandas turns tuples back into a MultiIndex.
            return pd.Index(vector(part).tolist() if part.dtype == object else vector(part))

        if tag == "series":
            return pd.Series(vector(parts[2]), index(parts[1]), name=parts[0])
        if tag == "frame":
            frame = pd.DataFrame(dict(enumerate(map(vector, parts[2]))), index(parts[1]))
            return frame.set_axis(index(parts[0]), axis="columns")
        raise Garbled("it holds a value of an unknown kind")
