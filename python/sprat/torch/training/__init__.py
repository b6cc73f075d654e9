"""Three ways to train the user's own module on the engine."""

from ._accelerate import Acceleration, accelerate
from ._compile_step import compile_step
from ._fit import History, fit

__all__ = ["Acceleration", "History", "accelerate", "compile_step", "fit"]
