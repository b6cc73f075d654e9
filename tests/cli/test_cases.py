"""Small inputs on which the defaults once gave a wrong answer. They lie beside the outside data."""

import ast
import os
import subprocess
import sys

import pytest

# These two ask for a model that extrapolates, and for one of a target's logarithm.
NOT_YET = {"a_trend_goes_on", "prices_over_many_magnitudes"}


@pytest.mark.may_skip
def test_each_outside_case_holds(sprat, data):
    script = data.parent / "cases" / "cases.py"
    if not script.exists():
        pytest.skip(f"needs {script}")
    names = [
        node.name
        for node in ast.parse(script.read_bytes()).body
        if isinstance(node, ast.FunctionDef)
        and ast.get_docstring(node)
        and not node.name.startswith("_")
        and node.name not in NOT_YET
    ]
    variables = os.environ | {"SPRAT": str(sprat.program)}
    result = subprocess.run(
        [sys.executable, "-B", script, *names], env=variables, capture_output=True, text=True
    )
    assert f"{len(names)} of {len(names)} cases hold" in result.stdout, (
        result.stdout + result.stderr
    )
