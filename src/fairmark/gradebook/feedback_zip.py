"""Packs the students' pages as the zip that a platform takes back."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from fairmark.core.errors import FairmarkError
from fairmark.gradebook.export import Export, who
from fairmark.platforms.gradebook import Gradebook, Returned

MARK = b"fairmark feedback"  # The zip's comment, which tells an earlier one from a download.


@dataclass(frozen=True)
class FeedbackZip:
    data: bytes
    pages: int
    remarks: dict[str, list[str]]  # Each with the students that it is about.


def feedback_zip(done: Export, book: Gradebook, page_of: Callable[[str], bytes]) -> FeedbackZip:
    """Whoever got a grade in the sheet gets their page, and nobody else gets anything."""
    remarks: dict[str, list[str]] = {}
    data, pages = io.BytesIO(), 0
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = MARK
        for name, content in book.shared_files(done.sheet).items():
            archive.writestr(name, content)
        for grade, rows in done.graded:
            page = page_of(grade.student.stem)
            files: dict[str, bytes] = {}
            try:
                if not page:
                    raise FairmarkError("there is no page; run `fairmark grade` again")
                for row in rows:
                    files |= book.feedback_files(
                        Returned(grade.student, row, page, grade.comment), done.source
                    )
            except FairmarkError as error:
                remarks.setdefault(f"No feedback, as {error}", []).append(who(grade))
                continue
            pages += 1
            for name, content in files.items():
                archive.writestr(name, content)
    if not pages:
        cause = next(iter(remarks), "No feedback, as nobody has a final grade")
        raise FairmarkError(f"Nothing was exported. {cause}.")
    return FeedbackZip(data.getvalue(), pages, remarks)


def is_feedback_zip(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.comment == MARK
    except (zipfile.BadZipFile, OSError):
        return False
