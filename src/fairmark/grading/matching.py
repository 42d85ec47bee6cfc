"""Finds the known mistakes that a program has, from how it fails. A wrong hint is worse than none.

A second bug changes some of the wrong answers and adds others, but seldom makes a wrong answer right. So a
program is compared with each mistake case by case, over all the checks of the mistake's target.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from fairmark.grading.records import Behaviour, Record

PROFILE_TOLERANCE = 0.05  # 4.5 standard deviations of the difference of two shares, at 4,000 draws each.
TELLING_VARIETY = 3  # So many different wrong answers in common are no coincidence.

Cell = tuple[str, int]  # A check's id, and one of its cases.


@dataclass
class Evidence:
    """The cases on which both the program and one mistake were tried, and either fails."""

    name: str
    hint: str
    alike: dict[Cell, bytes] = field(default_factory=dict)  # Both fail, in this same way.
    unlike: set[Cell] = field(default_factory=set)  # Both fail, in different ways.
    passed: set[Cell] = field(default_factory=set)  # Only the mistake fails.
    extra: set[Cell] = field(default_factory=set)  # Only the program fails.

    def add(self, check: str, program: Behaviour, mistake: Behaviour) -> None:
        for index in {*program.signatures, *mistake.signatures}:
            ours, theirs = program.on(index), mistake.on(index)
            if ours is None or theirs is None or not (ours or theirs):
                continue
            if ours == theirs and _have_like_shares(program, mistake):
                self.alike[check, index] = ours
            else:
                (self.extra if not theirs else self.unlike if ours else self.passed).add((check, index))

    @property
    def is_exact(self) -> bool:
        return bool(self.alike) and not (self.unlike or self.passed or self.extra)

    @property
    def is_telling(self) -> bool:
        """Whether, on some check, the two share too many different wrong answers for chance."""
        return any(self._variety(check) >= TELLING_VARIETY for check in _checks(self.alike))

    @property
    def is_mostly_alike(self) -> bool:
        return len(self.alike) > len(self.unlike) and len(set(self.alike.values())) >= TELLING_VARIETY

    @property
    def stands_alone(self) -> bool:
        """Whether the checks that the two fail in just the same way prove it, whatever else is wrong."""
        same = _checks(self.alike) - _checks(self.unlike | self.passed | self.extra)
        if len(same) >= TELLING_VARIETY and not (self.unlike or self.passed):
            return True
        return any(self._variety(check) >= TELLING_VARIETY for check in same)

    def _variety(self, check: str) -> int:
        return len({how for (its, _), how in self.alike.items() if its == check})


def _checks(cells: Iterable[Cell]) -> set[str]:
    return {check for check, _ in cells}


def _have_like_shares(one: Behaviour, other: Behaviour) -> bool:
    ours, theirs = one.profile or {}, other.profile or {}
    return all(abs(ours.get(key, 0) - theirs.get(key, 0)) < PROFILE_TOLERANCE for key in {*ours, *theirs})


def start_alike(one: Behaviour, other: Behaviour) -> bool:
    """Whether both first fail the same case, in the same way."""
    if one.first is None or one.first != other.first:
        return False
    return one.on(one.first) == other.on(one.first) and _have_like_shares(one, other)


def identify(seen: Mapping[str, tuple[Record, Behaviour]]) -> list[Evidence]:
    """The mistakes that a program has, given how it fares on each check of one target."""
    by_name: dict[str, Evidence] = {}
    for check, (record, behaviour) in seen.items():
        for name, known in record.mistakes.items():
            by_name.setdefault(name, Evidence(name, known.hint)).add(check, behaviour, known.behaviour)
    mistakes = list(by_name.values())
    if exact := [mistake for mistake in mistakes if mistake.is_exact]:
        return exact[:1] if len({mistake.hint for mistake in exact}) == 1 else []

    def has_rival(mistake: Evidence) -> bool:
        return any(o.hint != mistake.hint and o.alike.keys() >= mistake.alike.keys() for o in mistakes)

    alone = [mistake for mistake in mistakes if mistake.stands_alone and not has_rival(mistake)]
    found: dict[str, Evidence] = {}
    for mistake in (*alone, *_in_every_pair(mistakes)):
        found.setdefault(mistake.hint, mistake)
    return list(found.values())


def _in_every_pair(mistakes: list[Evidence]) -> Iterator[Evidence]:
    """Of the pairs that would account for all the failures, the mistakes that none of them does without."""
    pairs = [pair for pair in combinations(mistakes, 2) if _account_for_all(*pair)]
    for pair in pairs:
        for mistake, partner in (pair, pair[::-1]):
            is_needed = all(mistake.hint in (one.hint, other.hint) for one, other in pairs)
            # A partner that never shows itself stands for any bug at all, so it lends no support.
            is_supported = partner.alike or mistake.is_telling or mistake.is_mostly_alike
            if is_needed and is_supported and mistake.alike.keys() - partner.alike.keys():
                yield mistake


def _account_for_all(one: Evidence, other: Evidence) -> bool:
    """The program fails just where either does, and where only one does, it fails in that one's way."""
    if one.hint == other.hint or one.passed or other.passed:
        return False
    return not (one.extra & other.extra or one.unlike & other.extra or other.unlike & one.extra)
