"""Gives each failed check its hints, or names the function that is shown to be its cause."""

from collections.abc import Callable

from fairmark.core.result import CheckResult, Trouble
from fairmark.core.text import printable
from fairmark.grading import matching
from fairmark.grading.collect import Check
from fairmark.grading.general_hints import Code, absence_hint, general_hint
from fairmark.grading.records import Behaviour, Hint
from fairmark.grading.verdicts import Verdicts

MAX_HINTS = 2  # For one check.


class Diagnosis:
    """`knock_on` says how a known mistake in another target fails a check."""

    def __init__(self, verdicts: Verdicts, knock_on: Callable[[Check, str], Behaviour]) -> None:
        self.verdicts, self.knock_on = verdicts, knock_on
        self.code = Code(verdicts.attempt.runner.package, {check.target for check in verdicts.checks})
        self.identified: dict[tuple[str, bool], list[matching.Evidence]] = {}

    def explained(self, check: Check) -> CheckResult:
        result = self.verdicts.judged(check)
        if not self.verdicts.failed(check):
            return result
        if result.verdict == "missing":
            hints = list(filter(None, [absence_hint(self.code.package, check.target)]))
        else:
            known = self.known_mistakes(check)
            if not any(mistake.is_exact for mistake in known):
                result.cause = self.cause(check)
            hints = [] if result.cause else self.hints(check, known)
        if hints:
            result.mistake, result.hint = hints[0].name, "\n".join(printable(hint.text) for hint in hints)
        return result

    def mistakes_in(self, target: str, beside: Check) -> list[matching.Evidence]:
        key, verdicts = (target, beside.hidden), self.verdicts
        if key not in self.identified:
            if verdicts.study:
                verdicts.study(target)
            checks = [
                c for c in verdicts.on(target, beside) if verdicts.judged(c) and c in verdicts.behaviours
            ]
            seen = {check.id: (verdicts.record(check), verdicts.behaviours[check]) for check in checks}
            self.identified[key] = matching.identify(seen)
        return self.identified[key]

    def failing(self, target: str, beside: Check) -> list[Check]:
        return list(filter(self.verdicts.failed, self.verdicts.on(target, beside)))

    def known_mistakes(self, check: Check) -> list[matching.Evidence]:
        """Those that show in this check."""
        if not self.verdicts.record(check).mistakes:
            return []
        found = [
            mistake
            for mistake in self.mistakes_in(check.target, check)
            if any(cell[0] == check.id for cell in mistake.alike)
        ]
        # A bug in another function can fail any checks at all, and so pass for two mistakes in this one.
        doubtful = [mistake for mistake in found if not (mistake.is_exact or mistake.is_telling)]
        if doubtful and any(self.failing(target, check) for target in check.needs):
            return [mistake for mistake in found if mistake not in doubtful]
        return found

    def hints(self, check: Check, known: list[matching.Evidence]) -> list[Hint]:
        """First the hint for the call that is shown, then any for the check's other cases."""
        shown = (check.id, self.verdicts.behaviours[check].first, 0)
        first = next((mistake for mistake in known if shown in mistake.alike), None)
        covered = set(first.alike if first else ())
        others = [m for m in known if any(cell[0] == check.id for cell in m.alike.keys() - covered)]
        hints = [Hint(first.name, first.hint) if first else self.general_hint(check)]
        hints += [Hint(mistake.name, mistake.hint) for mistake in others]
        return list(filter(None, hints))[: 1 if check.hidden else MAX_HINTS]

    def general_hint(self, check: Check) -> Hint | None:
        if check.hidden and (ours := self.trouble(check)):
            # The code chooses what it raises, and where. So only what a public check has said is repeated.
            public = (other for other in self.failing(check.target, check) if not other.hidden)
            alike = (other for other in public if _same_place(ours, self.trouble(other)))
            return next(map(self.general_hint, alike), None)
        called = check.target[max(check.target.find("."), 0) :]  # A method is logged as ".name".
        wants_a_value = called in self.verdicts.record(check).valued
        failure = self.verdicts.judged(check).failures[0]
        return general_hint(self.code, check.target, failure, wants_a_value)

    def cause(self, check: Check) -> str:
        """That a function is needed, and fails its own checks, does not make it the cause."""
        for target in check.needs:
            failing = self.failing(target, check)
            # Of two targets that need each other, either may have handed the other what it chokes on.
            is_one_way = all(check.target not in other.needs for other in failing)
            if failing and (
                self.fails_like_its_mistake(check, target)
                or (is_one_way and self.stops_within(check, target, failing))
                or (is_one_way and self.lacks_its_value(check, target))
            ):
                return target
        return ""

    def fails_like_its_mistake(self, check: Check, target: str) -> bool:
        """The target has a known mistake, which by itself fails this check in just this way."""
        behaviour = self.verdicts.behaviours[check]
        mistakes = self.mistakes_in(target, check)
        return any(matching.start_alike(behaviour, self.knock_on(check, each.name)) for each in mistakes)

    def stops_within(self, check: Check, target: str, failing: list[Check]) -> bool:
        """The call ended inside the target, as it does when the target is given the right arguments."""
        ours = self.trouble(check)
        if not ours or self.code.around(ours.where) not in self.code.with_helpers(target):
            return False
        return any(_same_place(ours, self.trouble(other)) for other in failing)

    def lacks_its_value(self, check: Check, target: str) -> bool:
        """The call failed on a None, and uses the result of a target that never returns anything else."""
        trouble = self.trouble(check)
        return bool(trouble and "NoneType" in trouble.what and self.code.is_given_none(check.target, target))

    def trouble(self, check: Check) -> Trouble | None:
        return self.verdicts.judged(check).failures[0].trouble


def _same_place(one: Trouble, other: Trouble | None) -> bool:
    """Whether both are the same exception from the same line, or both ran out of time."""
    if other is None or (one.kind, one.error) != (other.kind, other.error):
        return False
    return one.kind == "time" or one.where == other.where
