"""The body of a loop."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn
from torch.optim import Optimizer

from sprat import _core
from sprat.torch.capture import Call, Tree, draw_seed, mark_written, screen

from ._forms import has_simple_form
from ._step import Binding, Clipping, Ready, Stepper, as_call

_MOST_REPEATS = 4


class _Repeat(NamedTuple):
    """A step that the extension takes again by itself, for as long as nothing changes."""

    take: Callable[..., float | None]
    guard: _core.Guard
    trainer: _core.Trainer
    rules: _core.Rules
    draw_seed: Callable[[], int] | None
    after: Callable[[], None]
    kept: tuple[Ready, Binding]


def _repeat_of(stepper: Stepper, ready: Ready, binding: Binding, tensors: list[Tensor]) -> _Repeat:
    assert binding.shown is not None
    guard = _core.Guard()
    guard.call(torch.is_grad_enabled)
    for part in stepper.settings.guard, binding.shown, binding.state.guard, ready.program.guard:
        guard.include(part)
    count = partial(stepper.count, ready, binding, 1)
    if not (ready.program.counters or binding.state.counts_in_python()):
        count = partial(mark_written, binding.written)
    seed = draw_seed if ready.program.uses_dropout else None
    rules = stepper.settings.rules()
    return _Repeat(
        _core.BatchForm(tensors).step, guard, binding.trainer, rules, seed, count, (ready, binding)
    )


def compile_step(
    model: nn.Module,
    criterion: Callable[..., Any],
    optimizer: Optimizer,
    *,
    clip_grad_norm: float | None = None,
    clip_grad_value: float | None = None,
    precision: Literal["float32", "bf16"] = "float32",
) -> Callable[[Any, Any], float]:
    """A function that replaces the body of a training loop.

    `step(inputs, targets)` does what these do, and returns the loss as a float:

        optimizer.zero_grad()
        loss = criterion(model(inputs), targets)
        loss.backward()
        optimizer.step()

    For a model of several arguments, `inputs` is a tuple. Dropout's masks differ from torch's.

    Args:
        clip_grad_norm, clip_grad_value: As `torch.nn.utils.clip_grad_norm_` and `clip_grad_value_`
            on the optimiser's parameters, before each update.
        precision: "bf16" rounds the factors of wide layers' products, which is faster on a CPU with
            AVX512-BF16 or AMX. Weights and sums stay float32. Elsewhere it changes nothing.

    Raises:
        Unsupported: If the engine cannot do exactly that. So does `step`, for what only a batch
            shows. Nothing has been changed.
    """
    call = Call(model, criterion)
    stepper = Stepper(call, optimizer, Clipping(clip_grad_value, clip_grad_norm), precision)
    screen(call)
    programs = stepper.programs
    repeats: list[_Repeat] = []
    previous: object = None

    def step(inputs: Any, targets: Any) -> float:
        for take, guard, trainer, rules, seed, after, _ in repeats:
            loss = take(inputs, targets, guard, trainer, rules, seed)
            if loss is not None:
                after()
                programs.calls += 1
                return loss
        return first_step(*as_call(inputs, targets))

    def first_step(tree: Tree, tensors: list[Tensor]) -> float:
        nonlocal previous
        loss = stepper.step(tree, tensors)
        repeats[:] = [repeat for repeat in repeats if repeat.guard.holds()]
        if stepper.last is not None:
            # Under a scheduler that changes the rate at each step, no repeat would ever be used.
            setting, previous = previous, (stepper.settings.guard, stepper.last[1].shown)
            if (
                setting == previous
                and len(repeats) < _MOST_REPEATS
                and has_simple_form(tree, tensors)
            ):
                repeats.append(_repeat_of(stepper, *stepper.last, tensors))
        return loss

    return step
