"""Where a check's calls go: to a sandbox or, for the reference, to its recorded answers."""

from typing import Any, Protocol

from fairmark.core.text import shorten
from fairmark.runtime.case import Case, derive
from fairmark.runtime.failure import Failure
from fairmark.runtime.replies import Reply, error_text, how_it_ended, what_it_did
from fairmark.runtime.runner import Box, Files, Restart, Runner
from fairmark.sandbox.host.process import Budget, Ended
from fairmark.submission.locate import Absence
from fairmark.submission.stateless import is_stateless

Needs = list[tuple[str, str]]  # The starter files and names that a request uses.

REFERENCE_SECONDS = 300
_ADVICE = {
    "RecursionError": "The recursion limit was reached. Does every path come to a base case?",
    "PermissionError": "Code under test cannot use the network, other programs, or files outside its folder.",
}


class CallFailed(Failure):
    """The last call gave no value. The message goes on from the call: "raised KeyError: 'a'."."""


class Unavailable(Failure):
    """There is no code to call, so the message stands without the call."""


class ReferenceFailed(Exception):
    """Its text quotes the solution, so only authors may see it."""


class Channel(Protocol):
    is_reference: bool
    files: Files

    def exchange(self, message: bytes, needs: Needs, case: Case) -> bytes: ...
    def trouble(self, reply: Reply) -> BaseException: ...
    def branch(self, files: Files, script: bool = False) -> "Channel": ...
    def close(self) -> None: ...


class Live:
    """One sandbox at a time, opened when it is needed."""

    def __init__(
        self, runner: Runner, files: Files, is_reference: bool = False, script: bool = False
    ) -> None:
        self.runner, self.files, self.is_reference, self.script = runner, files, is_reference, script
        self.box: Box | None = None
        self.case: Case | None = None  # The last to use the sandbox.
        self.requests = 0

    @property
    def is_stateless(self) -> bool:
        """Whether the sandbox is as good as new, however many calls it has had."""
        return self.box is not None and all(map(is_stateless, self.box.loaded))

    def branch(self, files: Files, script: bool = False) -> "Live":
        return Live(self.runner, files, self.is_reference, script)

    def close(self) -> None:
        if self.box:
            self.box.sandbox.close()
        self.box = self.case = None

    def exchange(self, message: bytes, needs: Needs, case: Case) -> bytes:
        box = self.ready(needs)
        new_case = self.case is not case
        if new_case:
            case.tainted |= self.case is not None and not self.is_reference
            self.case, self.requests = case, 0
        self.requests += 1
        budget = box.sandbox.budget = Budget(REFERENCE_SECONDS) if self.is_reference else case.budget
        seed = derive(*case.seeds, self.is_reference, len(case.branches), self.requests)
        try:
            if budget.exhausted:
                raise box.sandbox.end("time")
            return self.runner.exchange(box, message, seed, new_case)
        except Ended as ended:
            if ended.cause == "time" and not budget.exhausted:  # It was an earlier check's time that ran out.
                raise Restart from None
            raise self.ending(ended) from None

    def ready(self, needs: Needs) -> Box:
        package, sources = self.runner.package, []
        for file, name in needs:
            place = package.places[file, name] if name else package.homes[file]
            if isinstance(place, Absence):
                raise Unavailable(place.message, place.verdict)
            if isinstance(place, tuple):
                sources.append(place.source)
        if self.box is None or self.box.sandbox.closed:
            self.close()
            self.box = self.runner.open(self.files, self.script)
        for source in sources:
            if source not in self.box.loaded:
                self.runner.load(self.box, source)
        return self.box

    def ending(self, ended: Ended) -> Failure:
        what = how_it_ended(ended, self.runner.settings.limits)
        if ended.cause == "time" and self.box:
            place = self.runner.where(*self.box.line)
            what += ". Is there a loop that never ends?" + (place and f"\nIt was stopped at {place}")
        else:
            what += "."
        self.close()
        verdict: Any = "raised" if ended.cause in ("crash", "garbled") else "limit"
        return CallFailed(what, verdict, evidence=ended.cause)

    def trouble(self, reply: Reply) -> BaseException:
        """The failure that a reply other than a value stands for."""
        if reply.kind in ("memory", "disk"):
            return self.ending(Ended("memory" if reply.kind == "memory" else "disk"))
        if reply.kind == "large":
            return CallFailed(f"returned a value that {shorten(reply.body, 80)}.", "limit")
        if reply.kind not in ("raised", "absent"):
            return self.ending(Ended("garbled"))
        kind, text, file, line, statement = reply.body
        cause = self.runner.why_unbound(statement)
        if self.runner.in_hidden_checks and (reply.kind == "absent" or kind == "NotImplementedError"):
            # Students see what is missing even in a hidden check, so their code must not choose the words.
            asked = self.case.calls[-1].name.removeprefix(".") if self.case and self.case.calls else "It"
            return Unavailable(f"{asked}, or something that it uses, is not written yet.", "missing")
        if reply.kind == "absent":
            return Unavailable(f"{shorten(text, 80)} is not defined. {cause}".strip(), "missing")
        if kind == "NotImplementedError":
            where = self.runner.where(file, line).partition(":")[0] or "the code"
            name = self.runner.package.function_at(file, line)
            return Unavailable(
                f"{name or 'It'} is not written yet: {where} raises NotImplementedError.", "missing"
            )
        place = self.runner.where(file, line)
        lines = [what_it_did(kind, text), place and f"at {place}", cause, _ADVICE.get(kind, "")]
        return CallFailed("\n".join(filter(None, lines)), "raised", evidence=error_text(kind, text))
