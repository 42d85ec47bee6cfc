"""Puts into words where a program goes wrong: the line, the trace, the calls and, for staff, the repair."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from fairmark.core.result import CheckResult, CodeLine, Location, Result, Step, Trouble
from fairmark.core.text import exact_sum, number, plural, shorten

CODE_WIDTH = 60  # Of a line in a trace.


@dataclass
class NearMiss:
    """One repair, and the failed checks that it mends. For staff only."""

    location: Location
    repair: str
    checks: list[CheckResult] = field(default_factory=list)

    @property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(check.target for check in self.checks))

    @property
    def points(self) -> float:
        return exact_sum(check.repair_points for check in self.checks)

    @property
    def title(self) -> str:
        return f"Near miss in {', '.join(self.targets)}: this edit would earn {number(self.points)} more"


def near_misses(result: Result) -> list[NearMiss]:
    """The one that is worth most comes first."""
    found: dict[str, NearMiss] = {}
    for check in result.checks:
        if check.repair and check.location:
            found.setdefault(check.repair, NearMiss(check.location, check.repair)).checks.append(check)
    return sorted(found.values(), key=lambda miss: -miss.points)


def place(location: Location) -> str:
    cell = "" if location.cell is None else f" cell {location.cell}"
    return f"{location.file}{cell} line {location.line}"


def pointer(check: CheckResult, for_staff: bool = False) -> Iterator[str]:
    """The line to look at, or else the trace."""
    if check.location and (for_staff or not (check.hidden or check.location_is_private)):
        yield f"Look at {place(check.location)}: {check.location_text}"
    elif check.trace and (for_staff or not check.hidden):
        yield f"What ran, in {check.trace[0].where.label}:"
        yield from (f"  {line}" for line in trace_lines(check.trace))


def trace_lines(trace: list[Step]) -> Iterator[str]:
    """Each line that ran, with the values that it changed as a comment beside it."""
    codes = [shorten(step.where.text, CODE_WIDTH) for step in trace]
    width = max((len(code) for code, step in zip(codes, trace, strict=True) if step.changed), default=0)
    digits, label = max(len(str(step.where.line)) for step in trace), trace[0].where.label
    for step, code in zip(trace, codes, strict=True):
        if step.skipped:
            yield f"... {plural(step.skipped, 'more line')} ..."
        if step.where.label != label:
            yield f"in {(label := step.where.label)}:"
        changes = ", ".join(f"{name} = {value}" for name, value in step.changed)
        yield f"{step.where.line:>{digits}}  " + (f"{code:<{width}}  # {changes}" if changes else code)
    if trace[-1].is_cut:
        yield "... and many more lines"


def chain(trouble: Trouble) -> list[str]:
    """The student's own calls that led to an exception, the nearest first."""
    return [f"called from {_quoted(caller)}" for caller in reversed(trouble.callers)]


def _quoted(line: CodeLine) -> str:
    return f"{line.label} line {line.line}: {line.text}"
