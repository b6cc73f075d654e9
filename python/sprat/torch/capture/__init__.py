"""From a module and a batch to a graph that the engine runs, or to the reason why there is none."""

from ._cache import ProgramCache
from ._dropout import GivenDropout
from ._program import Program, draw_seed, screen
from ._refusal import Unsupported, refusal
from ._rehearsal import AT_REST, Rehearsal
from ._tensors import (
    Call,
    Tree,
    flatten,
    mark_written,
    require_floats,
    restoring,
    sources_of,
    unflatten,
    watch_tensor,
)

__all__ = [
    "AT_REST",
    "Call",
    "GivenDropout",
    "Program",
    "ProgramCache",
    "Rehearsal",
    "Tree",
    "Unsupported",
    "draw_seed",
    "flatten",
    "mark_written",
    "refusal",
    "require_floats",
    "restoring",
    "screen",
    "sources_of",
    "unflatten",
    "watch_tensor",
]
