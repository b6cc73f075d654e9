"""The keywords that the functions take: the command's flags, with underscores.

This checks their types. The engine checks their values, as it does for the command.
"""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Iterable, Mapping
from numbers import Real
from typing import Any, Literal, TypeAlias, TypedDict

import numpy as np

from sprat._errors import Error

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
Columns: TypeAlias = str | int | Iterable[str | int]
Task: TypeAlias = Literal["classification", "regression"]
Activation: TypeAlias = Literal["sigmoid", "tanh", "relu", "silu", "gelu", "selu", "identity"]
Optimizer: TypeAlias = Literal["sgd", "adam", "adamw"]
Schedule: TypeAlias = Literal["constant", "cosine"]
DateOrder: TypeAlias = Literal["day-first", "month-first", "year-first"]
ClassWeights: TypeAlias = Literal["balanced"] | Mapping[Any, float]
Missing: TypeAlias = str | float | Iterable[str | float]


class ReadOptions(TypedDict, total=False):
    header: bool | None
    delimiter: str | None
    decimal: str | None
    encoding: str | None
    skip_lines: int | None
    comment: str | None
    date_order: DateOrder | None
    missing: Missing | None
    numeric: Columns | None
    categorical: Columns | None
    dates: Columns | None
    threads: int | None


class Options(ReadOptions, total=False):
    memory: int | str | None
    device: str | None


class EvaluateOptions(Options, total=False):
    importance: bool
    repeats: int | None
    sample: int | None
    seed: int | None
    report: Path | None


class LearningOptions(Options, total=False):
    """Those of both `train` and `tune`."""

    task: Task | None
    ignore: Columns | None
    keep: Columns | None
    positive: Any
    weight_column: str | int | None
    class_weights: ClassWeights | None
    group_column: str | int | None
    time_column: str | int | None
    hidden: int | Iterable[int] | None
    activation: Activation | None
    optimizer: Optimizer | None
    lr: float | None
    momentum: float | None
    weight_decay: float | None
    dropout: float | None
    schedule: Schedule | None
    batch_size: int | None
    epochs: int | None
    members: int | None
    knots: int | None
    waves: int | None
    smoothness: float | None
    selection: float | None
    shuffle: bool
    seed: int | None
    time_limit: float | str | None
    report: Path | None


class TrainOptions(LearningOptions, total=False):
    plain: bool
    init: Path | None
    cv: int | None
    checkpoint: Path | None
    checkpoint_every: float | str | None
    resume: Path | None
    log_steps: Path | None
    tensorboard: Path | None


class TuneOptions(LearningOptions, total=False):
    trials: int | None
    ray_address: str | None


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


def _widths(value: Any) -> list[int]:
    try:
        return _each(_whole)(value)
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


def as_file(file: Any) -> bytes | tuple[str, bytes]:
    """A path, or the name and the contents of an open file."""
    if not hasattr(file, "read") or isinstance(file, os.PathLike):
        return existing_path(file)
    contents = file.read()
    name = encodable(str(getattr(file, "name", "the file")))
    return name, contents.encode() if isinstance(contents, str) else bytes(contents)


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    name: convert
    for convert, names in [
        (_switch, "header plain shuffle importance"),
        (_whole, "skip_lines threads batch_size epochs members seed knots waves"),
        (_whole, "cv trials repeats sample"),
        (_real, "lr momentum weight_decay dropout smoothness selection"),
        (_text, "delimiter decimal encoding comment date_order device"),
        (_text, "task activation optimizer schedule ray_address"),
        (_amount, "memory time_limit checkpoint_every"),
        (spelled, "positive"),
        (_column, "target weight_column group_column time_column"),
        (_each(spelled), "missing numeric categorical dates ignore keep"),
        (_widths, "hidden"),
        (_class_weights, "class_weights"),
        (_path(existing_path), "init"),
        (_path(encode_path), "log_steps tensorboard report checkpoint resume"),
    ]
    for name in names.split()
}


def for_engine(
    function: str, keywords: Mapping[str, Any], known: Iterable[str] | None = None
) -> dict[str, Any]:
    """Leaves out what is None. Keywords that are not among `known` are refused."""
    allowed = set(_CONVERTERS if known is None else known)
    converted = {}
    for name, value in keywords.items():
        if name not in allowed:
            raise TypeError(
                f"{function}() got an unexpected keyword argument {name!r}."
                + suggestion(name, allowed)
            )
        if value is None:
            continue
        try:
            converted[name] = _CONVERTERS[name](value)
        except _MismatchError as mismatch:
            expected, kind = (*mismatch.args, TypeError)[:2]
            shown = repr(value)
            if len(shown) > 60 or "\n" in shown:
                shown = f"a {type(value).__name__}"
            raise kind(f"`{name}` takes {expected}, not {shown}.") from None
    return converted


def suggestion(name: str, known: Iterable[str]) -> str:
    import difflib

    synonyms = {"random_state": "seed", "n_jobs": "threads", "learning_rate": "lr"}
    synonyms |= {"seed": "random_state", "threads": "n_jobs", "sep": "delimiter"}
    synonyms |= {"ray": "ray_address", "groups": "group_column", "n_trials": "trials"}
    close = difflib.get_close_matches(synonyms.get(name, name), known, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""
