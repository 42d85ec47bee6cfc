"""Puts a check's failures into words."""

from itertools import dropwhile

from msgspec.structs import replace

from fairmark.core.result import CheckResult, FailureDetail, Result, Trouble
from fairmark.core.text import number, shorten
from fairmark.views.lines import chain

WIDTH = 100
MAX_SETUP = 4  # Lines. More than these are folded.
MAX_CALL, MAX_VALUE = 240, 160  # Characters. A call or a value that is longer is folded.
LEFTOVER_STATE = (
    "The last call is right when it is the only one, so something is left over from the calls before it. "
    "Look for a global variable, a default argument or a file that keeps changing."
)
_ADVICE = {
    "RecursionError": "The recursion limit was reached. Does every path come to a base case?",
    "PermissionError": "Code under test cannot use the network, other programs, or files outside its folder.",
}


def worded(result: Result) -> Result:
    """The result with each check's `message` filled in, as it is stored."""
    return replace(
        result, checks=[replace(c, message=message(c)) if c.failures else c for c in result.checks]
    )


def message(check: CheckResult) -> str:
    if check.message or not check.failures:
        return check.message
    paragraphs: list[str] = []
    said: list[str] = []
    for failure in check.failures:  # Parts that share their calls show them once.
        *calls, last = shorten(describe(failure), 6000).split("\n")
        text = "\n".join([*dropwhile(said.__contains__, calls), last])
        paragraphs.append(f"{failure.part} (-{number(failure.lost)}): {text}" if failure.part else text)
        said += calls
    if earlier := check.failures[0].earlier:
        paragraphs = [shorten("\n".join(earlier), 3000), *paragraphs, LEFTOVER_STATE]
    text = shorten("\n".join(paragraphs), 10_000)
    if check.verdict == "grader_error":
        return f"{check.failures[0].where_in_grader}: the reference fails this check. {text}"
    return (
        f"{text}\nThis comes from {check.cause}, which fails its own checks. Fix that first."
        if check.cause
        else text
    )


def brief(check: CheckResult) -> str:
    """The message with its set-up and long values folded away."""
    if not check.failures or check.verdict == "grader_error":
        return message(check)
    return message(replace(check, message="", failures=list(map(_folded, check.failures))))


def _folded(failure: FailureDetail) -> FailureDetail:
    # Where the check says what is wrong in words, the values are only background.
    is_background = failure.difference or failure.remark or failure.derived
    return replace(
        failure,
        earlier=_few(failure.earlier),
        setup=_few(failure.setup),
        call=_clipped(failure.call, MAX_CALL),
        got=_clipped(failure.got, MAX_VALUE) if is_background else failure.got,
        expected=_clipped(failure.expected, MAX_VALUE) if failure.difference else failure.expected,
    )


def _few(lines: list[str]) -> list[str]:
    if len(lines) > MAX_SETUP:
        kept = [line for line in lines[-2:] if not line.startswith("#")]
        lines = [f"# {len(lines) - len(kept):,} lines of set-up, then:", *kept]
    return [_clipped(line, MAX_CALL) for line in lines]


def _clipped(text: str, limit: int) -> str:
    """The end is kept too: it has a call's last arguments, or a value's size."""
    return text if len(text) <= limit else f"{text[: limit // 2]} ... {text[-limit // 6 :]}"


def describe(failure: FailureDetail) -> str:
    expectation = f"expected {failure.expected}." if failure.expected else "not what was expected."
    if failure.trouble:
        lines = [_fold(failure.call, _trouble(failure.trouble))]
    elif failure.remark or failure.derived:
        subject = f"{failure.what[:1].upper()}{failure.what[1:]} is"
        if not failure.what:
            subject = "From that, the check got" if failure.call else "The result is"
        finding = failure.remark or f"{subject} {failure.derived}; {expectation}"
        lines = [failure.call and _fold(failure.call, f"{_outcome(failure)}."), finding]
    else:
        lines = [failure.call and _fold(failure.call, _outcome(failure), expectation)]
    printed = failure.printed and f"It printed {failure.printed}, but printing a value does not return it."
    return "\n".join(filter(None, [*failure.setup, *lines, failure.difference, failure.aside, printed]))


def _outcome(failure: FailureDetail) -> str:
    if failure.times and failure.got != "None":
        return f"was called {failure.times:,} times"
    return f"{failure.verb} {failure.got}" if failure.got else "gave no result"


def _trouble(trouble: Trouble) -> str:
    where = f"{line.label} line {line.line}: {line.text}" if (line := trouble.where) else ""
    if trouble.kind == "time":
        limit = (
            f" of {number(trouble.seconds)} second{'s' * (trouble.seconds != 1)}" if trouble.seconds else ""
        )
        question = "Is there a loop that never ends?"
        lines = [f"{trouble.what}{limit}. {question}", where and f"It was stopped at {where}"]
    elif trouble.kind == "exception":
        lines = [
            trouble.what,
            where and f"at {where}",
            *chain(trouble),
            trouble.origin,
            _ADVICE.get(trouble.error, ""),
        ]
    else:
        lines = [f"{trouble.what}."]
    return "\n".join(filter(None, lines))


def _fold(call: str, *clauses: str) -> str:
    """One line if it fits; otherwise the call stands alone, where it is easy to copy."""
    line = f"{call} {'; '.join(clauses)}".lstrip()
    return line if len(line.partition("\n")[0]) <= WIDTH else "\n  ".join([call, *clauses])
