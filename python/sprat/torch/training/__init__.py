"""Three ways to train the user's own module on the engine."""

from ._accelerate import Acceleration, accelerate
from ._fit import History, fit
from ._step import compile_step

__all__ = ["Acceleration", "History", "accelerate", "compile_step", "fit"]
