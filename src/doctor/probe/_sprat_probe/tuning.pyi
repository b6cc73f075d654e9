# The build embeds that package under this name. This file is for mypy.
from sprat.torch.loader.tuning import choice, clock, libraries, seeding, snapshot, starting

__all__ = ["choice", "clock", "libraries", "seeding", "snapshot", "starting"]
