"""Kernels (6 points) and cross-validation (5 points)."""

import re
from numbers import Real

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from kernels_points import clouds, island, noisy, spirals
from sklearn.metrics.pairwise import polynomial_kernel
from sklearn.svm import SVC

from fairmark import check, code, expect, expect_score, is_a, names_used, part, plot_of

SIGMA_MARK = 0.8
READY_MADE = {
    "cross_val_score",
    "cross_val_predict",
    "validation_curve",
    "GridSearchCV",
    "RandomizedSearchCV",
}
QUARTERS = st.sampled_from([1, 2, 0.5, -1, 0, -1.5, 1.25, -0.25])


def points(columns):
    return arrays(float, st.tuples(st.integers(1, 4), st.just(columns)), elements=QUARTERS, fill=st.nothing())


PAIRS = st.sampled_from([2, 1, 3, 5]).flatmap(lambda columns: st.tuples(points(columns), points(columns)))


@check("monomial_kernel", points=1.25)
@settings(max_examples=30)
@given(A=points(2), B=points(2), degree=st.sampled_from([2, 4, 10, 1, 3]))
def test_monomial(student, reference, A, B, degree):
    """Each entry is the dot product of two points' monomials, from the constant up to the degree."""
    expect(student.monomial_kernel(A, B, degree), reference.monomial_kernel(A, B, degree), abs=1e-8)


@check("gaussian_kernel", points=1)
@settings(max_examples=30)
@given(pair=PAIRS, sigma=st.sampled_from([1, 2, 0.5, 3.7]))
def test_gaussian(student, reference, pair, sigma):
    """Each entry falls off with the squared distance between two points."""
    expect(student.gaussian_kernel(*pair, sigma), reference.gaussian_kernel(*pair, sigma))


@check("polynomial_kernel", points=0.75)
@settings(max_examples=30)
@given(pair=PAIRS, degree=st.sampled_from([2, 4, 6, 1, 3]))
def test_polynomial(student, reference, pair, degree):
    """Each entry is one more than the dot product, raised to the degree."""
    expect(student.polynomial_kernel(*pair, degree), reference.polynomial_kernel(*pair, degree))


@check("fit_kernel", points=1)
@given(kernel=st.sampled_from(["lambda A, B: A @ B.T", "lambda A, B: np.sin(2 * A) @ np.sin(2 * B).T"]))
def test_fit_kernel(student, reference, seed, kernel):
    """An SVC is fitted on the given kernel, with the handout's C and max_iter."""
    X, y = noisy(seed, 20)
    model, expected = student.fit_kernel(X, y, code(kernel)), reference.fit_kernel(X, y, code(kernel))
    assert is_a(model, "SVC"), "Expected a fitted SVC."
    expect((model.C, model.max_iter), (10, 100_000), what="the model's (C, max_iter)")
    assert model.kernel != "precomputed", "The model must take points, not a precomputed matrix."
    expect(model.decision_function(X[:5]), expected.decision_function(X[:5]), abs=0.05)


def expect_good_width(student, X, y, given_rows):
    sigma = student.choose_sigma(X[:given_rows], y[:given_rows])
    assert isinstance(sigma, Real) and 1e-9 < sigma < 1e9, "Expected one positive number."
    model = SVC(C=10, gamma=0.5 / sigma**2).fit(X[:given_rows], y[:given_rows])
    accuracy = model.score(X[given_rows:], y[given_rows:])
    expect_score(accuracy, what="the accuracy of that width on new points", at_least=SIGMA_MARK)


@check("choose_sigma", points=0.25, needs=("gaussian_kernel", "fit_kernel", "cross_validate"), seconds=60)
def test_sigma(student, seed):
    """The chosen width fits new points of two spirals."""
    expect_good_width(student, *spirals(seed, 500), 200)


@check(
    "choose_sigma",
    points=0.75,
    hidden=True,
    needs=("gaussian_kernel", "fit_kernel", "cross_validate"),
    seconds=60,
)
@given(narrow=st.booleans())
def test_sigma_varies(student, seed, narrow):
    """The chosen width follows the data, whether that needs a narrow kernel or a wide one."""
    X, y = spirals(seed, 500, copies=5) if narrow else clouds(seed, 450, columns=30)
    expect_good_width(student, X, y, 200 if narrow else 120)


@check("plot_boundary", points=1)
@given(kernel=st.sampled_from(["rbf", polynomial_kernel]))
def test_plot_curved(student, seed, kernel):
    """The figure shows a kernel's curved boundary."""
    X, y = island(seed)
    model = SVC(kernel=kernel, C=10).fit(X, y)
    plot = plot_of(student.plot_boundary(model, X, y))
    plot.expect_points(X, y)
    plot.expect_boundary(model.predict, X)


def expect_errors(student, reference, *args):
    expect(student.cross_validate(*args), reference.cross_validate(*args))
    borrowed = sorted(names_used(student.cross_validate) & READY_MADE)
    assert not borrowed, f"The handout asks for the loop by hand, without {borrowed[0]}."


@check("cross_validate", points=1.5)
@given(row=st.sampled_from([(18, 10, 1, 3), (24, 0.5, 0.3, 2), (28, 100, 8, 4), (30, 3, 2, 5)]))
def test_even_folds(student, reference, seed, row):
    """The error rate is measured on each fold, by a model fitted to the others."""
    count, C, gamma, k = row
    expect_errors(student, reference, *noisy(seed, count), [C], [gamma], k)


@check("cross_validate", points=1)
@given(row=st.sampled_from([(20, 3), (23, 4), (22, 5), (31, 7)]))
def test_uneven_folds(student, reference, seed, row):
    """When the rows do not divide evenly, the first folds are longer, and each fold counts the same."""
    count, k = row
    expect_errors(student, reference, *noisy(seed, count), [5], [4], k)


@check("cross_validate", points=1.5, hidden=True)
@given(grid=st.sampled_from([([0.1, 30], [0.02, 1, 60]), ([20, 0.05, 1], [40, 0.5])]))
def test_grid(student, reference, seed, grid):
    """There is a row for each C and a column for each gamma, in the order given."""
    expect_errors(student, reference, *noisy(seed, 48), *grid, 3)


@check("plot_errors", points=1)
def test_plot_errors(student, seed):
    """The figure shows every error rate, and says which way C and gamma run."""
    errors = np.random.default_rng(seed).permutation(np.arange(4, 52, 4) / 100).reshape(3, 4)
    plot = plot_of(student.plot_errors(errors, [0.1, 1, 10], [0.01, 0.1, 1, 10]))
    across, other = ("C", "gamma") if plot.expect_table(errors) == 0 else ("gamma", "C")
    with part(0.25, "The labels tell C from gamma."):
        assert plot.xlabel, "The x axis has no label."
        assert mentions(plot.xlabel, across), (
            f"{across} varies along the x axis, but its label does not say so."
        )
        assert mentions(plot.text, other), f"No axis label or legend names {other}."


def mentions(text, parameter):
    pattern = r"(?<![a-z])cs?(?![a-z])" if parameter == "C" else "gamma|\N{GREEK SMALL LETTER GAMMA}"
    return re.search(pattern, text, re.IGNORECASE) is not None
