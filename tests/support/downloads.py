"""Builds downloads and classes for the tests of intake, marks and export."""

import io
import zipfile

import msgspec

from fairmark.gradebook.roster import ROSTER, Roster, Standing
from fairmark.platforms.entries import Student


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def as_zip(folder, files):
    (folder / "download.zip").write_bytes(zipped(files))
    return folder / "download.zip"


def as_folder(folder, files):
    for name, content in files.items():
        path = folder / "download" / name
        (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
        if not name.endswith("/"):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / "download"


def standing(student, score=None, *, grader_error=False, refused=False, **details):
    return Standing(Student(id=student, stem=student, **details), score, grader_error, refused)


def roster_of(*standings, layout="folders", **details):
    return Roster(
        assignment="lab", title="Lab 2", max_score=20, layout=layout, standings=[*standings], **details
    )


def store(folder, roster):
    (folder / ROSTER).write_bytes(msgspec.json.encode(roster))
