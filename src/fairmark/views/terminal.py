"""A result in the terminal: one line a check, then what to do about each failure, then the score."""

import sys
from collections import deque
from collections.abc import Iterable, Iterator
from textwrap import indent
from typing import TYPE_CHECKING

from fairmark.core.result import CheckResult, Result
from fairmark.core.text import exact_sum, number, plural, printable
from fairmark.views.causes import Cause, by_cause
from fairmark.views.lines import near_misses, pointer
from fairmark.views.public import check_for_student
from fairmark.views.wording import brief, message

if TYPE_CHECKING:
    from rich.console import Console

_GREEN, _RED, _YELLOW, _BOLD, _DIM = "green", "red", "yellow", "bold", "dim"
_LABELS = {
    "passed": ("passed", _GREEN),
    "wrong": ("wrong", _RED),
    "raised": ("raised", _RED),
    "limit": ("limit", _RED),
    "missing": ("missing", _YELLOW),
    "manual": ("manual", _DIM),
    "grader_error": ("error", _YELLOW),
}
HIDDEN = "This check is hidden, so its inputs are not shown."


def details(check: CheckResult, show_hidden: bool = True, whole: bool = False) -> Iterator[str]:
    """The failing call, the table of shares and the hints, as plain lines."""
    if check.verdict == "grader_error":
        yield "This is a fault in the grader, not in your code. Please tell your instructor."
    if check.hidden and not show_hidden and check.verdict not in ("grader_error", "missing"):
        yield f"{HIDDEN} It fails because of {check.cause}: fix that first." if check.cause else HIDDEN
    else:
        yield message(check) if whole else brief(check)
        width = max([len("outcome"), *(len(share.outcome) for share in check.shares)])
        if check.shares:
            yield f"  {'outcome':<{width}}  expected  observed"
        for share in check.shares:
            yield f"  {share.outcome:<{width}}  {share.expected:8.1%}  {share.observed:8.1%}"
    yield from pointer(check, for_staff=show_hidden)
    for hint in check.hint.splitlines():
        yield f"Hint: {hint}"


def same_for(cause: Cause) -> str:
    """A sentence on the other checks that fail for this reason."""
    targets = list(dict.fromkeys(check.target for check in cause.others))
    whose = f", of {' and '.join(targets)}" if targets != [cause.check.target] else ""
    return f"The same goes for {plural(len(cause.others), 'other check')}{whose}."


def _for_staff(check: CheckResult, show_hidden: bool) -> Iterator[str]:
    for failure in check.failures[:1]:
        if failure.trouble and failure.trouble.setting:
            yield f"For staff: the limit is {failure.trouble.setting}."
        if failure.check_raised and show_hidden:
            yield f"For staff: the check itself raised {failure.check_raised}"


def _console() -> "Console | None":
    """None for an old Windows console, which takes no colour within text."""
    from rich.console import Console

    console = Console()
    return None if console.legacy_windows else console


def clear_screen() -> None:
    """In a log, a blank line."""
    if sys.stdout.isatty() and (console := _console()):
        console.clear()
    print(flush=True)


class Terminal:
    """`whole` unfolds set-up and long values. `for_staff` adds where the course's settings are."""

    def __init__(
        self, order: Iterable[str], show_hidden: bool = False, whole: bool = False, for_staff: bool = False
    ) -> None:
        self.due, self.show_hidden, self.whole, self.for_staff = deque(order), show_hidden, whole, for_staff
        self.early: dict[str, CheckResult] = {}
        self.console = _console() if sys.stdout.isatty() else None

    def paint(self, text: str, style: str) -> str:
        if not self.console:
            return printable(text)
        with self.console.capture() as painted:
            self.console.out(printable(text), style=style, end="", highlight=False)
        return painted.get()

    def report(self, check: CheckResult) -> None:
        """Print verdicts as they come, but in the checks' own order, though hidden ones run last."""
        self.early[check.id] = check
        while self.due and self.due[0] in self.early:
            self.line(self.early.pop(self.due.popleft()))

    def line(self, check: CheckResult) -> None:
        label, style = _LABELS[check.verdict]
        earned = "-" if check.verdict in ("manual", "grader_error") else number(check.score)
        tags = "".join(f" ({tag})" for tag, on in (("extra", check.extra), ("hidden", check.hidden)) if on)
        points = f"{earned}/{number(check.max_score)}"
        name = f"{self.paint(check.target, _BOLD)}: {printable(check.title)}{self.paint(tags, _DIM)}"
        print(f"{self.paint(f'{label:<7}', style)} {points:>7}  {name}", flush=True)

    def summary(self, result: Result) -> None:
        causes = by_cause(map(self.visible, result.checks))
        to_do = [cause for cause in causes if cause.check.verdict == "missing" and not cause.check.hint]
        self.failures([cause for cause in causes if cause not in to_do])
        unwritten = {check.id for cause in to_do for check in (cause.check, *cause.others)}
        if missing := [message(self.visible(check)) for check in result.checks if check.id in unwritten]:
            print(f"\n{self.paint('Still to do', _BOLD)}")
            print(printable(indent("\n".join(dict.fromkeys(missing)), "    ")))
        for miss in near_misses(result) if self.show_hidden else ():
            print(f"\n{self.paint(miss.title, _BOLD)}\n{printable(indent(miss.repair.rstrip(), '    '))}")
        if result.notes:
            print("", *(printable(f"Note: {note}") for note in result.notes), sep="\n")
        for reason in result.held if self.show_hidden and not result.has_unread_work else ():
            print(printable(f"\nHeld for a person to look at. {reason}"))
        extra = exact_sum(check.score for check in result.checks if check.extra)
        manual = exact_sum(c.max_score for c in result.checks if c.verdict == "manual" and not c.extra)
        remarks = [
            f"{number(extra)} of them extra credit" if extra else "",
            f"{number(manual)} more to be marked by a person" if manual else "",
            "not final, as the grader had a fault" if result.has_grader_error else "",
            "not final, as a file could not be read" if result.has_unread_work else "",
        ]
        score = self.paint(f"Score: {number(result.score)} of {number(result.max_score)}", _BOLD)
        print(f"\n{score} ({'; '.join(filter(None, remarks))})" if any(remarks) else f"\n{score}")

    def visible(self, check: CheckResult) -> CheckResult:
        is_private = check.hidden or check.location_is_private
        is_secret = is_private and not self.show_hidden and check.verdict != "grader_error"
        return check_for_student(check) if is_secret else check

    def failures(self, causes: list[Cause]) -> None:
        for cause in causes:
            check = cause.check
            print(f"\n{self.paint(f'{check.target}: {check.title}', _BOLD)}")
            for text in details(check, self.show_hidden, self.whole):
                text = indent(text, "    ")
                print(self.paint(text, _YELLOW) if text.startswith("    Hint: ") else printable(text))
            asides = list(_for_staff(check, self.show_hidden)) if self.for_staff else []
            for text in asides + ([same_for(cause)] if cause.others else []):
                print(self.paint(f"    {text}", _DIM))
        if not self.whole and any(brief(cause.check) != message(cause.check) for cause in causes):
            print(
                "",
                self.paint("Long set-up and values are cut short. To see them, add --whole.", _DIM),
                sep="\n",
            )
