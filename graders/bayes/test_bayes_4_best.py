import random
import re
from contextlib import suppress

import bayes_corpora as corpora
from bayes_held_out import HELD_OUT, MARKS, macro_f, read
from bayes_probes import CLASSIFY, TRAIN, meaning, opinion, trained

from fairmark import Failure, check, expect_score, leaderboard

BEST = "bayes_best.py"
STYLES = [
    lambda text: " ".join(text.split()[:3]),
    str.upper,
    lambda text: f"{text}!!! :)",
    lambda text: f'"{text}"?? ... :(',
    lambda text: f"not {text}",
    lambda text: f"{text} " * 20,
]


def rearranged(texts):
    """Both classes have the same words, so they tie unless order, length or the spread of marks counts."""
    styled = [style(text) for text in texts[:24] for style in STYLES]
    tokens = sorted(re.findall(r"[\w'-]+|\S", " ".join(styled)))
    dealt = [" ".join(tokens[start :: len(styled)]) for start in range(len(styled))]
    return corpora.Corpus({5: styled, 1: dealt}, {})


def is_a_copy(student, files, best, answers):
    """Whether nothing tells the two apart. A feature that changes even one answer is enough."""
    with suppress(Failure, AttributeError):  # A classifier that works is no copy of one that cannot be built.
        base, _ = trained(student, files)
        if any(opinion(base, text) != said for text, said in answers.items()):
            return False
        if disagree(base, best, (style(text) for style in STYLES for text in list(answers)[:200])):
            return False
        corpus = rearranged(list(answers))
        base, best = (trained(student, corpus.files(), module)[0] for module in ("bayes.py", BEST))
        return not disagree(base, best, corpus.reviews[5] + corpus.reviews[1])
    return False


def disagree(base, best, texts):
    return any(opinion(base, text) != opinion(best, text) for text in texts)


@check(BEST, points=7, hidden=True, needs=[TRAIN, CLASSIFY], seconds=30)
def test_held_out(student, course):
    """The best classifier reaches the pass mark on unseen reviews, and is no copy of the first."""
    training, truth = (read(course / HELD_OUT)[part] for part in ("train", "test"))
    # With no training reviews listed there are no files, and the provided ones stay.
    reviews = {stars: [text for text in training if training[text] == stars] for stars in (5, 1)}
    files = corpora.Corpus(reviews, {}).files()
    best, _ = trained(student, files, BEST)
    texts = random.Random(0).sample(list(truth), len(truth))  # The order says nothing of the labels.
    answers = {text: str(meaning(best.classify(text))) for text in texts}
    score = macro_f([truth[text] for text in texts], list(answers.values()))
    leaderboard("macro F", score)
    expect_score(score, what="the macro F", at_least=read(course / MARKS)["best_f"])
    assert not is_a_copy(student, files, best, answers), "It answers every text just as bayes.py does."
