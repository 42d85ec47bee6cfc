import json
import random
import re
from itertools import product
from numbers import Real
from string import ascii_letters, ascii_lowercase, digits

from hypothesis import example, given
from hypothesis import strategies as st
from markov_common import FEW, shares
from markov_reviews import BLAME, HELD_OUT, PRAISE, THINGS, rated, relative_error, training_rows

from fairmark import (
    Split,
    check,
    draws,
    expect,
    expect_distribution,
    expect_score,
    fresh,
    leaderboard,
    made_up_word,
    names_used,
)

SENTENCE_ENDS = ["go.", "Go!", "on?", "well..."]
SENTENCE_WORDS = st.lists(st.sampled_from(["we", "We", "go", "on,", "3.5", *SENTENCE_ENDS]), max_size=12)
CHARACTERS = st.text("abA .\n", min_size=1, max_size=12)
FEATURES = ["film", "the", "The", "NOT", "Plot", "wOuLd", "I", "is", "this", "!", "theme", "hero"]


def bag(words):
    return dict.fromkeys(words, True)


@check("trainSentences", points=1, extra=True, needs=["train"])
@FEW
@given(words=SENTENCE_WORDS, last=st.sampled_from(SENTENCE_ENDS))
def test_train_sentences(student, reference, words, last):
    """'$' follows each sentence's last word, and each first word follows '$'."""
    text = " ".join([*words, last])
    expect(student.trainSentences(text), reference.trainSentences(text), key=shares)


@check("generateSentences", points=0.5, extra=True, needs=["generate"])
@FEW
@given(count=st.integers(1, 25))
def test_generate_sentences(student, seed, count):
    """The text follows the model from '$', which is neither shown nor counted."""
    we = made_up_word(seed)
    model = {"$": ['"Off"'], '"Off"': [we], we: ["go."], "go.": ["$"]}
    expected = " ".join((['"Off"', we, "go."] * 9)[:count])
    expect(student.generateSentences(model, count), expected, key=str.split)


@check("generateSentences", points=0.5, extra=True, needs=["generate"])
def test_sentence_proportions(student, seed):
    """Words are drawn in proportion, at the start of a sentence and within it."""
    do = made_up_word(seed)
    model = {"$": ["We", "Go!", "We", "We"], "We": ["go.", do], do: ["go."], "go.": ["$"], "Go!": ["$"]}
    expected = {"We go.": 3 / 8, f"We {do}": 3 / 8, "Go! We": 3 / 16, "Go! Go!": 1 / 16}
    expect_distribution(
        draws(student.generateSentences, model, 2), expected, key=lambda s: " ".join(s.split())
    )


@check("trainCharacters", points=1, extra=True)
@FEW
@given(text=CHARACTERS, order=st.integers(1, 4))
def test_train_characters(student, reference, text, order):
    """Each run of characters maps to the characters that follow it, wrapping round."""
    order = min(order, len(text))
    expect(student.trainCharacters(text, order), reference.trainCharacters(text, order), key=shares)


@check("generateCharacters", points=0.5, extra=True)
@FEW
@given(order=st.integers(1, 4), more=st.integers(0, 20))
def test_generate_characters(student, reference, seed, order, more):
    """The text follows the model from start, and has exactly length characters."""
    letters = "".join(random.Random(seed).sample(ascii_lowercase.replace("h", ""), 4))
    text = f"Oh, {letters}!"  # No character comes twice, so there is never a choice.
    arguments = reference.trainCharacters(text, order), text[4 : 4 + order], order + more
    expect(student.generateCharacters(*arguments), reference.generateCharacters(*arguments))


@check("generateCharacters", points=0.5, extra=True)
def test_character_proportions(student, seed):
    """Characters are drawn in proportion, each from the run just before it."""
    a, b, c = random.Random(seed).sample(ascii_letters + digits, 3)
    model = {a + a: [a, a, a, b], a + b: [a], b + a: [a, c], a + c: [a], c + a: [a]}
    expected = {b + a + a + a: 3 / 8, b + a + a + b: 1 / 8, b + a + c + a: 1 / 2}
    expect_distribution(draws(student.generateCharacters, model, b + a, 4), expected)


@check("removeStopWords", points=1, extra=True)
@FEW
@given(words=st.lists(st.sampled_from(FEATURES), unique=True))
def test_stop_words(student, reference, words):
    """Stop words go, however they are capitalised, and everything else stays."""
    expect(student.removeStopWords(bag(words)), reference.removeStopWords(bag(words)))


@check("removeStopWords", points=1, extra=True, hidden=True)
def test_every_stop_word(student, course):
    """Every one of NLTK's stop words goes."""
    stop_words = (course / "data/nltk_data/corpora/stopwords/english").read_text(encoding="utf-8").split()
    expect(student.removeStopWords(bag([*stop_words, *THINGS])), bag(THINGS))


# Each classifier is the odd one out on one of the first three PROBES. The answers are the same for a binary
# tree and for 5, 10 or 100 rounds of maxent by either algorithm, so a harmless setting costs nothing.
LESSONS = {
    "pos": ["long", "plot", "fun plot", "dull plot", "dull plot"],
    "neg": ["dull plot", "fun dull", "dull long", "fun dull plot"],
}
PROBES = ["fun", "fun long plot", "dull long plot", "plot", "dull"]


@check("compareClassifiers", points=2, extra=True)
@given(more=st.sampled_from([0, 8]))
def test_compare_classifiers(student, reference, seed, more):
    """Each of the three accuracies is its own classifier's, on the test pairs."""
    training = [[bag(text.split()), label] for label, texts in LESSONS.items() for text in texts]
    rows = [(PROBES[0], "pos"), (PROBES[0], "pos"), (PROBES[1], "pos")]
    rows += random.Random(seed).choices(list(product(PROBES, LESSONS)), k=more)
    test = [[bag(text.split()), label] for text, label in rows]
    expect(student.compareClassifiers(training, test), reference.compareClassifiers(training, test))


def predicted(student, texts, ratings, unseen):
    guesses = list(student.predictRatings(texts, ratings, unseen))
    expect(len(guesses), len(unseen), what="the number of predictions")
    assert all(isinstance(guess, Real) for guess in guesses), "Each prediction should be one number."
    return guesses


@check("predictRatings", points=0.5, extra=True)
def test_predicts_from_words(student, seed):
    """There is a rating for each test text, and praise gets a higher one than blame."""
    texts = [f"{word} {thing}" for thing in THINGS * 2 for word in (*PRAISE[:2], *BLAME[:2])]
    words = random.Random(seed).sample([PRAISE[0], BLAME[0]] * 4, 8)
    guesses = predicted(student, texts, [4, 3, 0, 1] * 10, [f"{word} {made_up_word(seed)}" for word in words])
    good, bad = (
        [g for g, word in zip(guesses, words, strict=True) if word in kind] for kind in (PRAISE, BLAME)
    )
    assert min(good) > max(bad), "Praise should get a higher rating than blame."


@check("predictRatings", points=1.5, extra=True, hidden=True, seconds=60)
def test_beats_the_mean(student, course, seed):
    """On unseen reviews, the predictions beat guessing the mean."""
    reviews = Split(*training_rows(course), *rated(course / HELD_OUT))
    mark = json.loads((course / "fixtures/markov/marks.json").read_text(encoding="utf-8"))["relative_error"]
    error = relative_error(predicted(student, *reviews[:3]), reviews.test_labels)
    if error > mark:
        leaderboard("rating error removed", 1 - error)
    expect_score(error, what="the mean squared error over that of the mean", at_most=mark)

    def measure(split):
        return 1 - relative_error(predicted(fresh(student), *split[:3]), split.test_labels)

    # The two figures are measured in docs/held-out.md.
    leaderboard("rating error removed", reviews.learnt(1 - error, measure, seed, allowance=0.2, ceiling=0.55))


BAGS = st.lists(st.sampled_from("abcdef"), min_size=1, unique=True).map(sorted).map(bag)
PAIRS = st.lists(st.tuples(BAGS, st.sampled_from(["pos", "neg"])).map(list), min_size=1, max_size=8)
LIBRARY_HELP = re.compile(r"KNeighbors\w+|NearestNeighbors|pairwise_distances|jaccard_score|[cp]dist")


def neighbours_vote(student, training, features, k):
    label = student.knnClassify(training, features, k)
    borrowed = sorted(filter(LIBRARY_HELP.fullmatch, names_used(student.knnClassify)))
    assert not borrowed, f"It uses {borrowed[0]}. Write this one by hand."
    return label


@check("knnClassify", points=1, extra=True)
@FEW
@given(training=PAIRS, features=BAGS, k=st.sampled_from([1, 3, 5]))
@example(training=[[bag("abcdef"), "neg"], [bag("a"), "pos"]], features=bag("ab"), k=1)
@example(training=[[bag("a"), "neg"], [bag("abcde"), "pos"]], features=bag("ab"), k=1)
@example(training=[[bag("c"), "neg"], [bag("abde"), "pos"]], features=bag("a"), k=1)
def test_nearest(student, reference, training, features, k):
    """The label is that of most of the k nearest bags, by Jaccard distance."""
    k = k if k <= len(training) else 1
    # The reference breaks ties by position, so with each label first in turn it gives every right answer.
    orders = (sorted(training, key=lambda pair: pair[1], reverse=flip) for flip in (False, True))
    expect(
        neighbours_vote(student, training, features, k),
        *(reference.knnClassify(o, features, k) for o in orders),
    )


@check("knnClassify", points=1, extra=True, hidden=True)
@FEW
@given(
    labels=st.permutations(["pos", "neg", "so-so"]),
    near=st.permutations([0, 0, 0, 1, 1, 2]),
    order=st.permutations(range(9)),
)
def test_commonest(student, labels, near, order):
    """Exactly k neighbours vote, and the commonest of three labels wins."""
    # Bag i has i words more than the one in question, so no two are equally near.
    ranked = [[bag("abcdefghi"[: i + 1]), labels[index]] for i, index in enumerate([*near, 1, 1, 1])]
    expect(neighbours_vote(student, [ranked[i] for i in order], bag("a"), 6), labels[0])
