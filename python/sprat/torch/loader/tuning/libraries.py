"""Tells installed code from the user's own."""

import os
import sys

_STANDARD = (os.path.dirname(os.__file__) + os.sep, "<frozen")
# These may lie outside site-packages: in the probe's folder, or where they were built.
_PACKAGES = {__name__.partition(".")[0], "sprat", "torch"}


def is_library(path: str) -> bool:
    if path.startswith(_STANDARD) or "site-packages" in path or "dist-packages" in path:
        return True
    packages = (getattr(sys.modules.get(name), "__path__", ()) for name in _PACKAGES)
    return any(path.startswith(folder + os.sep) for folders in packages for folder in folders)
