"""The kernels solution, confirmed by scikit-learn and by hand arithmetic."""

import json
import math
import runpy
from collections import Counter
from types import SimpleNamespace

import nltk
import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.metrics import pairwise
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import PolynomialFeatures, normalize
from sklearn.svm import SVC
from support import ROOT

A, B = np.random.default_rng(0).normal(size=(5, 2)), np.random.default_rng(1).normal(size=(3, 2))


@pytest.fixture(scope="module")
def solution():
    return SimpleNamespace(**runpy.run_path(str(ROOT / "solutions/kernels/kernels.py")))


@pytest.fixture(autouse=True)
def provided_files(monkeypatch):
    monkeypatch.chdir(ROOT / "data/kernels")
    monkeypatch.setattr(nltk.data, "path", [str(ROOT / "data/nltk_data")])


def built(name):
    return json.loads((ROOT / f"fixtures/kernels/{name}.json").read_text(encoding="utf-8"))


def test_the_handouts_examples(solution, tmp_path):
    a, b = np.array([[1, 2]]), np.array([[3, 1]])
    assert solution.monomial_kernel(a, b, 2) == 25
    assert solution.polynomial_kernel(a, b, 2) == 36
    assert solution.gaussian_kernel(a, b, 2) == pytest.approx(math.exp(-5 / 8))
    (tmp_path / "fans.txt").write_text("It is a loud, loud fan!\t0\nA quiet\x85 fan.\t1\n", encoding="utf-8")
    corpus, targets, wordfreq = solution.read_corpus(tmp_path / "fans.txt")
    assert corpus == [["loud", "loud", "fan"], ["quiet", "fan"]]
    assert (targets.tolist(), wordfreq) == ([0, 1], {"loud": 2, "fan": 2, "quiet": 1})
    assert solution.term_frequencies(corpus, ["loud"]) == {"loud": [2 / 3, 0]}
    assert solution.inverse_document_frequencies(corpus, ["loud", "fan"]) == {"loud": math.log(2), "fan": 0}


@pytest.mark.parametrize("degree", [2, 4, 6, 10])
def test_kernels_agree_with_scikit_learn(solution, degree):
    features = PolynomialFeatures(degree).fit_transform
    assert solution.monomial_kernel(A, B, degree) == pytest.approx(features(A) @ features(B).T)
    assert solution.polynomial_kernel(A, B, degree) == pytest.approx(
        pairwise.polynomial_kernel(A, B, degree, 1)
    )
    assert solution.gaussian_kernel(A, B, degree / 5) == pytest.approx(
        pairwise.rbf_kernel(A, B, 12.5 / degree**2)
    )


def test_cross_validation_agrees_with_a_grid_search(solution):
    X, y = solution.load_example("ex3")
    grid = {"C": [0.1, 10], "gamma": [0.1, 1, 100]}
    scores = GridSearchCV(SVC(), grid, cv=KFold(7)).fit(X, y).cv_results_["mean_test_score"]
    assert solution.cross_validate(X, y, *grid.values(), 7) == pytest.approx(1 - scores.reshape(2, 3))


def test_the_data_sets_are_what_the_handout_says(solution):
    def accuracy(name, fit, *args):
        X, y = solution.load_example(name)
        return fit(X, y, *args).score(X, y)

    def gaussian(X, y):
        return SVC(C=10, gamma=0.5 / solution.choose_sigma(X, y) ** 2).fit(X, y)

    assert accuracy("ex1", solution.fit_linear) == 1
    assert (
        accuracy("ex2", solution.fit_soft_margin, 0.1) < accuracy("ex2", solution.fit_soft_margin, 100) == 1
    )
    assert accuracy("ex1b", solution.fit_linear) < 0.7 < 0.95 < accuracy("ex1b", gaussian)
    assert 0.8 < accuracy("ex3", gaussian) < 1


def test_the_saved_vectors_agree_with_scikit_learn(solution):
    corpus, targets, wordfreq = solution.read_corpus("trainingSimpler.txt")
    assert Counter(targets.tolist()) == {0: 500, 1: 500}
    vectorizer = CountVectorizer(analyzer=list)
    counts = vectorizer.fit_transform(corpus)
    idf = TfidfTransformer(smooth_idf=False).fit(counts).idf_ - 1
    columns = [vectorizer.vocabulary_[word] for word in solution.most_frequent(wordfreq)]
    assert counts.sum(axis=0).A1[columns].tolist() == sorted(counts.sum(axis=0).A1, reverse=True)[:200]
    X, y = solution.shuffle((normalize(counts, "l1").toarray() * idf)[:, columns], targets)
    saved = built("vectors")
    assert y.tolist() == saved["labels"]
    X[saved["rows"], saved["columns"]] -= saved["values"]
    assert abs(X).max() < 1e-5


def test_held_out_sentences_are_new_and_balanced():
    harder, marks = built("harder"), built("marks")
    assert not set(harder["test"]) & set(harder["train"])
    assert np.mean(harder["test_labels"]) == 0.5
    assert marks["plain"] + 0.04 < marks["harder"]
