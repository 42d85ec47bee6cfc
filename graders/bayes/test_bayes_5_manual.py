from fairmark import check

REFLECTION = "reflection_evaluation.txt"


@check("bayes_best.py", points=8, manual=True)
def test_feature():
    """The best classifier adds a sound feature beyond single words."""


@check("bayes_best.py", points=5, manual=True, extra=True)
def test_ambitious_feature():
    """The feature is an ambitious one."""


@check(REFLECTION, points=12, manual=True)
def test_reflection():
    """The reflection covers absent words, three failures, the two classifiers compared, and what next."""


@check(REFLECTION, points=5, manual=True, extra=True)
def test_thorough_evaluation():
    """The evaluation is unusually thorough."""
