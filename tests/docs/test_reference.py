"""The manual's flags, JSON keys and make targets, against the real ones."""

import json
import re

import pytest
from pages import PAGES, ROOT, blocks, commands, name_of, spans

FLAG = re.compile(r"(?<![\w-])(?:--[a-z][a-z-]*|-[a-z](?![\w-]))")
# The pages name these without their program: Docker, Ray and scripts/gpu-check.
OTHER_PROGRAMS = {"--shm-size", "--disable-usage-stats", "--num-cpus", "--only"}


@pytest.fixture(scope="module")
def flags(shell):
    """Of each command, as its --help declares them. "" is sprat itself."""

    def declared(command):
        lines = re.findall(r"^ +(-\w, *)?(--[\w-]+)", shell(f"sprat {command} --help", ROOT), re.M)
        return {flag.strip(", ") for line in lines for flag in line if flag}

    names = re.findall(r"^  (\w+)  ", shell("sprat --help", ROOT).partition("Commands")[2], re.M)
    assert "train" in names
    return {name: declared(name) for name in ["", *names]}


def test_the_commands_page_has_every_command_and_flag(flags):
    written = spans(ROOT / "docs" / "commands.md")
    named = {span.split()[1] for span in written if span.startswith("sprat ")}
    assert flags.keys() - {""} - named == set()
    assert set().union(*flags.values()) - set(FLAG.findall(" ".join(written))) == set()


def unknown_flags(code, flags):
    """A line for sprat is held to its own command's flags, and a bare flag to any command's."""
    words = re.split(r" -- | \| ", code.removeprefix("sprat "))[0]
    command = words.split()[0]
    if command in flags:
        return set(FLAG.findall(words)) - flags[command]
    if FLAG.match(command):
        return set(FLAG.findall(words)) - set().union(*flags.values()) - OTHER_PROGRAMS
    return set(FLAG.findall(words)) if code.startswith("sprat ") else set()


def code_on(page):
    return spans(page) + [line for block in blocks(page) for line, _ in commands(block)]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_every_flag_in_the_manual_exists(page, flags):
    faults = {code: unknown_flags(code, flags) for code in code_on(page) if code}
    assert {code: unknown for code, unknown in faults.items() if unknown} == {}


@pytest.mark.parametrize(
    ("code", "unknown"),
    [
        ("sprat predict m d --epochs 3", {"--epochs"}),
        ("sprat fit d --json", {"--json"}),
        ("--epoch 3", {"--epoch"}),
        ("sprat doctor --apply -- python a.py --fast", set()),
    ],
)
def test_a_wrong_flag_is_found(code, unknown, flags):
    assert unknown_flags(code, flags) == unknown


def test_every_make_target_in_the_manual_exists(shell):
    lines = [code for page in PAGES for code in code_on(page) if code.startswith("make ")]
    targets = {line.split()[1] for line in lines}
    assert "test" in targets
    shell(f"make --dry-run {' '.join(sorted(targets))}", ROOT)


def keys_in(value):
    if isinstance(value, dict):
        return set(value) | keys_in(list(value.values()))
    return set().union(*map(keys_in, value)) if isinstance(value, list) else set()


def test_every_json_key_is_on_its_commands_pages(shell, numbers, tmp_path):
    (tmp_path / "t.csv").symlink_to(numbers)
    pages_by_line = {
        "train t.csv --epochs 1 --cv 2 --metric f1": ["validation", "deciding"],
        "tune t.csv --epochs 1 --trials 2 --members 2": ["tuning", "training"],
        "predict model.sprat t.csv": [],
        "evaluate model.sprat t.csv --importance --explain": ["validation", "explaining"],
        "inspect t.csv": [],
        "inspect model.sprat": [],
        "export model.sprat --onnx m.onnx": ["export"],
        "devices": ["gpu"],
        "bench matmul --quick --sizes 16 --device cpu": ["gpu"],
    }
    for line, pages in pages_by_line.items():
        code = [span for page in ["commands", *pages] for span in spans(ROOT / f"docs/{page}.md")]
        # A trial's options are flags, with underscores.
        written = set(re.findall(r"\w+", " ".join(code).replace("--", " ").replace("-", "_")))
        keys = keys_in(json.loads(shell(f"sprat {line} --json 2>errors", tmp_path)))
        keys = {key.removeprefix("baseline_") for key in keys}
        assert keys - written == set(), line
