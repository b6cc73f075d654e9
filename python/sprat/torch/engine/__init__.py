"""What runs on sprat's engine: a dataset for CSV files, and a trained model as a module."""

from ._csv import CsvDataset
from ._disk import DiskTensor, shuffled_batches
from ._module import TorchModel

__all__ = ["CsvDataset", "DiskTensor", "TorchModel", "shuffled_batches"]
