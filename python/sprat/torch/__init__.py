"""For scripts that stay in PyTorch: a DataLoader that needs no tuning, and a dataset for CSV files.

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

from sprat.torch.engine import CsvDataset
from sprat.torch.loader import DataLoader

__all__ = ["CsvDataset", "DataLoader"]

CsvDataset.__module__ = DataLoader.__module__ = __name__  # Pickles then name the public place.
