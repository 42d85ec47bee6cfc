"""Remakes train.tsv, mushrooms.csv and iris.csv: python data/tomatoes/derive.py"""

import random
import sys
from bisect import bisect
from pathlib import Path

import nltk
import pandas as pd
from sklearn.datasets import load_iris

HERE = Path(__file__).resolve().parent
COURSE = HERE.parents[1]
sys.path.insert(0, str(COURSE / "graders"))
import corpora  # noqa: E402

SENTENCES = 1000  # Every submission tokenizes them all, which is the slowest part of grading.
CUTS = [-2.4, -0.8, 0.8, 2.4]
TESTS = [
    "A funny and moving film with a wonderful cast.",
    "This is one of the worst movies of the year.",
    "It's too long, and the plot doesn't make sense.",
    "The story of a man and his family.",
]
COLUMNS = [
    *["class", "cap-shape", "cap-surface", "cap-color", "bruises", "odor"],
    *["gill-attachment", "gill-spacing", "gill-size", "gill-color", "stalk-shape", "stalk-root"],
    *[f"stalk-{look}-{side}-ring" for look in ("surface", "color") for side in ("above", "below")],
    *["veil-type", "veil-color", "ring-number", "ring-type", "spore-print-color", "population", "habitat"],
]


def reads_alike(text: str) -> bool:
    """Whether neither the system's encoding nor lowering before or after tokenizing changes its tokens."""
    tokens = [token.lower() for token in nltk.word_tokenize(text)]
    return text.isascii() and tokens == nltk.word_tokenize(text.lower())


nltk.data.path.insert(0, str(COURSE / "data" / "nltk_data"))
rated = [(rating, text) for rating, text in corpora.sentences(COURSE, "movies") if reads_alike(text)]
rows = [
    f"{number}\t{number}\t{text}\t{bisect(CUTS, rating)}"
    for number, (rating, text) in enumerate(random.Random(0).sample(rated, SENTENCES), 1)
]
lines = ["PhraseId\tSentenceId\tPhrase\tSentiment", *rows, "---", *TESTS, ""]
(HERE / "train.tsv").write_text("\n".join(lines), encoding="utf-8", newline="\n")

mushrooms = pd.read_csv(HERE / "agaricus-lepiota.data", names=COLUMNS).sample(1000, random_state=0)
mushrooms.to_csv(HERE / "mushrooms.csv", index=False, lineterminator="\n")
load_iris(as_frame=True).frame.to_csv(HERE / "iris.csv", index=False, lineterminator="\n")
