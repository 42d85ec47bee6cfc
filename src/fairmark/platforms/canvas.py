"""Canvas: a flat zip of `<name>[_LATE]_<user id>_<attachment id>_<file>`."""

import re
from collections import defaultdict
from statistics import median

from fairmark.core.errors import FairmarkError
from fairmark.core.text import number
from fairmark.platforms.entries import Student
from fairmark.platforms.gradebook import PAGE, Gradebook, Returned, text_row
from fairmark.platforms.sheet import Row, Sheet, label
from fairmark.platforms.tree import Node
from fairmark.platforms.work import ARCHIVES, CODE, Listing, Work

_FILE = r"_(?:(?P<attachment>[1-9]\d*)_(?P<file>.+)|(?P<typed>text|link)\.html)"
_NAME = re.compile(
    r"(?:(?P<late_anon>(?i:late_))?(?P<anon>anon_[A-Za-z0-9]+)|(?P<name>.*?)(?P<late>(?i:_late))?_(?P<id>[1-9]\d*))"
    + _FILE
)
# The same, for a name that ends in a number, such as `group_1`.
_NUMBERED_NAME = re.compile(_NAME.pattern.replace("<name>.*?", r"<name>.*?_\d+"))
# What Canvas puts before the extension when a student uses a name again.
_REPEAT = re.compile(r"(?<=.)-(\d{1,2}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=(\.tar)?\.\w+$)")
# Canvas shows a returned file under the name of the upload that it answers, so it may open as text.
_READABLE = (".html", ".txt", ".md", ".py")
_PREFACE = b"""<!--
This is your feedback, which is a web page. If you are reading this, save a copy of the file
under the name feedback.html, and open that in a browser.
-->
"""

Named = list[tuple[re.Match[str], Node]]


def recognise(nodes: list[Node]) -> int:
    named = [(match, node) for node in nodes if not node.is_dir and (match := _NAME.fullmatch(node.name))]
    # In `pat_2031_10_lab.py` and `sam_2031_10_lab.py` the numbers only look like ids.
    people = {(match["id"], match["name"]) for match, _ in _settle_ids(named) if match["id"]}
    return len(named) if len({user for user, _ in people}) > 0.9 * len(people) or not people else 0


def place(nodes: list[Node], listing: Listing) -> None:
    named = _settle_ids(listing.matching(_NAME, nodes))
    for match, node in sorted(named, key=lambda pair: int(pair[0]["attachment"] or 0)):
        work = listing.work(match["id"] or match["anon"], match["name"] or "")
        work.flagged_late |= bool(match["late"] or match["late_anon"])
        if match["typed"]:
            listing.leave(node, "It is typed text or a link, which a person must read.")
            continue
        if older := work.parts.pop(match["file"], None):
            listing.leave(older, "A later upload has the same name.")
        work.parts[match["file"]] = node
        if not work.reply_to or match["file"].lower().endswith(_READABLE):
            work.reply_to = match["attachment"]
    for work in listing.works.values():
        _restore_names(work, listing)


def _settle_ids(named: Named) -> Named:
    """Of three numbers in a row, the first may end a group's name, or the last may start the file's.

    Compare `group_1_4101_88002_lab.py` with `pat_4101_88002_1_lab.py`. The rest of the download decides.
    """
    others = {}
    for match, node in named:
        other = _NUMBERED_NAME.fullmatch(node.name)
        if other and other["name"] == f"{match['name']}_{match['id']}":
            others[node.name] = other
    sure = [int(match["attachment"]) for match, node in named if match["file"] and node.name not in others]
    usual = median(sure) if sure else 0
    people = {(match["id"], match["name"]) for match, node in named if node.name in others}
    # People have one id for each name. `team_1`, `team_2` and `red_1` do not.
    are_groups = any(len(set(side)) < 0.9 * len(people) for side in zip(*people, strict=True))

    def choose(match: re.Match[str], other: re.Match[str]) -> re.Match[str]:
        if usual and other["file"]:  # Attachments are numbered in order of upload, so a class's lie close.
            return min(match, other, key=lambda each: abs(int(each["attachment"]) - usual))
        is_too_short = len(match["id"]) <= 2 and len(other["id"]) >= 4
        return other if are_groups or is_too_short else match

    return [
        (choose(match, others[node.name]) if node.name in others else match, node) for match, node in named
    ]


def _restore_names(work: Work, listing: Listing) -> None:
    """Make `lab-1.py` into `lab.py` again. The parts are in order of upload."""
    repeats = defaultdict(list)
    for name in work.parts:
        repeats[name if name in listing.expected else _REPEAT.sub("", name)].append(name)
    for plain, names in repeats.items():
        if len(names) > 1 and plain not in listing.expected:
            continue  # `part-1.txt` and `part-2.txt` are the student's own names.
        chosen = plain if plain in names else names[-1]
        if len(names) > 1:
            work.notes.append(f"Handed in {' and '.join(names)}; {chosen} was taken for {plain}.")
        if chosen != names[-1]:
            work.unread.append(f"{names[-1]} was uploaded after {plain}, and may be meant to replace it.")
        if chosen.endswith(CODE):
            work.parts[plain] = work.parts.pop(chosen)
        elif not chosen.lower().endswith(ARCHIVES):
            work.parts[plain] = work.parts[chosen]  # Their code may open it by either name.


class CanvasGradebook(Gradebook):
    name = "Canvas"
    download = "Grades > Export"
    id_headings = ("ID", "SIS User ID", "SIS Login ID", "Integration ID")
    has_private_ids = True
    excused = "EX"
    comment_advice = "Canvas's sheet takes none. They are on the pages, which --feedback packs."
    feedback_advice = (
        'Upload the zip with "Re-Upload Submissions" on the assignment\'s page. Canvas shows each page under '
        "the name of the student's own file, so tell them to save it as feedback.html."
    )

    def is_header(self, labels: list[str]) -> bool:
        return "id" in labels and "section" in labels

    def grade_columns(self, sheet: Sheet) -> list[int]:
        total = re.compile(r"^$|(current|final|override) (score|points|grade)")
        headings = {column: label(cell) for column, cell in enumerate(sheet.header.cells)}
        others = [column for column, text in headings.items() if not total.search(text)]
        assignments = [column for column in others if re.search(r"\(\d+\)$", headings[column])]
        return assignments or [column for column in others if column > (sheet.column("section") or 0)]

    def upload_columns(self, sheet: Sheet, column: int) -> list[int]:
        # In the one order that Canvas takes.
        headings = ("student", "lastname", "firstname", *self.id_headings, "root account", "section")
        return [each for heading in headings for each in sheet.columns(heading)[:1]] + [column]

    def maximum(self, sheet: Sheet, column: int) -> str:
        first = sheet.column("student", "lastname") or 0
        return next((row[column] for row in sheet.rows if "points possible" in label(row[first])), "")

    def blank(self, students: list[Student], title: str, points: float, is_own: bool) -> Sheet:
        rows = [Row(["Points Possible", "", "", "", "", number(points)])]
        for student in students:
            # Another kind of id in the column ID could be a classmate's number in Canvas.
            ids = [student.id, "", ""] if is_own else ["", student.id, student.id]
            rows.append(text_row(student.name or student.id, *ids, ""))
        return Sheet(text_row("Student", *self.id_headings[:3], "Section", title), rows)

    def feedback_files(self, returned: Returned, sheet: Sheet) -> dict[str, bytes]:
        student = returned.student
        if not student.reply_to.isdigit():
            raise FairmarkError(
                "Canvas needs the number of a file that they handed in; grade Canvas's own download again"
            )
        # Canvas takes the first two numbers for the user and the file, or what follows a leading `anon`.
        name = (
            ""
            if student.id.startswith("anon_")
            else (re.sub(r"[\W\d_]", "", student.name) or "student") + "_"
        )
        return {f"{name}{student.id}_{student.reply_to}_{PAGE}": _PREFACE + returned.page}


GRADEBOOK = CanvasGradebook()
