"""The whole training loop."""

import operator
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import ReduceLROnPlateau
from torch.utils.data import DataLoader, Dataset, IterableDataset, TensorDataset

from sprat._watch import Watch
from sprat.torch.capture import Call, Unsupported

from ._devices import open_device
from ._epochs import Epochs
from ._interrupts import Uninterrupted
from ._step import Clipping, Stepper

_BAR = 20


@dataclass(repr=False)
class History:
    """What `fit` has done so far."""

    losses: list[float] = field(default_factory=list)
    """Each step's loss, before its update."""
    epoch_losses: list[float] = field(default_factory=list)
    """For each finished epoch, the mean of its steps' losses, weighted by their rows."""
    device: str = "cpu"

    @property
    def epochs(self) -> int:
        return len(self.epoch_losses)

    def __repr__(self) -> str:
        last = f", loss={self.epoch_losses[-1]:.6g}" if self.epoch_losses else ""
        return (
            f"History(epochs={self.epochs}, steps={len(self.losses)}{last}, device={self.device!r})"
        )


def _as_loader(data: Any, batch_size: int | None, shuffle: bool | None) -> Iterable[Any]:
    if isinstance(data, tuple | list) and all(isinstance(one, Tensor | np.ndarray) for one in data):
        tensors = [torch.as_tensor(one) for one in data]
        lengths = [len(tensor) for tensor in tensors]
        if len(lengths) < 2 or len(set(lengths)) > 1 or lengths[0] == 0:
            raise ValueError(
                "`data` needs the inputs and then the targets, with the same number of rows, "
                f"but its tensors have {lengths} rows"
            )
        data = TensorDataset(*tensors)
    elif isinstance(data, tuple | list) and any(hasattr(one, "to_numpy") for one in data):
        raise TypeError("`data` needs tensors or arrays, so give it each frame's `to_numpy()`")
    if isinstance(data, Dataset):
        if batch_size is None and (
            isinstance(data, IterableDataset) or not isinstance(data, Sized)
        ):
            raise ValueError(f"{type(data).__name__} has no length, so `batch_size` is needed")
        return DataLoader(data, len(data) if batch_size is None else batch_size, shuffle)  # type: ignore[arg-type]
    if batch_size is not None or shuffle is not None:
        raise ValueError("`batch_size` and `shuffle` are for tensors. A loader has its own.")
    if isinstance(data, Tensor | np.ndarray) or not isinstance(data, Iterable):
        raise TypeError(f"`data` must be a loader or a tuple of tensors, not {type(data).__name__}")
    return data


class _Run:
    def __init__(self, epochs: int, device: str, step_scheduler: Any, watch: Watch) -> None:
        self.history = History(device=device)
        self._epochs = epochs
        self._step_scheduler = step_scheduler
        self._watch = watch
        self._sum = 0.0
        self._rows = 0
        self.rows_in_an_epoch = 0

    def report(self, losses: list[float], size: int, rows: int) -> None:
        self.history.losses += losses
        self._sum += sum(losses) * size - losses[-1] * (size * len(losses) - rows)
        self._rows += rows
        _advance(self._step_scheduler, losses[-1])
        if self._watch.is_due():
            self._draw()

    def end_epoch(self) -> None:
        if self._rows == 0:
            raise ValueError(f"`data` gave no batch in epoch {self.history.epochs + 1}")
        self.history.epoch_losses.append(self._sum / self._rows)
        self.rows_in_an_epoch, self._sum, self._rows = self._rows, 0.0, 0

    def _draw(self) -> None:
        within = min(self._rows / self.rows_in_an_epoch, 1) if self.rows_in_an_epoch else 0
        filled = round(_BAR * (self.history.epochs + within) / self._epochs)
        line = (
            f"[{'#' * filled:.<{_BAR}}] epoch {self.history.epochs + 1:,}/{self._epochs:,}"
            f"  step {len(self.history.losses):,}  loss {self._sum / self._rows:.4g}"
        )
        self._watch.progress(line[: self._watch.width - 1])


def _advance(scheduler: Any, loss: float) -> None:
    if isinstance(scheduler, ReduceLROnPlateau):
        scheduler.step(loss)
    elif scheduler is not None:
        scheduler.step()


def _call_back(on_epoch: Callable[[History], object], model: nn.Module, history: History) -> bool:
    modes = [(module, module.training) for module in model.modules()]
    answer = on_epoch(history)
    if model.training != modes[0][1]:  # It was left in eval() after validating.
        for module, training in modes:
            module.training = training
    if isinstance(answer, Tensor | np.generic) and not answer.shape:
        answer = answer.item()
    return answer is True


def fit(
    model: nn.Module,
    data: Any,
    criterion: Callable[..., Any],
    optimizer: Optimizer,
    epochs: int = 1,
    *,
    batch_size: int | None = None,
    shuffle: bool | None = None,
    scheduler: Any = None,
    scheduler_interval: Literal["epoch", "step"] = "epoch",
    clip_grad_norm: float | None = None,
    clip_grad_value: float | None = None,
    device: str = "cpu",
    precision: Literal["float32", "bf16"] = "float32",
    on_epoch: Callable[[History], object] | None = None,
    progress: bool | None = None,
) -> History:
    """Trains `model` in the engine, and leaves all as PyTorch's own loop would have.

    Dropout's masks differ from torch's.

    Args:
        data: A `DataLoader` or any other source of batches, each of which is the model's inputs and
            then the targets. Or such a tuple of whole tensors, or a dataset.
        batch_size, shuffle: For tensors or a dataset. By default all rows are one batch.
        scheduler: Stepped after each epoch, or each step if `scheduler_interval` is "step".
            `ReduceLROnPlateau` is given the training loss.
        clip_grad_norm, clip_grad_value: As `torch.nn.utils.clip_grad_norm_` and `clip_grad_value_`
            on the optimiser's parameters, before each update.
        device: "cpu", "gpu", "cuda[:N]" or "opencl[:N]", as `sprat.devices()` lists them, or
            "auto" to time a long job on both. The model itself stays on the CPU.
        precision: "bf16" rounds the factors of wide layers' products, which is faster on a CPU with
            AVX512-BF16 or AMX. Weights and sums stay float32. Elsewhere it changes nothing.
        on_epoch: Called with the history after each epoch, with the model up to date. Training
            stops if it returns True.
        progress: Whether to show a bar. By default one is shown in a terminal or a notebook.

    Raises:
        Unsupported: If the engine cannot do exactly what PyTorch would. Nothing has been changed.
        KeyboardInterrupt: After Ctrl-C, between two steps. It has the `history` so far.
    """
    if operator.index(epochs) < 0:
        raise ValueError(f"`epochs` cannot be negative, but is {epochs}")
    if scheduler_interval not in ("epoch", "step"):
        raise ValueError(f'`scheduler_interval` is "epoch" or "step", not {scheduler_interval!r}')
    if isinstance(scheduler, ReduceLROnPlateau) and scheduler.mode != "min":
        raise ValueError(
            'the scheduler would be given the training loss, but its `mode` is "max". '
            "Step it yourself in `on_epoch`."
        )
    loader = _as_loader(data, batch_size, shuffle)
    if isinstance(loader, Iterator) and epochs > 1:
        raise ValueError("`data` is an iterator, which is spent after one epoch. Pass its loader.")
    clipping = Clipping(clip_grad_value, clip_grad_norm)
    stepper = Stepper(
        Call(model, criterion),
        optimizer,
        clipping,
        precision,
        "cpu" if device == "auto" else str(device),
    )
    step_scheduler, epoch_scheduler = (
        (scheduler, None) if scheduler_interval == "step" else (None, scheduler)
    )
    random_state = torch.get_rng_state()
    atomic = Uninterrupted()
    with Watch(progress) as watch, atomic.watching():
        run = _Run(epochs, open_device(stepper.device).name, step_scheduler, watch)
        history = run.history
        try:
            interval = None if scheduler is None else scheduler_interval
            passes = Epochs(stepper, loader, atomic, run.report, interval)
            if device == "auto" and (faster := passes.faster_device(epochs)) != "cpu":
                stepper.device, history.device = faster, open_device(faster).name
                stepper.programs.clear()
                passes.gather()
            for epoch in range(epochs):
                passes.run()
                with atomic:
                    run.end_epoch()
                    _advance(epoch_scheduler, history.epoch_losses[-1])
                    if on_epoch is not None:
                        stepper.release()
                if on_epoch is not None:
                    watch.clear()
                    if _call_back(on_epoch, model, history):
                        break
                    if epoch + 1 < epochs:
                        passes.gather()
        except KeyboardInterrupt as interrupt:
            vars(interrupt)["history"] = history
            raise
        except Unsupported:
            if not history.losses:  # A loader may have drawn its order.
                torch.set_rng_state(random_state)
            raise
        finally:
            with atomic:
                stepper.release()
    return history
