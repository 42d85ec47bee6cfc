"""The markov solution against NLTK, scikit-learn, SciPy and hand arithmetic; its handout; and its data."""

import csv
import doctest
import math
import random
import re
import runpy
import shutil
from collections import Counter
from types import SimpleNamespace

import nltk
import pytest
from scipy.spatial.distance import cdist
from sklearn.feature_extraction import DictVectorizer
from sklearn.neighbors import KNeighborsClassifier
from support import ROOT

DATA = ROOT / "data" / "markov"
VERSE = (DATA / "verseSmall.txt").read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def solution(tmp_path_factory):
    folder = tmp_path_factory.mktemp("markov")
    shutil.copytree(ROOT / "data" / "nltk_data", folder / "nltk_data")
    (folder / "data").mkdir()
    shutil.copyfile(DATA / "movieReviews.csv", folder / "data" / "movieReviews.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(nltk.data, "path", [])
        names = {}
        for path in (ROOT / "solutions" / "markov").glob("*.py"):
            names |= runpy.run_path(str(path))
        yield SimpleNamespace(**names)


def counted(model):
    return Counter((key, following) for key, options in model.items() for following in options)


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return [(int(rating), text) for rating, text in list(csv.reader(file))[1:]]


def test_the_handouts_examples_are_true(solution):
    handout = (ROOT / "stubs" / "markov" / "README.md").read_text(encoding="utf-8").replace("```", "")
    names = dict(vars(solution))
    examples = doctest.DocTestParser().get_examples(handout)
    assert len(examples) >= 8
    for example in examples:
        if not example.want:
            exec(example.source, names)
        elif example.source.startswith("generate("):
            assert example.want.strip() in {repr(eval(example.source, names)) for _ in range(500)}
        else:
            assert repr(eval(example.source, names)) == example.want.strip()


def test_train_counts_nltks_bigrams(solution):
    words = nltk.WhitespaceTokenizer().tokenize(VERSE)
    assert counted(solution.train(VERSE)) == Counter(nltk.bigrams([*words, words[0]]))


@pytest.mark.parametrize("order", [1, 2, 5])
def test_train_characters_counts_nltks_ngrams(solution, order):
    grams = nltk.ngrams(VERSE * 2, order + 1)
    expected = Counter(("".join(gram[:-1]), gram[-1]) for gram, _ in zip(grams, VERSE, strict=False))
    assert counted(solution.trainCharacters(VERSE, order)) == expected


def test_train_sentences_counts_nltks_padded_bigrams(solution):
    text = f"{VERSE} Finis."
    padding = {"pad_left": True, "pad_right": True, "left_pad_symbol": "$", "right_pad_symbol": "$"}
    sentences = [sentence.split() for sentence in re.split(r"(?<=[.!?])\s+", text)]
    expected = Counter(pair for words in sentences for pair in nltk.bigrams(words, **padding))
    assert counted(solution.trainSentences(text)) == expected


def test_generate_reaches_the_stationary_distribution(solution):
    # a goes to b one time in three and b always comes back, so b is a quarter of a long text.
    random.seed(0)
    words = solution.generate({"a": ["a", "a", "b"], "b": ["a"]}, "b", 40_000).split()
    assert (words[0], len(words)) == ("b", 40_000)
    assert words.count("b") / len(words) == pytest.approx(1 / 4, abs=0.01)


def test_the_printed_accuracy_matches_naive_bayes_worked_out_from_counts(solution, capsys):
    rows = table(DATA / "movieReviews.csv")
    bags = {
        star: [set(nltk.word_tokenize(text)) for rating, text in rows if rating == star] for star in (0, 4)
    }
    cut = {star: len(bags[star]) * 4 // 5 for star in bags}
    counts = {star: Counter(word for bag in bags[star][: cut[star]] for word in bag) for star in bags}

    def score(star, bag):
        # NLTK adds a half to each count, and ignores words that are absent or new.
        known = [word for word in bag if word in counts[0] or word in counts[4]]
        return math.log(cut[star] + 0.5) + sum(
            math.log((counts[star][w] + 0.5) / (cut[star] + 1)) for w in known
        )

    right = [score(star, bag) > score(4 - star, bag) for star in bags for bag in bags[star][cut[star] :]]
    solution.classifyReviews()
    first, second, *features = capsys.readouterr().out.splitlines()
    assert float(first.removeprefix("Accuracy of the classifier is: ")) == pytest.approx(
        sum(right) / len(right)
    )
    assert sum(right) / len(right) > 0.85
    assert (second, len(features)) == ("Most Informative Features", 10)


@pytest.mark.parametrize("k", [1, 3, 7])
def test_knn_agrees_with_scikit_learn(solution, k):
    rng = random.Random(k)
    bags = [dict.fromkeys(map(str, rng.sample(range(60), rng.randint(5, 40))), True) for _ in range(80)]
    labels = rng.choices(["pos", "neg"], k=40)
    rows = DictVectorizer(sparse=False, dtype=bool).fit_transform(bags)
    theirs = KNeighborsClassifier(k, metric="jaccard").fit(rows[:40], labels).predict(rows[40:])
    distances = map(sorted, cdist(rows[40:], rows[:40], "jaccard"))
    untied = [at for at, row in enumerate(distances) if row[k] - row[k - 1] > 1e-9]
    training = list(zip(bags, labels, strict=False))
    assert len(untied) > 25
    assert [solution.knnClassify(training, bags[40 + at], k) for at in untied] == list(theirs[untied])


def test_no_held_out_review_is_provided():
    not_given = runpy.run_path(str(ROOT / "graders" / "corpora.py"))["not_given"]
    held_out = table(ROOT / "fixtures" / "markov" / "held_out.csv")
    assert len(held_out) > 500
    assert not_given(ROOT, held_out) == held_out


@pytest.mark.parametrize("kind", ["verse", "posts"])
def test_texts_are_clean_and_the_small_file_starts_the_full_one(kind):
    small, full = ((DATA / f"{kind}{size}.txt").read_text(encoding="ascii") for size in ("Small", "Full"))
    assert full.startswith(small)
    assert 5 * len(small) < len(full)
    assert not re.findall(r"(?i)fuck|shit|bitch|damn|\bpiss|\bwtf\b|url_removed|\n\n", full)
