"""hold_out: what it keeps back, what it disguises, and what it leaves for a model to learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from fairmark.api.heldout import Split, hold_out
from fairmark.core.errors import GraderError
from fairmark.runtime.failure import Failure

SEEDS = range(20)


def coats():
    """A table whose label follows from `colour`, with a column of each other kind."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "colour": random.choice(list("rgbk"), 200),
            "lining": random.choice(["wool", "silk", "?", None], 200),
            "size": pd.Categorical(random.choice(list("SML"), 200)),
            "hood": random.random(200) < 0.2,
            "buttons": random.integers(0, 9, 200),
            "weight": np.where(random.random(200) < 0.1, np.nan, random.random(200)),
        },
        index=range(1000, 1200),
    )
    return table, table["colour"].isin(["r", "g"]).map({True: "bright", False: "dark"})


def test_every_row_is_on_one_side_with_its_own_label():
    texts = [f"{label}{number}" for label, size in [("a", 70), ("b", 30)] for number in range(size)]
    split = hold_out(texts, [text[0] for text in texts], 1, share=0.2, disguise=False)
    assert sorted(split.train + split.test) == sorted(texts)
    assert [text[0] for text in split.train + split.test] == split.train_labels + split.test_labels
    assert sorted(split.test_labels) == ["a"] * 14 + ["b"] * 6


def test_a_class_of_one_row_is_trained_on():
    split = hold_out(list("abcde"), [0, 0, 0, 0, 1], 1, share=0.9, disguise=False)
    assert sorted(split.train_labels) == [0, 1]


def test_the_seed_alone_decides_and_the_input_is_untouched():
    table, labels = coats()
    first, again, other = (hold_out(table, labels, seed) for seed in (2**70, 2**70, 2))
    assert all(one.equals(two) for one, two in zip(first, again, strict=True))
    assert not first.test.equals(other.test)
    assert table.equals(coats()[0]) and labels.equals(coats()[1])


def test_neither_order_nor_index_gives_a_label_away():
    X, y = load_iris(return_X_y=True, as_frame=True)  # Sorted by class.
    for seed in SEEDS:
        split = hold_out(X, y, seed)
        assert all(list(part.index) == list(range(len(part))) for part in split)
        assert np.count_nonzero(np.diff(split.test_labels)) > 15


def test_no_class_keeps_its_label_and_the_renaming_varies():
    labels = np.repeat([0, 1, 2], [10, 20, 30])
    sizes = {tuple(np.bincount(hold_out(labels[:, None], labels, seed).test_labels)) for seed in SEEDS}
    assert sizes == {(6, 9, 3), (9, 3, 6)}


def test_no_answer_is_right_both_before_and_after_relabelling():
    for seed in SEEDS:
        split = hold_out(list("aabbccdd"), list("AABBCCDD"), seed, share=0.5, disguise=False)
        again = split.relabelled(seed)
        assert (again.train, again.test) == (split.train, split.test)
        assert again.accuracy(split.test_labels) == 0
        learnt = dict(zip(again.train, again.train_labels, strict=True))
        assert again.accuracy([learnt[row] for row in again.test]) == 1


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_a_model_learns_where_a_look_up_fails(load):
    X, y = load(return_X_y=True)
    original = KNeighborsClassifier(1).fit(X, y)
    for seed in SEEDS:
        split = hold_out(X, y, seed)
        model = make_pipeline(StandardScaler(), SVC()).fit(split.train, split.train_labels)
        assert split.accuracy(model.predict(split.test)) > 0.85
        # The look-up is even allowed to learn what each class is now called.
        found = pd.Series(split.train_labels).groupby(original.predict(split.train))
        names = found.agg(lambda labels: labels.mode()[0])
        assert split.accuracy([names.get(label, 0) for label in original.predict(split.test)]) < 0.7


def test_categories_are_renamed_and_still_predict():
    table, labels = coats()
    bright = set()
    for seed in SEEDS:
        split = hold_out(table[["colour", "size"]], labels, seed)
        model = make_pipeline(OneHotEncoder(), SVC()).fit(split.train, split.train_labels)
        assert split.accuracy(model.predict(split.test)) == 1
        bright.add(frozenset(split.train["colour"][split.train_labels == "bright"]))
    assert len(bright) == 6  # Any two of the four colours.


def test_types_gaps_and_kept_values_survive_the_disguise():
    table, labels = coats()
    for seed in range(5):
        split = hold_out(table, labels, seed, keep=["?"])
        whole = pd.concat([split.train, split.test])
        assert whole.dtypes.equals(table.astype({"buttons": float}).dtypes)
        assert whole.isna().sum().equals(table.isna().sum())
        assert (whole["lining"] == "?").sum() == (table["lining"] == "?").sum()
        assert sorted(whole["hood"].value_counts()) == sorted(table["hood"].value_counts())
        assert whole["buttons"].nunique() == len(table)


def test_training_shows_every_category_that_the_test_has():
    table = pd.DataFrame({"kind": ["common"] * 40 + [f"rare{number // 2}" for number in range(20)]})
    for seed in SEEDS:
        split = hold_out(table, [0, 1] * 30, seed, share=0.5)
        assert set(split.test["kind"]) <= set(split.train["kind"])
        assert len(split.train) + len(split.test) == 60


SPLIT = Split([0] * 5, np.array([0, 1, 0, 1, 0]), [0] * 4, np.array([0, 1, 1, 1]))
GUESS = [0, 1, 0, 1]


@pytest.mark.parametrize(
    "predictions",
    [
        GUESS,
        tuple(GUESS),
        np.array(GUESS, float),
        np.c_[GUESS],
        pd.Series(GUESS, [3, 2, 1, 0]),
        pd.DataFrame(GUESS),
    ],
)
def test_accuracy_takes_any_sequence_by_position(predictions):
    assert SPLIT.accuracy(predictions) == 0.75


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        (None, "a list or array"),
        (0.97, "a list or array"),
        ("0111", "a list or array"),
        ({0: 0, 1: 1, 2: 1, 3: 1}, "a list or array"),
        ([], "4 labels, one for each test row, not 0"),
        ([0, 1, 1, 1, 1], "not 5"),
        (np.ones((4, 2)), r"not the shape \(4, 2\)"),
        (list("0111"), "only labels that occur"),
        ([0.1, 0.9, 0.8, 0.7], "only labels that occur"),
        ([[0, 1], 1, 1, 1], "only labels that occur"),
        ([0, 1, 1, pd.NA], "only labels that occur"),
    ],
)
def test_accuracy_says_what_is_wrong_with_other_values(predictions, message):
    with pytest.raises(Failure, match=message):
        SPLIT.accuracy(predictions)


@pytest.mark.parametrize(
    ("rows", "labels", "options", "message"),
    [
        (np.eye(4), [0, 1, 0], {}, "one label for each of the 4 rows"),
        (np.eye(4), [0, 0, 0, 0], {}, "two classes"),
        (np.eye(4), [0, 1, 1, None], {}, "no missing label"),
        (np.eye(4), [0, 1, 0, 1], {"share": 30}, "between 0 and 1"),
        (np.eye(2), [0, 1], {}, "no row left"),
        (list("abcd"), [0, 1, 0, 1], {}, "disguise=False"),
    ],
)
def test_misuse_is_the_authors_error(rows, labels, options, message):
    with pytest.raises(GraderError, match=message):
        hold_out(rows, labels, 0, **options)


TEXTS = Split(["Good fun!", "bad, BAD", "so-so"], [4, 0, 1], ["good", "Bad fun"], [4, 0])


def test_enciphering_keeps_what_can_be_learnt_and_reverses_the_labels():
    for seed in SEEDS:
        split = TEXTS.enciphered(seed)
        cipher = str.maketrans("".join(TEXTS.train).lower(), "".join(split.train).lower())
        assert [text.lower() for text in split.train] == [
            text.lower().translate(cipher) for text in TEXTS.train
        ]
        assert [letter.isupper() for letter in split.train[1]] == [letter.isupper() for letter in "bad, BAD"]
        assert (split.train[0][4], split.train[0][-1], split.train_labels) == (" ", "!", [0, 4, 1])
        rows = {text.lower(): label for text, label in zip(split.test, split.test_labels, strict=True)}
        assert rows == {"good".translate(cipher): 0, "bad fun".translate(cipher): 4}
        assert not set(rows) & {"good", "bad fun"}
