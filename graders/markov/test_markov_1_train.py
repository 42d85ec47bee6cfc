"""Each check looks at one property of the model, so that a missing wrap-around, say, fails only one."""

import ast
import random
from contextlib import suppress

from hypothesis import example, given
from hypothesis import strategies as st
from markov_common import FEW, shares

from fairmark import check, expect, observe, part

WORDS = ["a", "b", "cat", "dog", "sat", "upon", "the", "window"]
STYLED = ["a", "A", "cat", "Cat", "cat,", "CAT!", "don't", '"Go"', "well-fed", "--", "café", "3.5"]
SPACES = [" ", "  ", "\n", "\t", " \n\n"]


def texts(words=WORDS, min_size=1, unique=False):
    """Texts whose last word occurs nowhere else, so that the wrap-around touches no other word."""
    return st.lists(st.sampled_from(words), min_size=min_size, max_size=12, unique=unique).map(
        lambda w: " ".join([*w, "end"])
    )


def followers(words):
    """A view of a model: which words follow each of these, however often."""
    return lambda model: {word: set(model.get(word, ())) for word in words}


def learnt(student, text):
    """The model. Printing it, and not returning it, costs only the first check."""
    model = student.train(text)
    if model is None:
        # The last line, less any wrapping such as "defaultdict(<class 'list'>, ...)".
        line = observe(student.train, text).printed.strip().rpartition("\n")[2]
        with suppress(SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
            return ast.literal_eval(line[line.find("{") : line.rfind("}") + 1][:100_000])
    return model


def inner(text):
    return text.split()[:-1]


@check("train", points=2)
@FEW
@given(text=texts())
def test_shape(student, text):
    """The model is a dict from the text's words to lists."""
    model = student.train(text)
    assert isinstance(model, dict), "The model should be a dict."
    assert model, "The model is empty."
    strays = [key for key in model if key not in text.split()]
    assert not strays, f"The key {strays[0]!r} is not a word of {text!r}."
    assert all(isinstance(value, list) for value in model.values()), "Each value should be a list of words."


@check("train", points=4)
@FEW
@given(text=texts())
def test_successors(student, reference, text):
    """Every word maps to the words that follow it."""
    expect(learnt(student, text), reference.train(text), key=followers(inner(text)))


@check("train", points=3)
@FEW
@given(text=texts(WORDS[:3], min_size=7))
@example(text="a b a b a end")
def test_repeats(student, reference, text):
    """A word that follows twice as often is listed twice as often."""
    expect(learnt(student, text), reference.train(text), key=lambda m: shares({w: m[w] for w in inner(text)}))


@check("train", points=4)
@FEW
@given(words=st.lists(st.sampled_from(WORDS[:4]), min_size=2, max_size=10))
@example(words=["a", "b"])
@example(words=["a", "b", "a", "b", "cat", "b"])
@example(words=["window"])
def test_wrap(student, reference, words):
    """The text wraps round: its first word follows its last."""
    model, expected, last = learnt(student, " ".join(words)), reference.train(" ".join(words)), words[-1]
    expect(model, expected, key=followers([last]))
    # The pair that wraps round counts like any other. That can be seen only if both rules are kept elsewhere.
    probe = learnt(student, "x y x y z")
    if probe.get("z") and len(probe["x"]) > 1:
        with part(2, "That pair is listed even if it is a repeat"):  # Less than dropping all repeats costs.
            expect(model, expected, key=lambda m: shares({last: m[last]}))


@check("train", points=3)
@FEW
@given(text=texts(STYLED, min_size=2, unique=True))
def test_spelling(student, reference, text):
    """Words keep their capitals and punctuation."""
    expect(learnt(student, text), reference.train(text), key=followers(inner(text)))


@check("train", points=1)
@FEW
@given(spaces=st.lists(st.sampled_from(SPACES), min_size=1, max_size=len(WORDS)))
def test_white_space(student, reference, spaces):
    """Line breaks, tabs and runs of spaces all separate words."""
    text = "".join(word + space for word, space in zip(WORDS, spaces, strict=False)) + "end"
    expect(learnt(student, text), reference.train(text), key=followers(inner(text)))


@check("train", points=1)
@FEW
@given(text=texts())
def test_second_call(student, text):
    """Each call starts a new model."""
    learnt(student, "one two one")
    model = learnt(student, text)
    assert "one" not in model, "The second model holds words of the first text."
    assert model, "The second model is empty."


@check("train", points=2, hidden=True)
def test_long_text(student, reference, seed):
    """A text of hundreds of words is learnt from start to end."""
    rng = random.Random(seed)
    vocabulary = ["".join(rng.choices("abcdefgh", k=rng.randint(1, 12))) for _ in range(150)]
    text = " ".join([*rng.choices(vocabulary, k=600), "end"])
    expect(learnt(student, text), reference.train(text), key=followers(inner(text)))
