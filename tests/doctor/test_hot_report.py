"""A real script's profile in each form of the report. profile_report_test.cpp has the layouts."""

import json
import re
from html.parser import HTMLParser

import cases
import pytest

NAME = "<img src=x>\x1b[2J{0}.py"
CODE = 'time.sleep(1.5)  # </code></title><img src=x> \x1b[2J {0} "宽" ' + "x" * 40
FUNCTION = "</text><img src=y>\x1b"
SCRIPT = f"""
import time

def wait():
    {CODE}

wait.__code__ = wait.__code__.replace(co_name={FUNCTION!r}, co_qualname={FUNCTION!r})
wait()
"""


def shown(text):
    return text.replace("\x1b", "\\x1b")


class Page(HTMLParser):
    """The text within each kind of element."""

    def __init__(self, path):
        super().__init__()
        self.texts = {}
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.texts.setdefault(tag, []).append("")

    def handle_data(self, data):
        if self.texts:
            self.texts[self.lasttag][-1] += data


@pytest.fixture
def watched(doctor):
    return doctor.run(doctor.script(SCRIPT, NAME), "--report", "page.html")


def test_the_hottest_line_is_in_every_form_as_text(doctor, watched):
    result, saved = watched
    first = saved["hot_lines"][0]
    assert (first["file"], first["line"], first["code"]) == (NAME, 4, CODE)
    assert (first["phase"], saved["loop"]) == (None, None)

    assert "\x1b" not in result.stderr
    place, code = result.stderr.partition("The hottest lines")[2].splitlines()[1:3]
    assert re.match(rf" +\d+% +{re.escape(shown(NAME))}:4", place)
    assert code.endswith("...") and shown(CODE).startswith(code[:-3].lstrip())

    texts = Page(doctor.folder / "page.html").texts
    assert not {"img", "script"} & texts.keys()
    assert shown(CODE) in [text.strip() for text in texts["code"]]
    assert any(f"{shown(NAME)}:4, in {shown(FUNCTION)}\n" in text for text in texts["title"])
    assert "最耗时的代码行" in doctor("--replay", "run.json", "--lang", "zh").stderr


def test_the_saved_run_is_a_file_of_speedscopes_too(doctor, watched):
    _, saved = watched
    assert saved["$schema"] == "https://www.speedscope.app/file-format-schema.json"
    profile = saved["profiles"][0]
    frames = saved["shared"]["frames"]
    assert (profile["type"], profile["unit"]) == ("sampled", "seconds")
    assert profile["endValue"] - profile["startValue"] == pytest.approx(sum(profile["weights"]))
    at_line = sum(
        weight
        for stack, weight in zip(profile["samples"], profile["weights"], strict=True)
        if any((frames[i].get("file"), frames[i].get("line")) == (NAME, 4) for i in stack)
    )
    assert at_line / profile["endValue"] == pytest.approx(saved["hot_lines"][0]["share"])
    doctor("--replay", "run.json", "--save", "again.json")
    doctor("--replay", "run.json", "--save", "again.json")  # It is still known for sprat's own.
    assert doctor.replay("again.json") == saved


def test_a_run_saved_without_a_profile_claims_no_more_than_it_saw(doctor):
    run = json.loads((cases.HERE / "recordings" / "healthy" / "well_fed.json").read_text())
    run["recording"].pop("profile", None)
    old = doctor.folder / "old.json"
    old.write_text(json.dumps(run))
    saved = doctor.replay(old)
    assert (saved["hot_lines"], saved["loop"]) == ([], None)
    assert "$schema" not in saved
    text = doctor("--replay", old).stderr
    assert "No known fault was found." in text and "The hottest lines" not in text
