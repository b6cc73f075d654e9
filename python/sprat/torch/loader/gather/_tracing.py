"""Traces a dataset's `__getitem__`, to be sure that it only indexes arrays and to find out which.

The method's code is checked to be contained, then run once with proxies for the dataset, its
globals and the index. No real item is fetched. A proxy allows only what gives the same result
for every row, and raises for anything else. So the one run takes the path of all real ones.
"""

import builtins
import inspect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import CellType, FunctionType, MemberDescriptorType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np
import torch
from torch.utils.data import TensorDataset

from .._overrides import behaves_as, has_default_device
from ..tuning import bytecode

_CONSTANTS = (type(None), bool, int, float, str, torch.dtype)
_ARRAY_TYPES = frozenset(
    np.dtype(name)
    for name in ["?", "u1", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "complex64", "complex128"]
)
_ABSENT = object()


class Untraceable(Exception):
    """The dataset does something that a gather of whole batches might not reproduce."""


@dataclass(frozen=True, eq=False)
class Column:
    """One field of every item: item i has `values[i]`, converted to each of `casts` in turn."""

    values: torch.Tensor
    casts: tuple[torch.dtype, ...] = ()


class _Proxy:
    """Stands for a value, but gives code nothing to branch on. Its own attributes are named so that
    code cannot load them."""

    def __init__(self, value: Any) -> None:
        self.__value__ = value

    def _refuse(self, *_: object) -> NoReturn:
        raise Untraceable

    __bool__ = __eq__ = __ne__ = __hash__ = __iter__ = __repr__ = _refuse

    def __getattribute__(self, name: str) -> Any:
        # Code that is traced never loads a name with two underscores.
        if name.startswith("__"):
            return object.__getattribute__(self, name)
        return type(self).attribute(self, name)

    def attribute(self, name: str) -> Any:
        raise Untraceable


class _Index(_Proxy):
    """Its value is whether the real indices are tensors."""

    def attribute(self, name: str) -> Any:
        if self.__value__ and name in ("item", "tolist"):
            return _Call(lambda: _Index(False))
        raise Untraceable


class _Call(_Proxy):
    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self.__value__(*args, **keywords)


class _Array(_Proxy):
    """A whole tensor or NumPy array."""

    def __getitem__(self, key: Any) -> "_Row":
        index, *rest = key if type(key) is tuple else (key,)
        array = self.__value__
        if type(index) is not _Index or array.ndim == 0:
            raise Untraceable
        from_numpy = isinstance(array, np.ndarray)
        if from_numpy and (index.__value__ or has_default_device()):
            raise Untraceable
        row = _Row(Column(_as_tensor(array)), from_numpy)
        return row[tuple(rest)] if rest else row


class _Row(_Proxy):
    """What an array holds at the index."""

    def __init__(self, column: Column, from_numpy: bool = False) -> None:
        self.__column__ = column
        self.__from_numpy__ = from_numpy

    def __getitem__(self, key: Any) -> "_Row":
        parts = key if type(key) is tuple else (key,)
        if not all(map(_is_constant_key, parts)) or self.__column__.values.ndim == 1:
            raise Untraceable
        values = self.__column__.values[(slice(None), *parts)]
        if values.ndim == 1 and self.__from_numpy__ and Ellipsis in parts:
            raise Untraceable  # An array of no axes, which converts otherwise than a scalar.
        return _Row(replace(self.__column__, values=values), self.__from_numpy__)

    def attribute(self, name: str) -> Any:
        dtypes = {"float": torch.float32, "double": torch.float64, "long": torch.int64}
        if self.__from_numpy__:
            raise Untraceable
        if name in dtypes:
            return _Call(lambda: _cast(self, dtypes[name]))
        if name == "to":
            return _Call(lambda dtype: _cast(self, dtype))
        raise Untraceable


class _Container(_Proxy):
    """A list, tuple or dict that the dataset holds. It can be read, and not changed."""

    def __getitem__(self, key: Any) -> Any:
        if type(key) not in (int, str):
            raise Untraceable
        return _proxy(self.__value__[key])

    def __iter__(self) -> Iterator[Any]:  # type: ignore[override]
        return (_proxy(item) for item in self.__value__)

    def attribute(self, name: str) -> Any:
        if type(self.__value__) is dict and name in ("items", "keys", "values"):
            return _Call(lambda: _Container(list(getattr(self.__value__, name)())))
        raise Untraceable


class _Object(_Proxy):
    """The dataset, or any other object that it refers to."""

    def __getitem__(self, key: Any) -> Any:
        method = _class_attribute(type(self.__value__), "__getitem__")
        return _trace(method, self, key)

    def attribute(self, name: str) -> Any:
        instance = self.__value__
        if not _has_plain_attributes(instance):
            raise Untraceable
        declared = _class_attribute(type(instance), name)
        if type(declared) is FunctionType and name not in getattr(instance, "__dict__", ()):
            return _Call(lambda *args, **keywords: _trace(declared, self, *args, **keywords))
        is_computed = hasattr(type(declared), "__get__")
        if is_computed and type(declared) is not MemberDescriptorType:
            raise Untraceable
        return _proxy(getattr(instance, name))


class _Torch(_Proxy):
    def attribute(self, name: str) -> Any:
        value = vars(torch).get(name)
        if type(value) is torch.dtype:
            return value
        if name == "is_tensor" and getattr(value, "__module__", None) == "torch":
            return _Call(_is_tensor)
        # A default device moves the result of these, and a patched one is no longer built in.
        if inspect.isbuiltin(value) and not has_default_device():
            if name in ("tensor", "as_tensor"):
                return _Call(_tensor)
            if name == "from_numpy":
                return _Call(_from_numpy)
        raise Untraceable


def _is_constant_key(key: Any) -> bool:
    if type(key) is slice:
        return all(end is None or type(end) is int for end in (key.start, key.stop, key.step))
    return key is None or key is Ellipsis or type(key) is int


def _is_tensor(index: Any) -> bool:
    if type(index) is not _Index:
        raise Untraceable
    return bool(index.__value__)


def _cast(row: _Row, *dtypes: Any) -> _Row:
    if not all(type(dtype) is torch.dtype for dtype in dtypes):
        raise Untraceable
    return _Row(replace(row.__column__, casts=row.__column__.casts + dtypes))


def _from_numpy(row: Any) -> _Row:
    if type(row) is not _Row or not row.__from_numpy__ or row.__column__.values.ndim == 1:
        raise Untraceable
    return _cast(row)


def _tensor(row: Any, *, dtype: Any = None) -> _Row:
    if type(row) is not _Row or row.__column__.values.requires_grad:
        raise Untraceable
    values = row.__column__.values
    if dtype is None:
        return _cast(row)
    if not row.__from_numpy__ or values.ndim > 1:
        return _cast(row, dtype)
    # A NumPy scalar passes through a Python number, and some conversions of those are errors.
    if dtype in (torch.float32, torch.float64) and not values.is_complex():
        return _cast(row, torch.float64, dtype)
    if dtype is torch.int64 and values.dtype in (torch.int64, torch.int32):
        return _cast(row, dtype)
    raise Untraceable


def _as_tensor(array: Any) -> torch.Tensor:
    """A view of the array's memory, which keeps its shape whatever is done to the array."""
    if isinstance(array, np.ndarray):
        if array.dtype not in _ARRAY_TYPES or not array.flags.aligned:
            raise Untraceable
        # torch warns of read-only arrays, which pandas gives. This view is never written to.
        interface = array.__array_interface__ | {"data": (array.ctypes.data, False)}
        return torch.from_numpy(
            np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
        )
    if array.layout is not torch.strided or array.is_nested or array.is_quantized:
        raise Untraceable
    # A view of a tensor that takes gradients goes stale when an optimiser updates the tensor.
    tensor: torch.Tensor = array if array.requires_grad else array.detach()
    return tensor


def _class_attribute(kind: type, name: str) -> Any:
    for base in kind.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return _ABSENT


def _has_plain_attributes(instance: object) -> bool:
    kind = type(instance)
    return (
        _class_attribute(kind, "__getattribute__") is object.__getattribute__
        and _class_attribute(kind, "__getattr__") is _ABSENT
    )


def _proxy(value: Any) -> Any:
    kind = type(value)
    if kind in _CONSTANTS or (kind is slice and _is_constant_key(value)):
        return value
    if kind in (torch.Tensor, torch.nn.Parameter, np.ndarray, np.memmap):
        return _Array(value)
    if kind in (tuple, list, dict):
        return _Container(value)
    if value is tuple or value is list:
        return _Call(value)
    return _Torch(value) if value is torch else _Object(value)


def _trace(function: Any, /, *args: Any, **keywords: Any) -> Any:
    if type(function) is not FunctionType or not bytecode.is_contained(function.__code__):
        raise Untraceable
    scope: dict[str, Any] = {"__builtins__": {}}
    for name in bytecode.names_in(function.__code__, "LOAD_GLOBAL"):
        value = function.__globals__.get(name, getattr(builtins, name, _ABSENT))
        scope[name] = _proxy(value)
    defaults = tuple(map(_proxy, function.__defaults__ or ()))
    cells = tuple(CellType(_proxy(cell.cell_contents)) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, scope, None, defaults, cells)(*args, **keywords)


def _collated(item: Any) -> Any:
    """The item's columns, in the containers that default collation gives."""
    if type(item) is _Row:
        return item.__column__
    if type(item) in (tuple, list) and item:
        return [_collated(part) for part in item]
    if type(item) is dict and item and all(type(key) in (int, str) for key in item):
        return {key: _collated(part) for key, part in item.items()}
    raise Untraceable


def trace_item(dataset: object, index_is_tensor: bool = False) -> Any:
    """A Column, or nested lists and dicts of them, that a batch of the dataset is rows of.
    None if that is not certain."""
    if not _has_plain_attributes(dataset) or any(
        "__getitems__" in getattr(owner, "__dict__", ())
        for owner in (dataset, *type(dataset).__mro__)
    ):
        return None
    try:
        proxy, index = _proxy(dataset), _Index(index_is_tensor)
        if behaves_as(dataset, TensorDataset, "__getitem__"):  # Even on an unknown Python.
            return _collated([tensor[index] for tensor in proxy.tensors])
        return _collated(proxy[index])
    except Exception:  # Untraceable, an operation that no proxy has, or the dataset's own fault.
        return None
