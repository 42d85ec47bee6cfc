"""Sakai: a folder `<name>(<id>)` for each student or group, or the same paths joined with underscores."""

import re
import unicodedata
from collections import Counter, defaultdict

from fairmark.core.errors import FairmarkError
from fairmark.platforms.entries import Student
from fairmark.platforms.gradebook import PAGE, Gradebook, Returned, as_html, text_row
from fairmark.platforms.sheet import Row, Sheet, label
from fairmark.platforms.tree import Node
from fairmark.platforms.work import Listing, names_in, read_text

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
# The heading `grade` in those of Sakai's languages that write a decimal comma.
_GRADE_WITH_COMMA = re.compile(
    "not[ae]?|qualificació|bewertung|valutazione|beoordeling|ocena|betyg|оценка|điểm"
)
_RETURNS = "Feedback Attachment(s)"
_UNKNOWN = "?"  # For the name of that folder, in a translated download that lacks it.
_WRAPPER = "Assignment"
# Upload All takes a file for one of its own records if any of these is anywhere in its path.
_RESERVED = re.compile(r"comments|feedbackText|timestamp|_submissionText|anonymous|^\.|[/\\]")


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


def place(nodes: list[Node], listing: Listing) -> None:
    folders = defaultdict(set)  # The names of each student's folders of attachments.
    used = set()  # Those of them that anyone has a file in.
    returns: Counter[str] = Counter()  # Names of the folder for feedback, which Upload All wants again.
    for match, top in listing.matching(_NAME, [node for node in nodes if node.name not in _SHEETS]):
        work = listing.work(match["id"] or match["anonymous"], match["name"] or "")
        if match["anonymous"]:
            work.aliases = (match["whole"],)
        is_flat = match["part"] or not top.is_dir
        parts = (
            [(match["part"] or "", top)] if is_flat else [(node.name, node) for node in listing.inside(top)]
        )
        for part, node in parts:
            folder, _, file = part.partition("_")
            if part == "timestamp.txt":
                work.set_time(read_text(node))
            elif node.name.endswith("_submissionText.html"):
                if node.size:
                    listing.leave(node, "It is typed text, which a person must read.")
            elif part in _RECORDS:
                continue  # The instructor's side of the exchange.
            elif _FEEDBACK.search(composed := unicodedata.normalize("NFC", folder)):
                if node.is_dir or (is_flat and file):
                    returns[composed] += 1
            elif node.is_dir or (is_flat and file):  # The attachments, under a translated name.
                folders[match["whole"]].add(folder)
                if names_in(node) or not node.is_dir:
                    work.parts[folder if node.is_dir else file] = node
                    used.add(folder)
            else:
                listing.leave(node, "It is not among the student's attachments.")
    is_english = all("attachment" in folder.lower() for names in folders.values() for folder in names)
    usual = max(returns, key=returns.__getitem__, default=_RETURNS if is_english else _UNKNOWN)
    for work in listing.works.values():
        work.reply_to = usual
    for student, names in folders.items():
        if len(names & used) > 1:
            raise FairmarkError(
                f"{student} has {' and '.join(map(repr, sorted(names & used)))}, and one may hold files that "
                "staff returned. Download the class again without the feedback attachments."
            )


class SakaiGradebook(Gradebook):
    name = "Sakai"
    download = "grades.csv in Download All"
    id_headings = ("ID", "Display ID")
    id_positions = (1, 0)
    is_for_one_assignment = True
    blank_warning = "Without --sheet, grades have a decimal point. A site that writes 7,5 refuses them."
    comment_advice = "Sakai takes them in the zip that --feedback writes."
    feedback_advice = (
        'The zip holds the grades too. Give it to "Upload All", and tick the grade file, the feedback '
        "comments and the feedback attachments."
    )

    def is_header(self, labels: list[str]) -> bool:
        is_translated = len(labels) > 3 and labels[1] in ("id", "ida", "identifiant", "kodu", "आईडी", "معرف")
        return is_translated or ("id" in labels and "grade" in labels)

    def id_columns(self, sheet: Sheet, is_own: bool) -> list[int]:
        return super().id_columns(sheet, is_own) if sheet.columns("grade") else list(self.id_positions)

    def grade_columns(self, sheet: Sheet) -> list[int]:
        if sheet.columns("grade") or len(sheet.above) != 2:
            return sheet.columns("grade")
        # Sakai itself goes by position. A sheet of groups has one column where people have two names.
        column = 3 if sum(map(bool, sheet.header.cells)) in (4, 6) else 4
        return [column] if all(re.fullmatch(r"[\d.,]*", row[column]) for row in sheet.rows) else []

    def maximum(self, sheet: Sheet, column: int) -> str:
        for cell in (cell.strip() for row in sheet.above for cell in row.cells):
            if cell.endswith("_GRADE_TYPE") and cell != "SCORE_GRADE_TYPE":
                raise FairmarkError(f"Sakai grades this assignment as {cell}. Set its scale to points.")
        return ""

    def decimal_mark(self, sheet: Sheet, column: int) -> str:
        # Sakai takes only the mark of the instructor's language.
        has_comma = sheet.delimiter == ";" or _GRADE_WITH_COMMA.fullmatch(label(sheet.header[column]))
        return super().decimal_mark(sheet, column) or ("," if has_comma else ".")

    def blank(self, students: list[Student], title: str, points: float, is_own: bool) -> Sheet:
        if is_own and any("," not in student.name for student in students):  # Groups, or anonymous work.
            return super().blank(students, title, points, is_own)
        rows = []
        for student in students:
            last, _, first = student.name.partition(", ")
            rows.append(text_row(student.id, student.id, last, first))
        header = text_row("Display ID", "ID", "Last Name", "First Name", "grade")
        return Sheet(header, rows, [text_row(title, "SCORE_GRADE_TYPE"), Row([""])], quote_all=True)

    def feedback_files(self, returned: Returned, sheet: Sheet) -> dict[str, bytes]:
        student, login = returned.student, returned.row[1]
        folder = student.reply_to or (_RETURNS if sheet.columns("grade") else _UNKNOWN)
        if folder == _UNKNOWN:
            raise FairmarkError(
                "Sakai wants its folder for feedback named in your language; tick the feedback attachments "
                "in Download All, and grade that download"
            )
        if (match := _NAME.fullmatch(login)) and match["anonymous"] and "/" not in login:
            own = f"{_WRAPPER}/{login}"
        elif _RESERVED.search(login) or not login:
            raise FairmarkError("Sakai would misread a folder with that id")
        else:
            own = f"{_WRAPPER}/{_RESERVED.sub('-', student.name)}({login})"
        comment = {f"{own}/comments.txt": as_html(returned.comment).encode()} if returned.comment else {}
        return {f"{own}/{folder}/{PAGE}": returned.page, **comment}

    def shared_files(self, upload: Sheet) -> dict[str, bytes]:
        return {f"{_WRAPPER}/grades.csv": upload.to_bytes()}


GRADEBOOK = SakaiGradebook()
