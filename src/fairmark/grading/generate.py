"""Draws a check's inputs with Hypothesis, and shrinks them. Nothing here depends on the machine."""

import functools
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from fairmark.core.errors import GraderError
from fairmark.grading.collect import Check
from fairmark.sandbox.host.process import steady_pickle

SHRINK_CALLS = 80


def size(inputs: bytes) -> tuple[int, bytes]:
    return len(inputs), inputs


def generate(check: Check, seed: int) -> tuple[list[bytes], bool]:
    """The check's distinct inputs, smallest first, and whether its strategies have any more to give."""
    if check.test is check.body:
        return [steady_pickle({})], False
    drawn: list[bytes] = []
    _explore(check, seed, drawn.append, ("explicit", "generate"))
    most = check.test._hypothesis_internal_use_settings.max_examples
    return sorted(set(drawn), key=size), len(drawn) >= most


class _Fails(Exception):
    pass


def shrink(check: Check, seed: int, failing: bytes, fails: Callable[[bytes], bool]) -> bytes:
    """The smallest input that still `fails`, starting from a generated one, within a budget of calls."""
    known = {failing: True}
    reached = False

    def visit(inputs: bytes) -> None:
        nonlocal reached
        reached = reached or inputs == failing
        if reached and inputs not in known:
            if len(known) > SHRINK_CALLS:
                raise _Enough
            known[inputs] = fails(inputs)
        if known.get(inputs):
            raise _Fails

    with suppress(_Fails, _Enough):
        _explore(check, seed, visit, ("generate", "shrink"))
    return min((inputs for inputs, failed in known.items() if failed), key=size)


class _Enough(BaseException):
    pass


def _explore(check: Check, seed: int, visit: Callable[[bytes], object], phases: tuple[str, ...]) -> None:
    import hypothesis
    from hypothesis.strategies import DataObject

    _isolate_hypothesis()

    @functools.wraps(check.body)
    def capture(**arguments: Any) -> None:
        inputs = {name: value for name, value in arguments.items() if name not in check.wants}
        if any(isinstance(value, DataObject) for value in inputs.values()):
            raise _Refused("st.data() draws while the check runs, so its cases cannot be recorded.")
        try:
            data = steady_pickle(inputs)
        except Exception as error:
            raise _Refused(f"its inputs cannot be recorded ({error}). Draw plain values.") from None
        visit(data)

    test = hypothesis.seed(seed)(check.test)
    authors = test._hypothesis_internal_use_settings
    test._hypothesis_internal_use_settings = hypothesis.settings(
        max_examples=authors.max_examples,
        phases=[hypothesis.Phase[phase] for phase in phases],
        database=None,
        deadline=None,
        derandomize=False,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
        backend="hypothesis",
    )
    test.hypothesis.inner_test = capture
    try:
        with warnings.catch_warnings(action="ignore"):
            test(**dict.fromkeys(check.wants))
    except _Refused as refusal:
        raise GraderError(f"{check.place}: {refusal}") from None
    finally:
        test.hypothesis.inner_test = check.body
        test._hypothesis_internal_use_settings = authors


class _Refused(BaseException):
    pass


@functools.cache
def _isolate_hypothesis() -> None:
    from hypothesis.configuration import set_hypothesis_home_dir
    from hypothesis.internal.conjecture import providers
    from hypothesis.internal.constants_ast import Constants
    from platformdirs import user_cache_path

    set_hypothesis_home_dir(user_cache_path("fairmark") / "hypothesis")
    # Hypothesis mixes in constants from whatever modules are loaded, which would make the cases depend on
    # how fairmark is installed. It has no setting for that.
    nothing = Constants()
    providers._get_local_constants = lambda: nothing
