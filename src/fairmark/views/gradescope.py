"""A result as Gradescope's results.json."""

from typing import Any

from fairmark.core.result import CheckResult, Result
from fairmark.core.text import number, printable
from fairmark.views.causes import by_cause
from fairmark.views.public import for_student
from fairmark.views.terminal import HIDDEN, details, same_for
from fairmark.views.wording import brief, message

OUR_FAULT = (
    "THIS IS NOT YOUR GRADE. The autograder had a fault, so some or all of your work was not graded. "
    "The fault is not in your code. Please tell your instructor, who can grade this submission again."
)
OUT_OF_TIME = (
    "THIS SCORE IS INCOMPLETE. Gradescope's time limit came before every check had run. If your code is "
    "slow, make it quicker and submit again. Otherwise please tell your instructor."
)
UNREAD = (
    "THIS IS NOT YOUR GRADE. A file that you handed in could not be read, for the reason that is given. "
    "Hand your work in again as plain files, or tell your instructor."
)
OTHER_INPUTS = (
    "Your code passes the cases that can be shown here, but fails others of the same kind, which stay "
    "secret. The checks in your kit may show one."
)
_STATUSES = {OUR_FAULT: "grader_error", OUT_OF_TIME: "out_of_time", UNREAD: "needs_review"}


def results(result: Result, shown: Result | None, hidden: str, alarm: str = "") -> dict[str, Any]:
    """The scores of `result`, whose cases stay secret, with the feedback of `shown`, which had other cases.

    `hidden` is the visibility of hidden checks. `alarm` says why some checks have no verdict.
    """
    alarm = alarm or (OUR_FAULT if result.has_grader_error else UNREAD if result.has_unread_work else "")
    checks = for_student(result).checks
    feedback = {check.id: check for check in for_student(shown).checks} if shown else {}
    outputs = _outputs(checks, feedback)
    page = notice(alarm, [f"Note: {note}" for note in (shown.notes if shown else ())])
    page["tests"] += [_test(check, outputs.get(check.id, ""), hidden) for check in checks]
    if result.held and not alarm:
        output = "\n".join(result.held)
        page["tests"].insert(0, {"name": "Needs review", "output": output, "visibility": "hidden"})
        page["extra_data"] = {"status": "needs_review"}
    leaderboard = [{"name": name, "value": value} for name, value in result.leaderboard.items()]
    return page | {"score": result.score, "leaderboard": leaderboard}


def notice(alarm: str, lines: list[str]) -> dict[str, Any]:
    """Results with no checks. Gradescope needs a score, so an alarm is also a failed test at the top."""
    warning = {"name": alarm.partition(".")[0].capitalize(), "status": "failed", "output": alarm}
    return {
        "score": 0,
        "output": printable("\n\n".join(filter(None, [alarm, *lines]))),
        # The default is HTML, and much of what is shown comes from the student's code.
        "output_format": "text",
        "test_output_format": "text",
        "test_name_format": "text",
        "visibility": "visible",
        "stdout_visibility": "hidden",
        "extra_data": {"status": _STATUSES.get(alarm, "graded")},
        "tests": [warning] if alarm else [],
    }


def _outputs(checks: list[CheckResult], feedback: dict[str, CheckResult]) -> dict[str, str]:
    """For each failed check, its explanation, or the name of the check that has it."""
    outputs, explained = {}, []
    for check in checks:
        shown = feedback.get(check.id)
        if check.verdict in ("passed", "manual", "grader_error") or not (shown or check.hidden):
            continue
        if shown and shown.verdict in ("passed", "grader_error"):
            outputs[check.id] = OTHER_INPUTS
        else:
            explained.append(shown or check)
    for cause in by_cause(explained):
        first = cause.check
        lines = [*details(first, False), same_for(cause) if cause.others else ""]
        if brief(first) != message(first):
            lines.append(f"\nIn full:\n{message(first)}")
        outputs[first.id] = "\n".join(filter(None, lines))
        for other in cause.others:
            is_blank = other.hidden and not (other.hint or other.cause or other.message)
            outputs[other.id] = HIDDEN if is_blank else f'This fails for the same reason as "{_name(first)}"'
    return outputs


def _name(check: CheckResult) -> str:
    return printable(f"{check.target}: {check.title}{' (extra credit)' * check.extra}")


def _test(check: CheckResult, output: str, hidden: str) -> dict[str, Any]:
    test = {"name": _name(check), "visibility": hidden if check.hidden else "visible"}
    if check.verdict == "manual":
        return test | {"output": f"A person marks this part, out of {number(check.max_score)}."}
    if check.verdict == "grader_error":
        output = "This check was not graded. See the message at the top."
    return test | {
        "score": check.score,
        "max_score": 0 if check.extra else check.max_score,
        "status": "passed" if check.verdict == "passed" else "failed",
        "output": printable(output or ("Some of the work was not found." * (check.verdict == "missing"))),
    }
