"""Turns whatever ended a case into words for the student, and into a signature for matching hints."""

import hashlib
import re
import traceback
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from pathlib import PurePath
from typing import Any, NamedTuple

import pytest

from fairmark.core.result import Share, Verdict
from fairmark.core.text import shorten
from fairmark.runtime.case import Call, Case
from fairmark.runtime.channels import CallFailed, ReferenceFailed, Unavailable
from fairmark.runtime.failure import NOTHING, Failure
from fairmark.runtime.proxies import Handle
from fairmark.runtime.replies import error_text
from fairmark.sandbox.wire.kind import library_type
from fairmark.sandbox.wire.show import kind_of, show

FAULTS = (Exception, Failure, pytest.fail.Exception, pytest.skip.Exception)
MAX_CALLS_SHOWN = 10
WIDTH = 100


class Fault(NamedTuple):
    verdict: Verdict
    message: str
    signature: bytes
    place: str  # The grader's file and line, for its author.
    detail: str = ""  # For the author too.
    profile: Mapping[str, float] | None = None
    shares: Sequence[Share] = ()
    part: str = ""
    out_of_time: bool = False


def explain(case: Case, error: BaseException) -> Fault:
    last = case.calls[-1] if case.calls else None
    failure = error if isinstance(error, Failure) else _as_failure(error, last)
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    site = [(file, line) for file, line in frames if file.startswith(case.folder)]
    evidence = failure.message if failure.evidence is NOTHING else failure.evidence
    if failure.profile is not None:
        evidence = "statistics"
    silent = bool(last and last.value is None and last.printed.strip())
    essence = (failure.verdict, [line for _, line in site], _canonical(evidence, [20_000]), silent)
    message = _compose(case.calls, failure)
    if last and silent and failure.verdict == "wrong":
        message += f"\nIt printed {show(last.printed.strip(), 80)}, but printing a value does not return it."
    return Fault(
        failure.verdict,
        shorten(message, 6000),
        hashlib.blake2b(ascii(essence).encode(), digest_size=8).digest(),
        "{} line {}".format(*site[-1]) if site else "",
        "" if isinstance(error, Failure | AssertionError) else error_text(type(error).__name__, str(error)),
        failure.profile,
        failure.shares,
        out_of_time=failure.verdict == "limit" and failure.evidence == "time",
    )


def _as_failure(error: BaseException, last: Call | None) -> Failure:
    if isinstance(error, AssertionError):
        # pytest appends the expression to the author's own words, which are the better ones.
        words, _, expression = f"\n{error}".partition("\nassert ")
        words = re.sub(r"\n(  |>)", "\n", words).strip()
        expression = expression.partition("\n")[0]
        return Failure(shorten(words or f"This should be true, and is not: {expression or 'a check'}", 1000))
    if isinstance(error, pytest.fail.Exception):
        return Failure(shorten(str(error), 1000))
    kind = kind_of(last.value) if last else ""
    why = "" if isinstance(error, ReferenceFailed) else f" ({error_text(type(error).__name__, str(error))})"
    return Failure(f"That is not the kind of result that the handout asks for{why}.", evidence=kind)


def _compose(calls: list[Call], failure: Failure) -> str:
    message = failure.message
    if isinstance(failure, Unavailable) or not calls:
        return (
            f"The result is {show(failure.subject)}{message}" if failure.subject is not NOTHING else message
        )
    if isinstance(failure, CallFailed):
        *before, call = script(calls)
        return "\n".join([*before, _fold(call, message)])
    same = [at for at, call in enumerate(calls) if call.value is failure.subject and not call.times]
    calls = calls[: same[-1] + 1] if same else calls
    *before, call = script(calls)
    last = calls[-1]
    if last.times:
        outcome = f"was called {last.times:,} times" if last.value is not None else "returned None"
    elif last.value is NOTHING:
        outcome = "gave no result"
    else:
        value = last.value._description if isinstance(last.value, Handle) else show(last.value)
        outcome = f"{last.verb} {value}"
    if same:
        expectation, _, rest = message.removeprefix("; ").partition("\n")
        lines = [_fold(call, outcome, expectation), rest]
    elif failure.subject is not NOTHING:
        lines = [_fold(call, f"{outcome}."), f"From that, the check got {show(failure.subject)}{message}"]
    else:
        lines = [_fold(call, f"{outcome}."), message]
    return "\n".join(filter(None, [*before, *lines, last.remark]))


def _fold(call: str, *clauses: str) -> str:
    """One line if it fits; otherwise the call stands alone, where it is easy to copy."""
    line = f"{call} {'; '.join(clauses)}"
    if len(line.partition("\n")[0]) <= WIDTH:
        return line
    return "\n  ".join([call, *clauses])


def script(calls: list[Call]) -> list[str]:
    """The calls as lines of Python, with a variable for each object. The last line is the last call."""
    calls = [call for call in calls if call.channel is calls[-1].channel]
    names: list[str] = []
    lines = _files(calls[-1].channel.files)
    skipped = range(MAX_CALLS_SHOWN - 3, len(calls) - 3)
    for at, call in enumerate(calls):
        line = "" if at in skipped else call.text()
        if isinstance(call.value, Handle) and call is not calls[-1]:
            name = re.sub(r"\W|(?<=[a-z])(?=[A-Z])", "_", call.value._kinds[0]).lower()[:30]
            name = f"my_{name}" if name == call.name.lower() and name == call.name else name
            names.append(name)
            call.value._variable = f"{name}{names.count(name) if names.count(name) > 1 else ''}"
            line = line and f"{call.value._variable} = {line}"
        if line or at == skipped.start:
            lines.append(line or f"# {len(skipped):,} more calls")
    return lines


def _files(files: Mapping[str, Any]) -> list[str]:
    given = [(name, data) for name, data in files.items() if not isinstance(data, PurePath | None)]
    lines = [f"# {name} holds {show(data, 120)}" for name, data in given[:8]]
    return lines + [f"# and {len(given) - 8:,} more files"] * (len(given) > 8)


def _canonical(value: Any, room: list[int]) -> object:
    """The value without what varies between programs that behave alike: order of keys, and rounding."""
    room[0] -= 1
    if room[0] < 0:
        return None
    if hasattr(type(value), "toarray"):
        return _canonical(value.toarray() if value.shape[0] * value.shape[1] < 10**6 else value.shape, room)
    if library_type(value, "pandas", "DataFrame") or library_type(value, "pandas", "Series"):
        return _canonical(value.to_numpy(), room)
    if library_type(value, "numpy", "ndarray") and value.size > 2000:
        return value.shape, _canonical(value.ravel()[:: value.size // 1000], room)
    if library_type(value, "numpy", "ndarray") or library_type(value, "numpy", "generic"):
        return _canonical(value.tolist(), room)
    if isinstance(value, Fraction | Decimal) and -1e300 < value < 1e300:
        value = float(value)
    if isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**53):
        return f"{round(value, 10) + 0.0:.7g}"
    if isinstance(value, list | tuple):
        return isinstance(value, list), len(value), [_canonical(item, room) for item in value[:20_000]]
    if isinstance(value, dict | set | frozenset) and len(value) <= 20_000:
        items = value.items() if isinstance(value, dict) else value
        return isinstance(value, dict), sorted(ascii(_canonical(item, room)) for item in items)
    return value._description if isinstance(value, Handle) else show(value, 2000)
