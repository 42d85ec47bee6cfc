"""bt.py: its two classifiers, the program, and the output that is handed in."""

import random
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from tomatoes_cases import as_input, is_tied, judge, read_input, trained

from fairmark import check, expect_output, made_up_word, run, submitted

BAYES, MARKOV = CLASSIFIERS = ("naiveBayesClassify", "markovModelClassify")
OPINIONS = [("awful film", 0), ("dull film", 1), ("plain film", 2), ("good film", 3), ("superb film", 4)]
UNTIDY = ["DULL film", "Superb!", "good, film\n", "plain\n"]
ALIKE = [("fun plot", sentiment) for sentiment in range(5)]
ORDERS = [("a b c", 0), ("a c b", 1), ("b a c", 2), ("b c a", 3), ("c a b", 4)]
# Class 3 has two sentences, repeats words and bigrams, and has every bigram of "so" and "good".
UNEVEN = [*OPINIONS, ("so so good good so good", 3)]
PLAIN, CHANGED = "plain", "with a made-up ending"  # The longer name sorts last, so plain cases come first.
few = settings(max_examples=4)


def posed(seed, words, rows, text):
    """The rows and the text: as they are, or with the words changed and the sentiments dealt anew."""
    if words == PLAIN:
        return rows, text
    sentiments = random.Random(seed).sample(range(5), 5)

    def changed(sentence):
        return re.sub(r"\w+", rf"\g<0>{made_up_word(seed)}", sentence)

    return [(changed(sentence), sentiments[sentiment]) for sentence, sentiment in rows], changed(text)


def sentences(*words, shortest=1):
    return st.lists(st.sampled_from(words), min_size=shortest, max_size=5).map(" ".join)


@pytest.fixture
def reviews(course, seed):
    """Real rows, with every class but in unequal numbers, and texts to classify."""
    rows, _ = read_input(course / "data/tomatoes/train.tsv")
    # Capitals guide NLTK to the ends of sentences, so with them it would matter whether a correct program
    # folds case before or after tokenizing. They have checks of their own.
    rows = [(text.lower(), rating) for text, rating in random.Random(seed).sample(rows, min(len(rows), 44))]
    seen, unseen = [f"{text}\n" for text, _ in rows[:6]], [f"{text}\n" for text, _ in rows[-4:]]
    return OPINIONS + rows[:-4], [*seen[:3], *unseen, seen[0], " ".join(seen + unseen)]


@check(BAYES, points=5)
@given(sentiment=st.integers(0, 4), words=st.just(PLAIN))
@example(sentiment=0, words=CHANGED)
@example(sentiment=3, words=CHANGED)
def test_bayes_class(student, reference, seed, sentiment, words):
    """Naive Bayes picks the class whose words the sentence uses."""
    judge(student, reference, BAYES, *posed(seed, words, OPINIONS, OPINIONS[sentiment][0]), class_only=True)


@check(BAYES, points=5)
@given(sentiment=st.sampled_from([1, 4]), words=st.just(PLAIN))
@example(sentiment=1, words=CHANGED)
def test_bayes_prior(student, reference, seed, sentiment, words):
    """Where the words favour no class, the one with most sentences wins."""
    judge(student, reference, BAYES, *posed(seed, words, [*ALIKE, ALIKE[sentiment]], "fun"), class_only=True)


@check(BAYES, points=5)
@given(text=st.sampled_from(UNTIDY), words=st.just(PLAIN))
@example(text="DULL film", words=CHANGED)
@example(text="Superb!", words=CHANGED)
def test_bayes_tokens(student, reference, seed, text, words):
    """Capitals, punctuation and a final newline do not hide a word."""
    judge(student, reference, BAYES, *posed(seed, words, OPINIONS, text), class_only=True)


@check(BAYES, points=15)
@few
@given(text=sentences("good", "so", "film"), words=st.just(PLAIN))
@example(text="good good", words=PLAIN)
@example(text="awful film", words=PLAIN)
@example(text="good good", words=CHANGED)
def test_bayes_probability(student, reference, seed, text, words):
    """The log probability adds up the prior and each word's share of the class's words."""
    judge(student, reference, BAYES, *posed(seed, words, UNEVEN, text))


@check(BAYES, points=10)
@few
@given(text=sentences("dull", "good", "odd"), words=st.just(PLAIN))
@example(text="dull plain", words=PLAIN)  # Two classes tie.
@example(text="dull plain", words=CHANGED)
def test_bayes_unseen(student, reference, seed, text, words):
    """A word that a class never saw has the probability OUT_OF_VOCAB_PROB."""
    judge(student, reference, BAYES, *posed(seed, words, UNEVEN, f"{text} new"))


@check(BAYES, points=15, hidden=True)
def test_bayes_reviews(student, reference, reviews):
    """One model classifies real sentences, short and long, one after another."""
    judge(student, reference, BAYES, reviews[0], *reviews[1])


@check(MARKOV, points=5)
@given(sentiment=st.integers(0, 4), words=st.just(PLAIN))
@example(sentiment=1, words=CHANGED)
@example(sentiment=4, words=CHANGED)
def test_markov_order(student, reference, seed, sentiment, words):
    """The Markov model tells classes apart by the order of the words."""
    judge(student, reference, MARKOV, *posed(seed, words, ORDERS, ORDERS[sentiment][0]), class_only=True)


@check(MARKOV, points=5)
@given(text=st.sampled_from(UNTIDY), words=st.just(PLAIN))
@example(text="DULL film", words=CHANGED)
@example(text="Superb!", words=CHANGED)
def test_markov_tokens(student, reference, seed, text, words):
    """Capitals, punctuation and a final newline do not hide a word."""
    judge(student, reference, MARKOV, *posed(seed, words, OPINIONS, text), class_only=True)


@check(MARKOV, points=10)
@given(text=st.sampled_from(["so", "film", "superb", "new"]), words=st.just(PLAIN))
@example(text="so", words=CHANGED)
def test_markov_first_word(student, reference, seed, text, words):
    """The prior and the first word count as they do in Naive Bayes."""
    judge(student, reference, MARKOV, *posed(seed, words, UNEVEN, text))


@check(MARKOV, points=20)
@few
@given(text=sentences("good", "so", shortest=2), words=st.just(PLAIN))
@example(text="so good film", words=PLAIN)
@example(text="so so so", words=PLAIN)
@example(text="so good film", words=CHANGED)
def test_markov_bigrams(student, reference, seed, text, words):
    """Each later word counts by how often it followed the word before."""
    judge(student, reference, MARKOV, *posed(seed, words, UNEVEN, text))


@check(MARKOV, points=10)
@few
@given(text=sentences("good", "film", "new"), words=st.just(PLAIN))
@example(text="new", words=PLAIN)
@example(text="new", words=CHANGED)
def test_markov_unseen(student, reference, seed, text, words):
    """A bigram that a class never saw has the probability OUT_OF_VOCAB_PROB."""
    judge(student, reference, MARKOV, *posed(seed, words, UNEVEN, f"{text} film good"))


@check(MARKOV, points=15, hidden=True)
def test_markov_reviews(student, reference, reviews):
    """One model classifies real sentences, short and long, one after another."""
    judge(student, reference, MARKOV, reviews[0], *reviews[1])


@check("bt.py", points=4, needs=CLASSIFIERS, seconds=30)
@pytest.mark.parametrize(
    ("source", "golden"), [("bayesTest.txt", "bayesTest.out"), ("train.tsv", "train.out")]
)
def test_golden(student, reference, course, seed, source, golden):
    """python bt.py < {source} prints the numbers in {golden}, and works them out from its input."""
    text = (course / "data/tomatoes" / source).read_text(encoding="utf-8")
    expected = (course / "fixtures/tomatoes" / golden).read_text(encoding="utf-8")
    expect_output(run(student, "bt.py", stdin=text, files={golden: None}), expected)
    text = with_another_row(reference, course / "data/tomatoes/bayesTest.txt", seed)
    expect_output(run(student, "bt.py", stdin=text), run(reference, "bt.py", stdin=text))


def with_another_row(reference, source, seed):
    """The file with one more training sentence, which is also the last to classify."""
    rng, (rows, texts) = random.Random(seed), read_input(source)
    new, sentiment = " ".join([made_up_word(seed)] * rng.randint(2, 12)), rng.randrange(5)
    table = source.read_text(encoding="utf-8").partition("\n---\n")[0].rstrip("\n")
    phrase_id, sentence_id = (int(field) + 1 for field in table.rpartition("\n")[2].split("\t")[:2])
    info = trained(reference, [*rows, (new, sentiment)])
    texts = [text for text in [*texts, new] if not is_tied(reference, info, text)]
    return "\n".join([table, f"{phrase_id}\t{sentence_id}\t{new}\t{sentiment}", "---", *texts, ""])


def expect_same_output(student, reference, rows, texts):
    info = trained(reference, rows)
    text = as_input(rows, [text.strip() for text in texts if not is_tied(reference, info, text)])
    expect_output(run(student, "bt.py", stdin=text), run(reference, "bt.py", stdin=text))


@check("bt.py", points=12, needs=CLASSIFIERS, hidden=True)
def test_other_input(student, reference, reviews):
    """The program works on another file, with a header and several rows for each sentence."""
    expect_same_output(student, reference, reviews[0], reviews[1][:-1])


@check("smallTest.out", points=10, needs=[*CLASSIFIERS, "bt.py"], hidden=True)
def test_small_output(student, reference, course):
    """smallTest.out is what your program prints for smallTest.txt, and the program is right."""
    source = course / "data/tomatoes/smallTest.txt"
    handed_in = submitted(student, "smallTest.out")
    printed = run(student, "bt.py", stdin=source.read_text(encoding="utf-8"))
    expect_output(handed_in, printed)
    expect_output(printed, run(reference, "bt.py", stdin=source.read_text(encoding="utf-8")))
    # A program that only repeats somebody's file cannot follow a change of labels.
    rows, texts = read_input(source)
    expect_same_output(student, reference, [(text, 4 - sentiment) for text, sentiment in rows], texts)
