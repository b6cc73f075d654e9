"""The engine's open devices, which all models share."""

import ctypes
import os
import time

import numpy as np
import torch
from torch import Tensor

from sprat import _core
from sprat._devices import devices, show_engine_the_wheels
from sprat._errors import Error
from sprat.torch.capture import AT_REST, Program, Rehearsal

_LEAST_PRODUCTS = 20_000  # In a step.
_CORE_SPEED = 1e10
_START_SECONDS = 2
_TRIAL_SECONDS = 0.03
_LEAST_LEAD = 1.25

_open: dict[tuple[str, int], _core.Device] = {}


def open_device(name: str) -> _core.Device:
    """It uses as many threads as torch is set to."""
    key = name, torch.get_num_threads()
    if key not in _open:
        if name != "cpu":
            show_engine_the_wheels()
        _open[key] = _core.Device(*key)
    return _open[key]


def precision_named(name: str) -> _core.Precision:
    if name not in ("float32", "bf16"):
        raise ValueError(f'`precision` is "float32" or "bf16", not {name!r}')
    return _core.Precision[name]


def watch_device(guard: _core.Guard, name: str = "cpu") -> _core.Device:
    """The device, for as long as `guard` holds."""
    device = open_device(name)
    guard.call(torch.get_num_threads)
    guard.item(_open, (name, torch.get_num_threads()))
    return device


def choose_device(program: Program, batch: list[Tensor], steps: int) -> str:
    """For "auto". The limits are those of `sprat train --device auto`."""
    products = program.graph(program.trainable).products_per_row * len(batch[0])
    seconds = products * steps / _CORE_SPEED / torch.get_num_threads()
    if products < _LEAST_PRODUCTS or seconds < _START_SECONDS:
        return "cpu"
    if not any(device["gpu"] and device["usable"] for device in devices()):
        return "cpu"
    try:
        on_cpu, on_gpu = (
            _time_step(Rehearsal(program, batch, open_device(name))) for name in ("cpu", "gpu")
        )
    except Error:  # Such as a model that does not fit.
        return "cpu"
    return "gpu" if on_gpu * _LEAST_LEAD < on_cpu else "cpu"


def _time_step(rehearsal: Rehearsal) -> float:
    trainer, rows = rehearsal.trainer(), np.arange(rehearsal.rows, dtype=np.int64)
    trainer.run(rows, len(rows), AT_REST, 0)
    steps, seconds = 1, 0.0
    while seconds < _TRIAL_SECONDS:
        steps *= 2
        order, start = np.tile(rows, steps), time.perf_counter()
        trainer.run(order, len(rows), AT_REST, 0)
        seconds = time.perf_counter() - start
    return seconds / steps


def _forget_the_parents() -> None:
    # Their threads are not in this process, so closing them would wait for ever.
    for device in _open.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(device))
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents)
