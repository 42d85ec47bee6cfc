"""A worker's child process. It reads a job, then submissions, and answers with bytes or a complaint."""

import os
import pickle
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import IO

from fairmark.classroom.cluster.worker import Job
from fairmark.core.errors import FairmarkError
from fairmark.grading.grader import Grader
from fairmark.grading.portable import unpack
from fairmark.grading.provenance import INSTALLED
from fairmark.grading.repair.finder import Finder


def serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    def reply(message: bytes | str) -> None:
        pickle.dump(message, replies)
        replies.flush()

    job: Job = pickle.load(requests)
    try:
        with tempfile.TemporaryDirectory(prefix="fairmark-course-") as folder:
            assignment, seed, cache = unpack(job.packed, Path(folder))
            grader = Grader(
                assignment, seed, confine=job.confine, private=[Path(folder), *job.private], cache=cache
            )
            _refuse_differences(job.provenance, grader.provenance.of(seed))
            with grader:
                grader.prepare()
                reply(b"")
                finder = Finder(grader)
                while True:
                    submission, result = pickle.load(requests)
                    if result:
                        finder.add_lines(submission, result)
                    else:
                        result = grader.grade(submission)
                    result.provenance |= job.provenance  # Or a rerun would find the packages changed.
                    reply(result.to_json())
    except (FairmarkError, OSError) as error:
        reply(str(error))


def _refuse_differences(wanted: dict[str, str], found: dict[str, str]) -> None:
    for key, value in wanted.items():
        if key != INSTALLED and found.get(key) != value:
            theirs, ours = (set(text.split(", ")) for text in (found.get(key, ""), value))
            has, needs = (", ".join(sorted(each)) or "nothing" for each in (theirs - ours, ours - theirs))
            raise FairmarkError(f"It differs in its {key}: it has {has} where this machine has {needs}.")


if __name__ == "__main__":
    # A batch system ends a job with SIGTERM, and the copy of the course should go with it.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # Whatever a grader reads or prints must not touch the channel.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(sys.stderr.fileno(), 1)
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        serve(*channel)
