"""Counts steps, which are calls of `backward`, and takes a closer look at a few of them."""

from __future__ import annotations

import contextlib
import functools
import math
import threading
import time
import weakref
from typing import Any, Callable

from ..core import channel, patches, script, source, stacks
from . import excess, graph, settings, syncs, tracing, weights

MEASURED_STEPS = frozenset({1, 2, 32, 512, 8192})
SEEN_STEPS = MEASURED_STEPS | tracing.ROUTINE_STEPS
# Even reading the clock is felt by a short step, so two are timed and the next few only counted.
SHORT_STEP = 1e-3
QUIET_STEPS = 31

optimizer: weakref.ref[Any] | None = None  # The latest to be made.
depth = 0  # A checkpointed model calls backward within backward.


def note_optimizer(made: Any, _result: None) -> None:
    global optimizer
    optimizer = weakref.ref(made)
    excess.optimizers[id(made)] = made


def optimizer_flags() -> dict[str, Any]:
    """Its name is empty unless `sprat train` can do the same."""
    made = optimizer() if optimizer else None
    name = type(made).__name__.lower()
    if made is None or name not in ("sgd", "adam", "adamw") or len(made.param_groups) != 1:
        return {}
    group = made.param_groups[0]
    if any(group.get(key) for key in ("nesterov", "amsgrad", "maximize", "dampening")):
        return {}
    given = {**group, "lr": group.get("initial_lr", group["lr"])}
    flags = {key: float(given.get(key, 0)) for key in ("lr", "momentum", "weight_decay")}
    sound = all(math.isfinite(value) and value >= 0 for value in flags.values())
    return {"optimizer": name, **flags} if sound else {}


def measure_model(loss: Any) -> None:
    torch, facts = script.torch, script.current.facts
    nodes = graph.nodes_under(loss.grad_fn)
    model = graph.measure(nodes)
    # Where steps alternate, as in a GAN, the largest speaks for them.
    if model["operations"] >= facts.get("model", {}).get("operations", 0):
        site = source.caller()
        weights.follow(graph.weights_among(nodes))
        script.current.extra["convolutions"] = sum("Conv" in graph.kind(node) for node in nodes)
        script.current.extra.update(graph.largest_dense_embedding(nodes))
        device = model.pop("device") or loss.device
        facts["model"] = {**model, "device": str(device), "place": source.place(site)}
        facts["kept_graph"] = source.place(source.kept_graph(site))
        network = graph.plain_network(loss.grad_fn)
        facts["network"] = (
            {**network, **optimizer_flags(), "table": source.table()} if network else {}
        )
        if device.type == "cuda":
            facts["gpu"] = device.index
            facts["gpu_uuid"] = str(getattr(torch.cuda.get_device_properties(device), "uuid", ""))
    if script.current.steps > 1:
        syncs.begin(loss.device.type)
    script.current.send()


def look_at_losses(given: Any, now: float) -> None:
    current, torch = script.current, script.torch
    losses = given if isinstance(given, (list, tuple)) else [given]
    losses = [each for each in losses if isinstance(each, torch.Tensor) and each.grad_fn]
    if not losses:
        tracing.abandon()
        return
    tracing.before_backward(losses, current.steps)
    if current.steps in MEASURED_STEPS:
        measure_model(losses[0])
    current.extra["optimizers"] = int(optimizer is not None)
    weights.look(now)
    settings.look(current.steps)


@channel.guarded
def look_at_step(losses: Any, now: float) -> None:
    current = script.current
    if script.in_worker:
        stacks.board[stacks.STEPS] = 0
        return
    if script.MODE == "try":
        script.end_process()
    current.step_thread = threading.get_ident()
    current.enter_loop(steps=True)
    if current.steps > 2:  # The step before: the one that made this look due tends to be long.
        current.sample_step(current.last_length)
    if syncs.window is not None:
        syncs.window.count_step()
    is_early = current.steps <= 32 or current.steps in SEEN_STEPS
    if script.torch and (is_early or tracing.trace or now >= current.memory_due):
        # A loss from sprat's engine would notice being looked at.
        with getattr(script.torch._C, "DisableTorchFunctionSubclass", contextlib.nullcontext)():
            look_at_losses(losses, now)
    current.measure_memory(now)
    current.worked(now, now)
    is_routine = current.steps > 32 and syncs.window is None and not tracing.is_wanted
    current.step_due = current.next_look(now) if is_routine else 0.0


def begin_step(losses: Any) -> bool:
    """Times a step. Returns whether it was also looked at."""
    current, now = script.current, time.perf_counter()
    steps, current.loop_end = current.steps, now
    is_seen = now >= current.step_due or steps in SEEN_STEPS
    is_timed = current.last_step[0] == steps - 1
    if is_seen:
        look_at_step(losses, now)
    if is_timed:
        current.last_length = now - current.waited - current.last_step[1]
        if current.last_length < SHORT_STEP and current.step_due > now:
            current.quiet_until = min(
                each for each in (steps + QUIET_STEPS, *SEEN_STEPS) if each > steps
            )
    current.last_step = steps, time.perf_counter() - current.waited
    return is_seen


def counted(plain_backward: Callable[..., Any]) -> Callable[..., Any]:
    """Its first argument is the loss, or several."""
    board, index = stacks.board, stacks.STEPS

    @functools.wraps(plain_backward)
    def backward(*arguments: Any, **keywords: Any) -> Any:
        global depth
        is_seen = False
        if not depth:
            steps = board[index] = board[index] + 1
            if steps >= script.current.quiet_until:
                is_seen = begin_step(arguments[0] if arguments else keywords.get("tensors"))
        depth += 1
        try:
            return plain_backward(*arguments, **keywords)
        except BaseException as error:
            patches.hide_frame(error)
            raise
        finally:
            depth -= 1
            if is_seen:
                script.current.loop_end = time.perf_counter()
                tracing.after_backward()

    return backward
