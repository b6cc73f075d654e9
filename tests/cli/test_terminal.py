"""Text from a user's files, on a terminal."""

import contextlib
import json
import os
import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")

CONTROLS = "\x1b]0;t\x1b\\\x9b2J\x7f\u202e\u2066"
TABLE = f"t{CONTROLS}.csv"
MODEL = f"m{CONTROLS}"


def shown(sprat, *arguments):
    screen, terminal = os.openpty()
    streams = {"stdout": terminal, "stderr": terminal, "env": os.environ | {"TERM": "dumb"}}
    with subprocess.Popen([sprat.program, *arguments], cwd=sprat.folder, **streams):
        os.close(terminal)
        pieces = []
        with contextlib.suppress(OSError):  # That is how Linux says that the writer has gone.
            while piece := os.read(screen, 65536):
                pieces.append(piece)
    os.close(screen)
    return b"".join(pieces).decode().replace("\r\n", "\n")


@pytest.fixture
def trained(sprat):
    rows = [f"{row * 7 % 40},k{row % 3}{CONTROLS},y{row % 2}{CONTROLS}\n" for row in range(40)]
    header = f"a{CONTROLS},b{CONTROLS},c{CONTROLS}\n"
    (sprat.folder / TABLE).write_text(header + "".join(rows), encoding="utf-8")
    sprat("train", TABLE, "--header", "--epochs", 1, "-o", MODEL)
    return sprat


@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.parametrize(
    "arguments",
    [
        ["train", TABLE, "--epochs", "1", "-o", MODEL],
        ["train", TABLE, "--epochs", "1", "--report", "/dev/stderr"],
        ["train", TABLE, "--target", CONTROLS],
        ["train", TABLE, f"--{CONTROLS}"],
        ["predict", MODEL, TABLE],
        ["predict", MODEL, TABLE, "--raw-labels", "-o", "/dev/stderr"],
        ["evaluate", MODEL, TABLE, "--importance"],
        ["inspect", TABLE, "--preview", "3"],
        ["inspect", MODEL],
        ["export", MODEL, "--onnx", f"x{CONTROLS}"],
        ["doctor", "--", "true", CONTROLS],
        [CONTROLS],
    ],
    ids=lambda arguments: re.sub(r"[^\w-]", "", "-".join(arguments)),
)
def test_control_characters_are_shown_and_not_sent(trained, arguments, form):
    text = shown(trained, arguments[0], *form, *arguments[1:])
    assert text
    assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e\u2066]", text)


def test_programs_still_get_the_labels_as_they_are(trained):
    labels = [f"y0{CONTROLS}", f"y1{CONTROLS}"]
    assert json.loads(shown(trained, "inspect", MODEL, "--json"))["labels"] == labels
    assert trained.json("inspect", MODEL)["labels"] == labels
    assert labels[0] in trained("predict", MODEL, TABLE).stdout
