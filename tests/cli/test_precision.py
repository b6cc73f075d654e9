"""--precision."""

from pathlib import Path

import pytest

CPU = Path("/proc/cpuinfo")
WIDE = ["--hidden", "128,128", "--epochs", 2, "--members", 2, "--batch-size", 64, "--device", "cpu"]


def floats_line(result):
    return next((line for line in result.stderr.splitlines() if line.startswith("floats")), None)


@pytest.mark.parametrize("flags", [[], ["--plain", "--ignore", 1]])
def test_bf16_changes_the_model_exactly_when_it_says_so(sprat, hires, flags):
    def train(*more):
        said = floats_line(sprat("train", hires, *WIDE, *flags, *more, "-o", "m.sprat"))
        return said, sprat("predict", "m.sprat", hires).stdout

    usual = train()
    assert usual[0] is None
    assert train("--precision", "float32") == usual
    said, predictions = train("--precision", "bf16")
    assert (predictions != usual[1]) == ("bf16 in the products" in said)
    if CPU.exists():
        assert (predictions != usual[1]) == ("avx512_bf16" in CPU.read_text())
    assert train("--precision", "bf16", "--threads", 1)[1] == predictions


def test_a_small_network_says_that_it_stays_in_float32(sprat, hires):
    result = sprat("train", hires, "--hidden", "64,64", "--epochs", 1, "--precision", "bf16")
    assert "float32: " in floats_line(result)


def test_the_best_settings_of_a_search_keep_it(sprat, hires):
    result = sprat("tune", hires, "--trials", 2, "--epochs", 1, "--precision", "bf16")
    assert "--precision bf16" in result.stdout + result.stderr


def test_an_unknown_precision_is_refused(sprat, hires):
    assert "float32, bf16" in sprat.error("train", hires, "--precision", "fp16", status=2)
