"""A program's distribution, computed by steering its random choices. docs/statistics.md has the argument."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from math import fsum, inf
from typing import Any

from fairmark.api.draws import Draws
from fairmark.api.sampling import Sample, how_often
from fairmark.runtime.case import Call, current, derive
from fairmark.runtime.channels import Live
from fairmark.runtime.failure import Failure
from fairmark.runtime.runner import Restart
from fairmark.sandbox.host.process import Budget
from fairmark.sandbox.inside.steering import requests
from fairmark.sandbox.wire.messages import fits
from fairmark.sandbox.wire.tree import NEGLIGIBLE, SEEDS, SPOILT, BadTree, Tree
from fairmark.stats.evidence import MISS
from fairmark.stats.exact import MAX_CONFIRMING_CALLS, calls_to_show

MAX_RUNS = 5000  # Enough to shuffle six items, or five in the naive way.
FEW_RUNS = 300  # For a case that is one of many, and is not sampled.
STEERING_SECONDS = 20  # For each function of a submission. They are not taken from its checks' time.


@dataclass(frozen=True)
class Trouble:
    """The outcome of the leaves that raise an error, or whose result the check's key refuses."""

    raised: bool


class Computed:
    """The student's tree, and each outcome's chance. It is only a claim until `accept` or `reject` agrees."""

    def __init__(self, sample: Sample, tree: Tree, results: dict[str, Any], errors: dict[str, Any]) -> None:
        self.sample, self.draws, self.tree, self.results = sample, sample.draws, tree, results
        self.outcomes: dict[str, Hashable] = {}  # By leaf.
        self.chances: dict[Hashable, float] = {}
        self.examples: dict[Hashable, str] = {}  # The likeliest leaf of each outcome.
        for path, chance in sorted(tree.chances.items(), key=lambda item: -item[1]):
            if path in results or path in errors:
                outcome = self.outcomes[path] = self.read(results[path]) if path in results else Trouble(True)
                self.chances[outcome] = self.chances.get(outcome, 0) + chance
                self.examples.setdefault(outcome, path)
        self.unknown = fsum(chance for path, chance in tree.chances.items() if path not in self.outcomes)
        self.is_whole = self.unknown <= NEGLIGIBLE

    @staticmethod
    def of(sample: Sample, exact_only: bool) -> "Computed | None":
        """None if the function cannot be steered."""
        draws = sample.draws
        channel = draws.function._channel
        if not (draws.can_be_steered and isinstance(channel, Live) and _seconds_left(channel, draws) > 0):
            return None
        reply = _steer(
            draws, requests.walk, draws.has_plain_arguments, FEW_RUNS if exact_only else MAX_RUNS
        ).value
        if type(reply) is str and reply == SPOILT:
            raise _start_again(channel, draws)
        draws.forget()
        try:
            return Computed(sample, Tree(reply[0]), *reply[1:]) if fits(reply, [dict, dict, dict]) else None
        except BadTree:
            return None

    def read(self, value: Any) -> Hashable:
        try:
            return self.sample.outcome(value)
        except (Failure, AssertionError):  # That counts only if its chance is more than rounding explains.
            return Trouble(False)

    def example(self, outcome: Hashable) -> Any:
        return self.results.get(self.examples[outcome])

    def accept(self, shift: float, sample_size: float, exact_only: bool = False) -> bool:
        """Whether a tree that is right lets the program pass. Its ordinary calls may differ from it with no
        more than the chance `shift`, except in a case that sampling would never have seen."""
        if not self.is_whole:
            return False
        if not exact_only:
            log, calls = current().log, calls_to_show(shift, MISS)
            before = log.seconds
            if not self.predicts(calls):
                return False
            # A check's time follows from the reference's, and must be enough for code that is sampled.
            log.seconds += (log.seconds - before) * sample_size / calls
        self.log(next(iter(self.chances)))
        return True

    def reject(self, distance: float, alarm: float) -> bool:
        """Whether a tree that is so far from right lets the program fail."""
        return self.predicts(min(calls_to_show(distance, alarm), MAX_CONFIRMING_CALLS), confirm=True)

    def predicts(self, calls: int, confirm: bool = False) -> bool:
        """Whether ordinary calls, from a seed that is told only now, give just what the tree says."""
        case, tree = current(), self.tree
        # After a branch that was not taken, there is no telling how far the generators have moved.
        streams, count = (1, calls) if self.is_whole else (calls, 1)
        seed = derive(*case.seeds, "prediction", case.card.statistical_tests) // 2
        request = requests.predictably, sorted(tree.sources), seed, streams, count, confirm
        values = _steer(self.draws, *request).value
        self.draws.forget()
        if type(values) is not list or len(values) != calls:
            return False
        paths = [path for stream in range(streams) for path in tree.predict(seed + stream * SEEDS, count)]
        with suppress(KeyError, TypeError, ValueError):  # Arrays and tables cannot be compared so quickly.
            if values == [self.results[path] for path in paths]:
                return True
        return all(
            self.read(value) == self.outcomes[path] if path in self.outcomes else not self.is_whole
            for path, value in zip(paths, values, strict=True)
        )

    def log(self, outcome: Hashable) -> None:
        """Make this the verdict's source, with one result for the feedback to show."""
        case, function = current(), self.draws.function
        case.card.computed = True
        value = self.example(outcome)
        verb = "returned" if len(self.outcomes) == 1 else "can return"
        case.log.calls.append(Call(function._name, self.draws.text, function._channel, value, verb=verb))

    def raise_trouble(self, trouble: Trouble) -> None:
        """Fail as an ordinary call does that meets this trouble. Returns if it cannot be made to."""
        try:
            if trouble.raised:
                _steer(self.draws, requests.follow, self.examples[trouble])
            else:
                self.log(trouble)
                self.sample.outcome(self.example(trouble))
        except (Failure, AssertionError):
            current().card.computed = True
            if (chance := self.chances[trouble]) < 1 - NEGLIGIBLE:
                current().log.calls[-1].remark = f"That happens {self.how_often(chance)}."
            raise
        self.draws.forget()

    def how_often(self, chance: float, unlike: float = -1) -> str:
        return f"{'' if self.is_whole else 'at least '}{how_often(chance, unlike)}"


def of_reference(sample: Sample) -> tuple[dict[Hashable, float], float] | None:
    """The chance of each of the reference's outcomes and of its branches not taken, if it can be steered."""
    draws = sample.draws
    if not draws.can_be_steered:
        return None
    reply = draws.ask(requests.solve, draws.has_plain_arguments, MAX_RUNS).value
    if reply == SPOILT:
        draws.function._channel.close()
    if type(reply) is not list:
        return None
    chances: dict[Hashable, float] = {}
    for value, chance in zip(*reply, strict=True):
        outcome = sample.outcome(value)
        chances[outcome] = chances.get(outcome, 0) + chance
    return chances, max(1 - fsum(reply[1]), 0)


def _seconds_left(channel: Live, draws: Draws) -> float:
    return (
        STEERING_SECONDS - channel.runner.steered_seconds.get(draws.function._name, 0)
        if channel.steers
        else 0
    )


def _steer(draws: Draws, request: Callable[..., Any], *args: Any) -> Call:
    """Make a request that must cost the program nothing if it takes too long, or ends the sandbox."""
    case, channel = current(), draws.function._channel
    assert isinstance(channel, Live)
    spent, name = channel.runner.steered_seconds, draws.function._name
    usual, case.budget = case.budget, Budget(min(case.budget.seconds, _seconds_left(channel, draws)))
    try:
        return draws.ask(request, *args)
    except Failure as failure:
        if failure.trouble and failure.trouble.kind != "exception":
            raise _start_again(channel, draws) from None
        raise
    finally:
        spent[name] = spent.get(name, 0) + case.budget.spent
        case.budget = usual


def _start_again(channel: Live, draws: Draws) -> Restart:
    """The case runs anew in another sandbox, and this function is sampled from now on."""
    channel.runner.steered_seconds[draws.function._name] = inf
    channel.close()
    return Restart()
