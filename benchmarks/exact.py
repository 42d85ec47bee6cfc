"""One case of a distribution check, computed and sampled, side by side in one grader."""

import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import table
from fairmark.core.course import Course
from fairmark.grading.attempt import Attempt
from fairmark.grading.grader import Grader
from fairmark.submission.samples import reference_submission

SOLUTION = """
import random
import numpy as np

def generate(model, word, length):
    words = [word]
    while len(words) < length:
        words.append(random.choice(model[words[-1]]))
    return " ".join(words)

def gram(counts):
    return random.choices(list(counts), counts.values())[0]

def numpy_gram(counts):
    chances = np.divide(list(counts.values()), sum(counts.values()))
    return list(counts)[np.random.choice(len(counts), p=chances)]
"""
HEADER = """
from fairmark import check, draws, expect_distribution
MODEL = {"my": ["cat", "dog", "cat", "cat", "owl"], "cat": ["my"], "dog": ["my"], "owl": ["my"]}
COUNTS = {("a",): 2, ("b",): 6, ("c",): 2}
"""
CASES = {
    "`random.choice`": "draws(student.generate, MODEL, 'my', 2), {'cat': 3, 'dog': 1, 'owl': 1}, "
    "key=lambda text: text.split()[1]",
    "`random.choices`": "draws(student.gram, COUNTS), COUNTS",
    "NumPy's `choice`": "draws(student.numpy_gram, COUNTS), COUNTS",
    "`random.choices`, at `shift=0.01`": "draws(student.gram, COUNTS), COUNTS, shift=0.01",
}
RUNS = 10  # For each repeat.


def _course(home: Path) -> Course:
    bodies = [f"{case}{option}" for case in CASES.values() for option in ("", ", exact_only=True")]
    checks = (
        f"@check('dice.py', points=1)\ndef test_{at}(student):\n    'A case.'\n"
        f"    expect_distribution({body})\n"
        for at, body in enumerate(bodies)
    )
    for name, text in {
        "solutions/dice/dice.py": SOLUTION,
        "graders/dice/assignment.toml": 'title = ""\npoints = 8\nfiles = ["dice.py"]\nlibraries = ["numpy"]',
        "graders/dice/test_dice.py": HEADER + "".join(checks),
    }.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    return Course(home)


def _rows(home: Path, repeats: int) -> Iterator[list[str]]:
    assignment = _course(home).assignment("dice")
    with Grader(assignment, 0) as grader:
        grader.prepare()
        package = grader.package(reference_submission(assignment))

        def milliseconds(at: int, steers: bool) -> float:
            """The quickest of several runs, in a sandbox that has loaded the program."""
            check, times = grader.checks[at], []
            with Attempt(grader.context, package) as attempt:
                attempt.student.steers = steers
                for _ in range(RUNS * repeats):
                    started = time.perf_counter()
                    outcome = attempt.judge(check, grader.recorder.record(check))
                    times.append(time.perf_counter() - started)
                    if outcome.faults or outcome.exact != steers:
                        raise SystemExit(f"{check.id} was not judged as it should be.")
            return 1000 * min(times)

        for at, name in enumerate(CASES):
            sampled = milliseconds(2 * at, steers=False)
            computed = (milliseconds(2 * at + only, steers=True) for only in (0, 1))
            yield [name, f"{sampled:.1f}", *(f"{it:.2f} ({sampled / it:.0f}x)" for it in computed)]


def exact(home: Path, repeats: int) -> None:
    table("Sampler | Sampled, ms | Computed and confirmed, ms | With `exact_only`, ms", _rows(home, repeats))
