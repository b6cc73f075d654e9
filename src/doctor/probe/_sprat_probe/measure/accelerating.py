"""--apply: runs a script's models on sprat's engine, with `sprat.torch.accelerate`.

From an optimiser's first step to its second, the modules that are called show which model it
trains, and give that an example. The probe then has no part in the model's calls or steps.
"""

from __future__ import annotations

import threading
import time
import weakref
from typing import Any, Callable

from ..core import channel, package, script, source
from . import calls, syncs

MOST_OUTCOMES = 16
# A search may make thousands of models that train for a few steps each. After this many attempts
# and seconds, tracing goes on only while it costs less than the steps on the engine have saved.
FREE_ATTEMPTS = 8
FREE_SECONDS = 1.0
SAVED_BY_A_STEP = 100e-6


class LeftAlone(Exception):
    def __init__(self, code: str, reason: str = "", site: source.Site = source.NOWHERE) -> None:
        self.code, self.reason, self.site = code, reason, site


class Outcome:
    """What came of all the models of one class that one line calls."""

    def __init__(self, facts: dict[str, Any]) -> None:
        self.facts = facts
        self.count = self.steps = self.passes = 0
        self.dropout = self.idle_bias = False

    def describe(self) -> dict[str, Any]:
        for use in uses:
            use.count_steps()
        counts = {"count": self.count, "steps": self.steps, "passes": self.passes}
        return {**self.facts, **counts, "dropout": self.dropout, "idle_bias": self.idle_bias}


class Use:
    """One model and its optimiser on the engine. It does not keep them alive."""

    def __init__(self, handle: Any, model: Any, outcome: Outcome) -> None:
        self.handle: Callable[[], Any] = weakref.ref(handle)
        handle._sprat_last_count = LastCount(self, handle)
        self.weights = set(map(id, model.parameters()))
        self.outcome = outcome
        self.steps = self.passes = 0

    def count_steps(self, handle: Any = None) -> int:
        handle = handle or self.handle()
        if handle is not None:
            self.outcome.steps += handle.steps - self.steps
            self.outcome.dropout |= bool(handle.uses_dropout)  # The example may have had none.
            self.outcome.passes += handle.passes - self.passes
            self.steps, self.passes = handle.steps, handle.passes
        return self.steps


class LastCount:
    """It is collected with the handle that holds it, and can then still read that."""

    def __init__(self, use: Use, handle: Any) -> None:
        self.use, self.handle = use, handle

    def __del__(self) -> None:
        self.use.count_steps(self.handle)


window = calls.Window()
# For each optimiser between its first two steps, how far the others had come at its first.
watched: weakref.WeakKeyDictionary[Any, dict[Use, int]] = weakref.WeakKeyDictionary()
settled: weakref.WeakSet[Any] = weakref.WeakSet()
# What the report says of an optimiser until its second step.
pending: weakref.WeakKeyDictionary[Any, Outcome] = weakref.WeakKeyDictionary()
uses: list[Use] = []
attempts = 0
spent = 0.0


def record(optimizer: Any, call: calls.Call | None, refusal: LeftAlone | None = None) -> Outcome:
    known = script.current.accelerations
    names = type(call.module).__name__ if call else "", type(optimizer).__name__
    site = call.site if call else source.caller()
    code, reason, reason_site = (
        (refusal.code, refusal.reason, refusal.site) if refusal else ("", "", source.NOWHERE)
    )
    key = names, site, code, reason
    if key not in known and len(known) >= MOST_OUTCOMES:
        key = next((other for other in known if other[2] == code), key)
    if key not in known:
        facts = {"model": names[0], "optimizer": names[1], "place": source.place(site)}
        facts.update(left_alone=code, reason=reason, reason_place=source.place(reason_site))
        known[key] = Outcome(facts)
    outcome: Outcome = known[key]
    outcome.count += 1
    return outcome


def withdraw(optimizer: Any) -> None:
    outcome, known = pending.pop(optimizer, None), script.current.accelerations
    if outcome is not None:
        outcome.count -= 1
        for key in [key for key, each in known.items() if each.count == 0]:
            del known[key]


def has_idle_bias(model: Any, optimizer: Any) -> bool:
    """BatchNorm cancels a bias before it, whose gradient is then rounding error. All but SGD scale
    that up into whole steps."""
    torch = script.torch
    has_norm = any(isinstance(each, torch.nn.BatchNorm1d) for each in model.modules())
    if not has_norm or isinstance(optimizer, torch.optim.SGD):
        return False
    trained = [each for each in model.parameters() if each.grad is not None and each.numel()]
    sizes = [(each.ndim, float(each.grad.abs().max())) for each in trained]
    largest = max((size for _, size in sizes), default=0.0)
    return any(ndim == 1 and 0 < size < 1e-5 * largest for ndim, size in sizes)


def check_process(optimizer: Any) -> None:
    """What can be told without seeing the model."""
    for group in optimizer.param_groups:
        for weight in group["params"]:
            if weight.device.type != "cpu":
                raise LeftAlone("device", str(weight.device))
    distributed = script.torch.distributed
    if distributed.is_available() and distributed.is_initialized():
        raise LeftAlone("distributed")
    if syncs.is_compiled():
        raise LeftAlone("compiled")
    # The window follows one thread, and tracing shadows builtins in the script's globals.
    if threading.current_thread() is not threading.main_thread() or window.has_other_threads:
        raise LeftAlone("threads")
    if attempts >= FREE_ATTEMPTS and spent > FREE_SECONDS:
        steps = sum(each.describe()["steps"] for each in script.current.accelerations.values())
        if spent > FREE_SECONDS + SAVED_BY_A_STEP * steps:
            raise LeftAlone("short_lived")


def take_over(model: Any, steps_before: dict[Use, int]) -> None:
    """A model goes to a new optimiser only if its old one has come to rest."""
    weights = set(map(id, model.parameters()))
    earlier = [use for use in uses if use.weights & weights and use.handle() is not None]
    if any(use.count_steps() != steps_before.get(use) for use in earlier):
        raise LeftAlone("shared")
    for use in earlier:
        use.handle().undo()
        uses.remove(use)


def detached(argument: Any) -> Any:
    """The graph that made it has been freed."""
    if not isinstance(argument, script.torch.Tensor) or argument.grad_fn is None:
        return argument
    return argument.detach().requires_grad_()


def accelerate(call: calls.Call, optimizer: Any) -> Any:
    if call.has_keywords:
        raise LeftAlone("keywords")
    sprat = package.load()
    before = [(vars(each), dict(vars(each))) for each in (call.module, optimizer)]
    try:
        with script.torch.enable_grad():
            example = tuple(map(detached, call.arguments))
            return sprat.accelerate(call.module, optimizer, example=example)
    except sprat.Unsupported as error:
        site = (str(error.file or ""), int(error.line or 0))
        raise LeftAlone("unsupported", str(error.reason)[:400], site) from None
    except Exception as error:
        for attributes, saved in before:
            attributes.clear()
            attributes.update(saved)
        if channel.raised_by_script(error):
            raise
        raise LeftAlone("failed", channel.describe(error)) from None


def settle(optimizer: Any, steps_before: dict[Use, int]) -> None:
    """Tries each module that holds all the weights in use: a wrapper, and then what it wraps."""
    users, models = window.users_of(optimizer)
    if not models:
        direct = next((call.direct for call in users if call.direct), None)
        code = "direct_forward" if direct else "several_models" if users else "no_module"
        names = ", ".join(type(call.module).__name__ for call in users if call.depth == 0)
        record(optimizer, None, LeftAlone(code, names[:200], direct or source.NOWHERE))
        return
    refusals = []
    for call in models:
        try:
            check_process(optimizer)
            take_over(call.module, steps_before)
            handle = accelerate(call, optimizer)
        except LeftAlone as refusal:
            refusals.append(refusal.with_traceback(None))
            continue
        uses[:] = [use for use in uses if use.handle() is not None]
        outcome = record(optimizer, call)
        outcome.idle_bias |= has_idle_bias(call.module, optimizer)
        uses.append(Use(handle, call.module, outcome))
        return
    record(optimizer, models[0], refusals[0])


def watch(optimizer: Any) -> None:
    if source.within_package(source.callers()):  # The script itself has given it to sprat.
        settled.add(optimizer)
        return
    try:
        check_process(optimizer)
    except LeftAlone as refusal:
        settled.add(optimizer)
        record(optimizer, None, refusal)
        return
    watched[optimizer] = {use: use.count_steps() for use in uses}
    pending[optimizer] = record(optimizer, None, LeftAlone("one_step"))
    window.open()


@channel.guarded
def note_step(optimizer: Any) -> None:
    global window, attempts, spent
    if optimizer in settled or script.in_worker:
        return
    withdraw(optimizer)
    if not window.is_open:
        window = calls.Window()
        watched.clear()
    if optimizer not in watched:
        watch(optimizer)
        return
    began = time.perf_counter()
    settled.add(optimizer)
    window.close()
    settle(optimizer, watched.pop(optimizer))
    if watched:
        window.open()
    else:
        window = calls.Window()
    attempts, spent = attempts + 1, spent + script.current.set_aside(began)
    script.current.send()
