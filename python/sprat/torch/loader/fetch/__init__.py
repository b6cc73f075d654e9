"""Items one by one, in the loop's process or in workers."""

from ._auto import AutoPool
from ._cache import Cache
from ._epochs import FetchedEpoch, TunedEpoch
from ._workers import Pool

__all__ = ["AutoPool", "Cache", "FetchedEpoch", "Pool", "TunedEpoch"]
