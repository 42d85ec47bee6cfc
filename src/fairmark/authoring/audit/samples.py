"""Grades programs whose verdicts are known: correct samples, mistakes, and junk."""

import ast
from collections.abc import Iterator, Sequence

from fairmark.authoring.audit.bench import Bench, Finding, described, failures, grader_errors
from fairmark.core.result import CheckResult, Result
from fairmark.core.text import plural
from fairmark.grading.collect import Check
from fairmark.grading.grader import Grader
from fairmark.submission.cells.samples import cell_programs, with_programs
from fairmark.submission.files import Submission
from fairmark.submission.locate import Place
from fairmark.submission.package import Package
from fairmark.submission.samples import (
    Sample,
    correct_samples,
    mistake_samples,
    reference_submission,
    stub_submission,
)
from fairmark.submission.source import Source

JUNK = ("None", "0", "float('nan')", "''", "'junk'", "[]", "[None, [], 'x']", "{}", "{0: None}", "object()")
NEVER_RANDOM = ("collections", "fractions", "itertools", "math", "pathlib", "pickle", "re", "sys", "typing")


def audit_correct(bench: Bench, only: str) -> Finding:
    samples = [sample for sample in correct_samples(bench.grader.assignment) if only in sample.name]
    results = bench.grade("Grading correct samples", [sample.submission for sample in samples])
    problems = [
        described(f"correct/{sample.name}", check)
        for sample, result in zip(samples, results, strict=True)
        for check in failures(result)
    ]
    return Finding(f"Every correct sample passes ({plural(len(samples), 'sample')}).", problems)


def seed_samples(grader: Grader, only: str) -> list[tuple[Sample, set[Check]]]:
    """The correct samples, each with the checks that are worth running again under another seed."""
    # Recording a seed runs the reference, and any sample then shows where that failed.
    samples = [sample for sample in correct_samples(grader.assignment) if only in sample.name]
    samples = samples or [Sample("the reference", reference_submission(grader.assignment))]
    # Samples often share a file, and under one seed the same code gets the same verdict.
    first: dict[object, str] = {}
    own: dict[str, set[Check]] = {sample.name: set() for sample in samples}
    for sample in samples:
        package = grader.package(sample.submission)
        for check in grader.checks:
            files = _code_under(check, package)
            is_first = first.setdefault((check, files), sample.name) == sample.name
            if is_first and _seed_matters(check, [s for s in package.names if s.path in dict(files)]):
                own[sample.name].add(check)
    return [(sample, own[sample.name]) for sample in samples]


def seed_failures(grader: Grader, samples: Sequence[tuple[Sample, set[Check]]]) -> list[str]:
    return [
        described(f"Seed {grader.seed}, {sample.name}", check)
        for sample, checks in samples
        for check in failures(grader.grade(sample.submission, checks.__contains__))
    ]


def _seed_matters(check: Check, sources: Sequence[Source]) -> bool:
    """It cannot if the inputs are fixed, and the code imports nothing that could draw a random number."""
    fixed = check.test is check.body and set(check.wants) <= {
        "student",
        "reference",
        "course",
        *check.parameters,
    }
    imported = {name.partition(".")[0] for source in sources for name in source.imports}
    return not (fixed and imported <= {*NEVER_RANDOM, *(source.stem for source in sources)})


def _code_under(check: Check, package: Package) -> frozenset[tuple[str, bytes]]:
    """The files that a check exercises: all but the modules that its targets neither are in nor import."""
    files, used = package.submission.files, []
    for target in (check.target, *check.needs):
        places = (place for (_, name), place in package.places.items() if name == target.partition(".")[0])
        found = package.homes.get(target) or next(places, None)
        source = found.source if isinstance(found, Place) else found
        if not isinstance(source, Source):
            return frozenset(files.items())
        used.append(source)
    for source in used:
        used += [other for other in dict.fromkeys(package.uses[source]) if other not in used]
    unused = {source.path for source in package.names if source not in used}
    return frozenset(item for item in files.items() if item[0] not in unused)


def audit_mistakes(bench: Bench, only: str) -> Iterator[Finding]:
    known = mistake_samples(bench.grader.assignment)
    samples = [sample for sample in known if only in sample.name]
    results = bench.grade("Grading mistakes", [sample.submission for sample in samples])
    graded = list(zip(samples, results, strict=True))
    checks = {check.id: check for check in bench.grader.checks}
    yield Finding(
        f"Every mistake is caught on its own target ({plural(len(samples), 'mistake')}).",
        [problem for pair in graded for problem in _uncaught(*pair)],
    )
    yield Finding(
        "A mistake fails only its target, and checks that need it.",
        [problem for pair in graded for problem in _spread(*pair, checks)],
    )
    yield Finding(
        "Every mistake gets its own hint, and no other.",
        [problem for pair in graded for problem in _misleading(*pair, known)],
    )


def _is_caught(sample: Sample, result: Result) -> bool:
    return any(
        check.target == sample.target and check.verdict != "grader_error" for check in failures(result)
    )


def _uncaught(sample: Sample, result: Result) -> Iterator[str]:
    yield from grader_errors(f"mistakes/{sample.name}", result)
    if all(check.target != sample.target for check in result.checks):
        yield f"mistakes/{sample.name}: no check has the target {sample.target}. Set TARGET in the sample."
    elif not _is_caught(sample, result):
        yield f"mistakes/{sample.name} passes every check of {sample.target}."


def _spread(sample: Sample, result: Result, checks: dict[str, Check]) -> Iterator[str]:
    for check in failures(result):
        if check.verdict != "grader_error" and sample.target not in (check.target, *checks[check.id].needs):
            yield (
                f"mistakes/{sample.name} also fails {check.id}, a check of {check.target}. "
                f'Take its arguments from the reference, or declare needs="{sample.target}".'
            )


def hints_in(checks: Sequence[CheckResult]) -> set[str]:
    return {hint for check in checks for hint in check.hint.splitlines()}


def misled(checks: Sequence[CheckResult], present: Sequence[Sample], known: Sequence[Sample]) -> list[str]:
    """The mistakes whose hints are given, though the program has only those `present`.

    A general hint counts neither way, as the audit cannot tell whether it is true.
    """
    wrong = hints_in(checks) - {sample.hint for sample in present}
    return list({sample.hint: sample.name for sample in reversed(known) if sample.hint in wrong}.values())


def _misleading(sample: Sample, result: Result, known: Sequence[Sample]) -> Iterator[str]:
    for check in result.checks:
        for name in misled([check], [sample], known):
            yield f"mistakes/{sample.name} gets the hint of {name} on {check.id}."
    if _is_caught(sample, result) and sample.hint not in hints_in(result.checks):
        yield (
            f"mistakes/{sample.name} does not get its hint. "
            "Does another mistake fail in just the same way, or does its failure depend on luck?"
        )


def audit_junk(bench: Bench) -> Finding:
    stub = stub_submission(bench.grader.assignment)
    submissions = [
        Submission({name: _filled(junk, name, source) for name, source in stub.files.items()})
        for junk in JUNK
    ]
    problems = [
        problem
        for junk, result in zip(JUNK, bench.grade("Grading junk", submissions), strict=True)
        for problem in grader_errors(f"When every function returns {junk}", result)
    ]
    return Finding("None, empty values and wrong types never give grader_error.", problems)


def _filled(junk: str, name: str, stub: bytes) -> bytes:
    if name.endswith(".ipynb"):
        return with_programs(stub, {at: _returning(junk, text) for at, text in cell_programs(stub).items()})
    return _returning(junk, stub).encode()


def _returning(junk: str, stub: str | bytes) -> str:
    """The stub, with everything that is left to write returning `junk`."""

    class Filler(ast.NodeTransformer):
        def __init__(self, statement: str) -> None:
            self.statement = statement

        def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
            return Filler("pass" if node.name == "__init__" else f"return {junk}").generic_visit(node)

        def visit_Raise(self, node: ast.Raise) -> ast.AST:
            unwritten = ast.unparse(node) == "raise NotImplementedError"
            return ast.parse(self.statement).body[0] if unwritten else node

        def visit_Assign(self, node: ast.Assign) -> ast.AST:
            if ast.unparse(node.value) == "...":
                node.value = ast.parse(junk, mode="eval").body
            return node

    return ast.unparse(Filler("pass").visit(ast.parse(stub)))
