"""Looks through a dataset for what workers would get wrong: changes, and handles they can't share.

Pickle does the walking, into a checksum. It already knows every container, and fails on just those
objects that have no meaningful copy, such as open files and connections.
"""

from __future__ import annotations

import copyreg
import ctypes
import io
import math
import mmap
import pickle
import random
import sys
import threading
import time
import zlib
from dataclasses import dataclass, field
from functools import lru_cache
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any

import torch

from .bytecode import names_in
from .libraries import is_library

_CHECKED_BYTES = 1 << 30
_BLOCK_BYTES = 1 << 20
_HARMLESS = (type(threading.Lock()), type(threading.RLock()), mmap.mmap)
_PICKLING_METHODS = ("__getstate__", "__reduce__", "__reduce_ex__")
_DICT_VIEWS: tuple[type[Any], ...] = (type({}.keys()), type({}.values()), type({}.items()))
# Their objects are handles, which two processes cannot read through at once.
_HANDLE_PACKAGES = {"h5py", "netCDF4", "socket", "sqlite3", "tables", "lmdb", "psycopg2", "pymongo"}
# These compute in threads of their own, for which a forked process waits in vain.
_THREADED_PACKAGES = {"jax": "JAX", "jaxlib": "JAX", "tensorflow": "TensorFlow"}
_KERAS_COMPUTING = {"activations", "backend", "layers", "models", "ops", "random"}


def _size(array: Any) -> int:
    is_tensor = isinstance(array, torch.Tensor)  # It has nbytes from torch 2.1.
    return int(array.numel() * array.element_size() if is_tensor else array.nbytes)


def checksum(array: Any) -> int:
    """Of a CPU tensor's or an array's values. Past 1 GiB, of that much in evenly spread blocks."""
    size = _size(array)
    if size <= _BLOCK_BYTES or array.ndim == 0:
        return _crc(array, 0)
    rows = max(1, len(array) * _BLOCK_BYTES // size)
    total = 0
    for start in range(0, len(array), rows * -(-size // _CHECKED_BYTES)):
        total = _crc(array[start : start + rows], total)
    return total


def _crc(array: Any, total: int) -> int:
    if not isinstance(array, torch.Tensor):
        return zlib.crc32(array.tobytes(), total)
    flat = array.detach().contiguous()
    if hasattr(flat, "resolve_neg"):  # From torch 1.10.
        flat = flat.resolve_conj().resolve_neg()
    # Tensor.numpy() would pin the storage's size for good, and knows no bfloat16.
    return zlib.crc32((ctypes.c_char * _size(flat)).from_address(flat.data_ptr()), total)


@dataclass
class Snapshot:
    """Two are equal if a worker's copy from the time of one would serve at the other."""

    own: int = 0  # A checksum of the objects' state.
    ambient: int = 0  # And of the class attributes and globals that their code uses.
    obstacle: str = ""  # The first thing held that another process cannot use.
    holds_handle: bool = False  # An open file, a connection, or what may hide one.
    is_partial: bool = False  # An array was too large to be read whole, or the walk broke off.
    array_bytes: int = 0
    object_bytes: int = field(default=0, compare=False)  # The rest, as pickled.
    # The script's names that it needs.
    from_main: dict[str, object] = field(default_factory=dict, compare=False)


def _is_script_code(module_name: object) -> bool:
    """Whether a module is the user's own, as opposed to an installed library."""
    if module_name == "__main__":
        return True
    path = getattr(sys.modules.get(str(module_name)), "__file__", None)
    return path is not None and not is_library(path)


@lru_cache(maxsize=1024)
def _pickling_authors(kind: type) -> frozenset[bool]:
    """For each method by which a class pickles itself, whether the script wrote it. Such a method
    may leave out the very handle that a fork would share."""
    methods = (getattr(kind, name, None) for name in _PICKLING_METHODS)
    return frozenset(_is_script_code(m.__module__) for m in methods if isinstance(m, FunctionType))


@lru_cache(maxsize=1024)
def _pickle_misleads(kind: type) -> bool:
    """Keras pickles an archive that holds the time of day, and lacks a layer's generator."""
    if True in _pickling_authors(kind) or issubclass(kind, torch.utils.data.Dataset):
        return True
    return any(str(base.__module__).startswith("keras.") for base in kind.__mro__)


def _generator_state(module_name: str) -> object:
    """Of the global generator that this module's code draws from, if no batch seeds it afresh."""
    package, *parts = module_name.split(".")
    if package != "keras" or "random" not in parts:
        return None
    held = sys.modules["keras.src.backend.common.global_state"]
    generator = held.get_global_attribute("global_seed_generator")
    return generator and generator.state.numpy()


@lru_cache(maxsize=1024)
def _threaded_library(module_name: str) -> str:
    """The one in which this module's code computes, or ""."""
    package, *parts = module_name.split(".")
    if package == "keras" and not _KERAS_COMPUTING.isdisjoint(parts):
        package = sys.modules["keras"].backend.backend()
    return _THREADED_PACKAGES.get(package, "")


def _modules_behind(value: object) -> list[str]:
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, FunctionType):
        return [str(value.__module__)]
    return [str(kind.__module__) for kind in type(value).__mro__]


def _insides(value: Any) -> list[Any]:
    """Its attributes and its items, whatever it would tell pickle."""
    slots = copyreg._slotnames(type(value))  # type: ignore[attr-defined]
    return [
        getattr(value, "__dict__", None),
        *(getattr(value, name, None) for name in slots),
        *(base(value) for base in (dict, list, set, tuple) if isinstance(value, base)),
    ]


def _is_file(value: object) -> bool:
    return isinstance(value, io.IOBase) and not isinstance(value, (io.BytesIO, io.StringIO))


class _Checksum:
    """A file that keeps only a checksum of what is written."""

    value = 0
    size = 0

    def write(self, data: Any) -> None:
        view = pickle.PickleBuffer(data).raw()
        self.value = zlib.crc32(view, self.value)
        self.size += len(view)


class _Walker(pickle.Pickler):
    def __init__(self, sink: _Checksum, seconds: float, reads_arrays: bool) -> None:
        super().__init__(sink, protocol=5)
        self.snapshot = Snapshot()
        self.code: list[Any] = []  # The script's classes and functions, still to be looked into.
        self.last: object = None
        self._deadline = time.perf_counter() + seconds
        self._reads_arrays = reads_arrays
        self._ndarray: Any = getattr(sys.modules.get("numpy"), "ndarray", ())
        self._memmap: Any = getattr(sys.modules.get("numpy"), "memmap", ())
        numpys = getattr(sys.modules.get("numpy.random.mtrand"), "_rand", None)
        self._global_generators = {
            *map(id, (vars(random)["_inst"], numpys, torch.default_generator))
        }

    def reducer_override(self, value: Any) -> Any:
        if value is tuple:
            return NotImplemented
        if time.perf_counter() > self._deadline:
            raise TimeoutError
        self.last = value
        kind: type = type(value)
        summary = self._summary(value)
        if summary is not None:
            return tuple, (summary,)
        if _pickle_misleads(kind):
            return tuple, ((kind,),), _insides(value)
        try:
            reduce = copyreg.dispatch_table.get(kind)
            reduced = reduce(value) if reduce else value.__reduce_ex__(5)
        except Exception:  # Whatever the object's own __reduce__ chose to raise.
            if isinstance(value, _DICT_VIEWS):
                return tuple, (self.refuse(value, is_opaque=False),), list(value)
            is_closed = isinstance(value, io.IOBase) and value.closed
            return tuple, (self.refuse(value, is_opaque=not is_closed),)
        if _pickling_authors(kind):
            # A library's attributes are often caches, so only its files count.
            for part in (value, *getattr(value, "__dict__", {}).values()):
                if _is_file(part) and not part.closed:
                    self.refuse(part)
        return reduced

    def refuse(self, value: object, words: str = "", is_opaque: bool = True) -> tuple[int]:
        """Notes an obstacle. The walk goes on, and knows the object by its identity."""
        words = words or f"an object that cannot be copied ({type(value).__name__})"
        self.snapshot.obstacle = self.snapshot.obstacle or words
        self.snapshot.holds_handle |= is_opaque
        return (id(value),)

    def _summary(self, value: Any) -> tuple[Any, ...] | None:
        if isinstance(value, torch.Tensor):
            return self._tensor(value)
        for library in filter(None, map(_threaded_library, _modules_behind(value))):
            return self.refuse(value, f"code or data of {library}, which can hang in a worker")
        if isinstance(value, _HARMLESS) or id(value) in self._global_generators:
            return (id(value),)
        if isinstance(value, self._memmap) and value.mode not in (None, "c"):
            return value.ctypes.data, value.shape, value.strides  # Workers see the file itself.
        if isinstance(value, self._ndarray) and not value.dtype.hasobject:
            return self._values(value, value.dtype.str)
        if isinstance(value, (type, FunctionType)):
            if _is_script_code(value.__module__):
                self.code.append(value)
            return id(value), _generator_state(str(value.__module__))
        if isinstance(value, MethodType):
            return value.__func__, value.__self__
        if isinstance(value, ModuleType):
            return value.__name__, _generator_state(value.__name__)
        package = type(value).__module__.partition(".")[0]
        self.snapshot.holds_handle |= package in _HANDLE_PACKAGES
        if package == "functools" and hasattr(value, "cache_info"):
            return (value.__wrapped__,)  # What it has cached changes no result.
        if package == "multiprocessing":
            return (id(value),)  # Made to be shared.
        if isinstance(value, (ctypes.Array, ctypes._SimpleCData)) and hasattr(value, "_wrapper"):
            return (id(value),)  # A multiprocessing.RawValue or RawArray.
        return None

    def _tensor(self, tensor: torch.Tensor) -> tuple[Any, ...] | None:
        if tensor.device.type != "cpu":
            return self.refuse(tensor, f"a tensor on {tensor.device}", is_opaque=False)
        is_nested = getattr(tensor, "is_nested", False)
        if tensor.layout is not torch.strided or is_nested or tensor.is_quantized:
            return None
        if tensor.is_shared():  # type: ignore[no-untyped-call]
            return tensor.data_ptr(), tuple(tensor.shape), tensor.stride()
        # torch counts the writes to a tensor, and so knows of those that a sample would miss.
        is_counted = _size(tensor) > _CHECKED_BYTES and not tensor.is_inference()
        return *self._values(tensor, str(tensor.dtype)), is_counted and tensor._version

    def _values(self, array: Any, dtype: str) -> tuple[Any, ...]:
        size = _size(array)
        self.snapshot.array_bytes += size
        self.snapshot.is_partial |= size > _CHECKED_BYTES
        return tuple(array.shape), dtype, checksum(array) if self._reads_arrays else 0

    def used_by(self, code: Any) -> list[Any]:
        """What a class or a function of the script's reads, other than its arguments."""
        if code.__module__ == "__main__":
            self.snapshot.from_main[code.__qualname__.partition(".")[0]] = code
        if isinstance(code, type):
            members = {name: _unwrapped(name, member) for name, member in vars(code).items()}
            return [*code.__bases__, *(pair for pair in members.items() if pair[1] is not None)]
        used = [code.__defaults__, code.__kwdefaults__]
        used += [cell.cell_contents for cell in code.__closure__ or () if cell != CellType()]
        for name in names_in(code.__code__, "LOAD_GLOBAL"):
            if name not in code.__globals__:
                continue
            value = code.__globals__[name]
            used.append(value)
            if code.__globals__.get("__name__") == "__main__":
                self.snapshot.from_main[name] = value
            if isinstance(value, ModuleType) and (
                value.__name__ == "keras" or _is_script_code(value.__name__)
            ):
                used += [vars(value).get(attribute) for attribute in code.__code__.co_names]
        return used


def _unwrapped(name: str, member: Any) -> Any:
    """A class member as far as it bears on fetching. The constructor has already run."""
    if isinstance(member, (staticmethod, classmethod)):
        return member.__func__
    if isinstance(member, property):
        return member.fget
    if isinstance(member, FunctionType):
        return None if name.startswith(("__init__", "__annotate")) else member
    if hasattr(type(member), "__get__"):  # Such as lru_cache and cached_property.
        return getattr(member, "__wrapped__", None) or getattr(member, "func", None)
    return None if name.startswith(("__", "_abc_")) else member


def take_snapshot(
    *objects: object, seconds: float = math.inf, reads_arrays: bool = True
) -> Snapshot:
    """Without `reads_arrays` it is quicker, and serves only to find obstacles."""
    sink = _Checksum()
    walker = _Walker(sink, seconds, reads_arrays)
    snapshot = walker.snapshot
    try:
        walker.dump(objects)
        snapshot.own, sink.value = sink.value, 0
        while walker.code:
            walker.dump(walker.used_by(walker.code.pop()))
    except Exception as error:  # The deadline, or a refusal from within pickle.
        is_late = isinstance(error, TimeoutError)
        walker.refuse(walker.last, "too much to check for changes in each epoch" if is_late else "")
        snapshot.is_partial = True
    snapshot.ambient, snapshot.object_bytes = sink.value, sink.size
    return snapshot
