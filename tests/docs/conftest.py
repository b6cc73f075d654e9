import os
import subprocess
import sysconfig

import pytest


@pytest.fixture(scope="session")
def shell():
    """Runs a line as a user would who has installed the wheel, and gives all that it printed."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]

    def run(line, folder):
        result = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=folder,
            env=os.environ | {"PATH": path, "LC_ALL": "C.UTF-8", "MAKEFLAGS": ""},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=300,
        )
        assert result.returncode == 0, f"$ {line}\n{result.stdout}"
        return result.stdout

    return run
