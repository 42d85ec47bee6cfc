"""The part that a person marks."""

from fairmark import check


@check("my_corpus.txt", points=6, manual=True)
def test_own_corpus():
    """A corpus of your own, and a sample generated from it."""
