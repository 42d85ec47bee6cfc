"""Blackboard: a flat zip of `<title>_<username>_attempt_<time>_<file>`, with a receipt for each attempt."""

import re
from collections import defaultdict

from fairmark.intake.tree import Node
from fairmark.intake.work import Found, Work, head, shared_start

_NAME = re.compile(r"(?P<who>.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:\.txt|_(?P<file>.+))")
# A receipt's labels are translated, so only its shape is relied on.
_PERSON = re.compile(r"[^:\n]+:[ \t]*(?P<name>.*)\((?P<username>[^()\n]+)\)")
_RENAMED = re.compile(r"^\t[^:\n]+: (?P<original>.+?)\r?\n\t[^:\n]+: (?P<stored>.+?)\r?$", re.MULTILINE)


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
            for node in attempt.parts.values():
                found.leave(node, "It belongs to an earlier attempt.")
