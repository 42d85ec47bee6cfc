"""Blackboard: a flat zip of `<title>_<username>_attempt_<time>_<file>`, with a receipt for each attempt."""

import re
from collections import defaultdict
from itertools import takewhile

from fairmark.core.errors import FairmarkError
from fairmark.platforms.entries import Student
from fairmark.platforms.gradebook import Gradebook, text_row
from fairmark.platforms.sheet import Sheet, label
from fairmark.platforms.tree import Node
from fairmark.platforms.work import ARCHIVES, Listing, Work, may_be_work, read_text, shared_start

# The word `attempt` and a receipt's labels are translated, so only their shape is relied on.
_NAME = re.compile(
    r"(?P<who>.+?(?:(?=_attempt_)|_.+?))_[^_\d]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
_PERSON = re.compile(r"[^:\n]+[:\uff1a][ \t]*(?P<name>.*)\((?P<username>[^()\n]+)\)")
_RENAMED = re.compile(r"(?m)^\t.+?[:\uff1a] ?(?P<original>.+?)\r?\n\t.+?[:\uff1a] ?(?P<stored>.+?)\r?$")
_COLUMN_ID = re.compile(r"\|\d+$")


def recognise(nodes: list[Node]) -> int:
    return sum(bool(_NAME.fullmatch(node.name)) for node in nodes)


def place(nodes: list[Node], listing: Listing) -> None:
    matches = listing.matching(_NAME, nodes)
    people: dict[str, tuple[str, str]] = {}
    originals: dict[tuple[str, str, str], str] = {}
    for match, node in matches:
        if not match["file"] and not node.is_dir:
            receipt = read_text(node)
            if (person := _PERSON.match(receipt)) and match["who"].endswith(f"_{person['username']}"):
                people[match["who"]] = person["username"], person["name"].strip()
            # Keyed by attempt, since a student's comment in the receipt can imitate these lines.
            for original, stored in _RENAMED.findall(receipt):
                originals[match["who"], match["time"], stored] = original
    titles = [who.removesuffix(username) for who, (username, _) in people.items()]
    title = shared_start(titles or [match["who"] for match, _ in matches], "_")

    attempts: dict[str, dict[str, Work]] = defaultdict(dict)
    for match, node in matches:
        username, name = people.get(match["who"], (match["who"].removeprefix(title), ""))
        attempt = attempts[username].setdefault(match["time"], Work(name))
        if match["file"]:
            original = originals.get((match["who"], match["time"], node.name)) or match["file"]
            attempt.parts[node.name if original in attempt.parts else original] = node
    for username, by_time in attempts.items():
        time = max(by_time, key=lambda time: (bool(by_time[time].parts), time))
        work = listing.work(username, by_time[time].name)
        work.parts = by_time.pop(time).parts
        work.set_time("{}-{}-{} {}:{}:{}".format(*time.split("-")))
        for other, attempt in by_time.items():
            if other > time:
                work.notes.append(f"The attempt of {other} has no files, so that of {time} was graded.")
            for name, node in attempt.parts.items():
                listing.leave(node, "It belongs to an earlier attempt.")
                if may_be_work(node) and not _replaces(work, name, name in listing.expected):
                    work.unread.append(f"{name} is only in the attempt of {other}, which was not graded.")


def _replaces(last: Work, name: str, is_expected: bool) -> bool:
    """Whether the last attempt stands in for an earlier one's code. It may only add a forgotten file."""
    if is_expected:
        return any(other == name or other.lower().endswith(ARCHIVES) for other in last.parts)
    return any(map(may_be_work, last.parts.values()))


class BlackboardGradebook(Gradebook):
    name = "Blackboard"
    download = "Grade Center > Work Offline > Download"
    id_headings = ("Username", "Student ID")
    id_positions = (2, 3)
    blank_warning = "Without --sheet, Blackboard makes a new text column, which its totals ignore."
    comment_advice = (
        'Download the one column, with "Include comments for this column", and give it as --sheet.'
    )

    def is_header(self, labels: list[str]) -> bool:
        return "username" in labels or any(map(_COLUMN_ID.search, labels[3:]))

    def grade_columns(self, sheet: Sheet) -> list[int]:
        # A calculated column's maximum reads `up to 100`.
        graded = [(column, label(cell)) for column, cell in enumerate(sheet.header.cells)]
        return [column for column, text in graded if _COLUMN_ID.search(text) and ": up to " not in text]

    def upload_columns(self, sheet: Sheet, column: int) -> list[int]:
        graded = [each for each, cell in enumerate(sheet.header.cells) if _COLUMN_ID.search(label(cell))]
        return sorted({*range(min([column, *graded])), *self.id_columns(sheet, is_own=True), column})

    def maximum(self, sheet: Sheet, column: int) -> str:
        points = re.search(r"\[[^\[\]:]+: ?([\d.,]+) ?([^\[\]]*)\] *\|\d+$", label(sheet.header[column]))
        if points and points[2] in ("percentage", "letter", "complete/incomplete"):
            raise FairmarkError(
                f"The column {sheet.header[column]!r} does not hold points. "
                "Set its primary display to Score, and download it again."
            )
        return points[1] if points else ""

    def blank(self, students: list[Student], title: str, points: float, is_own: bool) -> Sheet:
        return Sheet(text_row("Username", title), [text_row(each.id) for each in students], quote_all=True)

    def comment_column(self, sheet: Sheet, column: int) -> int | None:
        # A column's comments follow it. `Grading Notes` are for staff.
        following = takewhile(
            lambda cell: not _COLUMN_ID.search(label(cell)), sheet.header.cells[column + 1 :]
        )
        headings = {label(cell): index for index, cell in enumerate(following, column + 1)}
        return headings.get("feedback to learner", headings.get("feedback to user"))

    def comment_cells(self, sheet: Sheet, comments: int, comment: str) -> dict[int, str]:
        has_format = label(sheet.header[comments + 1]) == "feedback format"
        return super().comment_cells(sheet, comments, comment) | (
            {comments + 1: "HTML"} if has_format else {}
        )


GRADEBOOK = BlackboardGradebook()
