from hypothesis import example, given, settings
from hypothesis import strategies as st

from fairmark import check, expect

CLASSES = ("positive", "negative")
MEASURES = ("precision", "recall", "f")
HITS = [(label, label) for label in CLASSES]  # With these, no denominator is zero.


def outcomes(*always, answers=(*CLASSES, "neutral")):
    """(truth, predicted), as two lists that hold at least the pairs in `always`."""
    pairs = st.lists(st.tuples(st.sampled_from(CLASSES), st.sampled_from(answers)), max_size=12)
    shuffled = pairs.flatmap(lambda more: st.permutations([*always, *more]))
    return shuffled.map(lambda pairs: ([true for true, _ in pairs], [guess for _, guess in pairs]))


def only(*measures, read=lambda value: value):
    return lambda result: {label: {name: read(result[label][name]) for name in measures} for label in CLASSES}


@check("evaluate", points=4)
@settings(max_examples=40)
@given(lists=outcomes(*HITS))
def test_precision_and_recall(student, reference, lists):
    """Each class has its precision and its recall; a neutral answer is a miss."""
    expect(student.evaluate(*lists), reference.evaluate(*lists), key=only("precision", "recall"))


@check("evaluate", points=2)
@settings(max_examples=40)
@given(lists=outcomes(*HITS, answers=CLASSES))
def test_f(student, reference, lists):
    """F is the harmonic mean of precision and recall."""
    expect(student.evaluate(*lists), reference.evaluate(*lists), key=only("f"))


@check("evaluate", points=2)
@settings(max_examples=40)
@given(lists=outcomes())
@example(lists=([], []))
@example(lists=(["positive", "negative"], ["negative", "positive"]))
def test_zero_denominators(student, reference, lists):
    """A measure whose denominator is zero is 0."""
    expect(student.evaluate(*lists), reference.evaluate(*lists), key=only(*MEASURES, read=lambda x: x == 0))
