"""Moodle: folders or files named `<name>_<participant or team id>_assignsubmission_<kind>[_<file>]`."""

import re

from fairmark.intake.tree import Node
from fairmark.intake.work import Found

_NAME = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?P<kind>[a-z]+)_?(?P<file>.*)")


def recognise(nodes: list[Node]) -> int:
    return sum(bool(_NAME.fullmatch(node.name)) for node in nodes)


def place(nodes: list[Node], found: Found) -> None:
    for match, node in found.matching(_NAME, nodes):
        work = found.work(match["id"] or match["name"], match["name"])  # The default team has no id.
        if match["kind"] != "file":
            found.leave(node, "It is typed text, which a person must read.")
        elif work.parts.setdefault(match["file"] or "files", node) is not node:
            found.leave(node, f"It has the same id as {work.parts[match['file'] or 'files'].path}.")
