"""The course's own assignments, beside the first release: one check, and a class that is mostly wrong."""

import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.graders import FAIRMARK, ONLY_GRADES
from benchmarks.measure import Command, Timing, measure, median, table
from benchmarks.own_time import MARK, SampledCourse
from benchmarks.release import COMMIT, release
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


def _first_check(fairmark: Path, course: Path, name: str, work: Path) -> float:
    cache = f"XDG_CACHE_HOME={tempfile.mkdtemp(dir=work.parent)}"
    timing = measure(Command(["env", cache, fairmark, "check", name, work], course))
    if "passed" not in timing.outputs[0] or "\nwrong" in timing.outputs[0]:
        raise SystemExit(f"{name} was not checked:\n{timing.outputs[0]}")
    return timing.wall


def _check_row(name: str, home: Path, repeats: int) -> list[str]:
    assignment = COURSE.assignment(name)
    work = _save(home / name, reference_submission(assignment))
    versions = (release(), (FAIRMARK, COURSE.root))
    turns = [[_first_check(*version, name, work) for version in versions] for _ in range(repeats)]
    then, now = map(statistics.median, zip(*turns, strict=True))
    check = Command([FAIRMARK, "check", name, work], COURSE.root)
    watch = _watch_seconds(check, work / assignment.settings.files[0], repeats)
    later = median(measure(check) for _ in range(repeats)).wall
    return [name, f"{then:.1f}", f"{now:.1f}", f"{then / now:.1f}", f"{later:.2f}", f"{watch:.2f}"]


def checks(home: Path, repeats: int) -> None:
    heading = f"Assignment | First check at {COMMIT}, s | Now, s | Ratio | A later check, s | Watch, s"
    table(heading, (_check_row(name, home, repeats) for name in COURSE.names))


def _grade(fairmark: Path, course: Path, name: str, out: Path, *options: str) -> Timing:
    words = [fairmark, "grade", name, out.parent / "class", "--out", out, "--seed", 1, *options]
    timing = measure(Command(words, course))
    results = [Result.from_json(path.read_bytes()) for path in out.glob("results/*.json")]
    if len(results) != CLASS_SIZE or any(result.has_grader_error for result in results):
        raise SystemExit(f"{name} was not graded whole:\n{timing.outputs[0]}")
    return timing


def _class_row(sampled: SampledCourse, name: str, home: Path) -> list[str]:
    assignment = Course(release()[1]).assignment(name)  # Its samples, so that both grade the same class.
    rng, wrong, right = random.Random(0), mistake_samples(assignment), correct_samples(assignment)
    for number in range(CLASS_SIZE):
        _save(home / f"class/s{number}", rng.choice(wrong if number % 5 else right).submission, number)
    then = _grade(*release(), name, home / "then")
    sampled.start()
    grades = _grade(FAIRMARK, sampled.course.root, name, home / "now", *ONLY_GRADES)
    share = 1 - sampled.stop() / grades.cpu
    whole = grades.wall + _grade(FAIRMARK, sampled.course.root, name, home / "now").wall
    times = (f"{wall:.0f} ({then.wall / wall:.1f}x)" for wall in (grades.wall, whole))
    return [name, f"{then.wall:.0f}", *times, f"{share:.0%}"]


def classes(home: Path, repeats: int) -> None:
    sampled = SampledCourse(COURSE, home / "course")
    heading = (
        f"Class of {CLASS_SIZE} | At {COMMIT}, s | Now, up to the grades, s | With all after them, s | "
        "The harness's share of CPU"
    )
    table(heading, (_class_row(sampled, name, home / name) for name in COURSE.names))
