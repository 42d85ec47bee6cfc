"""A result as Gradescope's results.json."""

from typing import Any

from fairmark.result import CheckResult, Result
from fairmark.text import number, printable
from fairmark.views.public import for_student
from fairmark.views.terminal import details

OUR_FAULT = (
    "THIS IS NOT YOUR GRADE. The autograder had a fault, so some or all of your work was not graded. "
    "The fault is not in your code. Please tell your instructor, who can grade this submission again."
)
OUT_OF_TIME = (
    "THIS SCORE IS INCOMPLETE. Gradescope's time limit came before every check had run. If your code is "
    "slow, make it quicker and submit again. Otherwise please tell your instructor."
)
_STATUSES = {OUR_FAULT: "grader_error", OUT_OF_TIME: "out_of_time"}


def results(result: Result, hidden: str, alarm: str = "") -> dict[str, Any]:
    """`hidden` is the visibility of hidden checks. `alarm` says why some checks have no verdict."""
    alarm = alarm or (OUR_FAULT if result.has_grader_error else "")
    shown = for_student(result)
    page = notice(alarm, [f"Note: {note}" for note in shown.notes])
    page["tests"] += [_test(check, hidden) for check in shown.checks]
    leaderboard = [{"name": name, "value": value} for name, value in result.leaderboard.items()]
    return page | {"score": shown.score, "leaderboard": leaderboard}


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


def _test(check: CheckResult, hidden: str) -> dict[str, Any]:
    name = printable(f"{check.target}: {check.title}{' (extra credit)' * check.extra}")
    test = {"name": name, "visibility": hidden if check.hidden else "visible"}
    if check.verdict == "manual":
        return test | {"output": f"A person marks this part, out of {number(check.max_score)}."}
    if check.verdict == "grader_error":
        output = "This check was not graded. See the message at the top."
    else:
        output = "" if check.verdict == "passed" else "\n".join(filter(None, details(check, False)))
    return test | {
        "score": check.score,
        "max_score": 0 if check.extra else check.max_score,
        "status": "passed" if check.verdict == "passed" else "failed",
        "output": printable(output or ("Some of the work was not found." * (check.verdict == "missing"))),
    }
