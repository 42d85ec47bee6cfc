"""What happens during one run of a check's body."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from fairmark.core.errors import GraderError
from fairmark.grading.records import Tape
from fairmark.runtime.failure import NOTHING
from fairmark.sandbox.host.process import Budget

if TYPE_CHECKING:
    from fairmark.runtime.channels import Channel
    from fairmark.runtime.faults import Fault


def derive(*parts: object) -> int:
    """A seed from which nothing can be learnt of `parts`. Never 0, which means "do not seed"."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()) or 1


@dataclass(eq=False, slots=True)
class Call:
    """A call of the student's code, kept so that it can be shown."""

    name: str
    text: Callable[[], str]
    channel: "Channel"
    value: Any = NOTHING
    printed: str = ""
    times: int = 0  # For draws.
    verb: str = "returned"
    remark: str = ""


@dataclass(eq=False, slots=True)
class Case:
    seeds: tuple[object, ...]  # What the sandboxes' seeds are derived from.
    budget: Budget
    tape: Tape
    plain: frozenset[str]  # The functions from which the reference gives no handle.
    target: str
    folder: str  # The grader's.

    calls: list[Call] = field(default_factory=list)
    mentioned: list[Any] = field(default_factory=list)  # The functions and handles in the next request.
    branches: list["Channel"] = field(default_factory=list)
    tainted: bool = False  # It used a sandbox that earlier cases had used.
    seconds: float = 0
    handled: set[str] = field(default_factory=set)  # The functions that gave a handle.

    asked: list[tuple["Channel", bytes, list[Any]]] = field(default_factory=list)  # Of the reference.
    played: Tape | None = None  # The reference's answers, once it has had to run.

    faults: list["Fault"] = field(default_factory=list)
    errors: list[BaseException] = field(default_factory=list)  # What each of the faults was raised as.
    parts_passed: list[float] = field(default_factory=list)
    parts_failed: list[float] = field(default_factory=list)
    statistical_tests: int = 0
    figures: list[bytes] = field(default_factory=list)
    leaderboard: dict[str, float] = field(default_factory=dict)
    held: list[str] = field(default_factory=list)  # Why a person must look at the work.

    def close(self) -> None:
        for channel in self.branches:
            channel.close()


running: list[Case] = []


def current() -> Case:
    if not running:
        raise GraderError("This can be used only while a check runs.")
    return running[-1]
