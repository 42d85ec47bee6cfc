"""Random grams and sentences, judged by their distribution."""

import random
from itertools import pairwise

from hypothesis import example, given, settings
from hypothesis import strategies as st

from fairmark import check, draws, expect, expect_distribution, expect_independent, made_up_word, observe

A, B, C = ("a",), ("b",), ("c",)
START = ("start",)  # Nothing leads back to it, so a sentence's first gram shows whether it is the context.
few = settings(max_examples=10)
several = settings(max_examples=6)  # Each of these cases tries every way that a sampler's choices can go.

# The counts of a gram's followers: a few small ones, or one that is rare.
WEIGHTS = st.one_of(
    st.lists(st.integers(2, 12), min_size=2, max_size=6).filter(lambda weights: len(set(weights)) > 1),
    st.integers(20, 200).map(lambda count: [count, 2]),
)
SAMPLED_WEIGHTS = [2, 7, 2]  # Code whose chances cannot be computed is sampled, on these alone.
FOLLOWERS = st.dictionaries(st.sampled_from([A, B, C]), st.integers(2, 4), min_size=1, max_size=2)
MODELS = st.fixed_dictionaries(dict.fromkeys([START, A, B, C], FOLLOWERS))


def model(b):
    """Large counts, so that code with a branch for each is sampled at once, which is quicker."""
    return {START: {A: 2, b: 6}, A: {A: 12, b: 18}, b: {A: 32, b: 8}}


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
    # Which word comes back in place of a gram is chance, so it is no evidence for a hint.
    expect(call.value, *counts[context], key=lambda gram: "a word" if isinstance(gram, str) else gram)
    assert not call.changed, "The call changed counts."


@check("generate_gram", points=5)
@several
@given(weights=WEIGHTS)
@example(weights=[2, 3])
@example(weights=SAMPLED_WEIGHTS)
def test_proportions(student, seed, weights):
    """Followers are drawn in proportion to their counts."""
    followers = dict(zip([B, A, new(seed), C, ("d",), ("e",)], weights, strict=False))  # A may follow itself.
    counts = {gram: {A: 9} for gram in followers} | {A: followers}
    grams = draws(student.generate_gram, counts, A)
    expect_distribution(grams, followers, what="the gram", exact_only=weights != SAMPLED_WEIGHTS)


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
@several
@given(counts=MODELS)
@example(counts={START: {A: 2, B: 3}, A: {A: 2}, B: {A: 2}})
@example(counts=model(B))
def test_step_proportions(student, counts):
    """Every step draws in proportion to the counts."""
    chances = {
        (first, second): weight * next_weight / sum(counts[first].values())
        for first, weight in counts[START].items()
        for second, next_weight in counts[first].items()
    }
    expect_distribution(
        draws(student.generate_sentence, counts, START, 3),
        chances,
        key=lambda sentence: tuple(new_grams(sentence)[:2]),
        what="the opening",
        exact_only=counts != model(B),
    )


@check("generate_sentence", points=3, needs="generate_gram")
def test_independent_steps(student, seed):
    """A gram depends only on the one before it."""
    expect_independent(
        draws(student.generate_sentence, model(new(seed)), START, 6), steps=new_grams, memory=1
    )
