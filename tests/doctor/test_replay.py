"""Recordings of the sample scripts, and the forms of the report.

Those in `gpu` were made on an H100 with 16 cores, and the rest on two idle cores.
"""

import json
import re
import subprocess
from html.parser import HTMLParser

import cases
import pytest
import verdicts

RECORDINGS = cases.HERE / "recordings"
TUTORIAL = RECORDINGS / "tutorial" / "fork.json"
ALL = [*cases.names("faulty", "lines", "healthy", "gpu"), *cases.TUTORIALS]
CHINESE = re.compile("[一-鿿]")


def edited(doctor, change):
    saved = json.loads(TUTORIAL.read_text())
    change(saved["recording"])
    (doctor.folder / "edited.json").write_text(json.dumps(saved))
    return "edited.json"


@pytest.mark.parametrize("name", ALL)
def test_verdict(doctor, name):
    saved = doctor.replay(RECORDINGS / f"{name}.json")
    verdicts.check(name, saved)
    ranks = [["critical", "warning", "info"].index(each["severity"]) for each in saved["findings"]]
    assert ranks == sorted(ranks)
    if saved["seconds"]:
        assert sum(saved["seconds"].values()) == pytest.approx(saved["recording"]["seconds"], 0.01)

    chinese = doctor.replay(RECORDINGS / f"{name}.json", "--lang", "zh")
    assert verdicts.causes(chinese) == verdicts.causes(saved)
    for each in chinese["findings"]:
        assert CHINESE.search(each["evidence"]) and CHINESE.search(each["fix"])


@pytest.mark.parametrize(
    "path", sorted((RECORDINGS / "crowded").glob("*/*.json")), ids=lambda path: path.stem
)
def test_other_programs_load_is_not_blamed_on_the_script(doctor, path):
    saved = doctor.replay(path)
    verdicts.check(f"{path.parent.name}/{path.stem}", saved)
    assert "busy_machine" in verdicts.codes(saved)


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("memory_leak", "total += loss"),
        ("top_level_rerun", "np.loadtxt"),
        ("slow_disk", "DataLoader("),
    ],
)
def test_a_finding_points_at_the_line_to_change(doctor, name, code):
    first = doctor.replay(RECORDINGS / "faulty" / f"{name}.json")["findings"][0]
    assert code in (cases.SCRIPTS / first["file"]).read_text().splitlines()[first["line"] - 1]


def test_the_report_leads_with_the_cause_and_goes_to_standard_error(doctor):
    result = doctor("--replay", TUTORIAL)
    assert result.stdout == ""
    parts = ["too many workers", "  why", "tutorial.py:16", "num_workers=0", "  saves", "time went"]
    places = [result.stderr.index(part) for part in parts]
    assert places == sorted(places)
    assert "\x1b" not in result.stderr


def test_a_missing_package_is_priced(doctor):
    def change(run):
        run.update(mode="apply")
        run["script"].update(package="missing")

    (note,) = doctor.replay(edited(doctor, change))["warnings"]
    assert note["code"] == "no_package"
    assert re.search(r"could save up to [\d.]+ s of the loop's [\d.]+ s\.$", note["message"])


def test_a_replay_saves_what_it_read(doctor):
    doctor("--replay", TUTORIAL, "--save", "run.json")
    saved, read = doctor.saved()["recording"], json.loads(TUTORIAL.read_text())["recording"]
    assert saved["samples"] == read["samples"]
    assert saved["script"]["loaders"][0].items() >= read["script"]["loaders"][0].items()
    assert doctor.replay("run.json") == doctor.saved()


@pytest.mark.parametrize(
    ("locale", "flags", "chinese"),
    [
        ({"LC_ALL": "", "LC_MESSAGES": "", "LANG": "zh_CN.UTF-8"}, [], True),
        ({"LC_ALL": "C", "LANG": "zh_CN.UTF-8"}, [], False),
        ({"LC_ALL": "zh_TW.UTF-8"}, ["--lang", "en"], False),
    ],
)
def test_the_language_follows_the_locale(doctor, locale, flags, chinese):
    assert bool(CHINESE.search(doctor("--replay", TUTORIAL, *flags, env=locale).stderr)) == chinese


def test_the_printed_command_trains_the_same_network_whatever_the_tables_name(doctor, prefix):
    name = "-it's $(touch oops)\n.csv"
    cases.write_table(doctor.folder)
    (doctor.folder / "table.csv").rename(doctor.folder / name)
    path = edited(doctor, lambda run: run["script"]["network"].update(table=name))
    line = re.search("sprat train .*", doctor("--replay", path).stderr)[0]
    assert "--hidden 6,4 --activation sigmoid --optimizer sgd --lr 0.01 --batch-size 32" in line
    trained = subprocess.check_output(
        ["bash", "-c", f"{prefix}/bin/{line} --json"], cwd=doctor.folder
    )
    assert json.loads(trained)["steps"] == doctor.replay(path)["recording"]["script"]["steps"]
    assert not (doctor.folder / "oops").exists()


def test_the_page_is_offline_and_the_scripts_text_stays_text(doctor):
    hostile = '<script src="//x">\x1b[2J{0}'

    def change(run):
        run["command"].append(hostile)
        run["script"]["loaders"][0].update(dataset=hostile)
        run["script"]["loaders"][0]["place"].update(file=hostile, code=hostile)

    class Page(HTMLParser):
        tags, text = (), ""

        def handle_starttag(self, tag, attributes):
            self.tags += (tag,)
            assert not {"src", "href"} & dict(attributes).keys()

        def handle_data(self, data):
            self.text += data

    result = doctor("--replay", edited(doctor, change), "--report", "page.html")
    assert "\x1b" not in result.stderr
    page = Page()
    page.feed((doctor.folder / "page.html").read_text(encoding="utf-8"))
    assert "script" not in page.tags
    assert page.tags.count("svg") >= 2
    for part in ['<script src="//x">\\x1b[2J{0}', "CPU, in cores", "all processes (PSS)"]:
        assert part in page.text


def test_tensorboard_reads_the_timelines(doctor):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    doctor("--replay", TUTORIAL, "--tensorboard", "board")
    board = events.EventAccumulator(str(doctor.folder / "board")).Reload()
    samples = json.loads(TUTORIAL.read_text())["recording"]["samples"]
    assert [each.value for each in board.Scalars("cpu/cores")] == pytest.approx(samples["cpu"])
    assert len(board.Scalars("memory/bytes")) == len(samples["time"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda run: run.update(seconds=-1), "recording.seconds should be a number"),
        (lambda run: run["script"]["loaders"][0].update(workers="8"), "loaders[0].workers should"),
        (lambda run: run["samples"]["cpu"].pop(), "samples.cpu should be as long as"),
        (lambda run: run["samples"]["time"].reverse(), "samples.time should be in order"),
        (lambda run: run.pop("machine"), "machine.cores should be at least 1"),
        (lambda run: run.update(mode="guess"), "recording.mode should be watch"),
    ],
)
def test_a_damaged_recording_is_refused_by_place(doctor, change, message):
    error = doctor("--replay", edited(doctor, change), status=1).stderr
    assert error.startswith("error: edited.json: ")
    assert message in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ('{"format_version": 1, "recording": {"mo', "not valid JSON"),
        ("[1]", "not a saved run"),
        ("[" * 100_000, "nested too deeply"),
        ('{"format_version": 2, "recording": {}}', "Use a newer sprat"),
    ],
    ids=lambda text: text[:12],
)
def test_another_kind_of_file_is_refused(doctor, text, message):
    (doctor.folder / "other.json").write_text(text)
    assert message in doctor("--replay", "other.json", status=1).stderr
