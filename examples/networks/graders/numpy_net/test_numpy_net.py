import numpy as np
import pytest

from fairmark import check, expect


@pytest.fixture
def data(seed):
    """Five rows of three features, with labels among two classes."""
    rng = np.random.default_rng(seed)
    return rng.normal(size=(5, 3)).round(2), rng.integers(2, size=5)


@check("affine", points=1)
def test_affine(student, data):
    """affine multiplies and adds, and refuses shapes that do not fit."""
    X, W = data[0], np.arange(6.0).reshape(3, 2)
    expect(student.affine(X, W, np.ones(2)), X @ W + 1)
    with pytest.raises(student.ShapeError):
        student.affine(X, W.T, np.ones(3))


@check("softmax_loss", points=2)
def test_softmax_loss(student, reference, data):
    """The loss and its gradient are means over the rows."""
    expect(student.softmax_loss(*data), reference.softmax_loss(*data))


@check("TwoLayerNet.loss", points=4, needs=["affine", "softmax_loss"])
def test_gradient_check(student, reference, data, seed):
    """The loss is right, and each gradient agrees with how the loss changes."""
    rng = np.random.default_rng(seed + 1)
    net, right = student.TwoLayerNet(3, 4, 2), reference.TwoLayerNet(3, 4, 2)
    params = {name: rng.normal(size=value.shape) for name, value in right.params.items()}
    net.params, right.params = dict(params), dict(params)
    loss, gradients = net.loss(*data)
    expect(loss, right.loss(*data)[0], what="the loss")
    for name, value in params.items():
        slopes = np.zeros_like(value)
        for at in np.ndindex(value.shape):
            for step in (1e-7, -1e-7):
                net.params[name][at] = value[at] + step
                slopes[at] += net.loss(*data)[0] / (2 * step)
            net.params[name][at] = value[at]
        expect(gradients[name], slopes, abs=1e-6, what=f"the gradient of {name}")


@check("numerical_gradient", points=2)
def test_numerical_gradient(student, data):
    """The gradient of a sum of cubes is three times the squares."""
    x = data[0][:2]
    expect(student.numerical_gradient(lambda x: (x**3).sum(), x), 3 * x**2, abs=1e-7)


@check("batches", points=1)
def test_batches(student, data):
    """Every row is in one batch."""
    X, y = data
    expect(list(student.batches(X, y, 3)), [(X[:3], y[:3]), (X[3:], y[3:])])
