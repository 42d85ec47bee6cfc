"""An assignment with its recording as one file, for grading on another machine."""

import io
import json
import zipfile
from pathlib import Path

from fairmark.core.course import Assignment, Course
from fairmark.grading.grader import Grader
from fairmark.grading.provenance import data_files, files_in, grader_files, paths_of
from fairmark.grading.records import dump_recording, load_recording

_RECORDING, _OTHER_FILES = ".recording", ".other-files"


def pack(grader: Grader) -> bytes:
    grader.prepare()
    assignment, data = grader.assignment, io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        others = files_in(paths_of(assignment.root, grader.other_files).values())
        for path in sorted({*grader_files(assignment), *data_files(assignment), *others}):
            if path.is_relative_to(assignment.root):
                archive.write(path, path.relative_to(assignment.root))
        archive.writestr(_RECORDING, dump_recording(grader.recorder.recording))
        archive.writestr(_OTHER_FILES, json.dumps(grader.other_files))
        archive.comment = f"{grader.seed} {assignment.name}".encode()
    return data.getvalue()


def unpack(data: bytes, folder: Path) -> tuple[Assignment, int, Path]:
    """The assignment, the seed, and the `cache` to give its `Grader`."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.extractall(folder)
        seed, _, name = archive.comment.decode().partition(" ")
    grader = Grader(Course(folder.resolve()).assignment(name), int(seed), cache=folder / ".cache")
    grader.recorder.recording.update(load_recording((folder / _RECORDING).read_bytes()))
    grader.other_files = json.loads((folder / _OTHER_FILES).read_bytes())
    grader.recorder.save()
    return grader.assignment, grader.seed, folder / ".cache"
