"""Draws the held-out reviews for `predictRatings`, and sets its pass mark by measurement."""

import csv
import io
import json

import corpora
from markov_reviews import HELD_OUT, rated, relative_error, training_rows
from sklearn.dummy import DummyRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVR

from fairmark import GraderError

HELD_OUT_ROWS = 1000
MARGIN = 0.03
SOUND = {
    "ridge, alpha 1": (CountVectorizer(), Ridge()),
    "ridge, alpha 10": (CountVectorizer(), Ridge(alpha=10)),
    "ridge, alpha 100": (CountVectorizer(), Ridge(alpha=100)),
    "ridge without stop words": (CountVectorizer(stop_words="english"), Ridge()),
    "lasso, alpha 0.001": (CountVectorizer(), Lasso(alpha=0.001)),
    "linear SVR, C 0.1": (CountVectorizer(), LinearSVR(C=0.1, random_state=0)),
}
UNSOUND = {
    "the mean": (CountVectorizer(), DummyRegressor()),
    "least squares": (CountVectorizer(), LinearRegression()),
}


def build(course, reference):
    unseen = corpora.not_given(course, corpora.sentences(course, "movies", reserved=True))
    # The file has its good reviews first, so take rows from all through it.
    unseen = unseen[:: max(1, len(unseen) // HELD_OUT_ROWS)]
    table = io.StringIO()
    rows = [(corpora.five_classes(rating), text) for rating, text in unseen]
    csv.writer(table, lineterminator="\n").writerows([("Rating", "Review"), *rows])
    yield HELD_OUT, table.getvalue()

    texts, ratings = rated(course / HELD_OUT)

    def errors(models):
        fitted = {name: make_pipeline(*steps).fit(*training_rows(course)) for name, steps in models.items()}
        return {name: round(relative_error(fit.predict(texts), ratings), 2) for name, fit in fitted.items()}

    sound, unsound = errors(SOUND), errors(UNSOUND)
    # The task is only to beat the mean, so the mark lies just under the best that an unsound model does.
    mark = round(min(1, *unsound.values()) - 0.01, 2)
    if max(sound.values()) > mark - MARGIN:
        raise GraderError(f"No pass mark for predictRatings parts {sound} from {unsound} on these reviews.")
    marks = {"relative_error": mark, "measured": sound | unsound}
    yield "fixtures/markov/marks.json", json.dumps(marks, indent=2) + "\n"
