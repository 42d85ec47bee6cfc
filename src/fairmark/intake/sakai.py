"""Sakai: a folder `<name>(<id>)` for each student or group, or the same paths joined with underscores."""

import re
import unicodedata
from collections import defaultdict

from fairmark.errors import FairmarkError
from fairmark.intake.tree import Node
from fairmark.intake.work import Found, head, names_in

# The word `anonymous` is translated, and older versions put it in brackets.
_NAME = re.compile(
    r"(?P<whole>(?P<anonymous>[0-9a-f-]{9,}|\S+(?= anonymous)) \(?[^\d_()]+\)?"
    r"|(?P<name>.*?) ?\((?P<id>[^()]+)\))(?:_(?P<part>.+))?"
)
_SHEETS = ("grades.csv", "grades.xls", "grades.xlsx")
_RECORDS = ("comments.txt", "feedbackText.html", "members.txt")
_SIGN = re.compile(r"timestamp\.txt|.*_submissionText\.html|.* [Aa]ttachment\(s\)(_.+)?")
_OWN_NAME = re.compile(r".+,(.*\S)?\([^()]+\)|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12} .+")
# A word from each translation of `Feedback Attachment(s)`, the folder of files that staff returned.
_FEEDBACK = re.compile(
    "(?i)feedback|comentari|commentaire|devolvido|zwrotnej|bildirim|phản hồi|проверенн|хүсэлт"
    "|フィードバック|反馈|回饋|प्रतिक्रिया|الراجعة"
)


def recognise(nodes: list[Node]) -> int:
    matches = [(match, node) for node in nodes if (match := _NAME.fullmatch(node.name))]
    # Brackets alone prove nothing: a browser names its second download `pat (1)`.
    parts = (part for match, node in matches for part in names_in(node) or [match["part"] or ""])
    is_sakai = (
        any(node.name in _SHEETS for node in nodes)
        or any(match["part"] and _OWN_NAME.fullmatch(match["whole"]) for match, _ in matches)
        or any(map(_SIGN.fullmatch, parts))
        or any(_OWN_NAME.fullmatch(node.name) and _holds_only_folders(node) for _, node in matches)
    )
    return len(matches) if is_sakai else 0


def _holds_only_folders(node: Node) -> bool:
    return bool(names_in(node)) and all(child.is_dir for child in node.children())


def place(nodes: list[Node], found: Found) -> None:
    folders = defaultdict(set)  # The names of each student's folders of attachments.
    used = set()  # Those of them that anyone has a file in.
    for match, top in found.matching(_NAME, [node for node in nodes if node.name not in _SHEETS]):
        work = found.work(match["id"] or match["anonymous"], match["name"] or "")
        if match["anonymous"]:
            work.aliases = (match["whole"],)
        is_flat = match["part"] or not top.is_dir
        parts = [(match["part"] or "", top)] if is_flat else [(node.name, node) for node in found.inside(top)]
        for part, node in parts:
            folder, _, file = part.partition("_")
            if part == "timestamp.txt":
                work.set_time(head(node))
            elif node.name.endswith("_submissionText.html"):
                if node.size:
                    found.leave(node, "It is typed text, which a person must read.")
            elif part in _RECORDS or _FEEDBACK.search(unicodedata.normalize("NFC", folder)):
                continue  # The instructor's side of the exchange.
            elif node.is_dir or (is_flat and file):  # The attachments, under a translated name.
                folders[match["whole"]].add(folder)
                if names_in(node) or not node.is_dir:
                    work.parts[folder if node.is_dir else file] = node
                    used.add(folder)
            else:
                found.leave(node, "It is not among the student's attachments.")
    for student, names in folders.items():
        if len(names & used) > 1:
            raise FairmarkError(
                f"{student} has {' and '.join(map(repr, sorted(names & used)))}, and one may hold files that "
                "staff returned. Download the class again without the feedback attachments."
            )
