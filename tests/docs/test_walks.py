"""The walks, followed from end to end."""

import json
import re
import shlex
from xml.etree import ElementTree

from pages import ROOT, WALKS, links, text_of
from pictures import pictures_of
from shown import matches
from walks import follow, steps

FIRST_MODEL, SLOW_SCRIPT = WALKS


def certain_part(shown):
    """The doctor's findings come from timings, so only what goes before them is compared."""
    for number, line in enumerate(shown):
        if line.startswith("sprat doctor: "):
            return [*shown[: number + 1], "..."]
    return shown


def check(page, folder):
    for step, printed in follow(page, folder):
        assert matches(certain_part(step.shown), printed), "\n".join([step.command, *printed])
    pictures = pictures_of(page, folder)
    shown = {link for link in links(page) if link.endswith(".svg")}
    assert shown == {f"images/{name}" for name in pictures}
    for svg in pictures.values():
        assert ElementTree.fromstring(svg).find("./{*}g/{*}g/{*}path") is not None


def test_from_a_csv_file_to_a_model(tmp_path):
    check(FIRST_MODEL, tmp_path)


def test_from_a_slow_script_to_a_fast_one(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")  # On a busy machine torch's threads spin for long.
    check(SLOW_SCRIPT, tmp_path)
    advised = json.loads((tmp_path / "slow.json").read_text())["sprat_train"]
    assert shlex.join(advised) in [step.command for step in steps(SLOW_SCRIPT)]


def test_the_findings_that_are_shown_quote_the_script_as_it_is():
    places = re.findall(r"^  where  (\S+):(\d+)\n +(.*)$", text_of(SLOW_SCRIPT), re.M)
    assert places
    for path, number, code in places:
        assert text_of(ROOT / path).splitlines()[int(number) - 1].strip() == code
