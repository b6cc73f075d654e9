"""For scripts that stay in PyTorch: their own model on the engine, and a loader with no tuning.

history = sprat.torch.fit(model, loader, criterion, optimizer, epochs=100)
from sprat.torch import DataLoader    # in place of torch.utils.data's
"""

try:
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        "sprat.torch needs PyTorch. Install it with: pip install torch", name="torch"
    ) from None

from sprat.torch.capture import Unsupported
from sprat.torch.engine import CsvDataset
from sprat.torch.loader import DataLoader
from sprat.torch.training import Acceleration, History, accelerate, compile_step, fit

__all__ = [
    "Acceleration",
    "CsvDataset",
    "DataLoader",
    "History",
    "Unsupported",
    "accelerate",
    "compile_step",
    "fit",
]

# Pickles and tracebacks then name the public place.
CsvDataset.__module__ = DataLoader.__module__ = __name__
History.__module__ = Unsupported.__module__ = __name__
