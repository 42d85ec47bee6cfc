"""The staff's page of programs that are alike: the reasons, and the code side by side."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import msgspec

from fairmark.core.text import plural
from fairmark.gradebook.roster import Roster
from fairmark.views.pages import template

SIMILAR_JSON, SIMILAR_PAGE = "similar.json", "similar.html"


class Author(NamedTuple):
    student: str
    name: str
    stem: str
    term: str  # Empty for this class.

    @property
    def id(self) -> str:
        return f"{self.term}/{self.student}" if self.term else self.student


class Findings(msgspec.Struct):
    """What the report and the terminal say of the search."""

    work: str  # The `class_digest` of the class that was compared.
    inputs: str  # A digest of all that the findings depend on.
    compared: int = 0
    earlier: int = 0  # Programs of earlier terms.
    clusters: list[tuple[list[Author], float]] = []  # Each with its best score, the most suspect first.
    same: list[list[Author]] = []  # Sets with the same code, which is too short or too usual to be a cluster.
    weaker: int = 0  # Pairs that are shown, though they are in no cluster.
    notes: list[str] = []  # On what could not be compared.


class Line(NamedTuple):
    mark: str  # "rare", "common" or "" for code; else "heading" or "gap".
    text: str
    number: int = 0  # In its file or cell.
    position: int = 0  # In the whole listing.
    partner: int = 0  # The position of its match on the other side.
    partner_number: int = 0


class Pair(NamedTuple):
    authors: list[Author]
    score: float
    reasons: list[str]
    listings: list[list[Line]]


class Cluster(NamedTuple):
    authors: list[Author]
    score: float  # Of its closest pair.
    pairs: list[Pair]
    is_widespread: bool


def class_digest(roster: Roster) -> str:
    """Changes with anyone's work or group, so that nobody is named for work that they have replaced."""
    work = [(each.student.id, each.student.group, each.work) for each in roster.standings]
    return hashlib.sha256(msgspec.json.encode(work)).hexdigest()


def announce(findings: Findings, out: Path) -> list[str]:
    """The lines for the terminal, which names nobody as a suspect."""
    lines = [f"Similar work: {note}" for note in findings.notes]
    found = []
    if findings.clusters:
        programs = plural(sum(len(authors) for authors, _ in findings.clusters), "program")
        found.append(f"{programs} in {plural(len(findings.clusters), 'cluster')}")
    if findings.same:
        found.append(f"{sum(map(len, findings.same)):,} with the same short or usual code as others")
    if found:
        lines.append(f"Similar work: {', and '.join(found)}. See {out / SIMILAR_PAGE}")
    return lines


def similar_page(title: str, findings: Findings, clusters: list[Cluster], weaker: list[Pair]) -> bytes:
    return template("similar")(title=title, findings=findings, clusters=clusters, weaker=weaker)
