"""Rate sentences from 0 to 4, by Naive Bayes and by a Markov model: python bt.py < bayesTest.txt"""

import math
import sys
from itertools import pairwise

from nltk import word_tokenize

CLASSES = 5
OUT_OF_VOCAB_PROB = 1e-10


def tokenize(sentence: str) -> list[str]:
    """The sentence's words and punctuation marks, in lower case."""
    return [token.lower() for token in word_tokenize(sentence)]


class ModelInfo:
    """What was counted in training. Each list has an item for each sentiment."""

    def __init__(self) -> None:
        self.word_counts: list[dict[str, int]] = [{} for _ in range(CLASSES)]
        self.bigram_counts: list[dict[tuple[str, str], int]] = [{} for _ in range(CLASSES)]
        # How often a word starts a bigram: its count, less the times that it ends a sentence.
        self.bigram_denoms: list[dict[str, int]] = [{} for _ in range(CLASSES)]
        self.sentiment_counts = [0] * CLASSES
        self.total_words = [0] * CLASSES
        self.total_bigrams = [0] * CLASSES
        self.total_examples = 0

    def update_word_counts(self, sentence: str, sentiment: int) -> None:
        """Count one training sentence."""
        words = tokenize(sentence)
        self.total_examples += 1
        self.sentiment_counts[sentiment] += 1
        counts = self.word_counts[sentiment]
        for word in words:
            counts[word] = counts.get(word, 0) + 1
            self.total_words[sentiment] += 1
        bigrams, denoms = self.bigram_counts[sentiment], self.bigram_denoms[sentiment]
        for first, second in pairwise(words):
            bigrams[first, second] = bigrams.get((first, second), 0) + 1
            denoms[first] = denoms.get(first, 0) + 1
            self.total_bigrams[sentiment] += 1


def naiveBayesClassify(info: ModelInfo, sentence: str) -> tuple[int, float]:
    """The likeliest class and its log probability, when each word depends only on the class."""
    raise NotImplementedError


def markovModelClassify(info: ModelInfo, sentence: str) -> tuple[int, float]:
    """The likeliest class and its log probability, when each word also depends on the one before."""
    raise NotImplementedError


def get_models() -> ModelInfo:
    """Train on standard input up to the line `---`. Only the first row of each SentenceId counts."""
    info, seen = ModelInfo(), set()
    for line in sys.stdin:
        if line.strip() == "---":
            break
        if line.strip():
            _, sentence_id, phrase, sentiment = line.split("\t")
            if sentence_id.isdigit() and sentence_id not in seen:  # A header has no number here.
                seen.add(sentence_id)
                info.update_word_counts(phrase, int(sentiment))
    return info


def classify_sentences(info: ModelInfo) -> None:
    """Print four lines for each sentence that is left on standard input."""
    for line in sys.stdin:
        if line.strip():
            print(*naiveBayesClassify(info, line), *markovModelClassify(info, line), sep="\n")


if __name__ == "__main__":
    classify_sentences(get_models())
