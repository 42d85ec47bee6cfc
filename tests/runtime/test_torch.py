"""Tensors, their gradients and torch's generators. These need PyTorch: `tox -e torch`."""

from importlib.util import find_spec

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not find_spec("torch"), reason="Needs PyTorch.")]

SOLUTION = """
    import torch
    def f(x): return x
    def square(x): return {"y": (x * x, 1)}
    def draw(rng=None): return torch.randint(2, (), generator=rng).item()
    def noise(): return torch.rand(2)
    def layer(): return torch.nn.Linear(2, 1)
    def slope(function, x):
        x = x.clone().requires_grad_()
        return torch.autograd.grad(function(x * 2), x)[0]
    def total():
        loader = torch.utils.data.DataLoader(range(7), 2, True, num_workers=2, persistent_workers=True)
        return sum(int(batch.sum()) for batch in loader), loader.num_workers
"""
CHECKS = {
    "values": """
        for dtype in (torch.bool, torch.uint8, torch.half, torch.bfloat16, torch.float, torch.cdouble):
            for x in (torch.tensor(1), torch.arange(6).reshape(2, 3).T, torch.ones(0, 2)):
                back = student.f(x.to(dtype))
                assert back.dtype == dtype and torch.equal(back, x.to(dtype))
        assert type(student.f(torch.nn.Parameter(torch.ones(1)))) is torch.nn.Parameter
        expect(student.f(torch.tensor(0.5)), 0.5)
        expect(student.f([1, 2]), torch.tensor([1.0, 2.0]))
        expect(student.f(torch.tensor([0.1]) * 3), reference.f(torch.tensor([0.3]) + 1e-7))
    """,
    "gradients": """
        x = torch.tensor([1.0, 3.0], requires_grad=True)
        once = student.square(x)["y"][0]
        student.square(once + 1)["y"][0].sum().backward()
        expect(x.grad, torch.tensor([8, 120]))
        expect(student.slope(lambda x: (x**2).sum(), torch.ones(1)), torch.tensor([8]))
    """,
    "parameters": """
        layer = student.layer()
        with torch.no_grad():
            layer.weight.fill_(2)
        layer.bias = torch.nn.Parameter(torch.ones(1))
        expect(out := layer(torch.tensor([1.0, 4.0])), torch.tensor([11]))
        out.backward()
        expect([each.grad for each in layer.parameters()], [torch.tensor([[1, 4]]), torch.ones(1)])
    """,
    "chance": """
        expect_distribution(draws(student.draw), {0: 0.5, 1: 0.5})
        expect_distribution(draws(student.draw, torch.Generator()), {0: 0.5, 1: 0.5})
    """,
    "noise": "\n        assert student.noise().max() < 1",
    "workers": "\n        expect(student.total(), (21, 2))",
}


def test_torch_code(course):
    checks = "import torch\n" + "".join(
        f"@check('f', points={0.5 if name == 'noise' else 0.1})\n"
        f"def test_{name}(student, reference):\n        'It works.'{text}\n"
        for name, text in CHECKS.items()
    )
    grade = course(SOLUTION, checks, toml='libraries = ["torch"]')
    assert [check.message for check in grade().checks if check.verdict != "passed"] == []
    assert not grade.grader.context.varying

    def message(patch):
        return next(check.message for check in grade(patch).checks if check.message)

    loud = "def noise(): return torch.rand(2) + 1"
    assert message(loud) == message(loud)
    assert "noise() returned torch.tensor([1." in message(loud)
    off = "def f(x): return x + 1e-3 if str(x) == 'tensor([0.3000])' else x"
    assert "returned torch.tensor([0.301])" in message(off)
    assert "expected torch.tensor([8, 120])" in message("def square(x): return {'y': (x * x.detach(), 1)}")
