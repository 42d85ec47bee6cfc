"""What holds for the graders of all five assignments, beyond what the audit tries."""

import ast

import pytest
from support import ROOT
from support.our_graders import our_graders

import fairmark
from fairmark.submission.samples import patched, reference_submission


def test_graders_import_only_public_names():
    for path in (ROOT / "graders").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("fairmark"):
                assert node.module == "fairmark", path
                assert {alias.name for alias in node.names} <= set(fairmark.__all__), path
    for path in (ROOT / "graders").glob("*/assignment.toml"):
        assert "fairmark" not in path.read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def lost():
    """Gives the points that the solution loses on some targets, once it has these patches."""
    with our_graders() as grader:

        def points(name, targets, *patches):
            work = reference_submission(grader(name).assignment)
            for patch in patches:
                work = patched(work, patch)
            result = grader(name).grade(work, lambda check: check.target.endswith(targets))
            assert result.max_score
            return result.max_score - result.score

        yield points


def mistake(name, sample):
    return (ROOT / "fixtures" / name / "mistakes" / f"{sample}.py").read_text(encoding="utf-8")


READER = """
def get_models():
    info = ModelInfo()
    for line in iter(input, "---"):
        _, number, phrase, sentiment = line.split("\\t")
        if number.isdigit():
            {}
    {}
    return info
"""
COUNTS_NO_SENTENCES = """
class ModelInfo:
    def update_word_counts(self, sentence, c):
        words = tokenize(sentence)
        self.total_words[c] += len(words)
        for word in words:
            self.word_counts[c][word] = self.word_counts[c].get(word, 0) + 1
"""
UPDATE = "info.update_word_counts(phrase, int(sentiment))"
CHANGED_READERS = {
    "counts the sentences": COUNTS_NO_SENTENCES
    + READER.format(f"{UPDATE}; info.sentiment_counts[int(sentiment)] += 1; info.total_examples += 1", ""),
    "works out the priors": READER.format(
        UPDATE, "info.priors = [n / info.total_examples for n in info.sentiment_counts]"
    )
    + "def log_prior(info, c): return math.log(info.priors[c])",
    "has a bug of its own": READER.format("info.update_word_counts(phrase, abs(int(sentiment) - 1))", ""),
    "takes a path": "def get_models(path): return open(path)",
}


@pytest.mark.slow
@pytest.mark.parametrize("change", CHANGED_READERS)
def test_a_changed_reader_does_not_cost_the_classifier(lost, change):
    assert lost("tomatoes", "naiveBayesClassify", CHANGED_READERS[change]) == 0


@pytest.mark.slow
def test_a_changed_reader_does_not_excuse_a_mistake(lost):
    wrong, reader = mistake("tomatoes", "bayes_no_prior"), CHANGED_READERS["counts the sentences"]
    assert (
        lost("tomatoes", "naiveBayesClassify", reader, wrong)
        == lost("tomatoes", "naiveBayesClassify", wrong)
        > 0
    )


@pytest.mark.slow
def test_a_changed_format_sentence_costs_nothing(lost):
    patch = (
        "def format_sentence(sent): return {w.lower(): True for w in nltk.word_tokenize(sent) if w.isalpha()}"
    )
    assert (
        lost("markov", ("formatForClassifier", "classifyReviews", "classAccuracy", "misclassified"), patch)
        == 0
    )


BAYES = 'FILE = "bayes.py"\n'


@pytest.mark.slow
@pytest.mark.parametrize(
    "patch",
    [
        "trial = Bayes_Classifier()\ntrial.train()",
        "Path(Bayes_Classifier.CACHE).unlink(missing_ok=True)\nprint(Bayes_Classifier().classify('fine'))",
        """import zlib
class Bayes_Classifier:
    def save(self, dObj, sFilename): Path(sFilename).write_bytes(zlib.compress(pickle.dumps(dObj)))
    def load(self, sFilename): return pickle.loads(zlib.decompress(Path(sFilename).read_bytes()))""",
    ],
    ids=["a demo retrains", "a demo removes the cache", "the cache is compressed"],
)
def test_the_cache_is_credited(lost, patch):
    assert lost("bayes", "train", BAYES + patch) == 0


@pytest.mark.slow
def test_a_demo_does_not_hide_that_the_cache_is_never_loaded(lost):
    assert lost("bayes", "train", mistake("bayes", "never_loads"), BAYES + "Bayes_Classifier().train()") == 5


@pytest.mark.slow
@pytest.mark.parametrize("first", ["middle_stars_counted", "id_read_as_stars"])
@pytest.mark.parametrize("second", ["distinct_words_of_the_text", "splits_the_text"])
def test_a_bug_in_classify_does_not_hide_one_in_train(lost, first, second):
    one, other = mistake("bayes", first), mistake("bayes", second)
    assert lost("bayes", "train", one, other) >= lost("bayes", "train", one) > 0


@pytest.mark.slow
def test_dropping_every_repeat_costs_no_less_than_dropping_one(lost):
    one, every = (mistake("markov", name) for name in ("wrap_pair_not_repeated", "repeats_dropped"))
    assert lost("markov", "train", every) >= lost("markov", "train", one) > 0
