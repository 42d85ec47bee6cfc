"""Draws the held-out reviews for bayes_best.py, and sets its pass mark by measurement."""

import json
import math
import re
from itertools import pairwise

import corpora
import numpy as np
from bayes_corpora import LABELS
from bayes_held_out import HELD_OUT, MARKS, macro_f
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

from fairmark import GraderError

ARCHIVE = "data/bayes/movies_reviews.tar.gz"
HIGHEST_MARK = 0.75
MARGIN = 0.03


def words(text):
    return re.findall(r"[\w'-]+|\S", text)


def length(text):
    return [f"<{min(len(text) // 50, 5)}>"]


SOUND = {
    "bigrams": lambda text: words(text) + [" ".join(pair) for pair in pairwise(words(text))],
    "length": lambda text: words(text) + length(text),
    "capitals": lambda text: words(text.lower()) + ["<capitals>" for word in words(text) if word.isupper()],
    "punctuation": lambda text: [*words(text), f"<{text.count('!')}!{text.count('?')}?>"],
}
UNSOUND = {
    "the prior alone": lambda text: ["<any>"],
    "length alone": length,
    "punctuation alone": lambda text: re.findall(r"[^\w\s]", text),
}
BANDS = (1, 20)  # The odds up to which the answer is neutral: the least and the most that the handout allows.


def one_and_five_stars(pairs):
    starred = {text: corpora.five_classes(rating) + 1 for rating, text in pairs}
    return {text: stars for text, stars in starred.items() if stars in LABELS}


def build(course, reference):
    unseen = corpora.not_given(course, corpora.sentences(course, "movies", reserved=True))
    truth = {text: LABELS[stars] for text, stars in one_and_five_stars(unseen).items()}
    training = one_and_five_stars(corpora.sentences(course, "movies"))
    provided = {data.decode(errors="replace") for data in corpora.contents(course / ARCHIVE)}
    # Trained on one kind of review and tested on another, a sound classifier scores close to chance.
    alike = provided <= set(training)
    if alike:
        training = {text: stars for text, stars in training.items() if text in provided}
    yield HELD_OUT, json.dumps({"provided": alike, "train": training, "test": truth}, indent=0) + "\n"

    def scores(designs):
        for name, features in designs.items():
            counter = CountVectorizer(analyzer=features)
            model = MultinomialNB().fit(counter.fit_transform(training), list(training.values()))
            odds = np.diff(model.predict_joint_log_proba(counter.transform(truth))).ravel()
            for band in BANDS:
                said = np.select([odds > math.log(band), odds < -math.log(band)], [LABELS[5], LABELS[1]], "")
                yield f"{name}, neutral to {band}:1", round(macro_f(list(truth.values()), said.tolist()), 2)

    sound, unsound = dict(scores(SOUND)), dict(scores(UNSOUND))
    mark = min(HIGHEST_MARK, round(min(sound.values()) - MARGIN, 2))
    if max(unsound.values()) > mark - MARGIN:
        raise GraderError(f"No pass mark for bayes_best.py parts {sound} from {unsound} on these reviews.")
    yield MARKS, json.dumps({"best_f": mark, "measured": sound | unsound}, indent=2) + "\n"
