"""Sakai: a folder `<name>(<id>)` for each student or group, or the same paths joined with underscores."""

import re

from fairmark.intake.tree import Node
from fairmark.intake.work import Found, head, names_in

_NAME = re.compile(r"(?:(?P<anonymous>\S+) anonymous|(?P<name>.*?) ?\((?P<id>[^()]+)\))(?:_(?P<part>.+))?")
_SHEETS = ("grades.csv", "grades.xls", "grades.xlsx")
_RECORDS = ("comments.txt", "feedbackText.html", "members.txt")
_SIGN = re.compile(r"timestamp\.txt|.*_submissionText\.html|.* [Aa]ttachment\(s\)(_.+)?")


def recognise(nodes: list[Node]) -> int:
    matches = [(match, node) for node in nodes if (match := _NAME.fullmatch(node.name))]
    # Brackets alone prove nothing: a browser names its second download `pat (1)`.
    parts = (part for match, node in matches for part in names_in(node) or [match["part"] or ""])
    is_sakai = any(node.name in _SHEETS for node in nodes) or any(map(_SIGN.fullmatch, parts))
    return len(matches) if is_sakai else 0


def place(nodes: list[Node], found: Found) -> None:
    for match, top in found.matching(_NAME, [node for node in nodes if node.name not in _SHEETS]):
        work = found.work(match["id"] or match["anonymous"], match["name"] or "")
        if match["anonymous"]:
            work.aliases = (f"{match['anonymous']} anonymous",)
        parts = [(node.name, node) for node in found.inside(top)] if top.is_dir else [(match["part"], top)]
        for part, node in parts:
            label, _, file = (part or "").partition("_")
            if part == "timestamp.txt":
                work.set_time(head(node))
            elif part in _RECORDS or label.lower().startswith("feedback attachment"):
                continue  # The instructor's side of the exchange.
            elif node.name.endswith("_submissionText.html"):
                if node.size:
                    found.leave(node, "It is typed text, which a person must read.")
            elif node.is_dir:  # The attachments, under a translated name.
                if names_in(node):
                    work.parts[node.name] = node
            elif file and not top.is_dir:
                work.parts[file] = node
            else:
                found.leave(node, "It is not among the student's attachments.")
