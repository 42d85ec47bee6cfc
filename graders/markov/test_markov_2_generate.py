"""`generate` is always given a correct model, and is judged by what it draws, never by one seeded text."""

from itertools import pairwise

from hypothesis import example, given
from hypothesis import strategies as st
from markov_common import FEW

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


def pet(number):
    """A statistic: the choice that a text made at this turn."""
    return lambda text: [word for word in words_in(text) if word != "my"][number - 1]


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
def test_proportions(student, seed):
    """Every entry in a word's list has the same chance, repeats included."""
    texts = draws(student.generate, pets("cat", "dog", "cat", "cat", made_up_word(seed)), "my", 2)
    expected = {"cat": 0.6, "dog": 0.2, made_up_word(seed): 0.2}
    expect_distribution(texts, expected, key=pet(1), what="the word after 'my'")


@check("generate", points=2, hidden=True)
def test_later_proportions(student):
    """The chances are still right later in the text, and for a longer list."""
    texts = draws(student.generate, pets("newt", *["fox"] * 6, "hen", "hen", "newt"), "my", 8)
    expect_distribution(texts, {"fox": 0.6, "hen": 0.2, "newt": 0.2}, key=pet(3), what="the sixth word")


@check("generate", points=2, hidden=True)
def test_independent_steps(student):
    """One draw does not depend on an earlier draw in the same text."""
    texts = draws(student.generate, pets("cat", "dog", "owl"), "my", 40)
    expect_independent(texts, steps=words_in, memory=1, what="the next word")


@check("generate", points=1, hidden=True)
def test_independent_calls(student):
    """One call does not depend on the call before it."""
    texts = draws(student.generate, pets("cat", "dog", "owl"), "my", 2)
    expect_independent(texts, key=pet(1), what="the second word")
