"""The build runs this: write_stub.py EXTENSION STUB. It types the keywords, from the table."""

import importlib.util
import sys
from pathlib import Path

# On its own, since the package needs NumPy and a wheel is built without.
spec = importlib.util.spec_from_file_location("_core", sys.argv[1])
assert spec is not None and spec.loader is not None
core = importlib.util.module_from_spec(spec)
spec.loader.exec_module(core)

groups: dict[str, str] = {}
for name, row in core.option_table().items():
    for group in row["groups"] if name != "target" else []:  # That is a parameter of its own.
        groups[group] = groups.get(group, "") + f"    {name}: {row['annotation']}\n"

Path(sys.argv[2]).write_text(
    "from collections.abc import Iterable\n"
    "from typing import Any, Literal, TypedDict\n\n"
    "from sprat._options import ClassWeights, Columns, Missing, Path\n"
    + "".join(f"\nclass {group}(TypedDict, total=False):\n{body}" for group, body in groups.items())
)
