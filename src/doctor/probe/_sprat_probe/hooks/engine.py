"""Counts the steps of a model on sprat's engine, whose loss has a `backward` of its own."""

from typing import Any

from ..core import patches
from ..measure import stepping


def install(watched: Any) -> None:
    patches.replace(watched.Watched, "backward", stepping.counted(watched.Watched.backward))
