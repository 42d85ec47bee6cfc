"""Groups a class's failures that have no hint by how the programs behave."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fairmark.core.result import CheckResult, Result
from fairmark.core.text import shorten
from fairmark.views.wording import brief

MAX_EXAMPLE = 500


@dataclass
class BehaviourGroup:
    """Students whose programs fail alike. It may quote a hidden check, so it is for staff only."""

    check: CheckResult  # The first student's result on the first of the checks.
    students: list[str] = field(default_factory=list)
    check_ids: list[str] = field(default_factory=list)  # The checks that just these students fail alike.

    @property
    def key(self) -> str:
        return self.check.behaviour

    @property
    def example(self) -> str:
        return shorten(brief(self.check), MAX_EXAMPLE)


class Unexplained:
    """Takes results one at a time, so that a large class need not fit in memory."""

    def __init__(self) -> None:
        self._by_key: dict[str, BehaviourGroup] = {}

    def add(self, student: str, result: Result) -> None:
        for check in result.checks:
            if check.behaviour and not check.hint and not check.cause:
                self._by_key.setdefault(check.behaviour, BehaviourGroup(check)).students.append(student)

    def groups(self) -> list[BehaviourGroup]:
        """Largest first. Students who fail several checks of one target alike make one group."""
        merged: dict[tuple[str, ...], BehaviourGroup] = {}
        for group in sorted(self._by_key.values(), key=lambda group: group.check.hidden):
            key = (group.check.target, *group.students)
            merged.setdefault(key, BehaviourGroup(group.check, group.students)).check_ids.append(
                group.check.id
            )
        return sorted(merged.values(), key=lambda group: -len(group.students))


def unexplained_groups(results: Iterable[tuple[str, Result]]) -> list[BehaviourGroup]:
    """The groups in a class, given each student's id and result."""
    unexplained = Unexplained()
    for student, result in results:
        unexplained.add(student, result)
    return unexplained.groups()
