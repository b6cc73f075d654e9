"""One batch in PyTorch and in the engine, with dropout off in both. Neither changes the model."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from sprat import _core

from ._assumptions import Assumptions
from ._refusal import refusal
from ._rehearsal import Rehearsal, Runnable
from ._tensors import Call, Tree, flatten, unflatten


@dataclass
class Outcome:
    results: list[Tensor]  # The loss, or the outputs.
    gradients: dict[int, Tensor]  # By the id of the parameter.
    statistics: dict[int, Tensor]  # As the pass leaves them.
    entering: list[Tensor] = field(default_factory=list)  # The gradient given to each result.
    reaches: list[list[bool]] = field(default_factory=list)  # From each result to each parameter.


class _WithoutDropout(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func.__name__ not in ("dropout", "dropout_"):
            return func(*args, **kwargs)
        result = func(args[0].clone(), *args[1:], **kwargs)
        rate = args[1] if len(args) > 1 else kwargs.get("p")
        if rate == 1:
            return result
        return args[0] if kwargs.get("inplace") or func.__name__ == "dropout_" else args[0].clone()


def _leaves(result: Tensor) -> set[int]:
    """The ids of the tensors that its gradient reaches."""
    nodes: list[Any] = [result.grad_fn]
    seen, leaves = set(nodes), set()
    for node in filter(None, nodes):
        if hasattr(node, "_forward_cls"):
            raise refusal("a custom autograd.Function is not covered", node._forward_cls.forward)
        if hasattr(node, "variable"):
            leaves.add(id(node.variable))
        later = {following for following, _ in node.next_functions} - seen
        seen |= later
        nodes += later
    return leaves


def in_torch(
    call: Call,
    assumed: Assumptions,
    tree: Tree,
    tensors: Sequence[Tensor],
    parameters: list[Tensor],
    written: list[Tensor],
) -> Outcome:
    before = [tensor.clone() for tensor in written]
    try:
        with _WithoutDropout():
            returned = call(*unflatten(tree, (tensor.clone() for tensor in tensors)))
        results: list[Tensor] = []
        flatten(returned, results)
        outcome = Outcome(
            [one.detach() for one in results], {}, {id(s): s.clone() for s in written}
        )
        generator = torch.Generator().manual_seed(0)
        total = torch.zeros(())
        for result in results:
            leaves = _leaves(result)
            outcome.reaches.append([id(parameter) in leaves for parameter in parameters])
            entering = torch.ones(result.shape, dtype=torch.float32)
            outcome.entering.append(entering)
            if call.criterion is None:
                entering.uniform_(0.5, 1.5, generator=generator)
            total = total + (result * entering).sum()
        if total.requires_grad and parameters:
            gradients = torch.autograd.grad(total, parameters, allow_unused=True)
            pairs = zip(parameters, gradients, strict=True)
            outcome.gradients = {
                id(one): gradient for one, gradient in pairs if gradient is not None
            }
        elif call.criterion is not None and not total.requires_grad:
            total.backward()  # type: ignore[no-untyped-call]  # For torch's own error.
        return outcome
    finally:
        for tensor, values in zip(written, before, strict=True):
            tensor.data.copy_(values)
        assumed.undo_changes()


def in_engine(
    program: Runnable, tensors: Sequence[Tensor], entering: list[Tensor], device: _core.Device
) -> Outcome | None:
    """None after a fault."""
    rehearsal = Rehearsal(program, tensors, device)
    if (results := rehearsal.run(entering)) is None:
        return None
    statistics = {id(one): rehearsal.copies[id(one)] for one in program.statistics}
    return Outcome(results, rehearsal.gradients, statistics)


def _norm(tensor: Tensor) -> float:
    return float(torch.linalg.vector_norm(tensor, dtype=torch.float64))


def _differs(found: Tensor, expected: Tensor, share: float, floor: float) -> bool:
    found, expected = found.reshape(-1), expected.reshape(-1)
    if found.shape != expected.shape:
        return True
    if (size := _norm(expected)) < float("inf"):
        return not _norm(found - expected) <= share * size + floor
    return bool(found.isfinite().all())


def compare(call: Call, expected: Outcome, found: Outcome | None) -> None:
    """A mistaken trace is off by far more than rounding, which near a kink or under BatchNorm can
    itself move a gradient by a percent."""
    what = ""
    if found is None or len(found.results) != len(expected.results):
        what = "result"
    elif any(
        one.dtype is not torch.float32 or _differs(ours, one, 1e-3, 1e-5 * one.numel() ** 0.5)
        for ours, one in zip(found.results, expected.results, strict=True)
    ):
        what = "output" if call.criterion is None else "loss"
    elif any(
        _differs(one, expected.statistics[key], 1e-3, 1e-6) for key, one in found.statistics.items()
    ):
        what = "running statistics"
    else:
        whole = sum(_norm(gradient) ** 2 for gradient in expected.gradients.values()) ** 0.5
        if whole < float("inf") and any(
            key not in found.gradients
            or _differs(found.gradients[key], one, 0.02, 1e-3 * whole + 1e-7)
            for key, one in expected.gradients.items()
        ):
            what = "gradients"
    if what:
        reason = f"on the first batch, the engine and PyTorch disagree on the {what}"
        raise refusal(reason, type(call.model).forward)
