"""Adds a download to the class that a folder holds. Whoever is absent from it stays as they were."""

from collections.abc import Collection

from msgspec.structs import replace

from fairmark.core.errors import FairmarkError, SubmissionRefused
from fairmark.gradebook.roster import Roster
from fairmark.platforms.entries import Download, Entry
from fairmark.platforms.sheet import label
from fairmark.submission.files import Submission

ADVICE = "Grade it into another folder, or give --drop-absent if it is the whole class."


def merge_class(download: Download, previous: Roster) -> tuple[Download, set[str]]:
    """The whole class, and the ids of those whose work is not in the download."""
    entries = {entry.student.id: entry for entry in download.entries}
    stems = {label(entry.student.stem): entry.student.id for entry in download.entries}
    absent = set()
    for earlier in (standing.student for standing in previous.standings):
        entry = entries.get(earlier.id)
        # Some platforms list everyone, also in a download of a few students' work.
        if entry is None or (earlier.has_files and not entry.student.has_files):
            if (other := stems.get(label(earlier.stem), earlier.id)) != earlier.id:
                raise FairmarkError(
                    f"The download has {other!r} and the class has {earlier.id!r}. "
                    f"If they are one student, spell the id as the class does. Otherwise: {ADVICE}"
                )
            absent.add(earlier.id)
            entries[earlier.id] = Entry(earlier, _not_here)
        elif download.layout == "folders" != previous.layout:  # A plain folder gives only the id.
            student = replace(
                entry.student, name=earlier.name, aliases=earlier.aliases, reply_to=earlier.reply_to
            )
            entries[earlier.id] = Entry(student, entry.read, entry.fingerprint)
    if not absent:
        return Download(download.layout, list(entries.values()), download.unplaced), absent
    platforms = {download.layout, previous.layout} - {"folders"}
    if len(platforms) > 1:
        raise FairmarkError(
            f"The class is from {previous.layout.capitalize()}, and this download is from "
            f"{download.layout.capitalize()}. {ADVICE}"
        )
    ordered = [entries[student] for student in sorted(entries)]
    return Download(min(platforms, default="folders"), ordered, download.unplaced), absent


def _not_here(provided: Collection[str]) -> Submission:
    raise SubmissionRefused("The files are in an earlier download.")
