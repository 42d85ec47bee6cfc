"""Ten functions with one equality check each, and distinct submissions of which a third are wrong."""

import random
from pathlib import Path
from typing import NamedTuple


class Task(NamedTuple):
    name: str
    argument: object
    answer: object
    right: tuple[str, ...]  # Expressions in `x`.
    wrong: str


class Workload(NamedTuple):
    name: str
    imports: str
    libraries: list[str]
    warm_up: str
    tasks: list[Task]


class Work(NamedTuple):
    name: str
    source: str
    score: int


_PLAIN = [
    Task("mean", [1, 2, 3, 6], 3.0, ("sum(x) / len(x)", "sum(v / len(x) for v in x)"), "sum(x) / 2"),
    Task(
        "words",
        "To be or",
        ["to", "be", "or"],
        ("x.lower().split()", "[w.lower() for w in x.split()]"),
        "x.split()",
    ),
    Task("counts", "aab", {"a": 2, "b": 1}, ("{c: x.count(c) for c in x}",), "{c: 1 for c in x}"),
    Task("pairs", [1, 2, 3], [(1, 2), (2, 3)], ("list(zip(x, x[1:]))",), "list(zip(x[::2], x[1::2]))"),
    Task("spread", [4, 9, 1], 8, ("max(x) - min(x)", "sorted(x)[-1] - sorted(x)[0]"), "x[-1] - x[0]"),
    Task("shares", [1, 3], [0.25, 0.75], ("[v / sum(x) for v in x]",), "[v / len(x) for v in x]"),
    Task("longest", ["a", "ccc", "dd"], "ccc", ("max(x, key=len)", "sorted(x, key=len)[-1]"), "max(x)"),
    Task("distinct", [3, 1, 3], [1, 3], ("sorted(set(x))", "sorted(dict.fromkeys(x))"), "sorted(x)"),
    Task("squares", 4, 14, ("sum(n * n for n in range(x))", "sum(n**2 for n in range(1, x))"), "x * x"),
    Task("backward", "a b c", "c b a", ("' '.join(x.split()[::-1])", "' '.join(reversed(x.split()))"), "x"),
]
_SCIENTIFIC = [
    Task("median", [1, 9, 2], 2.0, ("float(pd.Series(x).median())",), "float(pd.Series(x).mean())"),
    Task("grams", [1, 2, 3], [(1, 2), (2, 3)], ("list(nltk.bigrams(x))",), "list(nltk.trigrams(x))"),
    Task(
        "accuracy", [1, 0, 1, 1], 0.75, ("float(accuracy_score(x, [1] * 4))",), "float(accuracy_score(x, x))"
    ),
]
LIGHT = Workload("light", "", [], "", _PLAIN)
HEAVY = Workload(
    "heavy",
    "import nltk\nimport pandas as pd\nfrom sklearn.metrics import accuracy_score\n",
    ["nltk", "pandas", "sklearn.metrics"],
    "import pandas, sklearn.metrics; pandas.Series([0]).median(); sklearn.metrics.accuracy_score([0], [0])",
    _SCIENTIFIC + _PLAIN[:7],
)


def _function(task: Task, expression: str, variable: str = "result") -> str:
    return f"\n\ndef {task.name}(x):\n    {variable} = {expression}\n    return {variable}\n"


def submissions(workload: Workload, count: int) -> list[Work]:
    """Every third has one to three wrong functions. No two compile to the same code."""
    rng, works = random.Random(0), []
    for number in range(count):
        wrong = rng.sample(workload.tasks, rng.randint(1, 3)) if number % 3 == 2 else []
        bodies = [task.wrong if task in wrong else rng.choice(task.right) for task in workload.tasks]
        functions = (
            _function(*pair, f"result_{number}") for pair in zip(workload.tasks, bodies, strict=True)
        )
        works.append(Work(f"s{number:05}", workload.imports + "".join(functions), 10 - len(wrong)))
    return works


def solution(workload: Workload) -> str:
    return workload.imports + "".join(_function(task, task.right[0]) for task in workload.tasks)


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
