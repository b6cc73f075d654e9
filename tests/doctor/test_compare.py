"""`--compare`, on the recordings of the sample scripts. compare_test.cpp has the rules."""

import json
import re
from pathlib import Path

import cases
import pytest

RECORDINGS = cases.HERE / "recordings"
SLOW = RECORDINGS / "tutorial" / "fork.json"
CURED = RECORDINGS / "tutorial" / "no_workers.json"
MANUAL = Path(__file__).parents[2] / "docs" / "reports.md"


def compared(doctor, before, after, *flags):
    return json.loads(doctor("--compare", before, after, "--json", *flags).stdout)


def causes(result, fate):
    return {finding["cause"] for finding in result["findings"][fate]}


def edited(doctor, change, name="edited.json"):
    saved = json.loads(SLOW.read_text())
    change(saved["recording"])
    (doctor.folder / name).write_text(json.dumps(saved))
    return name


def test_the_tutorials_cure_worked(doctor):
    result = compared(doctor, SLOW, CURED)
    speed = result["measures"]["steps_per_second"]
    script = json.loads(SLOW.read_text())["recording"]["script"]
    loop = script["loop_end"] - script["loop_start"]
    assert (result["verdict"], result["basis"]) == ("faster", "steps_per_second")
    assert speed["before"] == pytest.approx(script["steps"] / loop)
    assert result["speedup"] == pytest.approx(speed["after"] / speed["before"])
    assert result["measures"]["cpu_seconds_per_step"]["change"] == "better"
    assert causes(result, "went") >= {"too_many_workers", "worker_respawn"}
    stayed = {finding["cause"]: finding for finding in result["findings"]["stayed"]}
    earlier = stayed["model_too_small"]["before"]
    assert earlier in doctor.replay(SLOW)["findings"]

    undone = compared(doctor, CURED, SLOW)
    assert undone["verdict"] == "slower"
    assert undone["speedup"] == pytest.approx(1 / result["speedup"])
    assert causes(undone, "came") == causes(result, "went")


def test_the_verdict_leads_the_report_on_standard_error(doctor):
    result = doctor("--compare", SLOW, CURED)
    parts = [
        "times as fast",
        "CPU time a step",
        "peak memory",
        "went",
        "tutorial.py:16",
        "stayed",
    ]
    places = [result.stderr.index(part) for part in parts]
    assert places == sorted(places)
    assert result.stdout == ""
    assert doctor("--compare", SLOW, CURED, "-q").stderr == ""


@pytest.mark.parametrize(
    "path", sorted(RECORDINGS.rglob("*.json")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_every_recording_compares_with_itself_and_with_another_in_chinese(doctor, path):
    same = compared(doctor, path, path)
    recording = json.loads(path.read_text())["recording"]
    assert same["verdict"] == ("failed" if recording["ending"]["status"] else "no_clear_change")
    assert same["findings"]["went"] == same["findings"]["came"] == []
    assert {measure["change"] for measure in same["measures"].values()} == {None}
    other = compared(doctor, SLOW, path, "--lang", "zh")
    for message in [other["message"], *(warning["message"] for warning in other["warnings"])]:
        assert re.search("[一-鿿]", message) and not re.search("[a-z]{3}", message)


def test_a_crowded_machine_is_not_blamed_on_the_script(doctor):
    idle, crowded = (RECORDINGS / part / "well_fed.json" for part in ("healthy", "crowded/healthy"))
    result = compared(doctor, idle, crowded)
    assert result["message"].endswith("But the machine was busier in the slower run.")
    assert "busy_machine" in [warning["code"] for warning in result["warnings"]]


def test_the_gpu_is_compared_where_it_was_measured(doctor):
    starved, busy = (RECORDINGS / "gpu" / f"gpu_{name}.json" for name in ("starved", "spin_wait"))
    use = compared(doctor, starved, busy)["measures"]["gpu_use"]
    assert use["before"] < 0.5 < use["after"]
    assert "GPU use" in doctor("--compare", starved, busy).stderr
    assert "GPU use" not in doctor("--compare", SLOW, CURED).stderr


def test_names_and_code_stay_text(doctor):
    hostile = "<img src=x>\x1b[2J{0}"

    def change(run):
        run["script"]["loaders"][0]["place"].update(file=hostile, code=hostile)

    name = edited(doctor, change, hostile)
    text = doctor("--compare", name, CURED, "--report", "page.html").stderr
    page = (doctor.folder / "page.html").read_text(encoding="utf-8")
    assert "\x1b" not in text + page and "<img" not in page
    assert text.count("<img src=x>\\x1b[2J{0}") == page.count("&lt;img src=x&gt;\\x1b[2J{0}") == 5
    assert "times as fast" in page


def test_a_run_with_nothing_in_it_shows_nothing(doctor):
    name = edited(doctor, lambda run: run.update(seconds=0, samples={}, script={}))
    result = compared(doctor, name, SLOW)
    assert (result["verdict"], result["speedup"], result["basis"]) == ("unknown", None, None)
    assert {measure["before"] for measure in result["measures"].values()} == {None}


def test_either_run_may_be_standard_input(doctor):
    result = doctor("--compare", SLOW, "-", "--json", input=CURED.read_text())
    assert json.loads(result.stdout) == compared(doctor, SLOW, CURED)


def test_the_manual_has_every_key(doctor):
    result = compared(doctor, SLOW, CURED)
    written = set(re.findall(r"`(\w+)`", MANUAL.read_text(encoding="utf-8")))
    assert {*result, *result["measures"], *result["findings"]} - written == set()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a", "takes two saved runs, not 1"),
        ("a --json", "takes two saved runs, not 1"),
        ("a b c", "takes two saved runs, not 3"),
        ("- -", "only one of the runs"),
        ("a b -- true", "give only one of"),
        ("a b --replay a", "give only one of"),
        ("a b --apply", "need a command"),
        ("a b --time-limit 1s", "--time-limit has no meaning"),
        ("a b --save c", "no run to --save"),
        ("a b --tensorboard c", "no timelines"),
        ("a b --report b", "would overwrite"),
    ],
)
def test_flags_that_make_no_sense_with_it_are_refused(doctor, words, message):
    edited(doctor, lambda run: None, "a")
    edited(doctor, lambda run: None, "b")
    assert message in doctor("--compare", *words.split(), status=2).stderr


def test_a_damaged_run_is_named(doctor):
    name = edited(doctor, lambda run: run.update(seconds=-1))
    assert doctor("--compare", SLOW, name, status=1).stderr.startswith("error: edited.json: ")
