"""Inputs for bt.py, and how a classifier's answer is judged."""

from contextlib import suppress
from functools import cache
from math import isclose
from numbers import Real

from fairmark import Failure, expect, names_used, observe

HEADER = "PhraseId\tSentenceId\tPhrase\tSentiment"
SCORES = {"naiveBayesClassify": "naive_bayes_scores", "markovModelClassify": "markov_scores"}


def trained(program, rows):
    info = program.ModelInfo()
    for sentence, sentiment in rows:
        info.update_word_counts(sentence, sentiment)
    return info


def trained_their_way(student, reference, rows, right):
    """A get_models that has been changed may do some of the counting, so it is used if it counts right."""
    provided = names_used(reference.get_models)
    with suppress(Failure, AttributeError, LookupError, TypeError):
        if names_used(student.get_models) != provided:
            table = "".join(f"{at}\t{at}\t{text}\t{c}\n" for at, (text, c) in enumerate(rows, 1))
            for header in (f"{HEADER}\n", ""):
                info = observe(student.get_models, stdin=f"{header}{table}---\n", catch=True).value
                if info is not None and totals(info) == right:
                    return info
    return trained(student, rows)


def totals(info):
    return [[counts[c] for c in range(5)] for counts in (info.sentiment_counts, info.total_words)]


def best_classes(scores):
    return [sentiment for sentiment, score in enumerate(scores) if isclose(score, max(scores))]


def judge(student, reference, name, rows, *texts, class_only=False):
    """Train once, then have the function `name` classify each text. On a tie any best class passes."""
    ours = trained(reference, rows)
    theirs = trained_their_way(student, reference, rows, totals(ours))
    for text in texts:
        scores = getattr(reference, SCORES[name])(ours, text)
        answer = getattr(student, name)(theirs, text)
        assert isinstance(answer, tuple | list) and len(answer) == 2, (
            "Expected a pair: (class, log probability)."
        )
        if not class_only:
            expect_log_probability(answer[1], max(scores))
        expect(answer[0], *best_classes(scores), what="the class")


def expect_log_probability(got, expected):
    """Two kinds of wrong number each have one cause, whatever their value, and so get one hint."""
    try:
        expect(got, expected, what="the log probability")
    except Failure as failure:
        if isinstance(got, Real) and 0 <= got <= 1:
            failure.evidence = "a probability"
        elif isinstance(got, Real) and got % 1 == 0:
            failure.evidence = "a round number"
        raise


def is_tied(reference, info, text):
    return any(len(best_classes(getattr(reference, name)(info, text))) > 1 for name in SCORES.values())


def as_input(rows, texts):
    """What bt.py reads. It has a header, and each sentence is followed by a phrase that must not count."""
    lines = [HEADER]
    for number, (sentence, sentiment) in enumerate(rows, 1):
        lines.append(f"{2 * number - 1}\t{number}\t{sentence}\t{sentiment}")
        lines.append(f"{2 * number}\t{number}\t{sentence.split()[0]}\t{(sentiment + 1) % 5}")
    return "\n".join([*lines, "---", *texts, ""])


@cache
def read_input(path):
    """The (sentence, sentiment) rows that count in one of bt.py's input files, and its test sentences."""
    table, _, tests = path.read_text(encoding="utf-8").partition("\n---\n")
    rows = {}
    for _, number, phrase, sentiment in (line.split("\t") for line in table.split("\n") if line):
        if number.isdigit() and phrase.strip():
            rows.setdefault(number, (phrase, int(sentiment)))
    return list(rows.values()), [line for line in tests.split("\n") if line.strip()]
