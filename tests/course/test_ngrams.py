"""The ngrams solution, against NLTK, the standard library and hand arithmetic."""

import random
import runpy
from collections import Counter
from types import SimpleNamespace

import nltk
import pytest
from support import ROOT

DATA = ROOT / "data/ngrams"


@pytest.fixture(scope="module")
def solution():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "solutions/ngrams/assignment2.py")))


@pytest.fixture(scope="module")
def words(solution):
    return solution.get_words(str(DATA / "corpus.txt"))


def test_the_hunt_agrees_with_a_calculation_without_pandas(solution, monkeypatch):
    plain = runpy.run_path(str(ROOT / "fixtures/ngrams/correct/standard_library.py"))["scavenger_hunt"]
    monkeypatch.chdir(DATA)
    # That sample takes the other reading of questions 0 and 2.
    expected = plain() | {0: (178, 15), 2: plain()[2] * (178 / 177) ** 0.5}
    assert solution.scavenger_hunt() == {key: pytest.approx(value) for key, value in expected.items()}
    assert [expected[key] for key in (4, 5, 6, 7)] == [[278, 1680], 61, 146, 78]


def test_words_agree_with_nltk(words):
    text = (DATA / "corpus.txt").read_text(encoding="utf-8")
    assert words == [word.lower() for word in nltk.WhitespaceTokenizer().tokenize(text)]


@pytest.mark.parametrize("size", [1, 2, 5])
@pytest.mark.parametrize("length", [0, 1, 4, 5, 3000])
def test_grams_and_counts_agree_with_nltk(solution, words, size, length):
    grams = list(nltk.ngrams(words[:length], size))
    assert solution.get_ngrams(words[:length], size) == grams
    seen = nltk.ConditionalFreqDist(nltk.bigrams(grams))
    assert solution.get_counts(grams) == {gram: {g: n + 1 for g, n in seen[gram].items()} for gram in seen}


def test_two_steps_have_the_chances_worked_by_hand(solution):
    a, b = ("a",), ("b",)
    counts = {a: {a: 2, b: 6}, b: {a: 3, b: 2}}
    random.seed(0)
    drawn = Counter(tuple(solution.generate_sentence(counts, a, 2)) for _ in range(10_000))
    chances = {(a, a): 1 / 4 * 1 / 4, (a, b): 1 / 4 * 3 / 4, (b, a): 3 / 4 * 3 / 5, (b, b): 3 / 4 * 2 / 5}
    assert {walk: times / 10_000 for walk, times in drawn.items()} == pytest.approx(chances, abs=0.02)


def test_a_sentence_has_ten_grams_and_reads_as_text(solution):
    counts = solution.get_counts(solution.get_ngrams(list("abcab"), 2))
    assert solution.stringify(solution.generate_sentence(counts, ("a", "b"))) == "b c a b c a b c a b"
