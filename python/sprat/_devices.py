"""The processors that can train a model."""

import functools
import os
import sys
from typing import TypedDict

from sprat import _core
from sprat._options import Language, in_language


class Device(TypedDict):
    id: str
    name: str
    gpu: bool
    memory: int
    driver: str
    capability: str
    usable: bool
    reason: str


@functools.cache
def show_engine_the_wheels() -> None:
    """Tells the engine where the extra `cuda` has put NVRTC, without importing anything."""
    for root in sys.path:
        for wheel in ("cuda_nvrtc", "cu13"):
            for part in ("lib", "bin"):
                folder = os.sep.join([root, "nvidia", wheel, part])  # noqa: PTH118
                if root and os.access(folder, os.F_OK):
                    _core.add_library_folder(os.fsencode(folder))


def devices(*, lang: Language | None = None) -> list[Device]:
    """The CPU, then each GPU. One that is not `usable` has the `reason`."""
    import json

    show_engine_the_wheels()
    found: list[Device] = json.loads(in_language(lang, _core.devices))["devices"]
    return found
