"""One pass over the data: many steps to a call for a table, and a batch at a time for the rest."""

import contextlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from sprat.torch.capture import Tree, draw_seed, refusal, sources_of
from sprat.torch.loader import Rows, TableWalk

from ._devices import choose_device
from ._step import Binding, Ready, Stepper, as_call

# A call to the engine takes about a tenth of a second at most, so that Ctrl-C is prompt. Its steps
# are counted and not timed, since dropout draws a seed for each call.
_PRODUCTS_IN_A_CALL = 2e9
_PRODUCTS_FOR_A_STEP = 5e4
_PRODUCTS_FOR_AN_UPDATE = 30

# Is given some steps' losses, the rows of each but the last, and the rows of all.
Report = Callable[[list[float], int, int], None]


def split_batch(batch: Any) -> tuple[Tree, list[Tensor]]:
    if not isinstance(batch, tuple | list) or len(batch) < 2:
        raise refusal(
            f"a batch must be the model's inputs and then the targets, not {type(batch).__name__}"
            + (f" of {len(batch)}" if isinstance(batch, tuple | list) else "")
        )
    return as_call(batch[0] if len(batch) == 2 else batch[:-1], batch[-1])


class Epochs:
    def __init__(
        self,
        stepper: Stepper,
        data: Iterable[Any],
        atomic: contextlib.AbstractContextManager[None],
        report: Report,
        scheduler_interval: str | None,
    ) -> None:
        self._stepper = stepper
        self._data = data
        self._atomic = atomic
        self._report = report
        self._single_steps = scheduler_interval == "step"
        self._has_scheduler = scheduler_interval is not None  # The user's may change anything.
        self._tensors: list[Tensor] = []
        self._fed: Binding | None = None
        self.gather()

    def gather(self) -> None:
        """Looks at the data and the model afresh, after the user's code has run."""
        self._walk = TableWalk.of(self._data)
        self._ready: dict[int, Ready | None] = {}  # By the rows of a batch.
        if self._walk is None:
            return
        self._tree, self._tensors = split_batch(self._walk.table)
        self._places, self._copies = sources_of(self._tensors)
        self._rows = len(self._tensors[0])
        self._fed = None
        for rows in self._walk.batch_sizes():
            self._find(rows)

    def faster_device(self, epochs: int) -> str:
        """Batches that come one by one stay on the CPU."""
        if self._walk is None or not (sizes := self._walk.batch_sizes()):
            return "cpu"
        ready, batch = self._find(sizes[0]), self._batch(np.arange(sizes[0]) % self._rows)
        steps = epochs * self._rows // sizes[0]
        return "cpu" if ready is None else choose_device(ready.program, batch, steps)

    def run(self) -> None:
        if self._walk is None:
            for batch in self._data:
                tree, tensors = split_batch(batch)
                with self._atomic:
                    loss = self._stepper.step(tree, tensors)
                    self._report([loss], len(tensors[0]), len(tensors[0]))
            return
        order, size = self._walk.order(), self._walk.batch_size
        while len(order):
            ready = self._find(min(size, len(order)))
            # A short last batch goes along with the others if it has the same graph.
            last = self._find(len(order) % size) if len(order) % size else ready
            together = ready is not None and last is not None and last.shared is ready.shared
            rows = len(order) if together or len(order) < size else len(order) // size * size
            with self._atomic:
                order = order[self._take_steps(ready, order[:rows], size) :]

    def _find(self, rows: int) -> Ready | None:
        ready = self._ready.get(rows)
        if ready is None or (self._has_scheduler and not ready.program.guard.holds()):
            sample = self._batch(np.arange(rows) % self._rows)
            ready = self._ready[rows] = self._stepper.programs.find(self._tree, sample)
        return ready

    def _batch(self, rows: Rows) -> list[Tensor]:
        return [tensor[torch.from_numpy(rows)] for tensor in self._tensors]

    def _take_steps(self, ready: Ready | None, order: Rows, size: int) -> int:
        """Takes one or more, and returns their rows."""
        if ready is None:
            self._stepper.warn_of_traces()
        losses = [] if ready is None else self._in_engine(ready, order, size)
        self._stepper.programs.calls += len(losses)
        if not losses:
            losses = [self._stepper.step_in_torch(self._tree, self._batch(order[:size]))]
        rows = min(len(losses) * size, len(order))
        self._report(losses, size, rows)
        return rows

    def _in_engine(self, ready: Ready, order: Rows, size: int) -> list[float]:
        rules = self._stepper.settings.rules()
        binding = self._stepper.bind(ready)
        if binding is not self._fed:
            binding.trainer.feed(self._places, self._rows)
            self._fed = binding
        products = 3 * binding.products_per_row * size + _PRODUCTS_FOR_AN_UPDATE * binding.size
        steps = int(_PRODUCTS_IN_A_CALL / (products + _PRODUCTS_FOR_A_STEP))
        rows = size * (1 if self._single_steps else max(steps, 1))
        seed = draw_seed() if ready.program.uses_dropout else 0
        losses = binding.trainer.run(order[:rows], size, rules, seed)
        self._stepper.count(ready, binding, len(losses))
        return losses
