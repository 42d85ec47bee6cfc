"""Files of reviews for the checks: small invented ones, and the real ones behind `predictRatings`."""

import csv
import random
from functools import cache

from fairmark import made_up_word

PRAISE = ["superb", "moving", "witty", "charming", "gripping", "splendid"]
BLAME = ["dull", "clumsy", "tedious", "shallow", "dreary", "awful"]
THINGS = ["film", "plot", "cast", "script", "ending"]
HELD_OUT = "fixtures/markov/held_out.csv"
TRAINING_ROWS = 3000


def invented_file(seed, good, bad):
    """A movieReviews.csv with so many reviews rated 4 and 0, and the two words that tell them apart best.

    The misleading reviews are in the last fifth of each, so another split gives another accuracy. There are
    no stop words or capitals, so that a student's experiments with those change nothing.
    """
    rng = random.Random(f"{seed} {good} {bad}")
    praise, blame = rng.sample(PRAISE, 6), rng.sample(BLAME, 6)
    # No other file has the two most telling words.
    praise[0], blame[0] = praise[0] + made_up_word(seed), blame[0] + made_up_word(seed)

    def reviews(count, own, other, misleading, sarcasm):
        texts = [f"{own[0]} {rng.choice(THINGS)}, {' '.join(rng.sample(own[1:], 2))}!" for _ in range(count)]
        # NLTK ranks only words that it has seen in both classes. This review is also one that no classifier
        # gets right, which gives testing on the training set an accuracy all of its own.
        texts[0] = f"{other[0]} {THINGS[0]}, {other[1]} {other[2]}!"
        for index in [-1, *rng.sample(range(-count // 5, -1), misleading - 1)]:
            texts[index] = f"{other[0]} {other[1]}, {sarcasm}"
        return texts

    by_rating = {
        4: reviews(good, praise, blame, rng.randint(1, 3), "critics say yet nobody listens"),
        0: reviews(bad, blame, praise, rng.randint(4, 6), "posters claim though viewers disagree"),
        3: reviews(45, praise, blame, 8, "friends report"),
        1: reviews(45, blame, praise, 8, "rumours suggest"),
        2: THINGS,
    }
    ratings = [rating for rating, texts in by_rating.items() for _ in texts]
    rng.shuffle(ratings)
    queues = {rating: iter(texts) for rating, texts in by_rating.items()}
    rows = "".join(f'{rating},"{next(queues[rating])}"\n' for rating in ratings)
    return f"Rating,Review\n{rows}", (praise[0], blame[0])


@cache
def rated(path):
    """The texts of a file with the columns Rating and Review, and their ratings."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["Review"].strip()]
    return [row["Review"] for row in rows], [int(row["Rating"]) for row in rows]


@cache
def training_rows(course):
    """A fixed sample of the provided reviews: their texts and their ratings."""
    texts, ratings = rated(course / "data/markov/movieReviews.csv")
    chosen = random.Random(0).sample(range(len(texts)), min(TRAINING_ROWS, len(texts)))
    return [texts[index] for index in chosen], [ratings[index] for index in chosen]


def relative_error(predictions, ratings):
    """The mean squared error, as a share of the error of always guessing the mean."""
    mean = sum(ratings) / len(ratings)
    error = sum((guess - rating) ** 2 for guess, rating in zip(predictions, ratings, strict=True))
    return float(error / sum((mean - rating) ** 2 for rating in ratings))
