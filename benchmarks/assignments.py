"""The course's own assignments: one cold check, `--watch`, and a class that is mostly wrong."""

import json
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.graders import FAIRMARK
from benchmarks.measure import Command, measure, median, table
from fairmark.authoring.samples import correct_samples, mistake_samples, reference_submission
from fairmark.course import Assignment, Course
from fairmark.grading import proxies
from fairmark.grading.grader import Grader
from fairmark.submission.files import Submission

COURSE = Course(Path(__file__).resolve().parent.parent)
CLASS_SIZE = 200


def _save(folder: Path, submission: Submission, mark: object = "") -> Path:
    for name, data in submission.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data + f"\n# {mark}\n".encode() * name.endswith(".py"))
    return folder


def _own_seconds(assignment: Assignment) -> float:
    """The CPU time that the solution's own code takes to answer every check."""
    seconds, read_reply = [], proxies.read_reply

    def timed(*arguments: Any) -> Any:
        reply = read_reply(*arguments)
        # The reference's replies come from the recording, and are the same objects each time.
        seconds.append(0 if id(arguments[0]) in recorded else reply.seconds)
        return reply

    with Grader(assignment, 0, hints=False) as grader:
        grader.prepare()
        cases = [case for record in grader.recording.values() for case in record.cases]
        recorded = {id(reply) for case in cases for _, reply in case.tape}
        with patch.object(proxies, "read_reply", timed):
            grader.grade(reference_submission(assignment))
    return sum(seconds)


def _watch_seconds(command: Command, file: Path, repeats: int) -> float:
    """From saving a file to the first line of the new verdicts."""
    times = []
    words = [*map(str, command.words), "--watch"]
    with subprocess.Popen(words, cwd=command.folder, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        for repeat in range(repeats):
            next(line for line in process.stdout if line.startswith("Watching"))
            time.sleep(0.3)
            started = time.perf_counter()
            file.write_text(f"{file.read_text()}# {repeat}\n")
            next(line for line in process.stdout if line.startswith("passed"))
            times.append(time.perf_counter() - started)
        process.terminate()
    return sorted(times)[repeats // 2]


def _rows(home: Path, repeats: int) -> Iterator[list[str]]:
    for name in COURSE.names:
        assignment = COURSE.assignment(name)
        work = _save(home / name / "one", reference_submission(assignment))
        check = Command([FAIRMARK, "check", name, work], COURSE.root)
        imports = ", ".join(["pytest", "hypothesis", *assignment.settings.libraries])
        bare = Command([sys.executable, "-c", f"import {imports}"], home)
        first = measure(check).wall
        pairs = [(measure(check), measure(bare)) for _ in range(repeats)]
        cold, floor = (median(timings).wall for timings in zip(*pairs, strict=True))
        own = _own_seconds(assignment)
        watch = _watch_seconds(check, work / assignment.settings.files[0], repeats)

        rng, wrong, right = random.Random(0), mistake_samples(assignment), correct_samples(assignment)
        for number in range(CLASS_SIZE):
            _save(
                home / name / f"class/s{number}",
                rng.choice(wrong if number % 5 else right).submission,
                number,
            )
        words = [FAIRMARK, "grade", name, home / name / "class", "--out", home / name / "out"]
        graded = measure(Command(words, COURSE.root))
        results = [json.loads(path.read_bytes()) for path in (home / name).glob("out/results/*.json")]
        if len(results) != CLASS_SIZE or any(
            c["verdict"] == "grader_error" for r in results for c in r["checks"]
        ):
            raise SystemExit(f"{name} was not graded whole:\n{graded.outputs[0]}")
        yield [
            name,
            f"{first:.1f}",
            f"{cold:.2f}",
            f"1.5 x {floor:.2f} + {own:.2f} = {1.5 * floor + own:.2f}",
            f"{watch:.2f} (1/{cold / watch:.0f})",
            f"{graded.wall:.0f} ({graded.cpu:.0f})",
            f"{cold * CLASS_SIZE / graded.wall:.1f}",
        ]


def course(home: Path, repeats: int) -> None:
    heading = (
        "Assignment | First check, s | Cold check, s | Its target, s | Watch, s | "
        f"Class of {CLASS_SIZE}, s (CPU) | Cold checks / class"
    )
    table(heading, _rows(home, repeats))
