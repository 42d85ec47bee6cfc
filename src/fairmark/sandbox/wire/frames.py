"""Length-prefixed messages over a pair of file descriptors."""

import os

_CHUNK = 2**16


class Oversized(Exception):
    pass


class Frames:
    def __init__(self, incoming: int, outgoing: int, limit: int = 2**32) -> None:
        self.incoming, self.outgoing, self.limit = incoming, outgoing, limit
        self.pending = bytearray()

    def send(self, data: bytes) -> None:
        rest = memoryview(len(data).to_bytes(4) + data)
        while rest:
            rest = rest[os.write(self.outgoing, rest) :]

    def receive(self) -> bytes:
        """The next message. Raises `EOFError` if the other side has gone."""
        self._fill(4)
        end = 4 + int.from_bytes(self.pending[:4])
        if end > self.limit:
            raise Oversized
        self._fill(end)
        data = bytes(self.pending[4:end])
        del self.pending[:end]
        return data

    def _fill(self, size: int) -> None:
        while len(self.pending) < size:
            chunk = os.read(self.incoming, _CHUNK)
            if not chunk:
                raise EOFError
            self.pending += chunk
