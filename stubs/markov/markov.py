"""Write new text in the style of an old one, with a Markov chain of words."""

import random
from pathlib import Path


def train(s: str) -> dict[str, list[str]]:
    """Map each word of s to the list of words that follow it, repeats and all.

    The text wraps round: its first word follows its last.
    """
    raise NotImplementedError


def generate(model: dict[str, list[str]], firstWord: str, numWords: int) -> str:
    """Return a text of numWords words that starts with firstWord.

    Each word after that is drawn at random from the list of the word before it.
    """
    raise NotImplementedError


if __name__ == "__main__":
    verse = Path("data/verseSmall.txt").read_text(encoding="utf-8")
    print(generate(train(verse), random.choice(verse.split()), 40))
