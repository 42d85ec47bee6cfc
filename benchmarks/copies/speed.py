"""Times the search for copies through `fairmark grade`: python -m benchmarks.copies.speed --help"""

import argparse
import ast
import tempfile
import warnings
from collections import Counter
from pathlib import Path
from random import Random

from benchmarks.assignments import CLASS_SIZE, COURSE
from benchmarks.copies.classes import read_programs
from benchmarks.graders import FAIRMARK
from benchmarks.measure import Command, measure, table
from benchmarks.workloads import write
from fairmark.submission.samples import correct_samples, mistake_samples

CHECK = '@check("ready", points=1)\ndef test_ready(student):\n    "Ready."\n    expect(student.ready(), 1)\n'


def _row(title: str, name: str, course: Path, home: Path) -> list[str]:
    """The search costs what a rerun that makes it costs more than one that does not."""
    words = [FAIRMARK, "grade", name, "class", "--out", "out", "--course", course, "--no-repairs"]
    grading, plain, first, again = (
        measure(Command([*words, *more], home)) for more in (["--no-similar"], ["--no-similar"], [], [])
    )
    if not (home / "out/similar.json").exists():
        raise SystemExit(f"{title} was not compared:\n{first.outputs[0]}")
    search, count = first.cpu - plain.cpu, len(list(home.glob("class/*")))
    costs = [
        f"{grading.cpu:.1f}",
        f"{search:.2f}",
        f"{1000 * search / count:.1f}",
        f"{search / grading.cpu:.1%}",
    ]
    return [title, *costs, f"{again.cpu - plain.cpu:.2f}", f"{first.peak_mb:.0f}"]


def own_class(name: str, home: Path) -> list[str]:
    """As in the main benchmark: samples, of which four in five are wrong."""
    assignment, rng = COURSE.assignment(name), Random(0)
    wrong, right = mistake_samples(assignment), correct_samples(assignment)
    for number in range(CLASS_SIZE):
        for file, data in rng.choice(wrong if number % 5 else right).submission.files.items():
            (path := home / f"class/s{number}" / file).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data + f"\n# {number}\n".encode() * file.endswith(".py"))
    return _row(f"{name}, {CLASS_SIZE}", name, assignment.root, home)


def large_class(tasks: list[list[str]], size: int, home: Path) -> list[str]:
    """Each student hands in one program for each task. The one check asks nothing of them."""
    nodes = (node for texts in tasks for text in texts for node in ast.parse(text).body)
    counts = Counter(node.name for node in nodes if isinstance(node, ast.FunctionDef))
    names = ["ready", *(name for name, count in counts.items() if 2 * count > min(map(len, tasks)))]
    stubs = (f"def {name}():\n    # BEGIN SOLUTION\n    return 1\n    # END SOLUTION\n" for name in names)
    rng, ready = Random(0), "def ready():\n    return 1\n"
    files = {
        "course/solutions/work/work.py": "\n".join(stubs),
        "course/graders/work/assignment.toml": 'title = "Work"\npoints = 1\nfiles = ["work.py"]\n',
        "course/graders/work/test_work.py": f"from fairmark import check, expect\n{CHECK}",
        **{f"class/s{n}/work.py": "\n".join([ready, *map(rng.choice, tasks)]) for n in range(size)},
    }
    write(home, files)
    return _row(f"{size:,} from the folders", "work", home / "course", home)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.copies.speed")
    parser.add_argument("folders", nargs="*", type=Path, help="each holds independent scripts for one task")
    parser.add_argument(
        "--sizes", nargs="*", type=int, default=[1000, 10_000], help="of classes made of them"
    )
    parser.add_argument("--assignments", nargs="*", default=COURSE.names, help="of this course")
    args = parser.parse_args()
    warnings.simplefilter("ignore")  # Python warns of what it finds in the programs.
    tasks = [read_programs(folder) for folder in args.folders]
    with tempfile.TemporaryDirectory(prefix="copies-") as home:
        rows = [own_class(name, Path(home, name)) for name in args.assignments]
        rows += [large_class(tasks, size, Path(home, str(size))) for size in args.sizes if tasks]
    table(
        "Class | Grading, CPU s | Search, CPU s | ms each | Share | In a rerun, CPU s | Largest process, MB",
        rows,
    )


if __name__ == "__main__":
    main()
