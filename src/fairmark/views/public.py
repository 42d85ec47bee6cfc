"""What a student may see of a result."""

from msgspec.structs import replace

from fairmark.core.result import CheckResult, Result


def for_student(result: Result) -> Result:
    """The result less the seed, the provenance, the leaderboard and all that a hidden check found."""
    checks = [_check_for_student(check) for check in result.checks]
    return Result(
        assignment=result.assignment,
        seed=0,
        score=result.score,
        max_score=result.max_score,
        notes=result.notes,
        checks=checks,
        sources=result.sources,
    )


def _check_for_student(check: CheckResult) -> CheckResult:
    check = replace(check, repair="", repair_points=0, case=0)
    if check.hidden or check.location_is_private:
        check = replace(check, location=None, location_text="", location_is_private=False)
    check = replace(check, behaviour="")
    # A fault of the grader's may quote the grader or the solution.
    if check.hidden or check.verdict == "grader_error":
        return replace(check, message="", failures=[], shares=[], figures=[], trace=[], mistake="")
    return check
