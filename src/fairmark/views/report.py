"""The instructor's page: how the class did, and what needs a person."""

import heapq
import math
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime

from fairmark.core.result import CheckResult, Result
from fairmark.core.text import exact_sum, number, plural, shorten
from fairmark.gradebook.grades import STATUSES, Grade
from fairmark.gradebook.summary import Summary
from fairmark.views.lines import NearMiss, near_misses, place
from fairmark.views.pages import template
from fairmark.views.similar import Findings
from fairmark.views.unexplained import Unexplained
from fairmark.views.wording import message

BINS = 10
LEADERS = 10
MAX_NAMED = 200  # Of students under one heading. The table has them all.
MAX_MISSES = 50
MAX_GROUPS = 30  # Of failures with no hint.

# In order of urgency.
CONCERNS = {
    "grader_error": "The grader failed, so there is no score",
    "refused": "The files could not be read safely",
    "held": "Held until a person looks",
    "unconfirmed": "Marked before new work arrived",
    "disputed": "marks.csv and the marking app disagree",
    "not_graded": "Not graded yet",
    "no_files": "No files were handed in",
    "marks_error": "The marks sheet has an error",
    "syntax": "A file does not parse",
    "zero": "No automatic points at all",
    "group": "The score differs from a group mate's",
    "flagged": "Called late by the platform, which gives no time",
    "late": "Handed in late",
    "note": "Notes on the download",
    "limit": "Code hit a limit",
    "needs_marks": "Manual marks are owed",
}
URGENT = ("grader_error", "refused", "held", "unconfirmed", "disputed")  # Everyone is named, with the reason.
_UNPARSED = re.compile(r"(?m)^.*\b(?:has a syntax error|Python cannot read|is a web page or a document).*")


@dataclass
class _Group:
    """Students who have something in common. Their rows in the table carry its tag."""

    tag: str
    title: str
    count: int = 0
    room: float = 0  # For examples.
    examples: list[tuple[Grade, str]] = field(default_factory=list)
    check: CheckResult | None = None  # The first one met.

    def add(self, grade: Grade, detail: str = "") -> str:
        self.count += 1
        if len(self.examples) < self.room:
            self.examples.append((grade, shorten(detail, 500)))
        return self.tag


class _Tally:
    """Takes results one at a time, so that a large class need not fit in memory."""

    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.manual = {check.id for check in summary.roster.manual}
        self.scores = {grade.student.id: grade.automatic for grade in summary.grades}
        self.concerns = {
            key: _Group(key, title, room=math.inf if key in URGENT else MAX_NAMED)
            for key, title in CONCERNS.items()
        }
        self.failures: dict[str, _Group] = {}  # By check.
        self.judged: Counter[str] = Counter()
        self.mistakes: dict[str, _Group] = {}
        self.unexplained = Unexplained()
        self.near = _Group("near", "One edit would earn more")
        self.misses: list[tuple[Grade, NearMiss]] = []  # Those that are worth most.
        self.earned: list[float] = []  # Less extra credit, which would hide the points that were lost.
        self.boards: dict[str, list[tuple[float, Grade]]] = defaultdict(list)

    def add(self, grade: Grade, result: Result | None) -> list[str]:
        """Count the student in, and give their tags."""
        if grade.status == "not_graded":  # Any result is out of date.
            result = None
        checks = [check for check in result.checks if check.id not in self.manual] if result else []
        concerns = self._concerns(grade, checks, result.notes if result else [])
        tags = [self.concerns[key].add(grade, detail) for key, detail in concerns.items()]
        if result:
            self.unexplained.add(grade.student.id, result)
        if grade.automatic is not None and grade.status != "held":
            scores = (grade.replaced.get(check.id, check.score) for check in checks if not check.extra)
            self.earned.append(exact_sum(scores))
        for check in checks:
            if check.id not in self.failures:
                self.failures[check.id] = _Group(f"c{len(self.failures)}", check.title, check=check)
            if check.verdict == "grader_error" or (check.extra and check.verdict == "missing"):
                continue
            self.judged[check.id] += 1
            if check.verdict != "passed":
                tags.append(self.failures[check.id].add(grade))
        for name, check in {check.mistake: check for check in checks if check.mistake}.items():
            if name not in self.mistakes:
                self.mistakes[name] = _Group(f"m{len(self.mistakes)}", _in_words(name), check=check)
            tags.append(self.mistakes[name].add(grade))
        if misses := near_misses(result) if result else []:
            tags.append(self.near.add(grade))
            self.misses += ((grade, miss) for miss in misses)
            self.misses = sorted(self.misses, key=lambda pair: -pair[1].points)[:MAX_MISSES]
        for name, value in result.leaderboard.items() if result and not result.held else ():
            self.boards[name].append((value, grade))
        return tags

    def _concerns(self, grade: Grade, checks: list[CheckResult], notes: list[str]) -> dict[str, str]:
        student, found = grade.student, {}
        if grade.status in CONCERNS:
            faults = (f"{check.id}: {check.message}" for check in checks if check.verdict == "grader_error")
            problem = " ".join(grade.doubts) or self.summary.problems.get(student.id)
            found[str(grade.status)] = problem or next(faults, "")
        if grade.owed:
            found["needs_marks"] = " ".join(f"{check.target}: {check.title}" for check in grade.owed)
        if student.notes:
            found["note"] = " ".join(student.notes)
        if grade.override is not None or grade.status == "excused":  # A person has ruled already.
            return found
        raised = (message(check) for check in checks if check.verdict in ("raised", "missing"))
        if unparsed := _UNPARSED.findall("\n".join(notes)) or _UNPARSED.findall("\n".join(raised)):
            found["syntax"] = " ".join(dict.fromkeys(unparsed))
        if grade.automatic == 0 and checks and grade.status != "held":
            found["zero"] = checks[0].message.partition("\n")[0]
        if any(self.scores.get(mate, grade.automatic) != grade.automatic for mate in student.group):
            found["group"] = f"With {', '.join(student.group)}."
        if student.flagged_late:
            found["flagged"] = ""
        if grade.days_late:
            found["late"] = plural(grade.days_late, "day")
        # After one timeout a function gets less time, so only its first names the limit.
        if limited := {check.target: check for check in reversed(checks) if check.verdict == "limit"}:
            found["limit"] = " ".join(map(_limit, reversed(limited.values())))
        return found


def _limit(check: CheckResult) -> str:
    trouble = next((failure.trouble for failure in check.failures if failure.trouble), None)
    if not trouble:
        return f"{check.target} hit a limit."
    seconds = f" of {number(trouble.seconds)} s" if trouble.seconds else ""
    return f"{check.target} {trouble.what}{seconds}" + (f" ({trouble.setting})." if trouble.setting else ".")


def report(
    summary: Summary, result_of: Callable[[str], Result | None], similar: Findings | None = None
) -> bytes:
    tally = _Tally(summary)
    tags = {grade.student.id: tally.add(grade, result_of(grade.student.stem)) for grade in summary.grades}
    unexplained = []
    groups = tally.unexplained.groups()
    for rank, alike in enumerate(groups[:MAX_GROUPS], 1):
        group = _Group(f"u{rank}", f"{alike.check.target}, group {rank}", len(alike.students))
        unexplained.append((group, alike))
        for student in alike.students:
            tags[student].append(group.tag)
    copies = _Group("similar", "In a cluster of similar work")
    for author in (author for authors, _ in (similar.clusters if similar else ()) for author in authors):
        if not author.term:
            tags[author.student].append(copies.tag)
            copies.count += 1
    scores, roster = tally.earned, summary.roster
    top = roster.max_score - sum(check.points for check in roster.manual if not check.extra)
    checks: dict[str, list[tuple[_Group, int]]] = defaultdict(list)
    for key, group in tally.failures.items():
        assert group.check
        checks[group.check.target].append((group, tally.judged[key]))
    return template("report")(
        summary=summary,
        roster=roster,
        written=f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}",
        rows=[(grade, " ".join(tags[grade.student.id])) for grade in summary.grades],
        has_names=any(grade.student.name for grade in summary.grades),
        urgent=URGENT,
        near=tally.near,
        misses=[(grade, miss, place(miss.location)) for grade, miss in tally.misses],
        unexplained=unexplained,
        unexplained_count=len(groups),
        similar=similar,
        copies=copies,
        statuses=STATUSES,
        top=top,
        has_extra=any(group.check and group.check.extra for group in tally.failures.values()),
        median=round(statistics.median(scores), 2) if scores else None,
        mean=round(statistics.fmean(scores), 1) if scores else None,
        full=sum(score >= top - 1e-9 for score in scores),
        bins=histogram(scores, top),
        concerns=[group for group in tally.concerns.values() if group.count],
        checks=checks,
        hardest=max(checks, key=lambda target: max(group.count for group, _ in checks[target]), default=""),
        failures=[group for group in tally.failures.values() if group.count],
        mistakes=sorted(tally.mistakes.values(), key=lambda group: (-group.count, group.title)),
        boards={name: leaders(entries) for name, entries in tally.boards.items()},
    )


def histogram(scores: list[float], top: float) -> list[tuple[float, float, int]]:
    """Each tenth of `top`, with its count. The last takes in `top` itself."""
    if not scores or top <= 0:
        return []
    counts = Counter(min(BINS - 1, math.floor(round(score * BINS / top, 9))) for score in scores)
    return [(top * index / BINS, top * (index + 1) / BINS, counts[index]) for index in range(BINS)]


def leaders(entries: list[tuple[float, Grade]]) -> list[tuple[int, float, Grade]]:
    """The best few, each with a rank that ties share."""
    best = heapq.nlargest(LEADERS, entries, key=lambda entry: entry[0])
    return [(1 + sum(other > value for other, _ in best), value, grade) for value, grade in best]


def _in_words(name: str) -> str:
    return name.removesuffix(".py").replace("_", " ").capitalize()
