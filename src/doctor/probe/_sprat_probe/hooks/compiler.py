"""Has torch.compile leave the probe's code alone."""

from typing import Any


def install(rules: Any) -> None:
    rules.add(__name__.partition(".")[0])
