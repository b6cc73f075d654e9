"""The examples of the page on PyTorch models run, one after another."""

import shlex

from pages import ROOT, blocks


def test_the_examples_run_and_learn(shell, tmp_path):
    code = [block.text for block in blocks(ROOT / "docs/pytorch.md") if block.language == "python"]
    printed = shell(f"python -c {shlex.quote(''.join(code))}", tmp_path)
    assert float(printed) < 0.5
