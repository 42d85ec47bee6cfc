"""Write new text in the style of an old one, with a Markov chain of words."""

import random
from pathlib import Path


def train(s: str) -> dict[str, list[str]]:
    """Map each word of s to the list of words that follow it, repeats and all.

    The text wraps round: its first word follows its last.
    """
    # BEGIN SOLUTION
    words = s.split()
    model: dict[str, list[str]] = {}
    for word, following in zip(words, words[1:] + words[:1], strict=True):
        model.setdefault(word, []).append(following)
    return model
    # END SOLUTION


def generate(model: dict[str, list[str]], firstWord: str, numWords: int) -> str:
    """Return a text of numWords words that starts with firstWord.

    Each word after that is drawn at random from the list of the word before it.
    """
    # BEGIN SOLUTION
    words = [firstWord]
    while len(words) < numWords:
        words.append(random.choice(model[words[-1]]))
    return " ".join(words)
    # END SOLUTION


if __name__ == "__main__":
    verse = Path("data/verseSmall.txt").read_text(encoding="utf-8")
    print(generate(train(verse), random.choice(verse.split()), 40))
