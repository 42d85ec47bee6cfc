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
    # BEGIN SOLUTION
    model: dict[str, list[str]] = {}
    previous = "$"
    for word in s.split():
        model.setdefault(previous, []).append(word)
        previous = word
        if word.endswith((".", "!", "?")):
            model.setdefault(word, []).append("$")
            previous = "$"
    return model
    # END SOLUTION


def generateSentences(model: dict[str, list[str]], numWords: int) -> str:
    """Return a text of numWords words. The chain starts at "$", which is neither shown nor counted."""
    # BEGIN SOLUTION
    words: list[str] = []
    word = "$"
    while len(words) < numWords:
        word = random.choice(model[word])
        if word != "$":
            words.append(word)
    return " ".join(words)
    # END SOLUTION


def trainCharacters(s: str, order: int) -> dict[str, list[str]]:
    """Map each run of `order` characters to the list of characters that follow it. The text wraps round."""
    # BEGIN SOLUTION
    wrapped = s + s[:order]
    model: dict[str, list[str]] = {}
    for i in range(len(s)):
        model.setdefault(wrapped[i : i + order], []).append(wrapped[i + order])
    return model
    # END SOLUTION


def generateCharacters(model: dict[str, list[str]], start: str, length: int) -> str:
    """Return a text of `length` characters that begins with `start`, which is one of the model's keys."""
    # BEGIN SOLUTION
    text = start
    while len(text) < length:
        text += random.choice(model[text[-len(start) :]])
    return text
    # END SOLUTION


def removeStopWords(features: dict[str, bool]) -> dict[str, bool]:
    """Return the bag of words less NLTK's English stop words, however they are capitalised."""
    # BEGIN SOLUTION
    stop = set(stopwords.words("english"))
    return {word: value for word, value in features.items() if word.lower() not in stop}
    # END SOLUTION


def compareClassifiers(training: list[list[Any]], test: list[list[Any]]) -> dict[str, float]:
    """Return the test accuracies of three classifiers, keyed "naive_bayes", "decision_tree" and "maxent"."""
    maxentOptions = {"max_iter": 10, "trace": 0}  # Without these, it is slow and prints a lot.
    # BEGIN SOLUTION
    return {
        "naive_bayes": accuracy(NaiveBayesClassifier.train(training), test),
        "decision_tree": accuracy(DecisionTreeClassifier.train(training), test),
        "maxent": accuracy(MaxentClassifier.train(training, **maxentOptions), test),
    }
    # END SOLUTION


def predictRatings(trainTexts: list[str], trainRatings: list[int], testTexts: list[str]) -> list[float]:
    """Predict a rating for each test text, with a regularised regression on word counts."""
    # BEGIN SOLUTION
    counter = CountVectorizer()
    regression = Ridge(alpha=10).fit(counter.fit_transform(trainTexts), trainRatings)
    return list(regression.predict(counter.transform(testTexts)))
    # END SOLUTION


def knnClassify(training: list[list[Any]], features: dict[str, bool], k: int) -> Any:
    """Return the commonest label among the k training pairs nearest to `features` by Jaccard distance."""
    # BEGIN SOLUTION
    words = set(features)

    def distance(pair: list[Any]) -> float:
        others = set(pair[0])
        return 1 - len(words & others) / len(words | others)

    votes = Counter(label for _, label in sorted(training, key=distance)[:k])
    return max(votes, key=lambda label: votes[label])
    # END SOLUTION
