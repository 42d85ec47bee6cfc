"""Repairs of real wrong programs: python -m benchmarks.refactory QUESTION_FOLDER...

Each folder is laid out as a question of the Refactory data set: `ans/input_*.txt` holds one call each, and
`code` holds `reference`, `correct`, `wrong` and perhaps `global.py`. Students' code runs only in the sandbox.
"""

import argparse
import ast
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.graders import FAIRMARK
from benchmarks.measure import Command, measure, table
from benchmarks.workloads import write
from fairmark.core.result import CheckResult, Result
from fairmark.submission.source import Source, is_unwritten

EXAMPLES, PROOF_EXAMPLES = 40, 150  # Generated inputs for each function: in the search, and to confirm it.
FILE = "work.py"

CHECKS = '''

@check("{name}", points=1, needs={needs!r})
def test_{name}_tests(student, reference):
    """The data set's tests."""
    for arguments in {calls!r}:
        expect(student.{name}(*arguments), reference.{name}(*arguments))


@check("{name}", points=1, needs={needs!r})
@settings(max_examples={examples})
@given(arguments=st.tuples({strategies}))
def test_{name}_generated(student, reference, arguments):
    """Generated inputs."""
    expect(student.{name}(*arguments), reference.{name}(*arguments))
'''


def _preamble(question: Path) -> str:
    path = question / "code/global.py"
    return f"{path.read_text().strip()}\n\n" if path.exists() else ""


def _calls(question: Path) -> dict[str, list[tuple[Any, ...]]]:
    """The tests' arguments, by function."""
    assignments = (node for node in ast.parse(_preamble(question)).body if isinstance(node, ast.Assign))
    named = {ast.unparse(node.targets[0]): node.value for node in assignments}
    calls: dict[str, list[tuple[Any, ...]]] = {}
    for path in sorted(question.glob("ans/input_*.txt")):
        call: Any = ast.parse(path.read_text().strip(), mode="eval").body
        arguments = (ast.literal_eval(named.get(ast.unparse(node), node)) for node in call.args)
        calls.setdefault(call.func.id, []).append(tuple(arguments))
    return calls


def _strategy(values: Sequence[Any]) -> str:
    """Arguments like those that the tests pass in one position: the same items, mixed anew."""
    if not isinstance(values[0], list | tuple):
        return f"st.sampled_from({sorted(set(values))!r})"
    items = sorted({item for value in values for item in value})
    text = f"st.lists(st.sampled_from({items!r}), max_size=8, unique={not isinstance(items[0], int)})"
    if all(list(value) == sorted(value) for value in values):
        text += ".map(sorted)"
    return " | ".join(f"{text}.map({kind})" for kind in sorted({type(value).__name__ for value in values}))


def make_course(question: Path, course: Path, examples: int, samples: int) -> None:
    """A course whose one assignment, `work`, has the question's reference and its first correct programs."""
    calls, reference = _calls(question), (question / "code/reference/reference.py").read_text()
    grader = (
        "from hypothesis import given, settings, strategies as st\n\nfrom fairmark import check, expect\n"
    )
    solution = _preamble(question)
    for node in ast.parse(reference).body:
        assert isinstance(node, ast.FunctionDef)
        head, body = ast.unparse(node).split("\n", 1)
        solution += f"{head}\n    # BEGIN SOLUTION\n{body}\n    # END SOLUTION\n\n\n"
        needs = [name for name in calls if name != node.name and re.search(rf"\b{name}\(", body)]
        if own := calls.get(node.name):
            strategies = ", ".join(map(_strategy, zip(*own, strict=True)))
            grader += CHECKS.format(
                name=node.name, needs=needs, calls=own, examples=examples, strategies=strategies
            )
    settings = f'title = "Work"\npoints = {2 * len(calls)}\nfiles = ["{FILE}"]\n\n[limits]\nseconds = 0.5\n'
    files = {
        "graders/work/assignment.toml": settings,
        "graders/work/test_work.py": grader,
        f"solutions/work/{FILE}": solution,
    }
    for path in sorted(question.glob("code/correct/*.py"))[:samples]:
        files[f"fixtures/work/correct/{path.stem}/{FILE}"] = _preamble(question) + path.read_text()
    write(course, files)
    measure(Command([FAIRMARK, "build"], course))


def wrong_programs(question: Path) -> dict[str, str]:
    return {
        path.stem: _preamble(question) + path.read_text() for path in sorted(question.glob("code/wrong/*.py"))
    }


def patched(text: str, diffs: Iterable[str]) -> str:
    """The text with each of these unified diffs applied. They may repeat each other's changes."""
    lines, gone, added = text.split("\n"), set(), {}
    for diff in diffs:
        at, new = 0, dict[int, list[str]]()
        for row in diff.split("\n")[2:-1]:
            if hunk := re.match(r"@@ -(\d+)", row):
                at = int(hunk[1]) - 1
            elif row.startswith("+"):
                new.setdefault(at, []).append(row[1:])
            else:
                gone.update([at] if row.startswith("-") else [])
                at += 1
        added |= new
    kept = ([*added.get(at, ()), *[line] * (at not in gone)] for at, line in enumerate([*lines, ""]))
    return "\n".join(line for part in kept for line in part)


def _grade(course: Path, programs: dict[str, str], *options: object) -> tuple[dict[str, Result], float]:
    write(course.parent / "class", {f"{name}/{FILE}": text for name, text in programs.items()})
    out = course.parent / "out"
    timing = measure(
        Command([FAIRMARK, "grade", "work", course.parent / "class", "--out", out, *options], course)
    )
    results = {path.stem: Result.from_json(path.read_bytes()) for path in out.glob("results/*.json")}
    if results.keys() != programs.keys():
        raise SystemExit(f"The class was not graded whole:\n{timing.outputs[0]}")
    return results, timing.cpu


def _leaves_out_work(text: str, checks: Iterable[CheckResult]) -> bool:
    """Whether a function that fails is absent, or is still the starter's."""
    defined = Source(FILE, text.encode()).definitions
    return any(check.target not in defined or is_unwritten(defined[check.target]) for check in checks)


def _row(question: Path, home: Path, args: argparse.Namespace) -> list[float]:
    """How many are wrong, unfinished, with a student's line, repaired and confirmed; and CPU time."""
    programs = dict(list(wrong_programs(question).items())[args.start :: args.step])
    make_course(question, home / "search/course", EXAMPLES, args.samples)
    _grade(home / "search/course", programs, "--seed", 1, "--no-repairs")
    results, seconds = _grade(home / "search/course", programs, "--seed", 1)  # This run only searches.
    failed = {name: [c for c in result.checks if c.verdict != "passed"] for name, result in results.items()}
    wrong = {name: checks for name, checks in failed.items() if checks}
    shown = sum(all(c.location and not c.location_is_private for c in checks) for checks in wrong.values())
    repaired = {
        name: patched(programs[name], (check.repair for check in checks))
        for name, checks in wrong.items()
        if all(check.repair for check in checks)
    }
    make_course(question, home / "proof/course", PROOF_EXAMPLES, 0)
    proofs, _ = _grade(home / "proof/course", repaired, "--seed", 2, "--no-repairs")
    confirmed = sum(result.score == result.max_score for result in proofs.values())
    shutil.rmtree(home)
    unfinished = sum(_leaves_out_work(programs[name], checks) for name, checks in wrong.items())
    return [len(wrong), unfinished, shown, len(repaired), confirmed, seconds]


def _rows(home: Path, args: argparse.Namespace) -> Iterator[list[object]]:
    def cells(name: str, wrong: float, *figures: float) -> list[object]:
        shares = (f"{count} ({count / wrong:.1%})" for count in figures[:-1])
        return [name, wrong, *shares, f"{figures[-1] / wrong:.3f}"]

    rows = []
    for question in args.questions:
        rows.append(_row(question.resolve(), home / question.name, args))
        yield cells(question.name, *rows[-1])
    yield cells("All", *map(sum, zip(*rows, strict=True)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.refactory", description=__doc__)
    parser.add_argument("questions", nargs="+", type=Path, metavar="QUESTION_FOLDER")
    parser.add_argument("--samples", type=int, default=5, help="how many correct programs the course has")
    parser.add_argument("--start", type=int, default=0, help="the first wrong program to take, from 0")
    parser.add_argument("--step", type=int, default=1, help="take every so many")
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        heading = "Question | Wrong | Unfinished | Line for the student | Repaired | Confirmed | CPU, s each"
        table(heading, _rows(Path(folder), parser.parse_args()))
