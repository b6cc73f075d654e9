"""Neural networks on tables, at the hardware's limit.

model = sprat.train("houses.csv", target="price")
classifier = sprat.Classifier().fit(X, y)
"""

import importlib
from typing import TYPE_CHECKING

from sprat import _core
from sprat._devices import devices
from sprat._doctor import Diagnosis, doctor, load_ipython_extension, notebook_shell
from sprat._errors import Error, SpratWarning
from sprat._estimators import Classifier, Regressor
from sprat._model import Model, load
from sprat._table import Column, Table, read_csv
from sprat._training import train, tune

__all__ = [
    "Classifier",
    "Column",
    "Diagnosis",
    "Error",
    "Model",
    "Regressor",
    "SpratWarning",
    "Table",
    "devices",
    "doctor",
    "load",
    "read_csv",
    "train",
    "tune",
]
__version__ = _core.version()

# Pickles and tracebacks then name the public place.
for _name in __all__:
    globals()[_name].__module__ = __name__

# In a notebook, the import is enough for `%%doctor`.
if _shell := notebook_shell():
    load_ipython_extension(_shell)

if TYPE_CHECKING:
    from sprat import torch as torch
else:

    def __getattr__(name):
        if name == "torch":  # Importing PyTorch takes seconds.
            return importlib.import_module("sprat.torch")
        raise AttributeError(f"module 'sprat' has no attribute {name!r}")
