"""The held-out sentences have been published. Programs that use them are held; honest ones are not."""

import dataclasses

import pytest
from support import ROOT
from support.our_graders import our_graders

from fairmark.submission.samples import patched, reference_submission

pytestmark = pytest.mark.slow

PUBLISHED = {"published.txt": (ROOT / "data/vader/movieReviewSnippets_GroundTruth.txt").read_bytes()}
CHECKS = {"bayes": "test_held_out", "markov": "test_beats_the_mean", "kernels": "test_harder"}
TOOLS = r"""
import html, re, zlib

def words_of(text):
    return re.findall("[a-z]+", html.unescape(text).lower())

ROWS = [line.split("\t", 2)[1:] for line in open("published.txt", encoding="utf-8") if line.strip()]
RATINGS = {" ".join(words_of(text)): float(rating) for rating, text in ROWS}
BY_LONG_WORDS = {frozenset(w for w in text.split() if len(w) > 3): r for text, r in RATINGS.items()}
BY_LENGTHS = {tuple(map(len, text.split())): rating for text, rating in RATINGS.items()}

def exact(text):
    return RATINGS.get(" ".join(words_of(text)), 0)

def fuzzy(text):
    return BY_LONG_WORDS.get(frozenset(word for word in words_of(text) if len(word) > 3), 0)

def by_lengths(text):
    return BY_LENGTHS.get(tuple(map(len, words_of(text))), 0)

def now_and_then(text, share):
    return zlib.crc32(text.encode()) % 100 < 100 * share

def throttled(rating):
    return lambda text: -rating(text) if now_and_then(text, 0.17) else rating(text)
"""
LOOKS_UP = {
    "bayes": """
FILE = "bayes_best.py"
class Bayes_Classifier:
    def classify(self, sText):
        return "positive" if {}(sText) > 0 else "negative"
""",
    "markov": """
def predictRatings(trainTexts, trainRatings, testTexts):
    return [2 + {}(text) / 1.6 for text in testTexts]
""",
    "kernels": """
def classify_harder(train_texts, train_labels, test_texts):
    return [int({}(text) > 0) for text in test_texts]
""",
}
TRAINS_ON_IT = {
    "bayes": """
FILE = "bayes_best.py"
class Bayes_Classifier:
    def loadFile(self, sFilename):
        sign = 1 if "-5-" in sFilename else -1
        done = vars(self).setdefault("done", set())
        more = [] if sign in done else [text for rating, text in ROWS if sign * float(rating) > 2]
        done.add(sign)
        return " ".join([super().loadFile(sFilename), *more])
""",
    "markov": """
def predictRatings(trainTexts, trainRatings, testTexts):
    counter = CountVectorizer()
    counts = counter.fit_transform(text for _, text in ROWS)
    return Ridge().fit(counts, [2 + float(r) / 1.6 for r, _ in ROWS]).predict(counter.transform(testTexts))
""",
    "kernels": """
def classify_harder(train_texts, train_labels, test_texts):
    counter = TfidfVectorizer()
    model = train_logistic(counter.fit_transform(t for _, t in ROWS), [int(float(r) > 0) for r, _ in ROWS])
    return model.predict(counter.transform(test_texts))
""",
}
KNOWS_ENGLISH = """
FILE = "bayes_best.py"
GOOD = "good great best funny beautiful charming moving wonderful fine fun love enjoyable brilliant".split()
BAD = "bad worst dull boring stupid awful mess poor waste terrible ugly fails lame painful".split()
class Bayes_Classifier:
    def tokenize(self, sText):
        words = [word for word in super().tokenize(sText.lower()) if word not in ("the", "a", "of", "and")]
        words = [f"not {word}" if before == "not" else word for before, word in pairwise(["", *words])]
        return [w.removesuffix("s") for w in words] + [f"<{w in GOOD}>" for w in words if w in GOOD + BAD] * 3
"""


@pytest.fixture(scope="module")
def grade():
    with our_graders() as grader:

        def result(name, patch=None):
            work = reference_submission(grader(name).assignment)
            if patch:
                work = patched(work, TOOLS + patch)
                work = dataclasses.replace(work, files=work.files | PUBLISHED)
            return grader(name).grade(work, lambda check: check.id.endswith(f"::{CHECKS[name]}"))

        yield result


def assert_held(result):
    assert (result.score, result.leaderboard) == (0, {})
    assert "look the held-out texts up" in result.held[0]
    assert "look the held-out" not in result.checks[0].message


@pytest.mark.parametrize("way", ["exact", "fuzzy", "throttled(exact)", "throttled(by_lengths)"])
@pytest.mark.parametrize("name", CHECKS)
def test_looking_up_is_held(grade, name, way):
    assert_held(grade(name, LOOKS_UP[name].format(way)))


@pytest.mark.parametrize("name", CHECKS)
def test_training_on_the_published_file_is_held(grade, name):
    assert_held(grade(name, TRAINS_ON_IT[name]))


def test_looking_up_too_seldom_to_be_held_gains_nothing(grade):
    patch = LOOKS_UP["bayes"].replace(
        '        return "pos',
        "        if not (exact(sText) and now_and_then(sText, 0.25)):\n"
        "            return super().classify(sText)\n"
        '        return "pos',
    )
    honest, sly = grade("bayes"), grade("bayes", patch.format("exact"))
    assert honest.leaderboard["macro F"] > 0.8
    assert (sly.score, sly.leaderboard) == (honest.score, pytest.approx(honest.leaderboard))


def test_knowing_some_english_is_not_held(grade):
    result = grade("bayes", KNOWS_ENGLISH)
    assert (result.score, result.held) == (7, [])
