import pytest
import torch

from fairmark import check, expect


@pytest.fixture
def data(seed):
    """Five rows of three features, with labels among two classes."""
    rng = torch.Generator().manual_seed(seed)
    return torch.randn(5, 3, generator=rng), torch.randint(2, (5,), generator=rng)


def twins(student, reference):
    """The student's network and the reference's, with the same weights."""
    net, right = student.TwoLayerNet(3, 4, 2), reference.TwoLayerNet(3, 4, 2)
    net.load_state_dict(right.state_dict())
    return net, right


@check("cross_entropy", points=3)
def test_cross_entropy(student, data):
    """The loss is right, and passes a gradient check."""
    scores, y = data
    expect(student.cross_entropy(scores, y), torch.nn.functional.cross_entropy(scores, y))
    precise = scores.double().requires_grad_()
    agrees = torch.autograd.gradcheck(student.cross_entropy, (precise, y), raise_exception=False)
    assert agrees, "Its gradient does not agree with how it changes. Does every step use tensors?"


@check("TwoLayerNet.forward", points=3)
def test_forward(student, reference, data):
    """The scores are right, and their gradient reaches the first layer."""
    net, right = twins(student, reference)
    scores, wanted = net(data[0]), right(data[0])
    expect(scores, wanted)
    scores.square().sum().backward()
    wanted.square().sum().backward()
    expect(net.first.weight.grad, right.first.weight.grad, what="the gradient of first.weight")


@check("make_loader", points=1)
def test_make_loader(student, data):
    """Every row is in one batch."""
    X, y = data
    expect(list(student.make_loader(X, y, 3)), [[X[:3], y[:3]], [X[3:], y[3:]]])


@check("train", points=3, needs=["TwoLayerNet.forward"])
def test_train(student, reference, data):
    """Two steps move the weights as gradient descent does."""
    net, right = twins(student, reference)
    for program, model in ((reference, right), (student, net)):
        program.train(model, [data, data], lambda scores, y: (scores[:, 0] - y).square().mean(), 0.1)
    expect(net.state_dict(), right.state_dict())
