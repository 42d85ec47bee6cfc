"""Blackboard: a flat zip of `<title>_<username>_attempt_<time>_<file>`, with a receipt for each attempt."""

import re
from collections import defaultdict

from fairmark.intake.tree import Node
from fairmark.intake.work import ARCHIVES, Found, Work, head, may_be_work, shared_start

# The word `attempt` and a receipt's labels are translated, so only their shape is relied on.
_NAME = re.compile(
    r"(?P<who>.+?(?:(?=_attempt_)|_.+?))_[^_\d]+_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))"
)
_PERSON = re.compile(r"[^:\n]+[:\uff1a][ \t]*(?P<name>.*)\((?P<username>[^()\n]+)\)")
_RENAMED = re.compile(r"(?m)^\t.+?[:\uff1a] ?(?P<original>.+?)\r?\n\t.+?[:\uff1a] ?(?P<stored>.+?)\r?$")


def recognise(nodes: list[Node]) -> int:
    return sum(bool(_NAME.fullmatch(node.name)) for node in nodes)


def place(nodes: list[Node], found: Found) -> None:
    matches = found.matching(_NAME, nodes)
    people: dict[str, tuple[str, str]] = {}
    originals: dict[tuple[str, str, str], str] = {}
    for match, node in matches:
        if not match["file"] and not node.is_dir:
            receipt = head(node)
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
        work = found.work(username, by_time[time].name)
        work.parts = by_time.pop(time).parts
        work.set_time("{}-{}-{} {}:{}:{}".format(*time.split("-")))
        for other, attempt in by_time.items():
            if other > time:
                work.notes.append(f"The attempt of {other} has no files, so that of {time} was graded.")
            for name, node in attempt.parts.items():
                found.leave(node, "It belongs to an earlier attempt.")
                if may_be_work(node) and not _replaces(work, name, name in found.expected):
                    work.unread.append(f"{name} is only in the attempt of {other}, which was not graded.")


def _replaces(last: Work, name: str, is_expected: bool) -> bool:
    """Whether the last attempt stands in for an earlier one's code. It may only add a forgotten file."""
    if is_expected:
        return any(other == name or other.lower().endswith(ARCHIVES) for other in last.parts)
    return any(map(may_be_work, last.parts.values()))
