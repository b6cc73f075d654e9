"""Looks through a dataset for what workers would get wrong: changes, and handles they can't share.

Pickle does the walking, into a checksum. It already knows every container, and fails on just those
objects that have no meaningful copy, such as open files and connections.
"""

import ctypes
import math
import mmap
import pickle
import random
import site
import sys
import sysconfig
import threading
import time
import zlib
from dataclasses import dataclass, field
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch
from torch.utils.data import Dataset

from .bytecode import names_in

_CHECKED_BYTES = 1 << 30
_BLOCK_BYTES = 1 << 20
_LIBRARIES = (
    *{sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")},
    *site.getsitepackages(),
    site.getusersitepackages(),
)
_HARMLESS = (type(threading.Lock()), type(threading.RLock()), mmap.mmap)
_GLOBAL_GENERATORS = (
    vars(random)["_inst"],
    vars(np.random.mtrand)["_rand"],
    torch.default_generator,
)


def checksum(array: Any) -> int:
    """Of a CPU tensor's or an array's values. Past 1 GiB, of that much in evenly spread blocks."""
    if array.nbytes <= _BLOCK_BYTES or array.ndim == 0:
        return zlib.crc32(_bytes_of(array))
    rows = max(1, len(array) * _BLOCK_BYTES // array.nbytes)
    total = 0
    for start in range(0, len(array), rows * -(-array.nbytes // _CHECKED_BYTES)):
        total = zlib.crc32(_bytes_of(array[start : start + rows]), total)
    return total


def _bytes_of(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        return array.tobytes()
    flat = array.detach().resolve_conj().resolve_neg().contiguous()
    # Tensor.numpy() would pin the storage's size for good, and knows no bfloat16.
    return ctypes.string_at(flat.data_ptr(), flat.nbytes)


@dataclass
class Snapshot:
    own: int = 0  # A checksum of the objects' state.
    ambient: int = 0  # And of the class attributes and globals that their code uses.
    array_bytes: int = 0
    object_bytes: int = 0  # The rest, as pickled.
    obstacle: str = ""  # Something held that another process cannot use.
    from_main: dict[str, object] = field(default_factory=dict)  # The script's names that it needs.

    def matches(self, other: "Snapshot") -> bool:
        return (self.own, self.ambient, self.obstacle) == (other.own, other.ambient, other.obstacle)


def _is_script_code(module_name: object) -> bool:
    """Whether a module is the user's own, as opposed to an installed library."""
    if module_name == "__main__":
        return True
    if not isinstance(module_name, str) or module_name.partition(".")[0] == "sprat":
        return False
    path = getattr(sys.modules.get(module_name), "__file__", None)
    return path is not None and not path.startswith(_LIBRARIES)


class _Checksum:
    """A file that keeps only a checksum of what is written."""

    value = 0
    size = 0

    def write(self, data: Any) -> None:
        view = pickle.PickleBuffer(data).raw()
        self.value = zlib.crc32(view, self.value)
        self.size += len(view)


class _Walker(pickle.Pickler):
    def __init__(self, sink: _Checksum, snapshot: Snapshot, seconds: float) -> None:
        super().__init__(sink, protocol=5)
        self.snapshot = snapshot
        self.code: list[Any] = []  # The script's classes and functions, still to be looked into.
        self.last: type = object
        self._deadline = time.perf_counter() + seconds

    def reducer_override(self, value: Any) -> Any:
        if value is tuple:
            return NotImplemented
        if time.perf_counter() > self._deadline:
            raise _Obstacle("too much to check for changes in each epoch")
        self.last = type(value)
        if isinstance(value, Dataset) and hasattr(value, "__dict__"):
            # Its own __getstate__ may leave out the very handle that a fork would share.
            return tuple, ((type(value),),), vars(value)
        summary = self._summary(value)
        return NotImplemented if summary is None else (tuple, (summary,))

    def _summary(self, value: Any) -> tuple[Any, ...] | None:
        if isinstance(value, torch.Tensor):
            return self._tensor(value)
        if isinstance(value, _HARMLESS) or any(value is shared for shared in _GLOBAL_GENERATORS):
            return (id(value),)
        if isinstance(value, np.memmap) and value.mode not in (None, "c"):
            return value.ctypes.data, value.shape, value.strides  # Workers see the file itself.
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            self.snapshot.array_bytes += value.nbytes
            return value.shape, value.dtype.str, checksum(value)
        if isinstance(value, type | FunctionType):
            if _is_script_code(value.__module__):
                self.code.append(value)
            return (id(value),)
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, ModuleType):
            return (value.__name__,)
        if type(value).__module__.startswith("multiprocessing.") or (
            type(value).__module__ == "functools" and hasattr(value, "cache_info")
        ):
            return (id(value),)  # Made to be shared, or a cache that changes no result.
        if isinstance(value, ctypes.Array | ctypes._SimpleCData) and hasattr(value, "_wrapper"):
            return (id(value),)  # A multiprocessing.RawValue or RawArray.
        return None

    def _tensor(self, tensor: torch.Tensor) -> tuple[Any, ...] | None:
        if not tensor.is_cpu:
            raise _Obstacle(f"a tensor on {tensor.device}")
        if tensor.layout is not torch.strided or tensor.is_nested or tensor.is_quantized:
            return None
        if tensor.is_shared():  # type: ignore[no-untyped-call]
            return tensor.data_ptr(), tuple(tensor.shape), tensor.stride()
        self.snapshot.array_bytes += tensor.nbytes
        return tuple(tensor.shape), str(tensor.dtype), checksum(tensor)

    def used_by(self, code: Any) -> list[Any]:
        """What a class or a function of the script's reads, other than its arguments."""
        if code.__module__ == "__main__":
            self.snapshot.from_main[code.__qualname__.partition(".")[0]] = code
        if isinstance(code, type):
            members = {name: _unwrapped(name, member) for name, member in vars(code).items()}
            return [*code.__bases__, *(pair for pair in members.items() if pair[1] is not None)]
        used = [code.__defaults__, code.__kwdefaults__]
        used += [cell.cell_contents for cell in code.__closure__ or () if _is_filled(cell)]
        for name in names_in(code.__code__, "LOAD_GLOBAL"):
            if name not in code.__globals__:
                continue
            value = code.__globals__[name]
            used.append(value)
            if code.__globals__.get("__name__") == "__main__":
                self.snapshot.from_main[name] = value
            if isinstance(value, ModuleType) and _is_script_code(value.__name__):
                used += [vars(value).get(attribute) for attribute in code.__code__.co_names]
        return used


class _Obstacle(Exception):
    pass


def _is_filled(cell: Any) -> bool:
    return bool(cell != type(cell)())


def _unwrapped(name: str, member: Any) -> Any:
    """A class member as far as it bears on fetching. The constructor has already run."""
    if isinstance(member, staticmethod | classmethod):
        return member.__func__
    if isinstance(member, property):
        return member.fget
    if isinstance(member, FunctionType):
        return None if name.startswith(("__init__", "__annotate")) else member
    is_machinery = name.startswith(("__", "_abc_")) or hasattr(type(member), "__get__")
    return None if is_machinery else member


def take_snapshot(*objects: object, seconds: float = math.inf) -> Snapshot:
    snapshot, sink = Snapshot(), _Checksum()
    walker = _Walker(sink, snapshot, seconds)
    try:
        walker.dump(objects)
        snapshot.own, sink.value = sink.value, 0
        while walker.code:
            walker.dump(walker.used_by(walker.code.pop()))
    except _Obstacle as obstacle:
        snapshot.obstacle = str(obstacle)
    except Exception:  # Whatever the object's own __reduce__ chose to raise.
        snapshot.obstacle = f"an object that cannot be copied ({walker.last.__name__})"
    snapshot.ambient, snapshot.object_bytes = sink.value, sink.size
    return snapshot
