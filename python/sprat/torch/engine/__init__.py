"""What runs on sprat's engine: a dataset for CSV files, and a trained model as a module."""

from ._module import TorchModel

__all__ = ["TorchModel"]
