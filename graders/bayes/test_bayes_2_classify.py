import bayes_corpora as corpora
from bayes_probes import CLASSIFY, TRAIN, expect_labels, meaning, opinion, saved_right, trained

from fairmark import check, expect


@check(CLASSIFY, points=3, needs=TRAIN)
def test_labels(student, seed):
    """The answer is "positive", "negative" or "neutral", spelt just so."""
    expect_labels(student, corpora.plain(seed), read=lambda label: label)
    tied = corpora.balanced(seed)
    model, _ = trained(student, tied.files())
    said = model.classify(next(text for text, label in tied.answers.items() if label == "neutral"))
    expect(said, meaning(said))


@check(CLASSIFY, points=2, needs=TRAIN, hidden=True)
def test_evidence_is_weighed(student, seed):
    """A few telling words outweigh several that lean slightly the other way."""
    expect_labels(student, corpora.mixed(seed))


@check(CLASSIFY, points=1, needs=TRAIN)
def test_repeats(student, seed):
    """Every occurrence of a word is evidence, in the text and in the reviews."""
    expect_labels(student, corpora.repeated(seed))
    corpus = corpora.frequent(seed)
    model, cache = trained(student, corpus.files())
    if saved_right(corpus, model, cache):  # Otherwise the check of `train` has asked the same.
        expect_labels(student, corpus, model)


@check(CLASSIFY, points=1, needs=TRAIN)
def test_texts_are_tokenized(student, seed):
    """A word is recognised even where a comma follows it."""
    expect_labels(student, corpora.punctuated_texts(seed))


@check(CLASSIFY, points=5, needs=TRAIN)
def test_prior(student, seed):
    """The class with far more reviews wins, unless the words say otherwise."""
    expect_labels(student, corpora.lopsided(seed, common=1, rare=5))
    expect_labels(student, corpora.lopsided(seed, common=5, rare=1))


@check(CLASSIFY, points=4, needs=TRAIN)
def test_likelihood(student, seed):
    """A word's likelihood is its count over the class's total number of words."""
    expect_labels(student, corpora.wordy(seed))


@check(CLASSIFY, points=4, needs=TRAIN)
def test_long_text(student, seed):
    """A text of 1,500 words is classified as surely as a short one."""
    expect_labels(student, corpora.long_texts(seed))


@check(CLASSIFY, points=4, needs=TRAIN)
def test_unseen_words(student, seed):
    """A word that a class never saw counts against that class, without ruling it out."""
    expect_labels(student, corpora.unseen(seed))


@check(CLASSIFY, points=3, needs=TRAIN)
def test_neutral(student, seed):
    """An exact tie is neutral, and odds beyond 20 to 1 are not."""
    expect_labels(student, corpora.balanced(seed))


@check(CLASSIFY, points=3, needs=TRAIN)
def test_model_is_unchanged(student, seed):
    """Classifying one text does not change the answer for another."""
    corpus = corpora.wordy(seed)
    model, _ = trained(student, corpus.files())
    # Mixtures of a word from each side pass close to a tie, where any change to the counts shows.
    one, other = {label: text.split()[0] + " " for text, label in corpus.answers.items()}.values()
    texts = [one * i + other * (size - i) for size in (3, 8, 21) for i in range(size + 1)]
    before = [str(meaning(model.classify(text))) for text in texts]
    assert len(set(before)) > 1, "The classifier gives every text the same answer."
    opinion(model, " ".join(f"new{n}" for n in range(1000)))
    opinion(model, (one + other) * 200)
    for text, first in zip(texts, before, strict=True):
        assert opinion(model, text) == first, "Before other texts were classified, its answer was different."
