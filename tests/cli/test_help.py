"""The defaults that --help shows."""

import re

import pytest


def valued_flags(sprat, command):
    return dict(re.findall(r"^  (?:-\w,)?(--[\w-]+) \S+ +(.*)", sprat(command, "-h").stdout, re.M))


@pytest.mark.parametrize(
    "command", ["train", "tune", "predict", "evaluate", "inspect", "export", "bench", "doctor"]
)
def test_each_flag_with_a_value_shows_its_default(sprat, command):
    flags = valued_flags(sprat, command)
    assert flags
    assert [flag for flag, text in flags.items() if not re.search(r" \[.+\]$", text)] == []


@pytest.mark.parametrize(
    ("mode", "pattern"),
    [(["--plain"], r"; with --plain (\S+)\]$"), (["--epochs=2"], r"\[([\w.]+)(?:;.*)?\]$")],
)
def test_a_default_that_is_a_value_is_the_real_one(sprat, numbers, mode, pattern):
    found = {flag: re.search(pattern, text) for flag, text in valued_flags(sprat, "train").items()}
    defaults = {flag: match[1] for flag, match in found.items() if match}
    flags = [
        f"{flag}={value}"
        for flag, value in defaults.items()
        if value not in ("none", "detected") and flag not in ("--output", "--momentum")
    ]
    assert len(flags) >= 7
    sprat("train", numbers, *mode, *flags, "-o", "given.sprat")
    sprat("train", numbers, *mode)
    assert (sprat.folder / "given.sprat").read_bytes() == (
        sprat.folder / "model.sprat"
    ).read_bytes()
