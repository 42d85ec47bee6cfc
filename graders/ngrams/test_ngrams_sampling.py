"""Random grams and sentences, judged by their distribution."""

import random
from itertools import pairwise

from hypothesis import example, given, settings
from hypothesis import strategies as st

from fairmark import check, draws, expect, expect_distribution, expect_independent, made_up_word, observe

A, B, C = ("a",), ("b",), ("c",)
START = ("start",)  # Nothing leads back to it, so a sentence's first gram shows whether it is the context.
few = settings(max_examples=10)


def model(b):
    return {START: {A: 2, b: 6}, A: {A: 2, b: 3}, b: {A: 8, b: 2}}


def loop(gram):
    return {START: {gram: 2}, gram: {gram: 2}}


def new(seed):
    return (made_up_word(seed),)


@st.composite
def chains(draw):
    """Grams of some size, each with one follower, and the counts. The last leads back to the second."""
    size = draw(st.integers(1, 3))
    words = draw(st.lists(st.sampled_from(["we", "can", "go", "on", "now", "I"]), min_size=2, unique=True))
    path = [*words, *words[1:] * size]
    grams = [tuple(path[start : start + size]) for start in range(len(words) + 1)]
    return {gram: {following: 2} for gram, following in pairwise(grams)}, grams[0]


def new_grams(sentence, context=START):
    assert isinstance(sentence, list), "Expected a list of grams."
    return sentence[1:] if sentence[:1] == [context] else sentence


@check("generate_gram", points=3)
@few
@given(chain=chains())
def test_follower(student, chain):
    """It returns a follower of the context, as a tuple, and leaves the counts as they were."""
    counts, context = chain
    call = observe(student.generate_gram, counts, context)
    expect(call.value, *counts[context])
    assert not call.changed, "The call changed counts."


@check("generate_gram", points=5)
def test_proportions(student, seed):
    """Followers are drawn in proportion to their counts."""
    counts = {A: {B: 2, C: 6, new(seed): 2}, B: {A: 9}, C: {A: 2}, new(seed): {A: 2}}
    expect_distribution(draws(student.generate_gram, counts, A), counts[A], what="the gram")


@check("generate_gram", points=5, hidden=True)
def test_other_proportions(student, seed):
    """The proportions are right for longer grams and other counts."""
    weights = random.Random(seed).sample([2, 3, 5, 12], 4)
    followers = {("we", word): count for word, count in zip(["go", "can", "do", "we"], weights, strict=True)}
    counts = {gram: {("so", "we"): 2} for gram in followers} | {("so", "we"): followers}
    expect_distribution(draws(student.generate_gram, counts, ("so", "we")), followers, what="the gram")


@check("generate_gram", points=3)
def test_independent_calls(student, seed):
    """Each call is a new draw."""
    expect_independent(draws(student.generate_gram, model(new(seed)), A), what="the gram")


@check("generate_sentence", points=3, needs="generate_gram")
@few
@given(chain=chains(), length=st.integers(3, 12))
def test_chain(student, chain, length):
    """Each gram is a follower of the one before."""
    counts, context = chain
    grams = new_grams(student.generate_sentence(counts, context, length), context)
    assert grams, "The sentence has no new gram."
    for before, gram in pairwise([context, *grams]):
        assert gram in list(counts[before]), f"{gram!r} cannot follow {before!r}."


@check("generate_sentence", points=3, needs="generate_gram")
@few
@given(length=st.integers(1, 40))
@example(length=1)
@example(length=2)
def test_length(student, seed, length):
    """The sentence has the length that was asked for."""
    sentence = student.generate_sentence(loop(new(seed)), START, length)
    readings = {length, length + len(sentence) - len(new_grams(sentence))}  # The context may count or not.
    expect(len(sentence), *sorted(readings), what="the number of grams")


@check("generate_sentence", points=1, needs="generate_gram")
def test_default_length(student, seed):
    """Without a length, the sentence is as long as with a length of 10."""
    counts = loop(new(seed))
    ten, default = student.generate_sentence(counts, START, 10), student.generate_sentence(counts, START)
    assert new_grams(default), "The sentence has no new gram."
    expect(len(default), len(ten), what="the number of grams")


@check("generate_sentence", points=4, needs="generate_gram", hidden=True)
def test_step_proportions(student):
    """Every step draws in proportion to the counts."""
    chances = {(A, A): 1 / 4 * 2 / 5, (A, B): 1 / 4 * 3 / 5, (B, A): 3 / 4 * 4 / 5, (B, B): 3 / 4 * 1 / 5}
    sentences = draws(student.generate_sentence, model(B), START, 4)
    expect_distribution(sentences, chances, key=lambda s: tuple(new_grams(s)[:2]), what="the opening")


@check("generate_sentence", points=3, needs="generate_gram")
def test_independent_steps(student, seed):
    """A gram depends only on the one before it."""
    expect_independent(
        draws(student.generate_sentence, model(new(seed)), START, 30), steps=new_grams, memory=1
    )
