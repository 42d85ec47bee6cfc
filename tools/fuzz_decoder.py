"""Coverage-guided fuzzing of the decoder of the sandbox's replies: `tox -e fuzz`."""

import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np
import pandas as pd
from scipy import sparse

with atheris.instrument_imports(include=["fairmark"]):
    from fairmark.grading.replies import read_reply
    from fairmark.sandbox.wire.compare import Comparison
    from fairmark.sandbox.wire.encode import Encoder
    from fairmark.sandbox.wire.kind import Garbled
    from fairmark.sandbox.wire.show import show

GENUINE = [
    {(1, "a"): [2.5, {3}, frozenset([1j])], b"b": 2**70, "c": object()},
    {("a", "b"): [("c",), ("d",)]},
    np.eye(2),
    np.array([["a"], ["b"]]),
    sparse.eye(2),
    pd.DataFrame({"a": [1], "b": ["x"]}),
    pd.Series([1.5], name="n"),
]


def examine(data: bytes) -> None:
    """Anything but a value or `Garbled` is a crash, as is taking too much time or memory."""
    with suppress(Garbled):
        value = read_reply(data).body
        show(value)
        for expected in (np.eye(2), GENUINE[5], {"a": [1.0]}):
            Comparison(1e-9, 0).difference(value, expected)


with tempfile.TemporaryDirectory() as corpus:
    for number, value in enumerate(GENUINE):
        Path(corpus, str(number)).write_text(json.dumps(["value", Encoder(id).encode(value), "", 0]))
    options = ["-max_total_time=120", "-timeout=10", "-rss_limit_mb=1000"]
    atheris.Setup([sys.argv[0], corpus, *options, *sys.argv[1:]], examine)
    atheris.Fuzz()
