"""Places in the script's source, and what can be read there."""

from __future__ import annotations

import linecache
import os
import re
import sys
from types import FrameType
from typing import Any, Iterable, Iterator, Tuple

from ..tuning import libraries
from . import stacks

Site = Tuple[str, int]
Path = Tuple[Site, ...]  # The user's lines on the stack, the outermost first.
NOWHERE: Site = ("", 0)

TABLE = re.compile(r"\.(csv|tsv)(\.gz|\.zst)?$", re.IGNORECASE)


def callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def within_package(frames: Iterable[FrameType]) -> bool:
    """Whether one of them runs sprat's Python package."""
    return any(str(frame.f_globals.get("__name__")).startswith("sprat.") for frame in frames)


def site_of(frame: FrameType) -> Site:
    return frame.f_code.co_filename, frame.f_lineno or 0


def caller() -> Site:
    """The nearest caller that the user wrote, or else the nearest outside torch."""
    fallback = NOWHERE
    for frame in callers():
        path = frame.f_code.co_filename
        if not libraries.is_library(path):
            return site_of(frame)
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if fallback == NOWHERE and package not in ("torch", __name__.partition(".")[0]):
            fallback = site_of(frame)
    return fallback


def place(site: Site) -> dict[str, Any]:
    path, line = site
    code = linecache.getline(path, line).strip()[:200]
    try:
        folder = os.path.join(os.getcwd(), "")
    except OSError:
        folder = ""
    name = path[len(folder) :] if path.startswith(folder) else path
    return {"file": stacks.cells().get(path, [name])[0], "line": line, "code": code}


def kept_graph(backward: Site) -> Site:
    """A line near `loss.backward()` that keeps the loss itself, and so its graph."""
    path, line = backward
    lines = linecache.getlines(path)
    found = re.search(r"(\w+)\)?\.backward\(|backward\((\w+)", "".join(lines[line - 1 : line]))
    if not found:
        return NOWHERE
    loss = rf"\b{found[1] or found[2]}\b(?!\.(item|detach|data|tolist|numpy)\b)"
    keeps = re.compile(rf"(\+=|\.append\(|\b(\w+)\s*=\s*\2\s*\+)(?!.*float\()[^#]*{loss}")
    nearby = sorted(
        range(max(line - 20, 0), min(line + 20, len(lines))), key=lambda n: abs(n - line)
    )
    return next(((path, n + 1) for n in nearby if keeps.search(lines[n].split("#")[0])), NOWHERE)


def table() -> str:
    """The first table that the command line or the script names."""
    names = [argument.split("=", 1)[-1] for argument in sys.argv[1:]]
    values = list(vars(sys.modules["__main__"]).values())
    names += [str(value) for value in values if issubclass(type(value), (str, os.PathLike))]
    text = "".join(linecache.getlines(getattr(sys.modules["__main__"], "__file__", None) or ""))
    names += re.findall(r"""["']([^"'\n]+)["']""", text)
    return next((name for name in names if TABLE.search(name[-12:]) and os.path.isfile(name)), "")
