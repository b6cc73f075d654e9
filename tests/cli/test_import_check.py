"""scripts/check_imports.py, on trees that each have one fault."""

import subprocess
import sys

import pytest

PROBE = "../../src/doctor/probe/_sprat_probe"
SOUND = {
    "__init__.py": "from sprat._a import A",
    "_a.py": "import numpy\nfrom sprat import _core",
    "_core.pyi": "",
    "torch/__init__.py": "from sprat._a import A\nfrom .loader import Loader",
    "torch/_nested.py": "",
    "torch/loader/__init__.py": "from ._loader import Loader",
    "torch/loader/_loader.py": "from .tuning import clock",
    "torch/loader/tuning/clock.py": "import os, torch.utils.data",
    f"{PROBE}/core/channel.py": "",
    f"{PROBE}/core/script.py": "",
    f"{PROBE}/hooks/steps.py": "from ..core import script",
    f"{PROBE}/hooks/workers.py": "",
}


@pytest.fixture
def check(root, tmp_path):
    def run(added):
        for name, text in (SOUND | added).items():
            path = (tmp_path / "python" / "sprat" / name).resolve()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        command = [sys.executable, root / "scripts" / "check_imports.py", tmp_path]
        return subprocess.run(command, capture_output=True, text=True)

    return run


def test_a_sound_tree_passes(check):
    assert check({}).returncode == 0


@pytest.mark.parametrize(
    ("added", "fault"),
    [
        (
            {"_a.py": "def f():\n    from . import _b", "_b.py": "import sprat._a"},
            "_a.py:2: a cycle",
        ),
        ({"_a.py": "if TYPE_CHECKING:\n    from sprat import A"}, "sprat._a imports sprat\n"),
        (
            {f"{PROBE}/core/channel.py": "from ..hooks import workers"},
            "a cycle: _sprat_probe.core imports _sprat_probe.hooks",
        ),
        ({"_b.py": "from sprat.torch._nested import f"}, "private to sprat.torch\n"),
        ({"torch/_csv.py": "from .loader import _loader"}, "private to sprat.torch.loader\n"),
        ({f"{PROBE}/hooks/workers.py": "from . import steps"}, "are independent"),
        ({f"{PROBE}/core/script.py": "import sprat"}, "may lack it"),
        ({"torch/loader/tuning/clock.py": "import numpy"}, "may lack it"),
        ({"torch/loader/tuning/clock.py": "from sprat import _core"}, "may lack it"),
    ],
)
def test_a_fault_is_named(check, added, fault):
    result = check(added)
    assert result.returncode == 1
    assert fault in result.stdout
