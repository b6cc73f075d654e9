"""One batch in PyTorch and in the engine, with dropout off in both. Neither changes the model."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from sprat import _core
from sprat._errors import SpratWarning, warn

from ._assumptions import Assumptions
from ._dropout import GivenDropout
from ._refusal import Unsupported, refusal
from ._rehearsal import Rehearsal, Runnable
from ._tensors import Call, Tree, flatten, restoring, unflatten

_NUDGES = 4


@dataclass
class Outcome:
    results: list[Tensor]  # The loss, or the outputs.
    gradients: dict[int, Tensor]  # By the id of the parameter.
    statistics: dict[int, Tensor]  # As the pass leaves them.
    entering: list[Tensor] = field(default_factory=list)  # The gradient given to each result.
    reaches: list[list[bool]] = field(default_factory=list)  # From each result to each parameter.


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
    with contextlib.ExitStack() as afterwards:
        afterwards.callback(assumed.undo_changes)
        afterwards.enter_context(restoring(written))
        with GivenDropout(None):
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


def in_engine(
    program: Runnable, tensors: Sequence[Tensor], entering: list[Tensor], device: _core.Device
) -> Outcome | None:
    """None after a fault."""
    rehearsal = Rehearsal(program, tensors, device)
    if (results := rehearsal.run(entering)) is None:
        return None
    statistics = {id(one): rehearsal.copies[id(one)] for one in program.statistics}
    return Outcome(results, rehearsal.gradients, statistics)


def nudged(tensors: Sequence[Tensor]) -> Iterator[list[Tensor]]:
    """Batches that differ only by rounding. Codes and probabilities keep their meaning."""
    generator = torch.Generator().manual_seed(0)

    def nudge(tensor: Tensor) -> Tensor:
        if not tensor.is_floating_point():
            return tensor
        steps = torch.randint(3, tensor.shape, generator=generator) * (tensor.abs() > 1)
        return tensor + tensor * steps * 2.0**-23

    for _ in range(_NUDGES):
        yield [nudge(tensor) for tensor in tensors]


def _norm(tensor: Tensor) -> float:
    return float(torch.linalg.vector_norm(tensor, dtype=torch.float64))


def _differs(found: Tensor, expected: list[Tensor], share: float, floor: float) -> bool:
    """From the first of `expected`. The others show how far rounding alone moves that."""
    found, first, *others = (one.reshape(-1) for one in (found, *expected))
    if found.shape != first.shape:
        return True
    if (size := _norm(first)) < float("inf"):
        noise = sum(_norm(other - first) for other in others)
        return not _norm(found - first) <= share * size + floor + 2 * noise
    return bool(found.isfinite().all())


def _disagreement(call: Call, found: Outcome, expected: list[Outcome]) -> str | None:
    """A mistaken trace is off by far more than rounding, which near a kink or under BatchNorm can
    itself move a gradient by a percent."""
    first = expected[0]
    if len(found.results) != len(first.results):
        return "result"
    for at, ours in enumerate(found.results):
        theirs = [outcome.results[at] for outcome in expected]
        if _differs(ours, theirs, 1e-3, 1e-5 * ours.numel() ** 0.5):
            return "output" if call.criterion is None else "loss"
        if call.criterion is None and theirs[0].dtype is not torch.float32:
            return "output's type"
    for key, ours in found.statistics.items():
        if _differs(ours, [outcome.statistics[key] for outcome in expected], 1e-3, 1e-6):
            return "running statistics"
    whole = sum(_norm(gradient) ** 2 for gradient in first.gradients.values()) ** 0.5
    for key in first.gradients if whole < float("inf") else ():
        theirs = [outcome.gradients[key] for outcome in expected]
        if key not in found.gradients or _differs(
            found.gradients[key], theirs, 0.02, 1e-3 * whole + 1e-7
        ):
            return "gradients"
    return None


def _refusal_of_the_batch(call: Call, reason: str) -> Unsupported:
    error = refusal(reason, type(call.model).forward)
    error._of_one_batch = True
    return error


def compare(
    call: Call, expected: Outcome, found: Outcome | None, nearby: Iterable[Outcome]
) -> None:
    """`nearby` is PyTorch on nudged batches, and is run only to excuse a difference. BatchNorm of a
    column that is large and nearly constant, for one, gives little but rounding errors."""
    if found is None:
        reason = "the first batch has a negative index, or another value that is out of range"
        raise _refusal_of_the_batch(call, reason)
    if _disagreement(call, found, [expected]) is None:
        return
    if what := _disagreement(call, found, [expected, *nearby]):
        reason = f"on the first batch, the engine and PyTorch disagree on the {what}"
        raise _refusal_of_the_batch(call, reason)
    message = (
        "PyTorch's own result for this batch depends on rounding, so the engine's differs from it. "
        "Standardise any column that is large and nearly constant."
    )
    warn(SpratWarning(message, "ill_conditioned"))
