"""What a check does to an object or a generator reaches the sandbox, and long draws come back whole."""

import pickle
import random

import numpy as np
import pytest

from fairmark.core.errors import GraderError
from fairmark.runtime.case import Case, Replay
from fairmark.runtime.recorded import Recorded
from fairmark.sandbox.host.process import Budget, pickled_call
from fairmark.sandbox.inside import draws, operations


def body(*lines):
    return "@check('f', points=1, seconds=60)\ndef test_f(student, reference):\n    'It works.'\n    " + (
        "\n    ".join(lines)
    )


NET = """
    from collections import Counter, deque
    import numpy as np
    import pandas as pd

    class Net:
        def __init__(self):
            self.learning_rate, self.params = 0.0, {"W": np.zeros((2, 2)), "b": 0}
            self.layers, self.seen, self.queue = [Counter("aa"), [1]], {1}, deque([1], 2)
            self.table = pd.DataFrame({"a": [1]})
        def step(self):
            self.params["b"] += 1
            self.layers.append("step")
        def read(self, text): return eval(text, vars(self).copy())
        def __len__(self): return len(self.layers)
        def __getitem__(self, at): return self.layers[at]
        def __setitem__(self, at, layer): self.layers[at] = layer
        def __delitem__(self, at): del self.layers[at]
    def f(net): net.params["W"][0, 0] = 1
    def g(net): return net.params
"""


def test_changes_reach_the_object(course):
    steps = [
        ("net.learningRate = 0.7", "learning_rate", "0.7"),
        ("net._secret = 3", "_secret", "3"),
        ("del net.learning_rate", "'learning_rate' in globals()", "False"),
        ("net.params['W'][0, 1] += 2", "params['W'].sum()", "2"),
        ("net.params['V'] = [1]", "params['V']", "[1]"),
        ("old = net.params; net.step(); del old['V']", "[params['b'], 'V' in params]", "[1, False]"),
        ("net.layers.reverse()", "layers[2].most_common()", "[('a', 2)]"),
        ("old = net.layers; net.step(); old.append(5)", "layers[-2:]", "['step', 5]"),
        ("net[1].append(2)", "layers[1]", "[1, 2]"),
        ("net[0] = 9; del net[1]", "layers[:2]", "[9, {'a': 2}]"),
        (
            "net.seen.add(2); net.queue.extend([2, 3])",
            "[seen, [*queue], queue.maxlen]",
            "[{1, 2}, [2, 3], 2]",
        ),
        ("net.table['b'] = 4", "table.b.sum()", "4"),
        ("net.w = w = [1]; w.append(2)", "w", "[1, 2]"),
    ]
    lines = [f"{step}; expect(net.read({text!r}), {value})" for step, text, value in steps]
    uses = "expect([len(net), 9 in net, list(net)], [4, True, [9, {'a': 2}, 'step', 5]])"
    observed = "assert observe(student.f, net).changed and not observe(student.g, net).changed"
    result = course(NET, body("net = student.Net()", *lines, uses, observed))()
    assert result.checks[0].verdict == "passed", result.checks[0].message


def test_a_program_that_ignores_an_attribute_fails(course):
    solution = "class Net:\n    reg = 0\n    def loss(self, w): return w + self.reg\ndef f(): pass"
    lines = "a, b = student.Net(), reference.Net()", "a.reg = b.reg = 0.5", "expect(a.loss(2), b.loss(2))"
    grade = course(solution, body(*lines))
    assert grade().score == 1
    assert grade("class Net:\n    def loss(self, w): return w").checks[0].message == (
        "net = Net()\nnet.reg = 0.5\nnet.loss(2) returned 2; expected 2.5."
    )


def test_setting_a_global_is_refused(course):
    (check,) = course("def f(): pass", body("student.LIMIT = 3"))().checks
    assert check.verdict == "grader_error"


@pytest.mark.parametrize("make", ["np.random.default_rng(0)", "np.random.RandomState(0)", "random.Random(0)"])
def test_a_generator_moves_on(course, make):
    checks = body(
        f"import random, numpy as np; rng, twin = {make}, {make}",
        "for _ in range(3): expect(student.g({'rng': rng}), twin.random())",
        f"expect(reference.g({{'rng': rng}}), {make}.random())",
        "expect_distribution(draws(student.f, rng), draws(reference.f, rng), shift=0.2)",
    )
    grade = course("def f(rng): return int(rng.random() < 0.5)\ndef g(it): return it['rng'].random()", checks)
    assert grade("def f(rng): return int(rng.random() > 0.5)").score == 1
    assert [grade(f"def f(rng): return {n}").score for n in (0, 1)] == [0, 0]


@pytest.mark.slow
def test_long_draws_come_in_several_replies(course):
    checks = body("expect([len(text) for text in draws(student.f).take(400)], [100_000] * 400)")
    assert course("def f(): return 'x' * 100_000", checks)().score == 1


def test_no_draw_is_dropped_or_overwritten(monkeypatch):
    monkeypatch.setattr(draws, "ROOM", 200)
    numbers, same = iter(range(1000)), []

    def reused():
        same[:] = [next(numbers)]
        return same

    def uneven():
        return [number := next(numbers)] * (1 + 90 * (number % 7 == 6))

    for function, first in ((reused, 0), (uneven, 60)):
        taken = []
        while len(taken) < 60:
            chunks = draws.repeat(function, 60 - len(taken), bool(taken))
            taken += [value[0] for chunk in chunks for value in chunk]
        assert taken == list(range(first, first + 60))


class Answering:
    def exchange(self, message, needs, case):
        return b"answer"


WIDE = np.linspace(0, 1, 1000)


@pytest.mark.parametrize(
    ("recorded", "close", "other"),
    [
        (0.3, 0.1 + 0.2, 0.3001),
        (["a", 0.3], ["a", 0.1 + 0.2], ["b", 0.3]),
        ([1, 0.3], [1, 0.1 + 0.2], [2, 0.3]),
        (WIDE, WIDE * (1 + 1e-14), WIDE[::-1].copy()),
        ([random.Random(1), 0.3], [random.Random(1), 0.1 + 0.2], [random.Random(2), 0.3]),
    ],
    ids=range(5),
)
def test_a_kit_replays_only_within_rounding(recorded, close, other):
    def ask(live, tape, argument):
        case = Case((), Budget(1), Replay(tape), frozenset(), "", "")
        message = pickled_call(operations.call, pickle.loads, (argument,), {})
        return Recorded(live, {}).exchange(message, [], case), case.replay.new_tape

    _, tape = ask(Answering(), [], recorded)
    assert ask(None, tape, close)[0] == b"answer"
    with pytest.raises(GraderError, match="no answer"):
        ask(None, tape, other)


def test_a_call_that_the_check_went_past_does_not_cut_the_message_short(course):
    lines = "try: student.g()", "except Failure: pass", "assert student.f() == 1, 'It is not 1.'"
    grade = course("def f(): return 1\ndef g(): pass", body(*lines))
    message = grade("def f(): return 2\ndef g(): 1 / 0").checks[0].message
    assert message.endswith("f() returned 2.\nIt is not 1.")
