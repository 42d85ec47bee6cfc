"""Ranks the pairs in a class by how much rare code they share, in time that is linear in the class."""

import math
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise, repeat
from typing import NamedTuple

from fairmark.classroom.similarity.fingerprint import FORM, KINDS, LAYOUT, NAMES, WRONG, Fingerprint

STRONG = 0.5  # From this score on, a pair is shown to staff.
WEAKEST = 0.05  # Below this, a pair is not listed at all.

# Evidence is counted in units of rarity. The constants were set with `benchmarks/copies`.
COMMON = 1 / 3  # What this share of the class has is no evidence.
MAX_RARITY = 3.5
WEIGHTS = (1, 0.45, 0.3, 1.3, 2, 0.4)  # For each kind of feature but wrong behaviour.
BAR, BAR_PER_FUNCTION = 65, 1  # The evidence that gives a score of one half.
BAR_GROWTH = 10  # More is asked in a class of over a hundred, which has more pairs for chance to work on.
BAR_IF_FEW = 1.5  # And in a class of a few, which cannot show what is usual.
FUNCTION_ALLOWANCE = 30  # What one function can share with a stranger's.
TEXT_ALONE = 8
PER_WRONG_ANSWER = 0.15

LONG, LONG_PER_FUNCTION = 50, 3  # The features of form that no two authors have all alike by chance.
SHORT, SHORT_PER_FUNCTION = 20, 4  # Likewise, if they also chose all the same names.
NEARLY_ALL = 0.85
PROBES, MAX_HOLDERS, CANDIDATES = 40, 30, 4


class Program(NamedTuple):
    code: Fingerprint
    team: str  # The same for all the members of a group.
    is_earlier: bool = False


class Match(NamedTuple):
    score: float
    first: int
    second: int


class Comparison:
    def __init__(self, programs: Sequence[Program], handed_out: Sequence[Fingerprint]) -> None:
        self.programs = programs
        self.given = [{each for code in handed_out for each in code.of(kind)} for kind in KINDS]
        self.rings = self._find_rings(NEARLY_ALL)
        if 2 * max(map(len, self.rings), default=0) > sum(map(len, self.rings)):
            # What most of the class has was probably given to it, and the rest is their own.
            self.rings = self._find_rings(1)
        counts, authors = self._count()
        cutoff = (authors + 4) * COMMON
        scale = min(1, MAX_RARITY / math.log(cutoff))
        rarity = [scale * math.log(cutoff / max(1, count - 1)) for count in range(int(cutoff) + 2)]
        self.bar = BAR + BAR_GROWTH * math.log(max(1, authors / 100))
        self.bar *= 1 + BAR_IF_FEW / max(1, sum(map(len, self.rings)))
        self.unique = rarity[1]
        # Most features belong to one program, and are not kept.
        self.rarity = [
            {each: rarity[count] if count <= cutoff + 1 else 0.0 for each, count in kind.items() if count > 1}
            for kind in counts
        ]
        for kind, given in zip(self.rarity, self.given, strict=True):
            kind.update(dict.fromkeys(given, 0.0))
        self.rare = [{each for each, weight in kind.items() if weight} for kind in self.rarity]
        self._totals: dict[tuple[int, int], float] = {}

    def _find_rings(self, overlap: float) -> list[list[int]]:
        """Sort the programs into those that count as one author: a group, or nearly equal programs.

        Otherwise a program would grow common, and so innocent, by being copied often.
        """
        rings: dict[int, list[int]] = defaultdict(list)
        teams: dict[str, int] = {}
        leaders: dict[tuple[int, ...], int] = {}
        twins: dict[tuple[int, int], int] = {}
        for index, (code, team, _) in enumerate(self.programs):
            own = self.own(index)
            leader = teams.get(team, index)
            if leader == index and len(own) >= LONG + LONG_PER_FUNCTION * len(code.ends):
                keys = _samples(sorted(own)) if overlap < 1 else [(sum(own),)]
                for other in dict.fromkeys(leaders[key] for key in keys if key in leaders):
                    theirs = self.own(other)
                    if len(own & theirs) >= overlap * max(len(own), len(theirs)):
                        leader = other
                        break
                else:
                    leaders |= dict.fromkeys(keys, index)
            elif leader == index and len(own) >= SHORT + SHORT_PER_FUNCTION * len(code.ends):
                leader = twins.setdefault((sum(own), sum(set(code.of(NAMES)))), index)
            # An untouched starter is nobody's work.
            if own or (code.has_errors and not self.given[LAYOUT].issuperset(code.of(LAYOUT))):
                rings[teams.setdefault(team, leader)].append(index)
        return list(rings.values())

    def own(self, index: int) -> set[int]:
        """The program's features of form, less the starter's."""
        return set(self.programs[index].code.of(FORM)) - self.given[FORM]

    def _count(self) -> tuple[list[Counter[int]], int]:
        """How many authors have each feature. What only a ring's members share is counted as two."""
        counts = [Counter[int]() for _ in KINDS]
        for kind, count in enumerate(counts):
            within: set[int] = set()
            for ring in self.rings:
                features = set(self.programs[ring[0]].code.of(kind))
                for index in ring[1:]:
                    more = self.programs[index].code.of(kind)
                    within |= features.intersection(more)
                    features.update(more)
                count.update(features)
            count.update([each for each in within if count[each] == 1])
        return counts, len(self.rings)

    def rank(self) -> list[Match]:
        matches = []
        for first, second in sorted(set(self._candidates())):
            one, other = self.programs[first], self.programs[second]
            if one.team != other.team and not (one.is_earlier and other.is_earlier):
                matches.append(Match(round(self.score(first, second), 4), first, second))
        return sorted((each for each in matches if each.score >= WEAKEST), key=lambda each: -each.score)

    def _candidates(self) -> Iterator[tuple[int, int]]:
        """Each program with the few that have most of its rarest features, and with the rest of its ring."""
        holders: dict[int, list[int]] = defaultdict(list)
        rarity = {each: self.rarity[kind][each] for kind in KINDS[:WRONG] for each in self.rare[kind]}
        probes = {}
        for index in sorted(chain.from_iterable(self.rings)):
            code = self.programs[index].code
            rare = rarity.keys() & chain.from_iterable(map(code.of, KINDS[:WRONG]))
            if sum(map(rarity.__getitem__, rare)) >= BAR * WEAKEST:
                probes[index] = sorted(rare, key=rarity.__getitem__)[-PROBES:]
                for feature in rare:
                    if len(others := holders[feature]) < MAX_HOLDERS:
                        others.append(index)
        for index, features in probes.items():
            team = self.programs[index].team
            found = Counter(chain.from_iterable(map(holders.__getitem__, features))).most_common(MAX_HOLDERS)
            others = [other for other, _ in found if self.programs[other].team != team]
            yield from ((min(index, other), max(index, other)) for other in others[:CANDIDATES])
        for ring in self.rings:  # In a large ring, not every pair: enough to hold it together.
            partners = ring if len(ring) <= MAX_HOLDERS else ring[:CANDIDATES]
            yield from ((other, index) for index in ring for other in partners if other < index)

    def shared(self, kind: int, first: int, second: int) -> set[int]:
        """The rare features that both have."""
        one, other = self.programs[first].code, self.programs[second].code
        return self.rare[kind].intersection(one.of(kind)).intersection(other.of(kind))

    def score(self, first: int, second: int) -> float:
        found = [weight * self._evidence_of(kind, first, second) for kind, weight in enumerate(WEIGHTS)]
        code, text = sum(found[:NAMES]), sum(found[NAMES:])
        # Strangers get the same text from one formatter or editor, so it only adds to what the code shows.
        # Code that Python cannot read has nothing but its text.
        is_readable = not all(self.programs[each].code.has_errors for each in (first, second))
        evidence = code + (min(text, 2 * code + TEXT_ALONE) if is_readable else text)
        # Wrong answers alone prove nothing, since one misunderstanding gives the same ones.
        wrong = self._weigh(WRONG, self.shared(WRONG, first, second))
        evidence *= 1 + min(1, PER_WRONG_ANSWER * wrong)
        functions = min(len(self.programs[each].code.ends) for each in (first, second))
        return evidence / (evidence + self.bar + BAR_PER_FUNCTION * functions)

    def _evidence_of(self, kind: int, first: int, second: int) -> float:
        shared = self.shared(kind, first, second)
        if not (amount := self._weigh(kind, shared)):
            return 0
        # Mostly as a part of the smaller program, so that padding a copy hides little.
        smaller, larger = sorted(self._total(kind, each) for each in (first, second))
        found = _evidence(amount, smaller**0.75 * larger**0.25)
        if kind == FORM and amount > FUNCTION_ALLOWANCE:
            return max(found, min(self._in_functions(each, shared) for each in (first, second)))
        return found

    def _in_functions(self, index: int, shared: set[int]) -> float:
        """The evidence of single functions, for a copy that is only a part of either program."""
        code, evidence = self.programs[index].code, 0.0
        forms, left = code.of(FORM), set(shared)
        for start, end in pairwise([0, *code.ends]):
            features = set(forms[start:end])
            if (amount := self._weigh(FORM, features & left)) > FUNCTION_ALLOWANCE:
                evidence += 2 * max(0, _evidence(amount, self._weigh(FORM, features)) - FUNCTION_ALLOWANCE)
                left -= features
        return evidence

    def _total(self, kind: int, index: int) -> float:
        if (kind, index) not in self._totals:
            self._totals[kind, index] = self._weigh(kind, set(self.programs[index].code.of(kind)))
        return self._totals[kind, index]

    def _weigh(self, kind: int, features: Iterable[int]) -> float:
        return sum(map(self.rarity[kind].get, features, repeat(self.unique)))


def _evidence(shared: float, whole: float) -> float:
    """Strangers have much of their code in common, above all in short programs. So a part counts little."""
    return shared * math.pow(shared / whole, 3.5 + 100 / (shared + 10))


def _samples(features: list[int]) -> list[tuple[int, ...]]:
    """Runs of hashes from fixed places in their range. Sets that are nearly the same have a run in common."""
    starts = (bisect(features, eighth << 61) for eighth in range(-4, 4))
    return [tuple(features[start : start + 3]) for start in starts]
