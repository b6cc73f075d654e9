"""--apply: follows the steps that torch's optimisers take, to find the models that they train."""

from __future__ import annotations

import atexit
import functools
import multiprocessing
from typing import Any

from ..core import channel, package, patches, script
from ..measure import stepping


@functools.lru_cache(maxsize=None)
def follow_steps(kind: Any) -> None:
    """A step hook would keep the optimiser off the engine. torch also calls this empty method after
    each step, for its profiler, which reads `self` from any frame with the method's code."""
    from ..measure import accelerating

    plain = kind._optimizer_step_code

    @functools.wraps(plain)
    def stepped(self: Any) -> None:
        plain(self)
        accelerating.note_step(self)

    kind._optimizer_step_code = stepped


@channel.guarded
def note_optimizer(_made: Any, _result: None) -> None:
    # A spawned worker runs the script's top level again, and is not to pay for the package.
    if script.in_worker or getattr(multiprocessing.current_process(), "_inheriting", False):
        return
    kind = script.torch.optim.Optimizer
    if package.load() and hasattr(kind, "_optimizer_step_code"):
        follow_steps(kind)


@channel.guarded
def note_end() -> None:
    if script.current.steps > 2 and "model" in script.current.facts and stepping.optimizer is None:
        from ..measure import accelerating

        facts = {"left_alone": "no_optimizer", "place": script.current.facts["model"]["place"]}
        script.current.accelerations[None] = accelerating.Outcome(facts)
        script.current.send()


def install(torch: Any) -> None:
    if script.MODE == "apply":
        patches.wrap(torch.optim.Optimizer, "__init__", after=note_optimizer)
        atexit.register(note_end)
