"""Each value equals itself after the trip out of a sandbox, and differs from a changed copy."""

import array
import datetime as dt
import json
import math
import sys
from collections import deque
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from fairmark.sandbox.wire.compare import Comparison
from fairmark.sandbox.wire.decode import decode
from fairmark.sandbox.wire.encode import Encoder
from fairmark.sandbox.wire.kind import Garbled
from fairmark.sandbox.wire.kinds import KINDS
from fairmark.sandbox.wire.show import show

NOON = dt.datetime(2020, 1, 1, 12)
ROME = ZoneInfo("Europe/Rome")
difference = Comparison(1e-9, 1e-12).difference


def encoded(value):
    return json.dumps(Encoder(lambda thing: pytest.fail(f"{thing!r} stayed behind")).encode(value))


def across(value):
    return decode(encoded(value).encode(), lambda number, kinds: None)


def zone(n):
    return dt.timezone(dt.timedelta(minutes=n))


def days(n, **options):
    return pd.date_range(NOON + dt.timedelta(n), periods=2, **options)


def bits(n):
    return [bool(n >> place & 1) for place in range(6)]


# Each makes, from different numbers between 1 and 50, values that differ in one respect.
LABELS = [
    lambda n: n / 7,
    lambda n: 10**30 + n,
    lambda n: complex(1, n),
    lambda n: f"w{n}",
    lambda n: bytes([n]),
    lambda n: frozenset([n / 7, "a"]),
    lambda n: Fraction(n, 7),
    lambda n: Decimal(n) / 7,
    lambda n: NOON.date() + dt.timedelta(n),
    lambda n: NOON.replace(microsecond=n),
    lambda n: NOON.replace(minute=n, tzinfo=ROME),
    lambda n: dt.time(1, n, tzinfo=zone(60)),
    lambda n: dt.timedelta(-1, n),
    zone,
    lambda n: Path("a", str(n)),
    lambda n: UUID(int=n),
    lambda n: range(1, 500, n),
    lambda n: np.float32(n / 8),
    lambda n: np.datetime64(n, "ns"),
    lambda n: np.timedelta64(n, "ns"),
    lambda n: np.dtype(f"U{n}"),
    lambda n: pd.Timestamp(n, tz=ROME),
    lambda n: pd.Timedelta(n),
    lambda n: pd.Period("2020Q1") + n,
    lambda n: pd.Interval(0, n / 7),
]
COLUMNS = [
    lambda n: np.array([10**15 + n, 2]),
    lambda n: np.array([n / 7, math.nan]),
    lambda n: np.array([f"w{n}", "a"]),
    lambda n: np.array([n, "NaT"], "M8[D]"),
    lambda n: np.array([n, "NaT"], "m8[ns]"),
    lambda n: pd.array([2**62 + n, None], "Int64"),
    lambda n: pd.array([*bits(n), None], "boolean"),
    lambda n: pd.array([f"w{n}", None], "string"),
    lambda n: pd.Categorical([f"w{n}", None]),
    lambda n: pd.Categorical(["a"], ["a", f"w{n}"], ordered=True),
    lambda n: pd.cut([0.5, 99], [0, n, 60]),
    lambda n: days(n, tz=ROME).array,
    lambda n: days(0, tz="UTC").tz_convert(zone(n)).array,
    lambda n: days(n).to_period("D").array,
    lambda n: days(n).date,
    lambda n: pd.interval_range(n, periods=2).array,
]
OTHERS = [
    lambda n: NOON.replace(tzinfo=dt.UTC).astimezone(zone(n)),
    lambda n: deque([1, n], 5),
    lambda n: slice(None, n),
    lambda n: array.array("i", [n]),
    lambda n: {n: 0}.keys(),
    lambda n: {0: [n]}.values(),
    lambda n: {0: [n]}.items(),
    lambda n: np.ma.array(np.arange(6.0), mask=bits(n)),
    lambda n: np.array([("a", [n, 2])], [("name", "U3"), ("at", "f8", 2)]),
    lambda n: np.zeros(1, [(f"w{n}", "i4")]),
    lambda n: sparse.csc_array([[0, n], [3, 0]]),
    lambda n: pd.Series(pd.arrays.SparseArray([0, n])),
    lambda n: pd.Series([1, 2], pd.MultiIndex.from_tuples([("a", n), ("b", None)])),
    lambda n: pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_tuples([("a", n), ("b", 0)])),
    lambda n: pd.CategoricalDtype([n]),
    lambda n: pd.PeriodDtype(f"{n}D"),
    lambda n: [pd.NA, pd.NaT, n],
]
IN_TABLES = [
    lambda column: column,
    pd.Series,
    pd.Index,
    lambda column: pd.Series(np.arange(len(column)), column),
    lambda column: pd.DataFrame({"a": 1, "b": column}),
    lambda column: pd.DataFrame({"a": 1}, column),
]
AS_LABELS = [
    lambda label: label,
    lambda label: {label, None},
    lambda label: {(label, 1): 0},
]
AROUND = [
    lambda value: [0, value],
    lambda value: (value,),
    lambda value: {"a": value},
    lambda value: deque([value]),
    lambda value: pd.Series({"a": [value]}),
]
MAKERS = [
    *OTHERS,
    *(lambda n, make=make, put=put: put(make(n)) for make in LABELS for put in AS_LABELS),
    *(lambda n, make=make, put=put: put(make(n)) for make in COLUMNS for put in IN_TABLES),
]


def assert_kept(value, changed):
    back = across(value)
    assert difference(back, value) is None
    assert difference(back, across(value)) is None
    assert difference(across(changed), back)
    assert difference(back, changed)
    assert " at 0x" not in show(back)


@pytest.mark.parametrize("make", MAKERS, ids=lambda make: type(make(3)).__name__)
def test_every_kind(make):
    value = make(3)
    assert_kept(value, make(4))
    if isinstance(value, pd.DataFrame):
        pd.testing.assert_frame_equal(across(value), value, check_freq=False)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.sampled_from(MAKERS),
    st.lists(st.sampled_from(AROUND), max_size=3),
    st.lists(st.integers(1, 50), min_size=2, max_size=2, unique=True),
)
def test_nested_values(make, wrappers, numbers):
    values = [make(n) for n in numbers]
    for wrap in wrappers:
        values = [wrap(value) for value in values]
    assert_kept(*values)


def test_every_kind_that_is_sent_is_generated():
    """But for PyTorch's, which is optional and has tests of its own."""
    sent = "".join(encoded(make(3)) for make in MAKERS)
    assert [kind.tag for kind in KINDS if kind.build and f'{{"{kind.tag}":' not in sent] == ["tensor"]


COUNTS = pd.Series(["cat", "cat", "dog", "owl"]).value_counts()


@pytest.mark.parametrize(
    ("got", "expected"),
    [
        (COUNTS[["cat", "owl", "dog"]], COUNTS),  # Ties may come in any order.
        (COUNTS.rename(None), COUNTS),
        ([1, 2], pd.Series([1, 2])),
        (COUNTS, np.array([2, 1, 1])),
        (pd.Series(days(0)).astype("M8[ns]"), pd.Series(days(0)).astype("M8[s]")),
        (np.array([1000], "m8[ns]"), np.array([1], "m8[us]")),
        (np.datetime64(NOON, "ns"), pd.Timestamp(NOON)),
        (list(days(0)), days(0).as_unit("ns").to_numpy()),
        (pd.Series([True, math.nan]), pd.Series([True, None], dtype="boolean")),
        (pd.Series(["a", None], dtype=object), pd.Series(["a", math.nan])),
        (pd.Series([1, None], dtype="Int64"), pd.Series([1, math.nan])),
        ({0.1 + 0.2}, {0.3}),
        ({0.1 + 0.2: 1}, {0.3: 1}),
        ({("a", n * 0.1): n for n in range(500)}, {("a", n / 10): n for n in reversed(range(500))}),
        (Fraction(1, 3), 1 / 3),
        (Decimal("0.1"), Fraction(1, 10)),
        ({"a": 1}.keys(), {"a"}),
    ],
    ids=lambda value: show(value, 20),
)
def test_equal(got, expected):
    assert difference(across(got), across(expected)) is None


@pytest.mark.parametrize(
    ("got", "expected", "says"),
    [
        (COUNTS.set_axis(["dog", "cat", "owl"]), COUNTS, "At .index[0]: got 'dog', expected 'cat'."),
        (COUNTS.replace(2, 3), COUNTS, "At .loc['cat']: got 3, expected 2"),
        (COUNTS[::-1], COUNTS, "At .index[0]"),
        ([2, 1, 1], COUNTS, "Got a list, expected a Series, with its labels."),
        ({0.3, 0.1 + 0.2}, {0.3}, "should not be there"),
        ({0.1 + 0.2: 2}, {0.3: 1}, "At [0.3]: got 2, expected 1."),
        ({0.31}, {0.3}, "The item 0.3 is missing."),
        (None, math.nan, "Got None"),
        (NOON.replace(tzinfo=dt.UTC), NOON, "tzinfo"),
        (range(2), [0, 1], "Got a range, expected a list."),
    ],
    ids=lambda value: show(value, 20),
)
def test_different(got, expected, says):
    assert says in str(difference(across(got), across(expected)))


def test_exact_numbers_stay_exact_and_mix_with_floats():
    assert across(Fraction(1, 3)) * 3 == 1
    assert Comparison(1e-9, 0).difference(across(Fraction(1, 10**400)), Fraction(2, 10**400))
    assert across(Decimal("0.1")) * 3 == Decimal("0.3")
    assert 1.0 - across(Decimal("0.25")) * 2 == 0.5


@pytest.mark.parametrize(
    "forgery",
    [
        {"range": [0, 10**15, 1]},
        {"decimal": ["1e999999999"]},
        {"fraction": [{"int": ["f" * 10**6]}, 3]},
        {"zone": ["../../etc/passwd"]},
        {"dtype": ["|V999999999"]},
        {"date": [{"handle": [0, ["A"]]}, 1, 1]},
        {"multi": [[json.loads(encoded(pd.Index([1])))], [json.loads(encoded(np.array([9])))], [None]]},
    ],
    ids=lambda forgery: next(iter(forgery)),
)
def test_dangerous_parts_are_refused(forgery):
    with pytest.raises(Garbled):
        decode(json.dumps(forgery).encode(), lambda number, kinds: object())


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.sampled_from(MAKERS), st.sampled_from(MAKERS), st.randoms(use_true_random=True))
def test_a_value_with_a_part_of_another_is_refused_or_harmless(make, other, random):
    def places(node):
        for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
            yield node, key
            yield from places(node[key])

    reply, donor = [json.loads(encoded(make(3)))], [json.loads(encoded(other(4))), -1, 2**62, ""]
    (node, key), (source, at) = random.choice(list(places(reply))), random.choice(list(places(donor)))
    node[key] = source[at]
    try:
        value = decode(json.dumps(reply).encode(), lambda number, kinds: None)
    except Garbled:
        return
    assert len(show(value)) < 500


def test_a_tensor_is_an_array_where_torch_is_not_loaded(monkeypatch):
    monkeypatch.delitem(sys.modules, "torch", raising=False)
    sent = json.dumps({"tensor": [[2, 1], json.loads(encoded(np.arange(2.0))), False, True, False, None]})
    assert decode(sent.encode(), None).tolist() == [[0], [1]]
    assert "torch" not in sys.modules
