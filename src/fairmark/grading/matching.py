"""Finds the known mistakes that a program has, from how it fails. A wrong hint is worse than none.

A second bug changes some of the wrong answers and adds others, but seldom makes a wrong answer right. So a
program is compared with each mistake case by case, over all the checks of the mistake's target.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from fairmark.grading.records import Behaviour, Record
from fairmark.runtime.signatures import SIGNATURE_BYTES

PROFILE_TOLERANCE = 0.05  # 4.5 standard deviations of the difference of two shares, at 4,000 draws each.
TELLING_VARIETY = 3  # So many different wrong answers in common are no coincidence.
MAX_HIDDEN = 1 / 8  # Of the cases in which a mistake shows: how many more a second bug may hide it in.

Cell = tuple[str, int, int]  # A check's id, one of its cases, and one of the program's failures there.


@dataclass
class Evidence:
    """The cases on which both the program and one mistake were tried, and either fails."""

    name: str
    hint: str
    alike: dict[Cell, bytes] = field(default_factory=dict)  # Both fail, in this same way.
    unlike: set[Cell] = field(default_factory=set)  # Both fail, in different ways.
    passed: set[Cell] = field(default_factory=set)  # Only the mistake fails.
    extra: set[Cell] = field(default_factory=set)  # Only the program fails.
    typical: set[Cell] = field(default_factory=set)  # The program fails as the mistake does on some case.
    varied: set[str] = field(default_factory=set)  # The checks on which the mistake's answers vary widely.
    raised: set[Cell] = field(default_factory=set)  # The program raised, so its answer is not known.

    def add(self, check: str, program: Behaviour, mistake: Behaviour) -> None:
        if len(set(mistake.signatures.values()) - {b""}) >= TELLING_VARIETY:
            self.varied.add(check)
        for index in {*program.signatures, *mistake.signatures}:
            ours, theirs = program.on(index), mistake.on(index)
            if ours is None or theirs is None:
                continue
            if index in program.raised:
                self.raised.add((check, index, 0))
            if theirs and not ours:
                self.passed.add((check, index, 0))
            # A check with parts can fail in several ways at once, and each may be another bug's doing.
            ours_by_part, theirs_by_part = _by_part(ours), set(_by_part(theirs))
            for part, how in enumerate(ours_by_part):
                if how in mistake.signatures.values():
                    self.typical.add((check, index, part))
                if how in theirs_by_part and _have_like_shares(program, mistake):
                    self.alike[check, index, part] = how
                else:
                    is_elsewhere = how not in theirs_by_part and theirs_by_part <= set(ours_by_part)
                    (self.extra if is_elsewhere else self.unlike).add((check, index, part))
            if ours and set(ours_by_part) < theirs_by_part:
                self.passed.add((check, index, len(ours_by_part)))

    @property
    def is_exact(self) -> bool:
        return bool(self.alike) and not (self.unlike or self.passed or self.extra)

    @property
    def is_telling(self) -> bool:
        """Whether, on some check, the two share too many different wrong answers for chance."""
        return any(self._variety(check) >= TELLING_VARIETY for check in _checks(self.alike))

    @property
    def is_mostly_alike(self) -> bool:
        variety = len(set(self.alike.values()))
        return len(self.alike) > len(self.unlike) and variety >= TELLING_VARIETY - (not self.unlike)

    @property
    def stands_alone(self) -> bool:
        """Whether the checks that the two fail in just the same way prove it, whatever else is wrong."""
        same = _checks(self.alike) - _checks(self.unlike | self.passed | self.extra)
        if len(same) >= TELLING_VARIETY and not (self.unlike or self.passed):
            return True
        contrary = (self.unlike | self.passed | self.extra) - self.raised
        if not contrary and self.varied & _checks(self.alike.keys() - self.raised):
            return True  # Wherever the program gives an answer at all, it is the mistake's.
        same = _checks(self.alike) - _checks(contrary)
        return any(self._variety(check) >= TELLING_VARIETY for check in same)

    def _variety(self, check: str) -> int:
        return len({how for (its, _, _), how in self.alike.items() if its == check})


def _checks(cells: Iterable[Cell]) -> set[str]:
    return {check for check, _, _ in cells}


def _by_part(signatures: bytes) -> list[bytes]:
    return [signatures[at : at + SIGNATURE_BYTES] for at in range(0, len(signatures), SIGNATURE_BYTES)]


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
    # Where both fail, any failure fits. So a pair that predicts far fewer answers than another is no rival.
    predicted = [len(one.alike | other.alike) for one, other in pairs]
    pairs = [pair for pair, count in zip(pairs, predicted, strict=True) if 2 * count > max(predicted)]
    for pair in pairs:
        for mistake, partner in (pair, pair[::-1]):
            is_needed = all(mistake.hint in (one.hint, other.hint) for one, other in pairs)
            # A partner that never shows itself stands for any bug at all, so it lends no support.
            is_supported = partner.alike or mistake.is_telling or mistake.is_mostly_alike
            # Nor is a pair worth much if it mostly fails to predict the answers where the mistake shows.
            is_apt = mistake.is_telling or len(mistake.unlike - partner.alike.keys()) <= len(mistake.alike)
            if is_needed and is_supported and is_apt and mistake.alike.keys() - partner.alike.keys():
                yield mistake


def _account_for_all(one: Evidence, other: Evidence) -> bool:
    """The program fails where either does, and where only one does, it fails in the way of one of them."""
    if one.hint == other.hint or not (one.alike or other.alike):
        return False
    for mistake, partner in ((one, other), (other, one)):
        # A bug that shows itself may hide the other in a few cases, as by skipping the item that would fail.
        if mistake.passed and not (partner.alike and len(mistake.passed) <= MAX_HIDDEN * len(mistake.alike)):
            return False
    unexplained = (one.unlike & other.extra) - other.typical, (other.unlike & one.extra) - one.typical
    return not (one.extra & other.extra or any(unexplained))
