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
        raise NotImplementedError

    def train(self) -> None:
        """Count the words of the one-star and the five-star files in reviews/, and save the counts."""
        raise NotImplementedError

    def classify(self, sText: str) -> str:
        """Return "positive", "negative" or "neutral"."""
        raise NotImplementedError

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
    raise NotImplementedError


if __name__ == "__main__":
    classifier = Bayes_Classifier()
    for text in ("A warm, funny and moving film.", "A dull mess with a stupid plot."):
        print(classifier.classify(text), text, sep="\t")
