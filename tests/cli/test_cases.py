"""Small inputs on which the defaults once gave a wrong answer. They lie beside the outside data."""

import ast
import os
import subprocess
import sys

import pytest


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
    ]
    variables = os.environ | {"SPRAT": str(sprat.program)}
    result = subprocess.run(
        [sys.executable, "-B", script, *names], env=variables, capture_output=True, text=True
    )
    assert f"{len(names)} of {len(names)} cases hold" in result.stdout, (
        result.stdout + result.stderr
    )
