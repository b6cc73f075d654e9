"""The keywords that the functions take: the command's flags, with underscores.

This checks their types. The engine checks their values, as it does for the command.
"""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import numpy as np

from sprat import _core
from sprat._errors import OPTIONS, Error

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Columns: TypeAlias = str | int | Iterable[str | int]
Task: TypeAlias = Literal["classification", "regression"]
ClassWeights: TypeAlias = Literal["balanced"] | Mapping[Any, float]
Language: TypeAlias = Literal["en", "zh"]
Missing: TypeAlias = str | float | Iterable[str | float]
_Result = TypeVar("_Result")

# ReadOptions, Options, EvaluateOptions, TrainOptions, TuneOptions, ClassifierOptions and
# RegressorOptions. The annotations of each are the keywords that it takes.
if TYPE_CHECKING:
    from sprat._keywords import *  # noqa: F403  # The build writes this stub.
else:
    for _name, _row in OPTIONS.items():
        for _group in _row["groups"]:
            if _group not in globals():
                globals()[_group] = type(_group, (), {"__annotations__": {}})
            globals()[_group].__annotations__[_name] = _row["annotation"]


class _MismatchError(Exception):
    """Holds what a value should have been."""


def _switch(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise _MismatchError("True or False")
    return bool(value)


def _whole(value: Any) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or np.ndim(value) > 0:
        raise _MismatchError("a whole number")
    if not 0 <= operator.index(value) < 2**64:
        raise _MismatchError("a whole number from 0 to 2**64 - 1", Error)
    return operator.index(value)


def _real(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise _MismatchError("a number")
    return float(value)


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise _MismatchError("a string")
    return encodable(value)


def _amount(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Real):
        raise _MismatchError("a number, or a string with a unit")
    return _text(value) if isinstance(value, str) else repr(_real(value))


def spelled(value: Any) -> str:
    return encodable(
        value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    )


def _column(value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | tuple):
        raise _MismatchError("one column's name or position")
    return spelled(value)  # pandas may name a column by a tuple.


def as_list(value: Any) -> list[Any]:
    """One item may stand for a list of it."""
    is_list = isinstance(value, Iterable) and not isinstance(value, str | bytes)
    return list(value) if is_list else [value]


def _each(convert: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    return lambda value: [convert(item) for item in as_list(value)]


def _widths(value: Any) -> str:
    try:
        return ",".join(map(str, _each(_whole)(value)))
    except _MismatchError:
        raise _MismatchError("widths such as (64, 64)") from None


def _class_weights(value: Any) -> str | dict[str, float]:
    if isinstance(value, Mapping):
        return {spelled(label): _real(weight) for label, weight in value.items()}
    if not isinstance(value, str) or value != "balanced":
        raise _MismatchError("'balanced' or a dict from labels to weights")
    return value


def encodable(text: str) -> str:
    """With escapes for lone surrogates, which UTF-8 cannot hold."""
    return text.encode(errors="backslashreplace").decode()


def encode_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise Error(f"{path!r}: a path cannot hold a null character.")
    # Only the string itself means a standard stream.
    return b"./-" if encoded == b"-" and isinstance(path, os.PathLike) else encoded


def existing_path(path: Path) -> bytes:
    """Raises the OSError that Python's own functions would."""
    encoded = encode_path(path)
    if encoded != b"-":
        os.stat(path)  # noqa: PTH116  # Importing pathlib would double the package's import time.
    return encoded


def _path(convert: Callable[[Path], bytes]) -> Callable[[Any], bytes]:
    def checked(value: Any) -> bytes:
        if not isinstance(value, str | bytes | os.PathLike):
            raise _MismatchError("a path")
        return convert(value)

    return checked


def lists_paths(data: Any) -> bool:
    """Strings of which none names a file are likelier the cells of a row."""
    if not isinstance(data, list | tuple) or not data:
        return False
    if not all(isinstance(item, str | bytes | os.PathLike) for item in data):
        return False
    return (
        any(isinstance(item, os.PathLike) for item in data)
        or any(map(os.path.isfile, data))
        or all(map(os.path.isdir, data))
    )


def as_file(file: Any) -> bytes | list[bytes] | tuple[str, bytes]:
    """A path, a list of them, or the name and the contents of an open file."""
    if isinstance(file, list | tuple):
        if not file:
            raise Error("the list of files is empty.")
        return [existing_path(path) for path in file]
    if not hasattr(file, "read") or isinstance(file, os.PathLike):
        return existing_path(file)
    contents = file.read()
    name = encodable(str(getattr(file, "name", "the file")))
    return name, contents.encode() if isinstance(contents, str) else bytes(contents)


# By the names of the types in src/options/table.cpp.
_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "switch": _switch,
    "whole": _whole,
    "number": _real,
    "amount": _amount,
    "text": _text,
    "label": spelled,
    "column": _column,
    "columns": _each(spelled),
    "cells": _each(spelled),
    "widths": _widths,
    "weights": _class_weights,
    "path": _path(encode_path),
    "existing_path": _path(existing_path),
}


def for_engine(
    function: str, keywords: Mapping[str, Any], known: Collection[str] | None = None
) -> dict[str, Any]:
    """Leaves out what is None. Keywords that are not among `known` are refused."""
    refuse_unknown(function, keywords, OPTIONS if known is None else known)
    converted = {}
    for name, value in keywords.items():
        if value is None:
            continue
        try:
            converted[name] = _CONVERTERS[OPTIONS[name]["type"]](value)
        except _MismatchError as mismatch:
            expected, kind = (*mismatch.args, TypeError)[:2]
            shown = repr(value)
            if len(shown) > 60 or "\n" in shown:
                shown = f"a {type(value).__name__}"
            raise kind(f"`{name}` takes {expected}, not {shown}.") from None
    return converted


def in_language(lang: Language | None, call: Callable[[], _Result]) -> _Result:
    """For a call of the engine that takes no options."""
    return _core.in_language(for_engine("", {"lang": lang}), call)


def refuse_unknown(function: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise TypeError(
                f"{function}() got an unexpected keyword argument {name!r}."
                + suggestion(name, known)
            )


def suggestion(name: str, known: Iterable[str]) -> str:
    import difflib

    synonyms = {"random_state": "seed", "n_jobs": "threads", "learning_rate": "lr"}
    synonyms |= {"seed": "random_state", "threads": "n_jobs", "sep": "delimiter"}
    synonyms |= {"ray": "ray_address", "groups": "group_column", "n_trials": "trials"}
    close = difflib.get_close_matches(synonyms.get(name, name), known, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
