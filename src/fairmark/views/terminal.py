"""A result in the terminal: one line a check, then what to do about each failure, then the score."""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from textwrap import indent

from fairmark.core.result import CheckResult, Result
from fairmark.core.text import exact_sum, number, plural, printable
from fairmark.views.wording import message

_GREEN, _RED, _YELLOW, _BOLD, _DIM = "32", "31", "33", "1", "2"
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


def details(check: CheckResult, show_hidden: bool = True) -> Iterator[str]:
    """The failing call, the table of shares and the hint, as plain lines."""
    if check.verdict == "grader_error":
        yield "This is a fault in the grader, not in your code. Please tell your instructor."
    if check.hidden and not show_hidden and check.verdict not in ("grader_error", "missing"):
        yield f"{HIDDEN} It uses {check.cause}: fix that first." if check.cause else HIDDEN
    else:
        yield _message(check, show_hidden)
        width = max([len("outcome"), *(len(share.outcome) for share in check.shares)])
        if check.shares:
            yield f"  {'outcome':<{width}}  expected  observed"
        for share in check.shares:
            yield f"  {share.outcome:<{width}}  {share.expected:8.1%}  {share.observed:8.1%}"
    if check.hint:
        yield f"Hint: {check.hint}"


def _message(check: CheckResult, show_hidden: bool) -> str:
    """Of a hidden check that finds work missing, only the line that says what: its other parts may follow."""
    is_cut = check.hidden and not show_hidden and check.verdict == "missing"
    return message(check).partition("\n")[0] if is_cut else message(check)


class Terminal:
    def __init__(self, order: Iterable[str], show_hidden: bool = False) -> None:
        self.due, self.show_hidden = deque(order), show_hidden
        self.early: dict[str, CheckResult] = {}
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        legacy = sys.platform == "win32" and "WT_SESSION" not in os.environ
        self.colour = sys.stdout.isatty() and not plain and not legacy

    def paint(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{printable(text)}\x1b[0m" if self.colour else printable(text)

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
        failed = [check for check in result.checks if check.verdict not in ("passed", "manual")]
        self.failures([check for check in failed if check.verdict != "missing" or check.hint])
        if missing := [
            _message(check, self.show_hidden)
            for check in failed
            if check.verdict == "missing" and not check.hint
        ]:
            print(f"\n{self.paint('Still to do', _BOLD)}")
            print(printable(indent("\n".join(dict.fromkeys(missing)), "    ")))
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

    def failures(self, checks: list[CheckResult]) -> None:
        """Each fault once: checks that repeat a message, a hint or a cause are only counted."""
        groups: dict[tuple[str, str], list[CheckResult]] = {}
        for check in sorted(checks, key=lambda check: (bool(check.cause), check.hidden)):
            repeated = next((key for key, group in groups.items() if _repeats(check, group[0])), None)
            groups.setdefault(repeated or (check.id, check.target), []).append(check)
        for first, *others in groups.values():
            print(f"\n{self.paint(f'{first.target}: {first.title}', _BOLD)}")
            for text in details(first, self.show_hidden):
                text = indent(text, "    ")
                print(self.paint(text, _YELLOW) if text.startswith("    Hint: ") else printable(text))
            if others:
                print(self.paint(f"    The same goes for {plural(len(others), 'other check')}.", _DIM))


def _repeats(check: CheckResult, first: CheckResult) -> bool:
    same_fault = (check.mistake or check.cause) and (check.mistake, check.cause) == (
        first.mistake,
        first.cause,
    )
    return message(check) == message(first) or (check.target == first.target and bool(same_fault))
