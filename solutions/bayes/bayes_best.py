"""Your best classifier: Naive Bayes with at least one feature beyond single words."""

from itertools import pairwise

import bayes


class Bayes_Classifier(bayes.Bayes_Classifier):
    """Override whichever methods you like, or start again from a copy of bayes.py."""

    CACHE = "bayes_best.pickle"

    def tokenize(self, sText: str) -> list[str]:
        """Return the features of a text. If `train` and `classify` call this, they count what it adds."""
        # BEGIN SOLUTION
        words = super().tokenize(sText.lower())
        return words + [" ".join(pair) for pair in pairwise(words)]
        # END SOLUTION
