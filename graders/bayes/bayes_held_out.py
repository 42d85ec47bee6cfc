"""The reviews that no student has seen, and the measure that is taken on them."""

import json
from functools import cache

HELD_OUT = "fixtures/bayes/held_out.json"
MARKS = "fixtures/bayes/marks.json"


@cache
def read(path):
    return json.loads(path.read_bytes())


def macro_f(truth, predicted):
    right = [true for true, guess in zip(truth, predicted, strict=True) if true == guess]
    return sum(right.count(c) / (truth.count(c) + predicted.count(c)) for c in ("positive", "negative"))
