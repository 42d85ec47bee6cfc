"""Small random programs are generated together with their meaning, which is worked out in fractions."""

import json
import operator
from collections import Counter
from fractions import Fraction
from itertools import permutations
from math import comb
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, Phase, assume, given, settings
from hypothesis import strategies as st

from fairmark.sandbox.inside.draws import Caller
from fairmark.sandbox.inside.steering import requests
from fairmark.sandbox.wire.decode import decode
from fairmark.sandbox.wire.tree import BadTree, Tree

HEADER = """
import math, random, secrets
import numpy as np
own, rng = random.Random(), np.random.default_rng()
def shuffled(items, shuffle):
    shuffle(items)
    return items
def f():
    x = y = 0
"""
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
COMPARISONS = {"<": operator.lt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}


class Piece(NamedTuple):
    """`meaning` gives the chance of each value, or for a statement of each next (x, y), from one (x, y)."""

    source: str
    meaning: object
    branches: int = 1


def then(chances, step):
    total = Counter()
    for value, chance in chances.items():
        for following, share in step(value).items():
            total[following] += chance * share
    return total


def shares(values):
    values = list(values)
    return {value: Fraction(count, len(values)) for value, count in Counter(values).items()}


@st.composite
def random_numbers(draw):
    n, weights = (
        draw(st.integers(1, 4)),
        draw(st.lists(st.integers(0, 5), min_size=1, max_size=3).filter(any)),
    )
    k, total, p = len(weights), sum(weights), Fraction(draw(st.integers(1, 9)), 10)
    even = [
        *(f"{source}.randrange({n})" for source in ("random", "own", "random.Random()")),
        f"random.randint(3, {n + 2}) - 3",
        f"random.choice(range({n}))",
        f"secrets.randbelow({n})",
        f"int(random.random() * {n})",
        f"math.floor(own.uniform(0, {n}))",
        f"int(rng.random() // {1 / n})",
        f"np.random.randint({n})",
        f"int(np.random.default_rng().choice({n}))",
        f"int(rng.integers({n}, size=1)[0])",
    ]
    weighted = [
        f"random.choices(range({k}), {weights})[0]",
        f"int(np.random.choice({k}, p=np.array({weights}) / {total}))",
        f"int(rng.multinomial(1, np.array({weights}) / {total}).argmax())",
    ]
    orders = [f"shuffled([0, 1, 2], {it}.shuffle)" for it in ("random", "np.random", "rng")]
    orders += ["random.sample(range(3), 3)", "rng.permutation(3).tolist()"]
    source, chances, branches = draw(
        st.sampled_from(
            [
                *((it, shares(range(n)), n) for it in even),
                *((it, shares(at for at in range(k) for _ in range(weights[at])), k) for it in weighted),
                *(
                    (f"{it}[1:].count(0)", shares(it[1:].count(0) for it in permutations(range(3))), 6)
                    for it in orders
                ),
                (f"random.randrange(7) % {n}", shares(at % n for at in range(7)), 7),
                (f"round(random.random() * {n})", shares((at + 1) // 2 for at in range(2 * n)), n + 1),
                ("random.getrandbits(2)", shares(range(4)), 4),
                (f"(1 - 2 * random.random() > {float(1 - 2 * p)})", {1: p, 0: 1 - p}, 2),
                (f"({float(p / 2)} < np.random.rand() <= {float(p)})", {1: p / 2, 0: 1 - p / 2}, 3),
                (f"(random.randrange(10**9) < {int(p * 10**9)})", {1: p, 0: 1 - p}, 2),
                (
                    f"rng.binomial({n}, {float(p)})",
                    {hits: comb(n, hits) * p**hits * (1 - p) ** (n - hits) for hits in range(n + 1)},
                    n + 1,
                ),
            ]
        )
    )
    return Piece(f"({source})", lambda state: chances, branches)


def combined(left, symbol, right):
    apply = (OPERATORS | COMPARISONS)[symbol]

    def meaning(state):
        return then(left.meaning(state), lambda a: then(right.meaning(state), lambda b: {apply(a, b): 1}))

    return Piece(f"(0 + ({left.source} {symbol} {right.source}))", meaning, left.branches * right.branches)


def assignment(at, value):
    def meaning(state):
        return then(value.meaning(state), lambda new: {(new, state[1]) if at == 0 else (state[0], new): 1})

    return Piece(f"{'xy'[at]} = {value.source}", meaning, value.branches)


def sequence(first, second):
    def meaning(state):
        return then(first.meaning(state), second.meaning)

    return Piece(f"{first.source}\n{second.source}", meaning, first.branches * second.branches)


def indented(piece):
    return "    " + piece.source.replace("\n", "\n    ")


def choice(test, yes, no):
    return Piece(
        f"if {test.source}:\n{indented(yes)}\nelse:\n{indented(no)}",
        lambda state: then(test.meaning(state), lambda value: (yes if value else no).meaning(state)),
        test.branches * max(yes.branches, no.branches),
    )


def twice(body):
    return sequence(body, body)._replace(source=f"for _ in range(2):\n{indented(body)}")


VARIABLES = st.sampled_from(
    [Piece("x", lambda state: {state[0]: 1}), Piece("y", lambda state: {state[1]: 1})]
)
ATOMS = random_numbers() | VARIABLES | st.integers(0, 3).map(lambda n: Piece(str(n), lambda state: {n: 1}))
VALUES = random_numbers() | st.builds(combined, ATOMS, st.sampled_from([*OPERATORS, *COMPARISONS]), ATOMS)
STATEMENTS = st.recursive(
    st.builds(assignment, st.integers(0, 1), VALUES),
    lambda inner: (
        st.builds(sequence, inner, inner) | st.builds(choice, VALUES, inner, inner) | inner.map(twice)
    ),
    max_leaves=4,
)


def received(value):
    return decode(json.dumps(value).encode(), None)


def computes_and_predicts(program):
    assume(program.branches <= 500)
    scope = {}
    exec(compile(f"{HEADER}{indented(program)}\n    return x, y", "program.py", "exec"), scope)
    caller = Caller(scope["f"], lambda: ((), {}), or_printed=False)
    nodes, results, errors = received(requests.walk(caller, True, 5000))
    tree, computed = Tree(nodes), Counter()
    for leaf, chance in tree.chances.items():
        computed[results.get(leaf)] += chance
    expected = program.meaning((0, 0))
    assert not errors
    assert all(abs(computed[value] - expected.get(value, 0)) < 1e-7 for value in {*computed, *expected})
    ordinary = received(requests.predictably(caller, list(tree.sources), 2, 1, 20, confirm=True))
    assert [results[leaf] for leaf in tree.predict(2, 20)] == ordinary


PROGRAMS = given(st.builds(sequence, STATEMENTS, STATEMENTS))
STEADY = settings(
    derandomize=True,
    database=None,
    phases=[Phase.generate],
    deadline=None,
    suppress_health_check=list(HealthCheck),
)


@pytest.mark.slow
@settings(STEADY, max_examples=60)
@PROGRAMS
def test_the_tree_has_the_programs_distribution_and_predicts_its_calls(program):
    computes_and_predicts(program)


@pytest.mark.long
@settings(STEADY, max_examples=2000)
@PROGRAMS
def test_many_more_programs(program):
    computes_and_predicts(program)


COIN = "Random", 1, "_randbelow", 2


@pytest.mark.parametrize(
    "nodes",
    [
        {"": (0, 1)},  # A cut before any draw.
        {"": COIN, ".": (0, 2)},
        {"": COIN, ".": (-1, 1)},
        {"": COIN, ".": (0, 1), ".<": (0, 1)},  # The same cut again would leave a side empty.
        {"": COIN, ".": (0, 0.5)},
        {"": ("Random", 1, "random", 2**60)},  # The real method never gives most of these.
        {"": ("Random", 1, "getrandbits", 3)},
        {"": ("Random", 0, "random", 2**53)},  # It would share its seed with the system's entropy.
        {"": ("Random", -1, "random", 2**53)},
        {"": ("Random", 1, "getstate", 2)},
        {"": ("Generator", 3, "integers", 2**64)},
        {"": ("Random", 1, "_randbelow", 0)},
        {"": "text"},
        {"": ()},
    ],
)
def test_a_tree_whose_chances_would_be_false_is_refused(nodes):
    with pytest.raises(BadTree):
        Tree(nodes)
