"""Adds one column of any library's to a frame. Numbers are lent to the engine as they lie."""

from __future__ import annotations

import datetime
import importlib
import re
import sys
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sprat._carried import TIME_UNITS, type_of, zone_name
from sprat._errors import Error

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import NDArray

    from sprat._core import Frame

# A unit of datetime64 as so many seconds over so many.
_SECONDS = {"W": (604_800, 1), "D": (86_400, 1), "h": (3600, 1), "m": (60, 1), "s": (1, 1)}
_SECONDS |= {unit: (1, 1000**power) for power, unit in enumerate(["ms", "us", "ns", "ps"], 1)}


def is_a(value: object, module: str, *names: str) -> bool:
    """`isinstance`, for a library that is imported if the value is one of its own."""
    library = sys.modules.get(module)
    return any(isinstance(value, getattr(library, name, ())) for name in names)


def as_array(values: Any, name: str) -> NDArray[Any]:
    """From a tensor, a list or anything else that NumPy takes."""
    if is_a(values, "torch", "Tensor"):
        if values.device.type != "cpu":
            raise TypeError(f"{name} is on {values.device}. Move it with .cpu() first.")
        if values.layout != sys.modules["torch"].strided:
            raise TypeError(f"{name} is sparse, which sprat does not take. Use .to_dense().")
        values = values.detach()
        if values.is_floating_point() and values.element_size() < 4:  # NumPy has no bfloat16.
            values = values.float()
        return np.asarray(values.resolve_conj().resolve_neg())
    if is_a(values, "scipy.sparse", "spmatrix", "sparray"):
        raise TypeError(f"{name} is sparse, which sprat does not take. Use .toarray().")
    if isinstance(values, list | tuple):
        # One type for all would turn numbers into text, or long codes into floats.
        return np.array(values, dtype=object)
    if isinstance(values, np.ma.MaskedArray):
        return values
    if hasattr(values, "__dlpack__") and not hasattr(values, "__array__"):
        return np.from_dlpack(values)
    return np.asarray(values)


def native(values: NDArray[Any]) -> NDArray[Any]:
    """In a type that the engine reads."""
    if values.dtype.kind == "f" and values.itemsize > 8:
        return values.astype(np.float64)
    return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("="))


def add_column(frame: Frame, name: str, values: Any) -> int:
    """Returns its number of rows."""
    if is_a(values, "pandas", "Series", "Index"):
        _add_pandas(frame, name, values)
    elif is_a(values, "pandas.api.extensions", "ExtensionArray"):
        _add_pandas(frame, name, sys.modules["pandas"].Series(values))
    elif is_a(values, "polars", "Series") and str(values.dtype) == "Object":
        _add_objects(frame, name, values.to_list())
    elif is_a(values, "pyarrow", "Array"):
        return add_column(frame, name, sys.modules["pyarrow"].chunked_array([values]))
    elif hasattr(values, "__arrow_c_stream__"):
        return _add_arrow(frame, name, values)
    elif isinstance(values, list | tuple):
        _add_objects(frame, name, list(values))
    else:
        array = as_array(values, f"column {name!r}")
        if array.ndim == 0:
            raise Error(f"{frame.name}: column {name!r} is a single value.", "Put it in a list.")
        _add_array(frame, name, array)
    return len(values)


def add_codes(
    frame: Frame,
    name: str,
    role: Literal["cells", "categories", "labels"],
    spellings: Iterable[str | bytes],
    codes: NDArray[Any],
) -> None:
    # The engine refuses what is not UTF-8, and says where it is.
    encoded = [
        text.encode(errors="surrogatepass") if isinstance(text, str) else bytes(text)
        for text in spellings
    ]
    frame.add_strings(name, role, encoded, np.ascontiguousarray(codes, dtype=np.int32))


def _bits(missing: NDArray[np.bool_]) -> NDArray[np.uint8] | None:
    return np.packbits(~missing, bitorder="little") if missing.any() else None


def _add_array(frame: Frame, name: str, array: NDArray[Any]) -> None:
    kind = array.dtype.kind
    if array.ndim > 1 or kind == "V":
        frame.add_unreadable(name, "several values in each row")
    elif kind == "c":
        raise Error(f"Complex data not supported: {frame.name} has it in column {name!r}.")
    elif kind in "mM":
        _add_times(frame, name, array)
    elif kind not in "biuf":
        _add_objects(frame, name, array.tolist())
    elif isinstance(array, np.ma.MaskedArray):
        frame.add_numbers(name, native(array.data), _bits(np.ma.getmaskarray(array)))
    else:
        frame.add_numbers(name, native(array))


def _add_times(frame: Frame, name: str, array: NDArray[Any], zone: str = "") -> None:
    """Dates, or durations, which count as numbers of seconds."""
    if isinstance(array, np.ma.MaskedArray):
        array = array.filled(array.dtype.type("NaT", "s"))
    if np.datetime_data(array.dtype)[0] not in _SECONDS:  # Months and years vary in length.
        array = array.astype(f"{array.dtype.kind}8[s]")
    unit, count = np.datetime_data(array.dtype)
    factor, divisor = _SECONDS[unit]
    ticks = native(array).view(np.int64)
    dates = array.dtype.kind == "M"
    frame.add_numbers(name, ticks, _bits(np.isnat(array)), dates, factor * count, divisor)
    if zone:
        frame.set_stored_type(f"timestamp[{unit}, tz={zone}]")
    elif not dates and unit != "ps":
        frame.set_stored_type(f"duration[{unit if unit in TIME_UNITS else 's'}]")


def _set_offsets(frame: Frame, offsets: NDArray[np.timedelta64]) -> None:
    """Only the column's own library knows the clock of a zone such as Europe/Rome."""
    frame.set_offsets(np.nan_to_num(offsets / np.timedelta64(1, "s")).astype(np.int32))


def has_zone(values: Any) -> bool:
    """For a column of pyarrow's."""
    return bool(getattr(getattr(values, "type", None), "tz", None))


def _add_arrow(frame: Frame, name: str, values: Any) -> int:
    rows = frame.add_arrow(values.__arrow_c_stream__(), name)
    if is_a(values, "polars", "Series") and getattr(values.dtype, "time_zone", None):
        _set_offsets(frame, (values.dt.base_utc_offset() + values.dt.dst_offset()).to_numpy())
    elif is_a(values, "pyarrow", "ChunkedArray") and has_zone(values):
        local = importlib.import_module("pyarrow.compute").local_timestamp(values)
        _set_offsets(frame, local.to_numpy() - values.to_numpy())
    return rows


def _add_pandas(frame: Frame, name: str, series: Any) -> None:
    dtype, values = series.dtype, series.array
    if isinstance(dtype, np.dtype):
        _add_array(frame, name, series.to_numpy())
    elif is_a(dtype, "pandas", "CategoricalDtype"):
        levels = list(dtype.categories)
        add_codes(frame, name, "categories", map(_spell, levels), values.codes)
        frame.set_stored_type(type_of(levels))
    elif is_a(dtype, "pandas", "DatetimeTZDtype"):
        instants = values.tz_convert(None).to_numpy()
        _add_times(frame, name, instants, zone_name(dtype.tz))
        _set_offsets(frame, values.tz_localize(None).to_numpy() - instants)
    elif is_a(dtype, "pandas", "PeriodDtype"):
        _add_times(frame, name, values.to_timestamp().to_numpy())
    elif is_a(values, "pandas.arrays", "IntegerArray", "FloatingArray", "BooleanArray"):
        filled = values.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        frame.add_numbers(name, filled, _bits(np.asarray(values.isna())))
    elif is_a(values, "pandas.arrays", "ArrowExtensionArray") and hasattr(
        chunks := values.__arrow_array__(), "__arrow_c_stream__"
    ):
        _add_arrow(frame, name, chunks)
    else:
        _add_array(frame, name, np.asarray(values))


def is_missing(value: object) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    if isinstance(value, float | np.floating | np.datetime64 | np.timedelta64):
        return bool(value != value)
    return False


def _spell(value: object) -> str | bytes:
    """As a file would have it. The engine then reads numbers and dates in it as it does there."""
    if isinstance(value, str | bytes):
        return value
    if isinstance(value, np.timedelta64):
        return str(value / np.timedelta64(1, "s"))
    if isinstance(value, datetime.timedelta):
        return str(value.total_seconds())
    if isinstance(value, datetime.datetime) and not value.tzinfo:
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def _spell_cell(value: object) -> str | bytes:
    """A float such as 1.234 gets a fourth place, so that its point cannot group thousands."""
    if isinstance(value, float | np.floating) and re.fullmatch(
        r"-?[1-9]\d{0,2}\.\d{3}", str(value)
    ):
        return f"{value!s}0"
    return _spell(value)


def _add_objects(frame: Frame, name: str, cells: list[Any]) -> None:
    types = set(map(type, cells))
    if types and types <= {float, np.float64, np.float32}:
        frame.add_numbers(name, np.array(cells))
        return
    if any(is_a(cell, "torch", "Tensor") or type(cell) is np.ndarray for cell in cells[:1]):
        cells = [cell.item() if getattr(cell, "ndim", None) == 0 else cell for cell in cells]
        types = set(map(type, cells))
    for kind in types:
        if (
            kind.__hash__ is None
            or issubclass(kind, tuple | frozenset | complex)
            or (kind.__name__ == "Tensor")
        ):
            frame.add_unreadable(name, f"values of type {kind.__name__}")
            return

    distinct = dict.fromkeys(cells)
    present = [value for value in distinct if not is_missing(value)]
    distinct = dict.fromkeys(distinct, -1) | {value: code for code, value in enumerate(present)}
    codes = np.fromiter(map(distinct.__getitem__, cells), np.int32, len(cells))
    numbers = _as_numbers(present)
    if numbers is None:
        add_codes(frame, name, "cells", map(_spell_cell, present), codes)
    else:
        frame.add_numbers(name, numbers[codes], _bits(codes < 0))
    frame.set_stored_type(type_of(present))


def _as_numbers(values: list[Any]) -> NDArray[Any] | None:
    """If they are all numbers, and one of NumPy's types holds them exactly."""
    types = set(map(type, values))
    if not types or np.timedelta64 in types:  # NumPy counts that among the integers.
        return None
    if types <= {bool, np.bool_}:
        return np.array(values, np.bool_)
    if not all(issubclass(kind, Real | np.bool_) for kind in types):
        return None
    if any(issubclass(kind, Integral) for kind in types) and any(
        isinstance(value, Integral) and abs(int(value)) >= 10**15 for value in values
    ):
        return None  # Their digits tell codes from quantities.
    return np.array(values, np.float64)
