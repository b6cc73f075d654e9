"""The engine's open devices, which all models share."""

import ctypes
import os

import torch

from sprat import _core
from sprat._devices import show_engine_the_wheels

_open: dict[tuple[str, int], _core.Device] = {}


def open_device(name: str) -> _core.Device:
    """It uses as many threads as torch is set to."""
    key = name, torch.get_num_threads()
    if key not in _open:
        if name != "cpu":
            show_engine_the_wheels()
        _open[key] = _core.Device(*key)
    return _open[key]


def watch_device(guard: _core.Guard, name: str) -> _core.Device:
    """The device, for as long as `guard` holds."""
    device = open_device(name)
    guard.call(torch.get_num_threads)
    guard.item(_open, (name, torch.get_num_threads()))
    return device


def _forget_the_parents() -> None:
    # Their threads are not in this process, so closing them would wait for ever.
    for device in _open.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(device))
    _open.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_the_parents)
