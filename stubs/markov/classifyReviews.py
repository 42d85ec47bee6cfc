"""Tell good movie reviews from bad ones, with NLTK's Naive Bayes classifier."""

from typing import Any

import nltk
import pandas as pd
from nltk.classify import NaiveBayesClassifier, accuracy

nltk.data.path.append("nltk_data")  # The tokenizer comes with the assignment, so nothing is downloaded.


def format_sentence(sent: str) -> dict[str, bool]:
    """Provided. Turn a text into a bag of words: a dict that maps each of its tokens to True."""
    return dict.fromkeys(nltk.word_tokenize(sent), True)


def getReviews(data: pd.DataFrame, rating: int) -> list[str]:
    """Provided. Return the texts of the reviews that have this rating, in order."""
    return list(data.loc[data["Rating"] == rating, "Review"].dropna())


def splitTrainTest(data: list[Any], trainProp: float) -> tuple[list[Any], list[Any]]:
    """Return two lists: the first trainProp of the items, rounded down, and the rest."""
    raise NotImplementedError


def formatForClassifier(dataList: list[str], label: str) -> list[list[Any]]:
    """Return a [bag of words, label] pair for each text."""
    raise NotImplementedError


def classifyReviews() -> None:
    """Train a classifier on the best and worst reviews. Print its accuracy and most informative features."""
    data = pd.read_csv("data/movieReviews.csv")
    raise NotImplementedError


def classAccuracy(classifier: NaiveBayesClassifier, reviews: list[str], label: str) -> float:
    """Return the share of these texts, from 0 to 1, that the classifier gives this label."""
    raise NotImplementedError


def misclassified(classifier: NaiveBayesClassifier, reviews: list[str], label: str) -> list[str]:
    """Return the texts that the classifier does not give this label, in order."""
    raise NotImplementedError


if __name__ == "__main__":
    classifyReviews()

    # A classifier that has seen only a hundred reviews of each kind makes mistakes that are worth reading.
    table = pd.read_csv("data/movieReviews.csv")
    good, bad = getReviews(table, 4), getReviews(table, 0)
    novice = NaiveBayesClassifier.train(
        formatForClassifier(good[:100], "pos") + formatForClassifier(bad[:100], "neg")
    )
    for name, unseen in [("pos", good[100:]), ("neg", bad[100:])]:
        print(f"\nThe novice gets {classAccuracy(novice, unseen, name):.0%} of {name} right. It misses:")
        for review in misclassified(novice, unseen, name)[:3]:
            print(" ", review)
