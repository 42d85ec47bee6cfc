"""markov and ngrams on samplers whose bias two fixed lists would not show."""

import pytest
from support.our_graders import our_graders

from fairmark.submission.samples import patched, reference_submission

GENERATE = """
import random, time
def generate(model, word, count):
    words = [word]
    while len(words) < count:
        options = model[words[-1]]
        words.append({})
    return " ".join(words)
"""
GRAM = """
import random, time
def generate_gram(counts, context):
    options = [gram for gram, count in counts[context].items() for _ in range(count)]
    words = [context]
    return {}
"""
REMAINDER = "options[random.randrange(10) % len(options)]"
NO_REPEAT = "random.choice([it for it in options if it != words[-1]] or options)"
SLIGHT = "options[0] if random.random() < 1e-5 else random.choice(options)"


@pytest.fixture(scope="module")
def grader():
    with our_graders() as start:
        yield start


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "source"), [("markov", GENERATE), ("ngrams", GRAM)], ids=["markov", "ngrams"]
)
@pytest.mark.parametrize(
    ("draw", "exact"),
    [
        *((draw, True) for draw in (REMAINDER, NO_REPEAT, SLIGHT)),
        *((f"time.time() and {draw}", False) for draw in (REMAINDER, NO_REPEAT)),
    ],
)
def test_a_biased_sampler_fails_a_public_check(grader, name, source, draw, exact):
    submission = patched(reference_submission(grader(name).assignment), source.format(draw))
    [result] = grader(name).grade(submission, lambda check: check.id.endswith("::test_proportions")).checks
    assert (result.verdict, result.exact, result.hidden) == ("wrong", exact, False)
