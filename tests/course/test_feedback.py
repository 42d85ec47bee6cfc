"""What students are told of programs that have real mistakes, often two at once."""

import json
import textwrap

import pytest
from support.our_graders import our_graders

from fairmark.submission.files import Submission
from fairmark.submission.samples import patched, reference_submission
from fairmark.views.causes import by_cause
from fairmark.views.public import for_student
from fairmark.views.wording import message

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def told():
    """Gives the causes that a student sees on some targets, once the solution has been changed."""
    with our_graders(hints=True) as grader:

        def causes(name, targets, patch="", edits=(), files=None):
            work = patched(reference_submission(grader(name).assignment), textwrap.dedent(patch))
            for file, old, new in edits:
                assert old.encode() in work.files[file]
                work.files[file] = work.files[file].replace(old.encode(), new.encode())
            work = Submission(files) if files else work
            return by_cause(
                for_student(grader(name).grade(work, lambda c: c.target.endswith(targets))).checks
            )

        yield causes


def mistakes(causes):
    return sorted(cause.check.mistake for cause in causes)


NO_PRIOR = ("bayes.py", "math.log(prior) + ", "")
NEVER_NEUTRAL = ("bayes.py", 'return "neutral"', 'return "positive"')
GROWS = (
    "bayes.py",
    "(counts[word] + 1) / self.totals[label]",
    "(counts.setdefault(word, 0) + 1) / (counts.total() + len(counts))",
)


@pytest.mark.parametrize(("second", "words"), [(NEVER_NEUTRAL, "answer neutral"), (GROWS, "different after")])
def test_each_of_two_mistakes_gets_its_own_hint(told, second, words):
    prior, other = told("bayes", ".classify", edits=[NO_PRIOR, second])
    assert "classes equally likely" in prior.check.hint
    assert words in other.check.hint


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('Path("reviews")', 'Path("training")', "which folder"),
        (
            "Path(sFilename).write_bytes(pickle.dumps(dObj))",
            'pickle.dump(dObj, open(sFilename, "w"))',
            "mode",
        ),
    ],
)
def test_a_slip_in_training_is_said_once_for_all_checks(told, old, new, words):
    [cause] = told("bayes", (".train", ".classify"), edits=[("bayes.py", old, new)])
    assert words in cause.check.hint
    assert len(cause.others) == 14


def test_a_hidden_check_says_which_name_it_looked_for(told):
    [cause] = told("bayes", "best.py", edits=[("bayes_best.py", "class Bayes_", "class Better_Bayes_")])
    assert "Did you mean Better_Bayes_Classifier" in message(cause.check)


def test_a_stride_and_an_overrun_both_get_their_hints(told):
    patch = """
        def get_ngrams(words, size):
            return [tuple(words[at + k] for k in range(size)) for at in range(0, len(words), size)]
    """
    hints = "\n".join(cause.check.hint for cause in told("ngrams", "get_ngrams", patch))
    assert hints.count("How far along") == 1
    assert hints.count("Where can the last gram start") + hints.count("How far can the index") == 1


def test_a_function_in_a_markdown_cell_is_pointed_out(told):
    cells = [
        {"cell_type": "code", "source": "def get_words(path):\n    return path.split()", "outputs": []},
        {"cell_type": "markdown", "source": "def get_ngrams(words, size):\n    return []"},
    ]
    notebook = {
        "nbformat": 4,
        "nbformat_minor": 4,
        "metadata": {},
        "cells": [c | {"metadata": {}} for c in cells],
    }
    [cause] = told("ngrams", "get_ngrams", files={"assignment2.ipynb": json.dumps(notebook).encode()})
    assert "cell 2 has `def get_ngrams`, but it is a Markdown cell" in cause.check.hint


def test_a_function_that_was_never_called_is_not_blamed(told):
    edits = [
        ("classifyReviews.py", "int(len", "round(len"),
        ("classifyReviews.py", "movieReviews", "reviews"),
    ]
    causes = told("markov", ("splitTrainTest", "classifyReviews"), edits=edits)
    assert mistakes(causes) == ["no_such_file", "rounds_to_nearest"]
    assert not any(check.cause for cause in causes for check in (cause.check, *cause.others))


@pytest.mark.parametrize(
    ("target", "old", "new", "mistake", "lost"),
    [
        ("train", "    return model\n", "", "global_model_not_returned", 20),
        ("train", "return model", "print(model)", "prints_the_model", 2),
        ("generate", 'return " ".join(words)', 'print(" ".join(words))', "prints_the_text", 3),
        ("generate", "import random\n", "", "missing_import", 25),
    ],
)
def test_one_slip_is_one_cause(told, target, old, new, mistake, lost):
    [cause] = told("markov", target, edits=[("markov.py", old, new)])
    assert (cause.check.mistake, cause.lost) == (mistake, lost)
    assert not any("TypeError" in message(check) for check in (cause.check, *cause.others))


def test_a_floor_under_the_best_score_is_explained_though_only_a_hidden_check_meets_it(told):
    edit = (
        "bt.py",
        "scores.index(max(scores)), max(scores)",
        "scores.index(max(scores)), max(*scores, -999)",
    )
    [cause] = told("tomatoes", "naiveBayesClassify", edits=[edit])
    assert cause.check.hidden
    assert "How low can" in cause.check.hint
