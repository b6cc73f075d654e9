"""Tells installed code from the user's own."""

import os
import sys

# These may lie outside site-packages: in the probe's folder, or where they were built.
_PACKAGES = {__name__.partition(".")[0], "sprat", "torch"}


def folders() -> "list[str]":
    """Those of the standard library and of such packages, each with a separator at its end."""
    packages = (getattr(sys.modules.get(name), "__path__", ()) for name in _PACKAGES)
    found = [os.path.dirname(os.__file__), *(folder for each in packages for folder in each)]
    return [folder + os.sep for folder in found]


def is_library(path: str) -> bool:
    is_installed = "site-packages" in path or "dist-packages" in path
    return is_installed or path.startswith(("<frozen", *folders()))
