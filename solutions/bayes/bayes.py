"""A Naive Bayes classifier that tells positive reviews from negative ones."""

import math
import pickle
import re
from collections import Counter
from pathlib import Path
from typing import Any


class Bayes_Classifier:
    CACHE = "bayes.pickle"  # Use this as self.CACHE, so that a subclass can have a cache of its own.

    def __init__(self) -> None:
        """Load the cache if there is one, and train if there is none."""
        # BEGIN SOLUTION
        self.reviews: Counter[str]  # The number of reviews in each class.
        self.counts: dict[str, Counter[str]]  # How often each word occurs in each class.
        self.totals: dict[str, int]  # Each class's words, plus one for every word in the vocabulary.
        if Path(self.CACHE).exists():
            self.reviews, self.counts, self.totals = self.load(self.CACHE)
        else:
            self.train()
        # END SOLUTION

    def train(self) -> None:
        """Count the words of the one-star and the five-star files in reviews/, and save the counts."""
        # BEGIN SOLUTION
        labels = {"5": "positive", "1": "negative"}
        self.reviews = Counter()
        self.counts = {label: Counter() for label in labels.values()}
        for path in Path("reviews").glob("*.txt"):
            _domain, stars, _id = path.stem.split("-")
            if stars in labels:
                self.reviews[labels[stars]] += 1
                self.counts[labels[stars]].update(self.tokenize(self.loadFile(str(path))))
        vocabulary = {word for counts in self.counts.values() for word in counts}
        self.totals = {label: counts.total() + len(vocabulary) for label, counts in self.counts.items()}
        self.save((self.reviews, self.counts, self.totals), self.CACHE)
        # END SOLUTION

    def classify(self, sText: str) -> str:
        """Return "positive", "negative" or "neutral"."""
        # BEGIN SOLUTION
        words = self.tokenize(sText)
        score = {}
        for label, counts in self.counts.items():
            prior = self.reviews[label] / self.reviews.total()
            likelihoods = [(counts[word] + 1) / self.totals[label] for word in words]
            score[label] = math.log(prior) + sum(map(math.log, likelihoods))
        if score["positive"] == score["negative"]:
            return "neutral"
        return max(score, key=lambda label: score[label])
        # END SOLUTION

    def loadFile(self, sFilename: str) -> str:
        """Return the text of a file."""
        return Path(sFilename).read_text(encoding="utf-8", errors="replace")

    def save(self, dObj: object, sFilename: str) -> None:
        """Pickle an object into a file."""
        Path(sFilename).write_bytes(pickle.dumps(dObj))

    def load(self, sFilename: str) -> Any:
        """Return the object that `save` put in a file."""
        return pickle.loads(Path(sFilename).read_bytes())

    def tokenize(self, sText: str) -> list[str]:
        """Cut a text into words and single marks, keeping their case."""
        return re.findall(r"[\w'-]+|\S", sText)


def evaluate(truth: list[str], predicted: list[str]) -> dict[str, dict[str, float]]:
    """Return the "precision", "recall" and "f" of "positive" and of "negative"."""
    # BEGIN SOLUTION
    measures = {}
    for label in ("positive", "negative"):
        right = sum(true == guess == label for true, guess in zip(truth, predicted, strict=True))
        precision = ratio(right, predicted.count(label))
        recall = ratio(right, truth.count(label))
        f = ratio(2 * precision * recall, precision + recall)
        measures[label] = {"precision": precision, "recall": recall, "f": f}
    return measures
    # END SOLUTION


# BEGIN SOLUTION
def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


# END SOLUTION
if __name__ == "__main__":
    classifier = Bayes_Classifier()
    for text in ("A warm, funny and moving film.", "A dull mess with a stupid plot."):
        print(classifier.classify(text), text, sep="\t")
