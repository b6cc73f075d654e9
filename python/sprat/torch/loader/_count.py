"""`num_workers`, as it is given and as it is read back."""

from typing import Any


class Count(int):
    """Libraries read `num_workers` as a number, and some build a new loader from it and torch's
    other attributes. So it carries what torch has no attribute for."""

    is_auto: bool
    options: dict[str, Any]  # The loader's other arguments that torch's lacks.

    def __new__(
        cls, count: int, is_auto: bool = True, options: dict[str, Any] | None = None
    ) -> "Count":
        self = super().__new__(cls, count)
        self.is_auto, self.options = is_auto, options or {}
        return self


def is_auto(num_workers: object) -> bool:
    if isinstance(num_workers, Count):
        return num_workers.is_auto
    if isinstance(num_workers, str) and num_workers != "auto":
        raise ValueError(f'num_workers must be a count or "auto", but is {num_workers!r}')
    return isinstance(num_workers, str)


def given_workers(loader: Any) -> int:
    """The count of the loader of torch's whose batches it must match: 0 under "auto"."""
    count = loader.num_workers
    return 0 if is_auto(count) else int(count)
