"""The same ten checks, written for each grader in the way that its own documentation shows.

Each function sets up a folder, times the grading, and gives the scores out of 10.
"""

import csv
import json
import re
import sqlite3
import sys
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import nbformat.v4 as notebook

from benchmarks.measure import CORES, Command, Timing, measure
from benchmarks.workloads import Work, Workload, solution, write

FAIRMARK = Path(sys.executable).with_name("fairmark")
ONLY_GRADES = ("--no-repairs", "--no-similar")  # Both come after the grades and pages, and no peer has them.
Scored = tuple[Timing, list[float]]


def _each(workload: Workload, template: str) -> str:
    fields = ({"f": task.name, "x": repr(task.argument), "y": repr(task.answer)} for task in workload.tasks)
    return "".join(template.format(**values) for values in fields)


def _folders(folder: Path, works: list[Work]) -> list[Path]:
    write(folder, {f"class/{work.name}/work.py": work.source for work in works})
    return [folder / "class" / work.name for work in works]


def fairmark_class(folder: Path, workload: Workload, works: list[Work]) -> Command:
    checks = (
        '\n@check("{f}", points=1)\ndef test_{f}(student):\n    "{f}"\n    expect(student.{f}({x}), {y})\n'
    )
    marked = re.sub(
        r"(    result = .*\n.*\n)", r"    # BEGIN SOLUTION\n\1    # END SOLUTION\n", solution(workload)
    )
    settings = f'title = "Benchmark"\npoints = 10\nfiles = ["work.py"]\nlibraries = {workload.libraries}\n'
    settings += f"warm_up = {workload.warm_up!r}\n"
    write(
        folder / "course",
        {
            "solutions/bench/work.py": marked,
            "graders/bench/assignment.toml": settings,
            "graders/bench/test_bench.py": "from fairmark import check, expect\n" + _each(workload, checks),
        },
    )
    _folders(folder, works)
    return Command(
        [FAIRMARK, "grade", "bench", "class", "--out", "out", "--course", "course", *ONLY_GRADES], folder
    )


def fairmark(folder: Path, tools: Path, workload: Workload, works: list[Work]) -> Scored:
    timing = measure(fairmark_class(folder, workload, works))
    with (folder / "out/grades.csv").open(encoding="utf-8-sig", newline="") as file:
        scores = {row["student"]: float(row["score"]) for row in csv.DictReader(file)}
    return timing, [scores[work.name] for work in works]


def pedal(folder: Path, tools: Path, workload: Workload, works: list[Work]) -> Scored:
    checks = _each(workload, "assert_equal(call('{f}', {x}), {y}, score='+10%', exact_strings=True)\n")
    write(folder, {"checks.py": f"from pedal import *\n{checks}"})
    write(folder, {f"class/{work.name}.py": work.source for work in works})
    # Its type analysis is no part of these checks, and Pedal is quicker without it.
    # It forgets the modules that a submission imports, so they are imported first, once for them all.
    start = f"{workload.imports}from pedal.command_line.command_line import main\nmain()"
    timing = measure(
        Command([tools / "python", "-c", start, "grade", "checks.py", "class", "--skip_tifa"], folder)
    )
    scores = dict(re.findall(r"(s\d+)\.py, .*, ([\d.]+)$", timing.outputs[0], re.MULTILINE))
    return timing, [round(10 * float(scores[work.name])) for work in works]


def gradescope_utils(folder: Path, tools: Path, workload: Workload, works: list[Work]) -> Scored:
    checks = "    @weight(1)\n    def test_{f}(self):\n        self.assertEqual(work.{f}({x}), {y})\n"
    script = (
        "import sys, unittest\nfrom gradescope_utils.autograder_utils.decorators import weight\n"
        "from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner\n"
        f"sys.path.insert(0, '.')\nimport work\nclass Checks(unittest.TestCase):\n{_each(workload, checks)}"
        "JSONTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(Checks))\n"
    )
    write(folder, {"checks.py": script})
    timing = measure(
        *(Command([tools / "python", folder / "checks.py"], own) for own in _folders(folder, works))
    )
    return timing, [json.loads(output)["score"] for output in timing.outputs]


def pytest(folder: Path, tools: Path, workload: Workload, works: list[Work]) -> Scored:
    write(
        folder,
        {
            "test_work.py": "import work\n"
            + _each(workload, "def test_{f}():\n    assert work.{f}({x}) == {y}\n")
        },
    )
    words = [tools / "python", "-m", "pytest", "-q", "--disable-plugin-autoload", folder / "test_work.py"]
    timing = measure(*(Command(words, own) for own in _folders(folder, works)))
    return timing, [int(re.findall(r"(\d+) passed", output)[-1]) for output in timing.outputs]


def check50(folder: Path, tools: Path, workload: Workload, works: list[Work]) -> Scored:
    checks = (
        '@check50.check()\ndef {f}():\n    "{f}"\n    got = check50.py.import_("work.py").{f}({x})\n'
        "    if got != {y}:\n        raise check50.Mismatch(str({y}), str(got))\n"
    )
    # With the libraries imported here, the process that check50 forks for each check has them already.
    module = f"import check50, check50.py\n{workload.imports}{_each(workload, checks)}"
    write(folder, {"checks/.cs50.yml": "check50: true\n", "checks/__init__.py": module})
    words = [tools / "check50", "--dev", folder / "checks", "-o", "json", "--output-file", "../{}.json"]
    folders = _folders(folder, works)
    timing = measure(*(Command([str(word).format(own.name) for word in words], own) for own in folders))
    results = (json.loads(own.with_suffix(".json").read_bytes())["results"] for own in folders)
    return timing, [sum(check["passed"] is True for check in result) for result in results]


def _notebook(cells: list[Any]) -> str:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return str(notebook.writes(notebook.new_notebook(cells=cells, metadata={"kernelspec": kernel})))


def nbgrader_scores(folder: Path) -> dict[str, float]:
    query = """SELECT student_id, SUM(auto_score) FROM grade
        JOIN submitted_notebook ON grade.notebook_id = submitted_notebook.id
        JOIN submitted_assignment ON submitted_notebook.assignment_id = submitted_assignment.id GROUP BY 1"""
    with closing(sqlite3.connect(folder / "gradebook.db")) as database:
        return dict(database.execute(query))


def nbgrader(folder: Path, tools: Path, workload: Workload, works: list[Work]) -> Scored:
    def cell(source: str, name: str, **kind: object) -> Any:
        about = {"schema_version": 3, "grade_id": name, "grade": False, "solution": False, "locked": False}
        return notebook.new_code_cell(source, metadata={"nbgrader": about | kind})

    lines = _each(workload, "assert {f}({x}) == {y}\n").splitlines()
    checks = [cell(line, f"check{n}", grade=True, locked=True, points=1) for n, line in enumerate(lines)]
    write(
        folder,
        {"source/bench/work.ipynb": _notebook([cell(solution(workload), "work", solution=True), *checks])},
    )
    measure(Command([tools / "nbgrader", "generate_assignment", "bench"], folder))
    for work in works:
        cells = [cell(work.source, "work", solution=True), *checks]
        write(folder, {f"submitted/{work.name}/bench/work.ipynb": _notebook(cells)})
    timing = measure(Command([tools / "nbgrader", "autograde", "bench"], folder))
    scores = nbgrader_scores(folder)
    return timing, [scores[work.name] for work in works]


def otter(folder: Path, tools: Path, workload: Workload, works: list[Work]) -> Scored:
    with zipfile.ZipFile(folder / "autograder.zip", "w") as archive:
        archive.writestr("otter_config.json", "{}")
        for task in workload.tasks:
            archive.writestr(
                f"tests/{task.name}.py",
                f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {task.name!r}\n"
                f"@test_case(points=1)\ndef test({task.name}):\n"
                f"    assert {task.name}({task.argument!r}) == {task.answer!r}\n",
            )
    write(
        folder,
        {f"class/{work.name}/work.ipynb": _notebook([notebook.new_code_cell(work.source)]) for work in works},
    )
    words = [tools / "otter", "run", "work.ipynb", "-a", folder / "autograder.zip", "--no-logo"]
    folders = [folder / "class" / work.name for work in works]
    timing = measure(*(Command(words, own) for own in folders))
    results = (json.loads((own / "results.json").read_bytes())["tests"] for own in folders)
    return timing, [sum(check.get("score", 0) for check in result) for result in results]


# Each grader, with how many light and heavy submissions it is given if it is too slow for them all.
GRADERS: dict[str, tuple[Callable[..., Scored], dict[str, int]]] = {
    "fairmark": (fairmark, {}),
    "Pedal, batch": (pedal, {}),
    "gradescope-utils": (gradescope_utils, {"light": 60 * CORES, "heavy": 3 * CORES}),
    "pytest": (pytest, {"light": 15 * CORES, "heavy": 3 * CORES}),
    "check50": (check50, {"light": 15 * CORES, "heavy": 3 * CORES}),
    "nbgrader": (nbgrader, {"light": 4, "heavy": 4}),
    "Otter": (otter, {"light": 2 * CORES, "heavy": 2 * CORES}),
}
