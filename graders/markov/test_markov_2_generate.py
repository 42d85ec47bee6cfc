"""`generate` is always given a correct model, and is judged by what it draws, never by one seeded text."""

from collections import Counter
from itertools import pairwise

from hypothesis import example, given
from hypothesis import strategies as st
from markov_common import FEW, MODELS

from fairmark import (
    Failure,
    check,
    draws,
    expect,
    expect_distribution,
    expect_independent,
    made_up_word,
    observe,
)

RINGS = st.sampled_from([["a", "b"], ["x", "y", "z"], ["again-and-again"], ["The", "cat", "sat", "down."]])

# What may follow "my": itself too, any word more than once, and one word in very many.
WORDS = st.sampled_from(["my", "cat", "dog", "owl"])
LISTS = st.one_of(
    st.lists(WORDS, min_size=3, max_size=13).filter(lambda words: len(set(words)) > 1),
    st.integers(2, 120).map(lambda count: ["cat"] * count + ["owl"]),
)
START = "The"  # Nothing leads back to it.

# Code whose chances cannot be computed is sampled, on these two alone.
SAMPLED_LIST = ["cat", "cat", "my", "dog", "my", "my", "my", "owl"]
SAMPLED_MODEL = {START: ["old"], "old": ["red"], "red": ["and"], "and": ["sly"]} | {
    "sly": ["newt", *["fox"] * 6, "hen", "hen", "newt"],
    **{word: ["and"] for word in ("newt", "fox", "hen")},
}


def small_models(words):
    following = st.lists(st.sampled_from(words), min_size=1, max_size=3)
    return st.fixed_dictionaries(dict.fromkeys([START, *words], following))


def ring(words, seed):
    """A model with no choice in it: each word leads to the next. A made-up word stands for "y" and "cat"."""
    words = [made_up_word(seed) if word in ("y", "cat") else word for word in words]
    return {words[at]: [words[at + 1 - len(words)]] for at in range(len(words))}


def pets(*options):
    """A model whose only choice is what follows "my"."""
    return {"my": list(options)} | {option: ["my"] for option in options}


def words_in(text):
    """Returning a list costs one check, and not all of them."""
    assert isinstance(text, str | list), "It should return the text as a string."
    return text if isinstance(text, list) else text.split()


def generated(student, model, first, count):
    """The words of one text. Printing it instead does not cost these checks either."""
    call = observe(student.generate, model, first, count)
    return words_in(call.printed if call.value is None and call.printed else call.value)


def texts(student, model, first, count):
    return draws(student.generate, model, first, count).or_printed()


def second(text):
    return words_in(text)[1]


def first_pet(text):
    return [word for word in words_in(text) if word != "my"][0]  # noqa: RUF015 - too few is an IndexError.


def path_chances(model, path, steps):
    """The chance of each way to go on from the path's last word. The path's first word is left out."""
    if len(path) > steps:
        return {" ".join(path[1:]): 1}
    options = model[path[-1]]
    return {
        way: chance * count / len(options)
        for word, count in Counter(options).items()
        for way, chance in path_chances(model, [*path, word], steps).items()
    }


@check("generate", points=3)
@FEW
@given(words=RINGS, count=st.integers(2, 6))
def test_returns_a_string(student, seed, words, count):
    """The text is returned, as one string."""
    text = student.generate(ring(words, seed), words[0], count)
    assert text is not None, f"It should return the {count} words."
    assert isinstance(text, str), f"It should return the {count} words as one string."
    assert text.strip(), "The string is empty."


@check("generate", points=4)
@FEW
@given(words=RINGS, count=st.integers(1, 40))
@example(words=["a", "b"], count=1)
def test_length(student, seed, words, count):
    """The text has exactly numWords words."""
    expect(len(generated(student, ring(words, seed), words[0], count)), count, what="the number of words")


@check("generate", points=3)
@FEW
@given(words=RINGS, count=st.integers(1, 6))
def test_first_word(student, seed, words, count):
    """The text starts with firstWord."""
    expect(generated(student, ring(words, seed), words[-1], count)[0], words[-1], what="the first word")


@check("generate", points=3)
@FEW
@given(words=RINGS, count=st.integers(3, 20))
def test_chain(student, seed, words, count):
    """Each word comes from the list of the word before it."""
    model = ring(words, seed)
    text = generated(student, model, words[0], count)
    assert len(text) > 1, "No word comes after the first."
    for word, following in pairwise(text):
        if following not in model.get(word, ()):
            # Which step goes astray may be chance, so it is no evidence for a hint.
            raise Failure(f"{following!r} comes after {word!r}, but is not in its list.", evidence="astray")


@check("generate", points=2)
@given(count=st.integers(30, 35))
def test_variety(student, seed, count):
    """The words are random, and each call gives a new text."""
    # A correct program fails either assertion with a chance under 1e-15.
    words = ["a", "b", "c", made_up_word(seed)]
    model = {word: list(words) for word in words}
    first = generated(student, model, "a", count)
    assert len(set(pairwise(first))) > len(set(first)), "Each word was followed by the same one every time."
    assert generated(student, model, "a", count) != first, f"Both calls gave the same {count} words."


@check("generate", points=5)
@MODELS
@given(options=LISTS)
@example(options=["my", "my", "cat"])
@example(options=SAMPLED_LIST)
def test_proportions(student, seed, options):
    """Every entry in a word's list has the same chance, repeats included."""
    exact_only = options != SAMPLED_LIST
    options = [made_up_word(seed) if word == "owl" else word for word in options]
    # Every word has the same list, so a text that is a word out costs nothing here.
    model = {word: list(options) for word in ["my", *options]}
    sample = texts(student, model, "my", 2)
    expect_distribution(sample, Counter(options), key=second, what="the second word", exact_only=exact_only)


@check("generate", points=2, hidden=True)
@MODELS
@given(model=small_models(["ox", "hen", "newt"]), steps=st.integers(2, 3))
@example(model={START: ["ox"], "ox": ["ox", "ox", "hen"], "hen": ["ox"]}, steps=3)
@example(model=SAMPLED_MODEL, steps=5)
def test_later_proportions(student, model, steps):
    """The chances are still right later in the text."""
    expect_distribution(
        texts(student, model, START, steps + 1),
        path_chances(model, [START], steps),
        key=lambda text: " ".join([word for word in words_in(text) if word != START][:steps]),
        what=f"the text after {START!r}",
        exact_only=model != SAMPLED_MODEL,
    )


@check("generate", points=2, hidden=True)
def test_independent_steps(student):
    """One draw does not depend on an earlier draw in the same text."""
    sample = texts(student, pets("cat", "dog", "owl"), "my", 8)
    expect_independent(sample, steps=words_in, memory=1, what="the next word")


@check("generate", points=1, hidden=True)
def test_independent_calls(student):
    """One call does not depend on the call before it."""
    sample = texts(student, pets("cat", "dog", "owl"), "my", 2)
    expect_independent(sample, key=first_pet, what="the second word")
