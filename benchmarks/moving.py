"""One lab, graded by Otter or nbgrader, and then by fairmark after `fairmark import`.

The students' notebooks are the other tool's own release with answers filled in. Both get the same files.
"""

import csv
import json
import os
import random
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import nbformat.v4 as v4

from benchmarks.graders import FAIRMARK, Scored, nbgrader_scores
from benchmarks.measure import CORES, Command, measure, median, table
from benchmarks.peers import HERE, install
from benchmarks.workloads import write

STUDENTS = 50
SET_UP = 'import numpy as np\nimport pandas as pd\n\ntrips = pd.read_csv("trips.csv")\ntrips.head()'


class Question(NamedTuple):
    right: str
    wrong: str
    public: str
    hidden: str


QUESTIONS = [
    Question("count = len(trips)", "count = trips.size", "count > 0", "count == 2000"),
    Question(
        "mean_wait = trips.wait.mean()",
        "mean_wait = trips.wait.median()",
        "0 < mean_wait < 20",
        "np.isclose(mean_wait, np.mean(trips.wait))",
    ),
    Question(
        'by_route = trips.groupby("route").wait.max()',
        'by_route = trips.groupby("route").wait.min()',
        "len(by_route) == 5",
        "by_route.min() > 20",
    ),
    Question(
        "late = trips[trips.wait > 10]",
        "late = trips[trips.wait < 10]",
        'list(late.columns) == ["route", "wait"]',
        "late.wait.min() > 10 and len(late) > 100",
    ),
    Question(
        "def standard(x):\n    return (x - np.mean(x)) / np.std(x)",
        "def standard(x):\n    return (x - np.mean(x)) / np.var(x)",
        "np.allclose(standard(np.array([1, 3])), [-1, 1])",
        "np.allclose(standard(np.array([0, 10])), [-1, 1])",
    ),
    Question(
        "rng = np.random.default_rng(0)\nmeans = [rng.choice(trips.wait, 2000).mean() for _ in range(200)]",
        "rng = np.random.default_rng(0)\nmeans = [rng.choice(trips.wait, 20).mean() for _ in range(200)]",
        "len(means) == 200",
        "0.05 < np.std(means) < 0.2",
    ),
]


def _save(path: Path, cells: list[Any]) -> None:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    write(path.parent, {path.name: v4.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}))})


def _master(path: Path, cells: list[Any]) -> Path:
    rng = random.Random(0)
    rows = (f"{rng.choice('ABCDE')},{rng.expovariate(1 / 5):.2f}\n" for _ in range(2000))
    write(path.parent, {"trips.csv": "route,wait\n" + "".join(rows)})
    _save(path, cells)
    return path


def _answer(number: int, question: Question) -> str:
    return f"# Question {number}\n# BEGIN SOLUTION\n{question.right}\n# END SOLUTION"


def _hand_in(release: Path, folder: Path) -> dict[str, float]:
    """Write the class, and give its scores. Every third has one or two wrong answers. No two are alike."""
    rng, scores = random.Random(0), {}
    for student in range(STUDENTS):
        wrong = rng.sample(QUESTIONS, rng.randint(1, 2)) if student % 3 == 2 else []
        cells = nbformat.read(release, 4).cells
        places = (cell for cell in cells if cell.cell_type == "code" and "# Question" in cell.source)
        for cell, question in zip(places, QUESTIONS, strict=True):
            cell.source = f"student = {student}\n{question.wrong if question in wrong else question.right}"
        _save(folder / f"s{student:02}/lab.ipynb", cells)
        scores[f"s{student:02}"] = 2.0 * len(QUESTIONS) - len(wrong)  # Only the hidden test shows each.
    return scores


def _otter(folder: Path, tools: Path) -> tuple[Path, Path, Callable[[], Scored]]:
    raw, cells = v4.new_raw_cell, []
    for number, question in enumerate(QUESTIONS, 1):
        solution = [
            raw("# BEGIN SOLUTION"),
            v4.new_code_cell(_answer(number, question)),
            raw("# END SOLUTION"),
        ]
        tests = map(v4.new_code_cell, (f"assert {question.public}", f"# HIDDEN\nassert {question.hidden}"))
        cells += [raw(f"# BEGIN QUESTION\nname: q{number}\npoints: 2"), v4.new_markdown_cell(f"## {number}")]
        cells += [*solution, raw("# BEGIN TESTS"), *tests, raw("# END TESTS"), raw("# END QUESTION")]
    settings = raw("# ASSIGNMENT CONFIG\nfiles: [trips.csv]\ngenerate: true\nexport_cell: false")
    master = _master(folder / "lab.ipynb", [settings, v4.new_code_cell(SET_UP), *cells])
    measure(Command([tools / "otter", "assign", master, "dist", "--no-pdfs", "--no-run-tests"], folder))

    def grade() -> Scored:
        words = [
            tools / "otter",
            "run",
            "lab.ipynb",
            "-a",
            *folder.glob("dist/autograder/*.zip"),
            "--no-logo",
        ]
        copies = sorted(Path(shutil.copytree(folder / "class", folder / "copies")).iterdir())
        timing = measure(*(Command(words, own) for own in copies))
        results = (json.loads((own / "results.json").read_bytes())["tests"] for own in copies)
        return timing, [sum(check.get("score", 0) for check in result) for result in results]

    return master, folder / "dist/student/lab.ipynb", grade


def _nbgrader(folder: Path, tools: Path) -> tuple[Path, Path, Callable[[], Scored]]:
    def cell(source: str, name: str, **kind: object) -> Any:
        about = {"schema_version": 3, "grade_id": name, "grade": False, "solution": False, "locked": False}
        return v4.new_code_cell(source, metadata={"nbgrader": about | kind})

    cells = [v4.new_code_cell(SET_UP)]
    for number, question in enumerate(QUESTIONS, 1):
        hidden = f"### BEGIN HIDDEN TESTS\nassert {question.hidden}\n### END HIDDEN TESTS"
        cells += [
            v4.new_markdown_cell(f"## {number}"),
            cell(_answer(number, question), f"a{number}", solution=True),
        ]
        for name, test in ((f"public{number}", f"assert {question.public}"), (f"hidden{number}", hidden)):
            cells.append(cell(test, name, grade=True, locked=True, points=1))
    course = folder / "nbgrader"
    master = _master(course / "source/lab/lab.ipynb", cells)
    measure(Command([tools / "nbgrader", "generate_assignment", "lab"], course))

    def grade() -> Scored:
        """nbgrader grades one at a time, so each core gets a copy of the course and a share of the class."""
        copies = [Path(shutil.copytree(course, folder / f"copy{core}")) for core in range(CORES)]
        for at, own in enumerate(sorted((folder / "class").iterdir())):
            shutil.copytree(own, copies[at % CORES] / "submitted" / own.name / "lab")
        timing = measure(*(Command([tools / "nbgrader", "autograde", "lab"], copy) for copy in copies))
        return timing, [
            score for _, score in sorted(row for it in copies for row in nbgrader_scores(it).items())
        ]

    return master, course / "release/lab/lab.ipynb", grade


def _fairmark(folder: Path, out: str) -> Scored:
    os.environ["XDG_CACHE_HOME"] = str(folder / f"{out}-cache")  # So that the solution is run each time.
    timing = measure(Command([FAIRMARK, "grade", "lab", "class", "--out", out, "--course", "course"], folder))
    with (folder / out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return timing, [float(row["score"]) for row in csv.DictReader(file)]


def _rows(home: Path, tools: Path, repeats: int) -> Iterator[list[object]]:
    for name, set_up in (("Otter", _otter), ("nbgrader", _nbgrader)):
        folder = home / name
        master, release, grade = set_up(folder, tools)
        expected = list(_hand_in(release, folder / "class").values())
        measure(Command([FAIRMARK, "import", master, "--name", "lab", "--course", "course"], folder))
        runs = [*(_fairmark(folder, f"out{repeat}") for repeat in range(repeats)), grade()]
        for timing, scores in runs:
            if scores != expected:
                raise SystemExit(
                    f"{name}'s class got other scores than were expected:\n{timing.outputs[0][-2000:]}"
                )
        ours, theirs = median(timing for timing, _ in runs[:-1]), runs[-1][0]
        times = (theirs.wall, ours.wall, theirs.wall / ours.wall, theirs.cpu, ours.cpu, theirs.cpu / ours.cpu)
        yield [name, *(f"{each:.1f}" for each in times)]


def moving(home: Path, repeats: int) -> None:
    tools = install(HERE.parent / ".tox" / "peers")
    os.environ["PATH"] = f"{tools}{os.pathsep}{os.environ['PATH']}"  # Jupyter looks for its kernel there.
    columns = "Its wall, s | fairmark's | Ratio | Its CPU, s | fairmark's | Ratio"
    table(f"{STUDENTS} notebooks of | {columns}", _rows(home, tools, repeats))
