"""Coverage-guided fuzzing of the decoder of the sandbox's replies: `tox -e fuzz`."""

import sys
import tempfile
from collections import deque
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import atheris
import numpy as np
import pandas as pd
from scipy import sparse

with atheris.instrument_imports(include=["fairmark"]):
    from fairmark.sandbox.wire.compare import Comparison
    from fairmark.sandbox.wire.encode import Encoder
    from fairmark.sandbox.wire.kind import Garbled
    from fairmark.sandbox.wire.messages import Returned, pack, unpack
    from fairmark.sandbox.wire.show import show

GENUINE = [
    {(1, "a"): [2.5, {3}, frozenset([1j])], b"b": 2**70, "c": object()},
    {("a", "b"): [("c",), ("d",)]},
    np.eye(2),
    np.array([["a"], ["b"]]),
    sparse.eye(2),
    pd.DataFrame({"a": [1], "b": ["x"]}),
    pd.Series([1.5], name="n"),
    pd.DataFrame(
        {"a": pd.cut([1, 5], [0, 2, 9]), "b": pd.array([1, None])}, pd.period_range("2020", periods=2)
    ),
    pd.Series(pd.date_range("2020", periods=1, tz="Europe/Rome"), pd.MultiIndex.from_tuples([("a", 1)])),
    [np.ma.array([1], mask=[True]), np.zeros(1, [("a", "f8")]), np.dtype("f8"), np.datetime64(1, "ns")],
    [Decimal("0.1"), Fraction(1, 3), range(3), deque([1]), Path("a"), datetime(2020, 1, 1), pd.Timestamp(1)],
]


def examine(data: bytes) -> None:
    """Anything but a value or `Garbled` is a crash, as is taking too much time or memory."""
    with suppress(Garbled):
        value = unpack(data)[0]
        show(value)
        for expected in (np.eye(2), GENUINE[5], {"a": [1.0]}):
            Comparison(1e-9, 0).difference(value, expected)


with tempfile.TemporaryDirectory() as corpus:
    for number, value in enumerate(GENUINE):
        Path(corpus, str(number)).write_bytes(pack(Returned(Encoder(id).encode(value), "", 0.0)))
    options = ["-max_total_time=120", "-timeout=10", "-rss_limit_mb=1000"]
    atheris.Setup([sys.argv[0], corpus, *options, *sys.argv[1:]], examine)
    atheris.Fuzz()
