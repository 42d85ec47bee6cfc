"""The course's own assignments: one cold check, `--watch`, and a class that is mostly wrong."""

import random
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.graders import FAIRMARK
from benchmarks.measure import Command, measure, median, table
from benchmarks.own_time import MARK, SampledCourse
from fairmark.core.course import Course
from fairmark.core.result import Result
from fairmark.submission.files import Submission
from fairmark.submission.samples import correct_samples, mistake_samples, reference_submission

COURSE = Course(Path(__file__).resolve().parent.parent)
CLASS_SIZE = 200


def _save(folder: Path, submission: Submission, mark: object = "") -> Path:
    for name, data in submission.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data + f"\n# {mark}\n".encode() * name.endswith(".py"))
    (folder / MARK).touch()
    return folder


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


def _one(sampled: SampledCourse, name: str, home: Path, repeats: int) -> tuple[float, list[str]]:
    assignment = sampled.course.assignment(name)
    work = _save(home / "one", reference_submission(assignment))
    check = Command([FAIRMARK, "check", name, work], assignment.root)
    imports = ", ".join(["pytest", "hypothesis", *assignment.settings.libraries])
    bare = Command([sys.executable, "-c", f"import {imports}"], home)
    first = measure(check)
    if "passed" not in first.outputs[0] or not sampled.take_seconds():
        raise SystemExit(f"{name} was not checked:\n{first.outputs[0]}")
    pairs = [(measure(check), measure(bare)) for _ in range(repeats)]
    cold, floor = (median(timings).wall for timings in zip(*pairs, strict=True))
    own = sampled.take_seconds() / repeats
    watch = _watch_seconds(check, work / assignment.settings.files[0], repeats)
    target = f"1.5 x {floor:.2f} + {own:.2f} = {1.5 * floor + own:.2f}"
    return cold, [f"{first.wall:.1f}", f"{cold:.2f}", target, f"{watch:.2f}"]


def _class(sampled: SampledCourse, name: str, home: Path, cold: float) -> list[str]:
    assignment = sampled.course.assignment(name)
    rng, wrong, right = random.Random(0), mistake_samples(assignment), correct_samples(assignment)
    for number in range(CLASS_SIZE):
        _save(home / f"class/s{number}", rng.choice(wrong if number % 5 else right).submission, number)
    sampled.take_seconds()
    graded = measure(
        Command([FAIRMARK, "grade", name, home / "class", "--out", home / "out"], assignment.root)
    )
    results = [Result.from_json(path.read_bytes()) for path in home.glob("out/results/*.json")]
    if len(results) != CLASS_SIZE or any(result.has_grader_error for result in results):
        raise SystemExit(f"{name} was not graded whole:\n{graded.outputs[0]}")
    share = 1 - sampled.take_seconds() / graded.cpu
    return [f"{graded.wall:.0f} ({graded.cpu:.0f})", f"{cold * CLASS_SIZE / graded.wall:.1f}", f"{share:.0%}"]


def _rows(home: Path, repeats: int) -> Iterator[list[str]]:
    sampled = SampledCourse(COURSE, home / "course")
    for name in COURSE.names:
        cold, cells = _one(sampled, name, home / name, repeats)
        yield [name, *cells, *_class(sampled, name, home / name, cold)]


def course(home: Path, repeats: int) -> None:
    heading = (
        "Assignment | First check, s | Cold check, s | Its target, s | Watch, s | "
        f"Class of {CLASS_SIZE}, s (CPU) | Cold checks / class | The harness's share of CPU"
    )
    table(heading, _rows(home, repeats))
