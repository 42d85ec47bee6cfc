"""What is recorded for a seed, and replayed for every student."""

from typing import NamedTuple

import msgspec

# For each call of the reference: the request's digest followed by its outline, and the reply.
from fairmark.core.result import FailureDetail
from fairmark.runtime.case import Tape


class RecordedCase(msgspec.Struct):
    inputs: bytes  # A pickle of what Hypothesis drew.
    tape: Tape = []


class Behaviour(msgspec.Struct):
    """How a program fares on one check."""

    first: int | None = None  # The first case that it fails; -1 if it fails only through leftover state.
    signatures: dict[int, bytes] = {}  # How it fails that case and a few others. Empty bytes for a pass.
    profile: dict[str, float] | None = None
    raised: set[int] = set()  # Those of the cases that end in an exception.

    def on(self, index: int) -> bytes | None:
        """How it fails a case. Empty bytes for a pass, and None if it was not tried."""
        if self.first is None or 0 <= index < self.first:
            return b""
        return self.signatures.get(index)


class Hint(NamedTuple):
    name: str  # Of the mistake.
    text: str


class KnownMistake(msgspec.Struct):
    hint: str
    behaviour: Behaviour


class Record(msgspec.Struct):
    cases: list[RecordedCase] = []
    seconds: float = 0  # The reference's CPU time.
    plain: frozenset[str] = frozenset()  # The functions from which the reference gives no handle.
    valued: frozenset[str] = frozenset()  # Those from which it always gives something other than None.
    mistakes: dict[str, KnownMistake] = {}
    is_unstudied: bool = False  # Its cases are final, but `mistakes` is yet to be filled.
    # How the mistakes of the targets that the check needs fare on it, as far as anyone has asked.
    knock_on: dict[str, Behaviour] = {}
    problem: str = ""  # Why the check cannot be used.
    failure: FailureDetail | None = None  # How the reference fails it, if that is the problem.
    cell_seconds: dict[str, float] | None = None  # The reference's, for each question of a notebook.
    keeps_figures: bool = False


Recording = dict[str, Record]  # By check.


def dump_recording(recording: Recording) -> bytes:
    return msgspec.msgpack.encode(recording)


def load_recording(data: bytes) -> Recording:
    return msgspec.msgpack.decode(data, type=Recording)
