"""Counts the steps of Keras's `fit` on the back ends that call no `backward` of torch's."""

from __future__ import annotations

import sys
from typing import Any

from ..core import patches, script
from ..measure import stepping


def install(callback_list: Any) -> None:
    backend = sys.modules["keras.src.backend.config"].backend()
    script.library["framework"] = f"keras on {backend}"
    if backend != "torch":
        kind = callback_list.CallbackList
        patches.replace(kind, "on_train_batch_end", stepping.counted(kind.on_train_batch_end))
