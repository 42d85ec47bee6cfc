"""Scores on held-out rows: the rest of TF-IDF, and the extra credit (8 points)."""

import json

import numpy as np
import pytest
from kernels_points import separable

from fairmark import Split, check, expect, expect_score, fresh


def built(course, name):
    return json.loads((course / "fixtures" / "kernels" / f"{name}.json").read_text(encoding="utf-8"))


@pytest.fixture
def marks(course):
    return built(course, "marks")


@pytest.fixture
def vectors(course, seed):
    """The provided sentences as TF-IDF vectors, with columns and labels changed to defeat a look-up."""
    saved, rng = built(course, "vectors"), np.random.default_rng(seed)
    X, y = np.zeros(saved["shape"]), np.array(saved["labels"]) ^ rng.integers(2)
    X[saved["rows"], saved["columns"]] = saved["values"]
    X, cut = rng.permutation(X, axis=1), saved["training"]
    return Split(X[:cut], y[:cut], X[cut:], y[cut:])


@pytest.fixture
def harder(course):
    return Split(**built(course, "harder"))


def expect_validation(model, vectors, marks):
    accuracy = vectors.accuracy(model.predict(vectors.test))
    expect_score(accuracy, what="the validation accuracy", at_least=marks["validation"])


@check("train_svc", points=0.75, hidden=True)
def test_svc_validation(student, vectors, marks):
    """On TF-IDF vectors, the SVC reaches the pass mark on a validation set."""
    expect_validation(student.train_svc(vectors.train, vectors.train_labels), vectors, marks)


def expect_linear_odds(model, start, end):
    """Gives the change in the log odds of class 1 from one point to the other."""
    chances = model.predict_proba(np.linspace(start, end, 3))
    odds = np.log(chances[:, 1] / chances[:, 0])
    expect(odds[1], (odds[0] + odds[2]) / 2, abs=1e-4, what="the log odds midway between two points")
    return odds[2] - odds[0]


@check("train_logistic", points=1, extra=True)
def test_logistic(student, seed):
    """The model is a logistic regression: its log odds are linear in the features."""
    rise = expect_linear_odds(student.train_logistic(*separable(seed)), (-0.1, 0.8), (0.1, 0.6))
    assert rise > 0, "The chance of class 1 does not rise toward the points of class 1."


@check("train_logistic", points=3, extra=True, hidden=True)
def test_logistic_validation(student, vectors, marks):
    """On TF-IDF vectors, the logistic regression reaches the pass mark on a validation set."""
    model = student.train_logistic(vectors.train, vectors.train_labels)
    expect_linear_odds(model, 0 * vectors.test[0], vectors.test.mean(axis=0) / 10)
    expect_validation(model, vectors, marks)


@check(
    "classify_harder", points=3, extra=True, hidden=True, seconds=120, needs=("train_logistic", "train_svc")
)
def test_harder(student, seed, harder, marks):
    """On new movie sentences, the classifier beats the plain pipeline."""
    accuracy = harder.accuracy(student.classify_harder(*harder[:3]))
    expect_score(accuracy, what="the accuracy", at_least=marks["harder"])

    def measure(split):
        return split.accuracy(fresh(student).classify_harder(*split[:3]))

    harder.learnt(accuracy, measure, seed, allowance=0.15, ceiling=0.9)  # Measured in docs/held-out.md.


@check("answers.txt", points=1, extra=True, manual=True)
def test_what_helped():
    """Say what helped on the harder corpus."""
