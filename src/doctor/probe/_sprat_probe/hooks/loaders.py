"""Times torch's DataLoader."""

from __future__ import annotations

import functools
import time
from typing import Any

from ..core import clock, patches
from ..measure import loading


def install(torch: Any) -> None:
    module = torch.utils.data.dataloader
    plain_stop = module._MultiProcessingDataLoaderIter._shutdown_workers
    now, cpu = time.perf_counter, clock.cpu  # An iterator may outlive this module's names.

    @functools.wraps(plain_stop)
    def stop_workers(self: Any) -> None:
        began, began_cpu = now(), cpu()
        plain_stop(self)
        epoch = getattr(self, "_sprat_epoch", None)
        if epoch is not None and (epoch.waiting or not epoch.loader.settings["persistent"]):
            epoch.stopped_workers(now() - began, cpu() - began_cpu)

    patches.wrap(module.DataLoader, "__init__", after=loading.note_site)
    patches.replace(module._MultiProcessingDataLoaderIter, "_shutdown_workers", stop_workers)
    loading.time_epochs(module.DataLoader, is_sprats=False)
    loading.time_batches(module._BaseDataLoaderIter)
