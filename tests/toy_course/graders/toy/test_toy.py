import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairmark import check, draws, expect, expect_distribution

texts = st.lists(st.sampled_from(["a", "b", "The", "cat"]), max_size=8).map(" ".join)


@check("double", points=2)
@settings(max_examples=20)
@given(x=st.integers(-99, 99))
def test_double(student, reference, x):
    """A number is doubled."""
    expect(student.double(x), reference.double(x))


@check("double", points=1, hidden=True)
def test_double_large(student, reference):
    """A large number is doubled."""
    expect(student.double(987_654_321), reference.double(987_654_321))


@check("countWords", points=3)
@settings(max_examples=20)
@given(text=texts)
def test_counts(student, reference, text):
    """Each word is counted."""
    expect(student.countWords(text), reference.countWords(text))


@check("quadruple", points=2, needs="double")
def test_quadruple(student, seed):
    """A number is quadrupled."""
    assert student.quadruple(3) == pytest.approx(12)
    x = 4 + seed % 100_000
    assert student.quadruple(x) == pytest.approx(4 * x)


@check("flip", points=2)
def test_flip(student, seed):
    """Heads come with probability p."""
    expect_distribution(draws(student.flip, 0.75), {"H": 0.75, "T": 0.25})
    p = (10_000 + seed % 20_000) / 100_000
    expect_distribution(draws(student.flip, p), {"H": p, "T": 1 - p})


@check("essay.txt", points=2, manual=True)
def test_essay():
    """The essay explains the code."""
