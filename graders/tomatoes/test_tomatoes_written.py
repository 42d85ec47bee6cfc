"""The PDF, which a person marks."""

from fairmark import check


@check("answers.pdf", points=40, manual=True)
def test_russell_and_norvig():
    """Russell and Norvig, exercises 18.1, 18.3, 18.17 and 18.19."""


@check("answers.pdf", points=15, manual=True)
def test_learning_questions():
    """Four learning questions about the Home Credit Default Risk data, each with a fitting algorithm."""


@check("answers.pdf", points=45, manual=True)
def test_islr():
    """ISLR chapter 2, exercises 1, 2a and 3."""
