"""Gathers the facts about whatever ended a case: the calls, what came back, and what was expected."""

import re
import traceback
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from fairmark.core.result import FailureDetail
from fairmark.core.text import printable, shorten
from fairmark.runtime.case import Call, Case, Fault
from fairmark.runtime.failure import NOTHING, Failure, ReferenceFailed, Unavailable
from fairmark.runtime.proxies import Handle, NoSuchAttribute
from fairmark.runtime.signatures import signature
from fairmark.runtime.troubles import error_text
from fairmark.sandbox.wire.show import kind_of, show

MAX_CALLS_SHOWN = 10
MAX_FILES_SHOWN = 8


def is_fault(error: BaseException) -> bool:
    """Whether it can be the student's doing. Ctrl-C, for one, cannot."""
    import pytest

    return isinstance(error, Exception | Failure | pytest.fail.Exception | pytest.skip.Exception)


def fault_of(case: Case, error: BaseException) -> Fault:
    calls = case.log.calls
    last = calls[-1] if calls else None
    failure = error if isinstance(error, Failure) else _as_failure(error, last)
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    site = [(file, line) for file, line in frames if file.startswith(case.folder)]
    evidence = failure.message if failure.evidence is NOTHING else failure.evidence
    printed = last.printed.strip() if last and last.value is None else ""
    detail = _detail([] if isinstance(failure, Unavailable) else calls, failure)
    if not isinstance(error, Failure | AssertionError | ReferenceFailed):
        detail.check_raised = error_text(type(error).__name__, str(error))
    if printed and failure.verdict == "wrong":
        detail.printed = show(printed, 80)
    for name in detail.__struct_fields__:  # Students' text may hold what a terminal obeys, or JSON cannot.
        if type(text := getattr(detail, name)) is str:
            setattr(detail, name, printable(shorten(text, 6000)))
    return Fault(
        failure.verdict,
        detail,
        signature(
            [failure.verdict, [line for _, line in site], bool(printed)],
            evidence if failure.profile is None else "statistics",
        ),
        error,
        "{} line {}".format(*site[-1]) if site else "",
        failure.profile,
        failure.shares,
    )


def _as_failure(error: BaseException, last: Call | None) -> Failure:
    import pytest

    if isinstance(error, AssertionError):
        words, expression = assertion_parts(error)
        if last and last.is_variable:  # The expression would show the answer.
            words = words or "That is not what was expected."
        return Failure(shorten(words or f"This should be true, and is not: {expression or 'a check'}", 1000))
    if isinstance(error, pytest.fail.Exception):
        return Failure(shorten(str(error), 1000))
    kind = kind_of(last.value) if last else ""
    if last and last.value is None and last.verb == "returned" and "NoneType" in str(error):
        return Failure("The handout asks for a value here, not None.", evidence=kind)
    why = ""
    if isinstance(error, NoSuchAttribute):
        why = f": {error}"
    elif isinstance(error, KeyError) and error.args:
        why = f": it has no key {show(error.args[0], 80)}"
    return Failure(f"That is not the kind of result that the handout asks for{why}.", evidence=kind)


def assertion_parts(error: AssertionError) -> tuple[str, str]:
    """The author's own words, if there are any, and the expression that pytest appends to them."""
    words, _, expression = f"\n{error}".partition("\nassert ")
    return re.sub(r"\n(  |>)", "\n", words).strip(), expression.partition("\n")[0]


def _detail(calls: list[Call], failure: Failure) -> FailureDetail:
    detail = FailureDetail(
        what=failure.what,
        expected=failure.expected,
        difference=failure.difference,
        remark=failure.message,
        trouble=failure.trouble,
    )
    if failure.subject is not NOTHING:
        # The story ends at the call that returned this very value, if one did.
        sources = [at for at, call in enumerate(calls) if call.value is failure.subject and not call.times]
        if sources and not failure.what:
            calls = calls[: sources[-1] + 1]
        else:
            detail.derived = show(failure.subject)
        if calls and calls[-1].is_variable and not failure.what:
            detail.expected = detail.difference = ""
    if calls:
        *detail.setup, detail.call = script(calls)
        last = calls[-1]
        detail.verb, detail.times, detail.aside = last.verb, last.times, last.remark
        if last.value is not NOTHING:
            detail.got = last.value._description if isinstance(last.value, Handle) else show(last.value)
    return detail


def script(calls: list[Call]) -> list[str]:
    """The calls as lines of Python, with a variable for each object. The last line is the last call."""
    calls = [call for call in calls if call.channel is calls[-1].channel]
    calls = [call for call in calls if not call.is_variable or call is calls[-1]]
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
            lines.append(printable(line or f"# {len(skipped):,} more calls"))
    return lines


def _files(files: Mapping[str, Any]) -> list[str]:
    given = [(name, data) for name, data in files.items() if not isinstance(data, PurePath | None)]
    lines = [f"# {name} holds {show(data, 120)}" for name, data in given[:MAX_FILES_SHOWN]]
    more = len(given) - len(lines)
    return [*lines, f"# and {more:,} more files"] if more else lines
