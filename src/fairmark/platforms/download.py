"""Tells which platform a download is from, and makes an entry for each student in it."""

import hashlib
import re
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from fairmark.core.errors import FairmarkError
from fairmark.core.text import printable
from fairmark.platforms import PLATFORMS, folders
from fairmark.platforms.entries import Download, Entry, Student
from fairmark.platforms.tree import Node, OnDisk, Zipped, open_tree
from fairmark.platforms.work import Listing, Work, may_be_work, names_in

MAX_WRAPPERS = 3

# What Windows, macOS or Linux would refuse in a file's name, hide or change.
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^[. ]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)($|\.)', re.IGNORECASE)


def read_download(path: Path, skip: Iterable[Path] = (), expected: Collection[str] = ()) -> Download:
    """List a class, less the folders in `skip`. `expected` names the assignment's files."""
    try:
        layout, nodes, listing = _find_class(
            open_tree(path), [str(folder.resolve()) for folder in skip], expected
        )
        PLATFORMS.get(layout, folders).place(nodes, listing)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise FairmarkError(f"{path} is damaged ({error}). Download it again.") from None
    if not listing.works:
        example = "".join(f" {each.path}: {each.reason}" for each in listing.unplaced[:1])
        raise FairmarkError(f"There are no submissions in {path}.{example}")
    spellings = Counter(map(_as_file_systems_see, listing.works))
    entries = [
        Entry(
            _student(student, work, spellings[_as_file_systems_see(student)] == 1),
            work.read,
            work.fingerprint,
        )
        for student, work in sorted(listing.works.items())
    ]
    return Download(layout, entries, sorted(listing.unplaced, key=lambda each: each.path))


def _find_class(folder: Node, skip: list[str], expected: Collection[str]) -> tuple[str, list[Node], Listing]:
    """Look through wrapping folders for a platform's layout, else for the level that lists the students."""
    listing, plain = Listing(expected), None
    for _ in range(MAX_WRAPPERS + 1):
        nodes = [node for node in listing.inside(folder) if not _is_skipped(node, skip)]
        candidates = [node for node in nodes if may_be_work(node)]
        for layout, platform in PLATFORMS.items():
            if 2 * platform.recognise(nodes) >= max(1, len(candidates)):
                return layout, nodes, listing
        is_wrapper = len(candidates) == 1 and candidates[0].is_dir and names_in(candidates[0])
        if plain is None and not (is_wrapper and _holds_a_class(candidates[0], expected)):
            plain = nodes, Listing(expected, unplaced=list(listing.unplaced))
        if not is_wrapper:
            break
        folder = candidates[0]
        for node in nodes:
            if node is not folder:
                listing.leave(node, f"It lies beside {folder.name}, which holds the class.")
    return "folders", *(plain or ([folder], listing))


def _holds_a_class(folder: Node, expected: Collection[str]) -> bool:
    """Whether a lone folder wraps the class, rather than being a class of one."""
    inside = [node for node in folder.children() if may_be_work(node)]
    if sum(not names_in(node).isdisjoint(expected) for node in inside) > 1:
        return True
    if any(node.name in expected for node in inside):
        return False
    # Zipping a folder wraps it.
    return isinstance(folder, Zipped) and (len(inside) > 1 or any(node.is_dir for node in inside))


def _is_skipped(node: Node, skip: list[str]) -> bool:
    return isinstance(node, OnDisk) and node.place in skip


def _student(student: str, work: Work, is_distinct: bool) -> Student:
    stem = student
    if not is_distinct or _UNSAFE.search(student) or not 0 < len(student.encode()) <= 100:
        readable = re.sub(r"[^\w-]+", "_", student)[:24]
        stem = f"{readable}-{hashlib.sha256(student.encode()).hexdigest()[:10]}"
    return Student(
        id=student,
        stem=stem,
        name=printable(work.name),
        aliases=tuple(map(printable, work.aliases)),
        group=tuple(map(printable, work.group)),
        submitted=work.submitted,
        flagged_late=work.flagged_late,
        has_files=bool(work.parts),
        notes=tuple(map(printable, work.notes)),
        reply_to=printable(work.reply_to),
    )


def _as_file_systems_see(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
