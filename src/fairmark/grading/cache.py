"""Keeps recordings on disk between runs. Losing one costs only the time to make it again."""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

import msgspec
from platformdirs import user_cache_path

from fairmark.core.files import write_atomically
from fairmark.grading.provenance import Provenance
from fairmark.grading.records import Recording

KEPT = 8  # For each assignment.


def user_cache() -> Path:
    return user_cache_path("fairmark") / "recordings"


class RecordingCache:
    def __init__(self, folder: Path, provenance: Provenance, seed: int, hints: bool = True) -> None:
        assignment = provenance.assignment.name
        key = (provenance.of(seed), hints, sys.flags.hash_randomization)
        self.folder, self.assignment = folder, assignment
        self.path = folder / f"{assignment}.{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.recording"

    def load(self) -> tuple[Recording, dict[str, str]]:
        """The recording, and the digests of the other files that were read to make it."""
        with suppress(OSError, msgspec.DecodeError):
            data = self.path.read_bytes()
            if hashlib.sha256(data[32:]).digest() == data[:32]:
                return msgspec.msgpack.decode(data[32:], type=tuple[Recording, dict[str, str]])
        return {}, {}

    def save(self, recording: Recording, other_files: dict[str, str]) -> None:
        sound = {name: record for name, record in recording.items() if not record.problem}
        data = msgspec.msgpack.encode((sound, other_files))
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            self.folder.chmod(0o700)  # It holds the answers.
            write_atomically(self.path, hashlib.sha256(data).digest() + data, durable=False)
            others = sorted(self.folder.glob(f"{self.assignment}.*.recording"), key=os.path.getmtime)
            for old in others[:-KEPT]:
                old.unlink()
