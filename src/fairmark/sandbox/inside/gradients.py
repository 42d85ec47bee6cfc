"""Carries torch's gradients across the sandbox's boundary, in either direction.

A call is made with copies of its tensors. The side that ran it keeps a `Pull`, and the other side joins the
result to the original arguments, by a step whose backward pass asks that `Pull`.
"""

import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from fairmark.sandbox.inside.objects import keep, kept
from fairmark.sandbox.wire import tensors

_arrived: list[Any] = []  # The tensors that require a gradient, among the arguments that are being read.
last_call: tuple[list[Any], Any] = ([], None)  # Those of the last call, and its result.


def arrive(*parts: Any) -> Any:
    """A tensor that a check passes in."""
    __import__("torch")
    tensor = tensors.build(*parts)
    if tensor.requires_grad:
        _arrived.append(tensor)
    return tensor


def take_arrived() -> list[Any]:
    arrived = _arrived.copy()
    _arrived.clear()
    return arrived


def tracked(value: Any) -> list[Any]:
    """The tensors that require a gradient, in a value or its lists, tuples and dicts."""
    if "torch" not in sys.modules:
        return []
    if tensors.is_tensor(value):
        return [value] if value.requires_grad else []
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
    return [tensor for item in items for tensor in tracked(item)]


def computed(value: Any) -> list[Any]:
    """Those that are results. A parameter is handed over as itself."""
    return [tensor for tensor in tracked(value) if not tensors.is_parameter(tensor)]


class Pull:
    """Given the gradients of a call's results, gives those of its arguments. Parameters gather their own."""

    def __init__(self, inputs: Sequence[Any], result: Any) -> None:
        self.inputs, self.outputs = inputs, computed(result)

    def __call__(self, gradients: Sequence[Any]) -> list[Any]:
        pairs = [pair for pair in zip(self.outputs, gradients, strict=True) if pair[1] is not None]
        before = [tensor.grad for tensor in self.inputs]
        for tensor in self.inputs:
            tensor.grad = None
        if pairs:
            sys.modules["torch"].autograd.backward(*zip(*pairs, strict=True), retain_graph=True)
        found = [tensor.grad for tensor in self.inputs]
        for tensor, gradient in zip(self.inputs, before, strict=True):
            tensor.grad = gradient
        return found


def hold_last_call() -> int:
    return keep(Pull(*last_call))


def pull(number: int, gradients: Sequence[Any]) -> Any:
    return kept(number)(gradients)


def joined(result: Any, inputs: Sequence[Any], ask: Callable[[Sequence[Any]], Sequence[Any]]) -> Any:
    """The copy of a call's result, made to depend on `inputs`. `ask` stands for the call's `Pull`."""
    copies = computed(result)
    anchor = sys.modules["torch"].empty(0, requires_grad=True)  # For a call that depends only on parameters.
    replacements = dict(zip(map(id, copies), _step().apply(ask, copies, anchor, *inputs), strict=True))
    for copy in copies:
        if (tensor := replacements[id(copy)]).requires_grad:
            tensor.retain_grad()  # It may be a leaf on the other side.
            tensor.grad = copy.grad

    def replaced(value: Any) -> Any:
        if not computed(value):
            return value
        if isinstance(value, dict):
            value.update({key: replaced(item) for key, item in value.items()})
        elif isinstance(value, list | tuple):
            return getattr(value, "_make", type(value))(map(replaced, value))
        return replacements.get(id(value), value)

    return replaced(result)


@cache
def _step() -> Any:
    function: Any = sys.modules["torch"].autograd.Function

    class Call(function):  # type: ignore[misc]
        @staticmethod
        def forward(context: Any, ask: Any, copies: list[Any], *inputs: Any) -> tuple[Any, ...]:
            context.ask = ask
            context.set_materialize_grads(False)
            return tuple(copy.detach().clone() for copy in copies)

        @staticmethod
        def backward(context: Any, *gradients: Any) -> tuple[Any, ...]:
            return None, None, None, *context.ask([it if it is None else it.detach() for it in gradients])

    return Call
