"""Derives the held-out rows and the pass marks from the data in data/kernels."""

import json
import random

import corpora

from fairmark import Split, fresh

HARDER_EACH = 500


def build(course, reference):
    X, y = reference.shuffle(*plain_vectors(reference, "trainingSimpler.txt"))
    X, cut = X.round(5), len(y) * 4 // 5
    rows, columns = X.nonzero()
    cells = {"rows": rows.tolist(), "columns": columns.tolist(), "values": X[rows, columns].tolist()}
    yield saved("vectors", {"shape": X.shape, "training": cut, "labels": y.tolist(), **cells})
    simpler = Split(X[:cut], y[:cut], X[cut:], y[cut:])
    weaker = min(score(train, simpler) for train in (reference.train_svc, reference.train_logistic))

    harder = harder_split(course)
    yield saved("harder", harder._asdict())
    lines = zip(harder.train + harder.test, harder.train_labels + harder.test_labels, strict=True)
    program = fresh(reference, files={"all.txt": "".join(f"{text}\t{label}\n" for text, label in lines)})
    X, y = plain_vectors(program, "all.txt")
    cut = len(harder.train)
    plain = score(program.train_svc, Split(X[:cut], y[:cut], X[cut:], y[cut:]))
    better = harder.accuracy(reference.classify_harder(*harder[:3]))

    # Each mark lies halfway between an unsound answer and a sound one.
    marks = {"validation": (0.5 + weaker) / 2, "harder": (plain + better) / 2, "plain": plain}
    yield saved("marks", {name: round(mark, 2) for name, mark in marks.items()})


def saved(name, value):
    return f"fixtures/kernels/{name}.json", json.dumps(value) + "\n"


def plain_vectors(program, path):
    corpus, targets, wordfreq = program.read_corpus(path)
    return program.tfidf_matrix(corpus, program.most_frequent(wordfreq)), targets


def score(train, split):
    return split.accuracy(train(split.train, split.train_labels).predict(split.test))


def harder_split(course):
    """The provided movie sentences, and a balanced set that no assignment provides."""
    with (course / "data/kernels/trainingHarder.txt").open(encoding="utf-8") as file:
        texts, labels = zip(*(line.rsplit("\t", 1) for line in file if line.strip()), strict=True)
    unseen = corpora.not_given(course, corpora.sentences(course, "movies", reserved=True))
    classes = [sorted({text for rating, text in unseen if sign * rating > 1.5}) for sign in (-1, 1)]
    rng, each = random.Random(0), min(HARDER_EACH, *map(len, classes))
    test = [(text, label) for label, pool in enumerate(classes) for text in rng.sample(pool, each)]
    rng.shuffle(test)
    return Split(list(texts), list(map(int, labels)), *map(list, zip(*test, strict=True)))
