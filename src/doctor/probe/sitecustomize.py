"""Starts the probe of `sprat doctor`, then hands over to the sitecustomize that it displaced.

Every Python that the command starts runs this file, so even the oldest must be able to parse it.
"""

import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))
try:
    if sys.hexversion >= 0x03080000:
        from _sprat_probe import boot

        boot.start(_folder)
except Exception:
    pass  # The script runs all the same, and is watched from outside.

sys.path[:] = [_entry for _entry in sys.path if os.path.abspath(_entry) != _folder]
_this = sys.modules.pop("sitecustomize")
try:
    __import__("sitecustomize")
except ImportError as _error:
    if getattr(_error, "name", "sitecustomize") != "sitecustomize":
        raise
    sys.modules["sitecustomize"] = _this
