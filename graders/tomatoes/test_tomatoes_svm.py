"""svm.py: accuracy on rows whose labels the submission never sees."""

import json

import pandas as pd
import pytest
import tomatoes_splits as splits

from fairmark import check, expect_score


@pytest.fixture
def marks(course):
    return json.loads((course / "fixtures/tomatoes/marks.json").read_text(encoding="utf-8"))


@pytest.fixture
def provided(course, seed):
    return splits.mushrooms(course / "data/tomatoes/mushrooms.csv", seed)


@pytest.fixture
def held_out(course, seed):
    return splits.mushrooms(course / "fixtures/tomatoes/held_out.csv", seed)


def score_iris(student, split, marks):
    predictions = student.classify_iris(split.train, split.train_labels, split.test)
    expect_score(split.accuracy(predictions), what="the accuracy", at_least=marks["iris"])


def score_mushrooms(student, first, marks):
    # Mushrooms come in tight clusters, so a look-up can be lucky, but not with the labels both ways round.
    for split in (first, first.relabelled(0)):
        train = pd.concat([split.train_labels, split.train], axis="columns")
        predictions = student.classify_mushrooms(train, split.test)
        expect_score(split.accuracy(predictions), what="the accuracy", at_least=marks["mushrooms"])


@check("classify_iris", points=10, seconds=30)
def test_made_up_iris(student, seed, marks):
    """It tells three kinds of made-up flower apart."""
    score_iris(student, splits.made_up_iris(seed), marks)


@check("classify_iris", points=15, seconds=30, hidden=True)
def test_held_out_iris(student, course, seed, marks):
    """It reaches the pass mark on held-out irises."""
    score_iris(student, splits.iris(course, seed), marks)


@check("classify_mushrooms", points=10, seconds=30)
def test_provided_mushrooms(student, provided, marks):
    """It reaches the pass mark on a part of mushrooms.csv."""
    score_mushrooms(student, provided, marks)


@check("classify_mushrooms", points=15, seconds=30, hidden=True)
def test_held_out_mushrooms(student, held_out, marks):
    """It reaches the pass mark on held-out mushrooms."""
    score_mushrooms(student, held_out, marks)
