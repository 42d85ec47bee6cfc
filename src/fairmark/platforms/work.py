"""What each layout's reader fills in: who handed in which files."""

import hashlib
import os
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from fairmark.core.errors import SubmissionRefused
from fairmark.core.text import decode, printable
from fairmark.platforms.entries import Unplaced
from fairmark.platforms.tree import Node
from fairmark.submission.files import Submission, gather_submission

CODE = (".py", ".ipynb")
ARCHIVES = (".zip", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst", ".rar", ".7z")


@dataclass(slots=True)
class Work:
    """One student's hand-in. The fields are those of `Student`, and the files."""

    name: str = ""
    parts: dict[str, Node] = field(default_factory=dict)  # By the student's own name for each.
    aliases: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    submitted: datetime | None = None
    flagged_late: bool = False
    notes: list[str] = field(default_factory=list)
    reply_to: str = ""
    unread: list[str] = field(default_factory=list)  # As in `Submission`.

    def set_time(self, text: str) -> None:
        try:
            self.submitted = datetime.fromisoformat(re.sub(r" (?=Z|[+-]\d)", "", text.strip()))
        except ValueError:
            self.notes.append(f"The time {text[:40]!r} could not be read, so no late penalty applies.")

    def read(self, ignore: Collection[str] = ()) -> Submission:
        try:
            files = [(name, node.size, node.read) for name, node in self.parts.items() if not node.is_dir]
            whole = gather_submission(files, ignore)
            for name, node in self.parts.items():
                if node.is_dir:
                    part, prefix = node.submission(ignore), f"{name}/" if len(self.parts) > 1 else ""
                    whole.files |= {prefix + path: data for path, data in part.files.items()}
                    whole.notes += part.notes
                    whole.unread += part.unread
        except (SubmissionRefused, MemoryError):
            raise
        except Exception as error:  # zipfile and its codecs raise many kinds.
            raise SubmissionRefused(f"The files could not be read: {error}") from None
        whole.unread += map(printable, self.unread)
        if not whole.files and (causes := whole.unread or whole.notes):
            raise SubmissionRefused(" ".join(causes))  # It is for a person to judge, and not a zero.
        return whole

    def fingerprint(self) -> str:
        digest, waiting = hashlib.sha256(), sorted(self.parts.items())
        while waiting:
            name, node = waiting.pop()
            with suppress(OSError):  # What cannot be listed is what got the work refused.
                if node.is_dir:
                    waiting += [(f"{name}/{child.name}", child) for child in node.children()]
                else:
                    digest.update(f"{name!a} {node.size}\n".encode())
        return digest.hexdigest()


@dataclass
class Listing:
    """The class as a download lists it: each student's work, and what is nobody's."""

    expected: Collection[str]  # The names of the assignment's files.
    works: dict[str, Work] = field(default_factory=dict)  # By student id.
    unplaced: list[Unplaced] = field(default_factory=list)

    def work(self, student: str, name: str = "") -> Work:
        return self.works.setdefault(printable(student), Work(name))

    def leave(self, node: Node, reason: str) -> None:
        self.unplaced.append(Unplaced(printable(node.path), printable(reason)))

    def matching(self, pattern: re.Pattern[str], nodes: list[Node]) -> list[tuple[re.Match[str], Node]]:
        """The nodes whose names fit the pattern. The others are listed as unplaced."""
        matches = []
        for node in nodes:
            if match := pattern.fullmatch(node.name):
                matches.append((match, node))
            else:
                self.leave(node, "Its name does not say whose it is.")
        return matches

    def inside(self, folder: Node) -> list[Node]:
        """What a folder holds, less the litter of file managers. Links are listed as unplaced."""
        nodes = []
        for node in folder.children():
            if not node.is_ordinary:
                self.leave(node, "It is a link or a device, or its path leads out of the download.")
            elif node.name not in (".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini"):
                nodes.append(node)
        return nodes


def may_be_work(node: Node) -> bool:
    return not node.name.startswith(".") and (node.is_dir or node.name.lower().endswith(CODE + ARCHIVES))


def names_in(node: Node) -> set[str]:
    try:
        return node.names() if node.is_dir else set()
    except PermissionError:  # That student is refused, with the reason, when their turn comes.
        return set()


def shared_start(names: list[str], separator: str) -> str:
    """The words that all the names start with, each with its separator. It is never a whole name."""
    start = os.path.commonprefix(names)  # noqa: RUF071  These are not paths.
    return start[: start.rfind(separator) + 1]


def read_text(node: Node) -> str:
    """The text of one of the platform's own small files."""
    with node.open() as file:
        return decode(file.read(2**20)).text
