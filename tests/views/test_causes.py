"""Each cause is said once to a student, and a class's unexplained failures are grouped for staff."""

from fairmark.core.result import CheckResult, CodeLine, FailureDetail, Result, Trouble
from fairmark.submission.samples import patched, reference_submission
from fairmark.views.causes import by_cause
from fairmark.views.gradescope import results
from fairmark.views.public import for_student
from fairmark.views.terminal import Terminal
from fairmark.views.unexplained import unexplained_groups
from fairmark.views.wording import brief, message


def failed(name, target="f", points=1, trouble=None, setup=(), **fields):
    failure = FailureDetail(
        call=f"{target}({name!r})", got="0", expected="1", trouble=trouble, setup=[*setup]
    )
    about = {"id": name, "title": name, "target": target, "verdict": "raised" if trouble else "wrong"}
    return CheckResult(**about, score=0, max_score=points, failures=[failure], **fields)


def groups(*checks):
    return [[check.id for check in (cause.check, *cause.others)] for cause in by_cause(checks)]


def key_error(key, line=7):
    return Trouble("exception", f"raised KeyError: {key!r}", "KeyError", CodeLine("work.py", line, "d[k]"))


def test_one_exception_is_explained_once_in_each_view(capsys):
    checks = [failed(name, target=name, trouble=key_error(name)) for name in "abcdef"]
    result = Result(assignment="a", seed=0, score=0, max_score=6, checks=checks)
    Terminal([]).summary(result)
    outputs = [test["output"] for test in results(result, result, "hidden")["tests"]]
    assert capsys.readouterr().out.count("KeyError") == "".join(outputs).count("KeyError") == 1
    assert outputs[1:] == ['This fails for the same reason as "a: a"'] * 5


def test_different_causes_stay_apart_and_the_most_useful_is_first():
    assert groups(
        failed("no lead", points=9),
        failed("cheap", hint="A?"),
        failed("other function", target="g", points=0.5, hint="A?"),
        failed("dear", points=2, trouble=key_error("a")),
        failed("dear too", points=2, trouble=key_error("b")),
        failed("other line", points=3, trouble=key_error("a", line=8)),
    ) == [["dear", "dear too"], ["other line"], ["cheap"], ["other function"], ["no lead"]]


def test_a_check_joins_the_function_that_causes_it():
    assert groups(failed("outer", "g", cause="f"), failed("inner")) == [["inner", "outer"]]


def test_two_hints_are_each_given_once():
    both, first, second = failed("both", hint="A?\nB?"), failed("a", hint="A?"), failed("b", hint="B?")
    assert [cause.check.hint for cause in by_cause([first, both])] == ["A?\nB?"]
    assert [cause.check.hint for cause in by_cause([both, first, second])] == ["A?", "B?"]


def test_long_set_up_is_folded_until_it_is_asked_for(capsys):
    check = failed("x" * 900, setup=[f"step({n})" for n in range(9)])
    assert brief(check).startswith("# 7 lines of set-up, then:\nstep(7)\nstep(8)\n")
    assert len(brief(check)) < 300 < len(message(check))
    for whole in (False, True):
        Terminal([], whole=whole).summary(
            Result(assignment="a", seed=0, score=0, max_score=1, checks=[check])
        )
        shown = capsys.readouterr().out
        assert ("step(0)" in shown, "--whole" in shown) == (whole, not whole)


def test_programs_that_fail_alike_are_grouped_largest_first(toy_grader):
    programs = {
        "a": "x + 2",
        "b": "3 * x",
        "c": "x + x + x",
        "d": "x * 3.0",
        "hinted": "x * x",
        "right": "x + x",
    }
    solution = reference_submission(toy_grader.assignment)
    graded = {
        name: toy_grader.grade(
            patched(solution, f"def double(x): return {code}"), lambda c: c.target == "double"
        )
        for name, code in programs.items()
    }
    found = unexplained_groups(graded.items())
    assert [(group.students, len(group.check_ids)) for group in found] == [(["b", "c", "d"], 2), (["a"], 2)]
    assert found[0].example == "double(1) returned 3; expected 2."
    assert not any(check.behaviour for check in for_student(graded["b"]).checks)
