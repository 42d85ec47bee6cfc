"""The tomatoes golden files, against hand arithmetic and a calculation that shares no code with bt.py."""

import csv
import io
import runpy
from fractions import Fraction as F
from math import log, prod

import nltk
import pandas as pd
import pytest
from support import ROOT

DATA = ROOT / "data/tomatoes"
UNSEEN = F(1, 10**10)


@pytest.fixture(autouse=True)
def tokenizer(monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(ROOT / "data/nltk_data")])


def numbers(path):
    return [float(line) for line in (ROOT / path).read_text(encoding="utf-8").split()]


def test_the_small_golden_file_by_hand():
    answers = [
        # good fun
        (4, F(2, 6) * F(2, 5) * F(2, 5)),
        (4, F(2, 6) * F(2, 5) * F(1, 2)),
        # Fine plot: "fine" occurs twice, and starts one bigram.
        (2, F(1, 6) * F(2, 3) * F(1, 3)),
        (2, F(1, 6) * F(2, 3) * F(1, 1)),
        # dull dull dull plot: class 1 lacks "dull dull" twice, and class 0 lacks "dull plot" once.
        (1, F(1, 6) * F(1, 2) ** 4),
        (0, F(1, 6) * F(2, 3) * F(1, 2) * F(1, 2) * UNSEEN),
        # cast party
        (3, F(1, 6) * F(1, 2) * UNSEEN),
        (3, F(1, 6) * F(1, 2) * UNSEEN),
    ]
    expected = [number for sentiment, chance in answers for number in (sentiment, log(chance))]
    assert numbers("fixtures/tomatoes/bayesTest.out") == pytest.approx(expected, rel=1e-12)


def recalculated(source):
    """bt.py's output, from pandas' reading of the rows, NLTK's counts and exact fractions."""
    table, tests = source.read_text(encoding="utf-8").split("\n---\n")
    rows = pd.read_csv(
        io.StringIO(table), sep="\t", names=["row", "id", "text", "label"], quoting=csv.QUOTE_NONE
    )
    rows = rows[rows["id"] != "SentenceId"].drop_duplicates("id")
    models = {}
    for label, texts in rows.groupby("label")["text"]:
        sentences = [nltk.word_tokenize(text.lower()) for text in texts]
        singles = nltk.FreqDist(word for words in sentences for word in words)
        after = nltk.ConditionalFreqDist(pair for words in sentences for pair in nltk.bigrams(words))
        models[int(label)] = (F(len(texts), len(rows)), singles, after)

    def share(counts, word):
        return F(counts[word], counts.N()) if counts[word] else UNSEEN

    for text in tests.splitlines():
        words = nltk.word_tokenize(text.lower())
        for alone, chained in [(words, []), (words[:1], list(nltk.bigrams(words)))]:
            chance, label = max(
                (
                    prior
                    * prod([share(singles, w) for w in alone] + [share(after[a], b) for a, b in chained]),
                    label,
                )
                for label, (prior, singles, after) in models.items()
            )
            yield from (label, log(chance.numerator) - log(chance.denominator))


@pytest.mark.parametrize(
    ("source", "golden"),
    [
        ("bayesTest.txt", "fixtures/tomatoes/bayesTest.out"),
        ("train.tsv", "fixtures/tomatoes/train.out"),
        ("smallTest.txt", "solutions/tomatoes/smallTest.out"),
    ],
)
def test_golden_files_by_a_separate_calculation(source, golden):
    assert numbers(golden) == pytest.approx(list(recalculated(DATA / source)), rel=1e-12)


def test_the_reader_goes_past_a_gap_and_counts_a_sentence_once(monkeypatch):
    text = (
        "PhraseId\tSentenceId\tPhrase\tSentiment\n1\t1\tSo so fun\t3\n2\t1\tfun\t4\n3\t7\tfun\t3\n---\nrest\n"
    )
    monkeypatch.setattr("sys.stdin", io.StringIO(text))
    info = runpy.run_path(str(ROOT / "solutions/tomatoes/bt.py"))["get_models"]()
    assert (info.total_examples, info.sentiment_counts) == (2, [0, 0, 0, 2, 0])
    assert (info.word_counts[3], info.total_words[3]) == ({"so": 2, "fun": 2}, 4)
    assert (info.bigram_counts[3], info.total_bigrams[3]) == ({("so", "so"): 1, ("so", "fun"): 1}, 2)
    assert info.bigram_denoms[3] == {"so": 2}


def test_no_held_out_mushroom_is_provided():
    held_out = pd.read_csv(ROOT / "fixtures/tomatoes/held_out.csv")
    assert len(held_out) == 1000
    assert held_out.merge(pd.read_csv(DATA / "mushrooms.csv")).empty
