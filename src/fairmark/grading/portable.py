"""An assignment with its recording as one file, for grading on another machine."""

import io
import json
import zipfile
from pathlib import Path

from fairmark.core.course import Assignment, Course
from fairmark.grading.cache import RecordingCache
from fairmark.grading.grader import Grader
from fairmark.grading.provenance import Provenance, data_files, files_in, grader_files
from fairmark.grading.records import dump_recording, load_recording

_RECORDING, _OTHER_FILES = ".recording", ".other-files"


def pack(grader: Grader) -> bytes:
    grader.prepare()
    assignment, data = grader.assignment, io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        others = files_in(grader.provenance.paths(grader.provenance.other_files).values())
        for path in sorted({*grader_files(assignment), *data_files(assignment), *others}):
            if path.is_relative_to(assignment.root):
                archive.write(path, path.relative_to(assignment.root))
        archive.writestr(_RECORDING, dump_recording(grader.recorder.recording))
        archive.writestr(_OTHER_FILES, json.dumps(grader.provenance.other_files))
        archive.comment = f"{grader.seed} {assignment.name}".encode()
    return data.getvalue()


def unpack(data: bytes, folder: Path) -> tuple[Assignment, int, Path]:
    """The assignment, the seed, and the `cache` to give its `Grader`."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        archive.extractall(folder)
        seed, _, name = archive.comment.decode().partition(" ")
    assignment, cache = Course(folder.resolve()).assignment(name), folder / ".cache"
    recording, other_files = (folder / _RECORDING).read_bytes(), (folder / _OTHER_FILES).read_bytes()
    RecordingCache(cache, Provenance(assignment), int(seed)).save(
        load_recording(recording), json.loads(other_files)
    )
    return assignment, int(seed), cache
