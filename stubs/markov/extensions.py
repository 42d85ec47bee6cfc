"""Extra credit: six tasks that do not depend on one another. Do as many as you like."""

import random
from collections import Counter
from typing import Any

import nltk
from nltk.classify import DecisionTreeClassifier, MaxentClassifier, NaiveBayesClassifier, accuracy
from nltk.corpus import stopwords
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge

nltk.data.path.append("nltk_data")  # The stop words come with the assignment, so nothing is downloaded.


def trainSentences(s: str) -> dict[str, list[str]]:
    """Like train, but "$" follows each word that ends a sentence, and each first word follows "$"."""
    raise NotImplementedError


def generateSentences(model: dict[str, list[str]], numWords: int) -> str:
    """Return a text of numWords words. The chain starts at "$", which is neither shown nor counted."""
    raise NotImplementedError


def trainCharacters(s: str, order: int) -> dict[str, list[str]]:
    """Map each run of `order` characters to the list of characters that follow it. The text wraps round."""
    raise NotImplementedError


def generateCharacters(model: dict[str, list[str]], start: str, length: int) -> str:
    """Return a text of `length` characters that begins with `start`, which is one of the model's keys."""
    raise NotImplementedError


def removeStopWords(features: dict[str, bool]) -> dict[str, bool]:
    """Return the bag of words less NLTK's English stop words, however they are capitalised."""
    raise NotImplementedError


def compareClassifiers(training: list[list[Any]], test: list[list[Any]]) -> dict[str, float]:
    """Return the test accuracies of three classifiers, keyed "naive_bayes", "decision_tree" and "maxent"."""
    maxentOptions = {"max_iter": 10, "trace": 0}  # Without these, it is slow and prints a lot.
    raise NotImplementedError


def predictRatings(trainTexts: list[str], trainRatings: list[int], testTexts: list[str]) -> list[float]:
    """Predict a rating for each test text, with a regularised regression on word counts."""
    raise NotImplementedError


def knnClassify(training: list[list[Any]], features: dict[str, bool], k: int) -> Any:
    """Return the commonest label among the k training pairs nearest to `features` by Jaccard distance."""
    raise NotImplementedError
