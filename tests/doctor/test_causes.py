"""What each file in src/doctor/rules must come with. registry_test.cpp checks that it is built."""

import re

import cases
import pytest

ROOT = cases.HERE.parents[1]
DOCTOR = ROOT / "src" / "doctor"
CAUSES = sorted(path.stem for path in (DOCTOR / "rules").rglob("*.cpp"))
SOURCES = [
    *sorted((DOCTOR / "rules").rglob("*.*")),
    DOCTOR / "notes.cpp",
    DOCTOR / "line_findings.cpp",
]
LITERAL = r'"((?:[^"\\\n]|\\.)*)"'
TEXT = re.compile(rf"constexpr Text (\w+)\{{((?:\s*{LITERAL})+),((?:\s*{LITERAL})+)\}};")
CHINESE = re.compile("[一-鿿]")
PLACEHOLDER = re.compile(r"\{(\d)(?::([^{}]+))?\}")


def placeholders(text):
    """A count takes its noun only in English, so all counts are of one kind."""
    found = PLACEHOLDER.findall(text)
    return {(index, kind if kind in ("", "s", "b", "%", "x") else "n") for index, kind in found}


def faults_in(source):
    faults = []
    if CHINESE.search(TEXT.sub("", source)) or "constexpr Text" in TEXT.sub("", source):
        faults.append("a text is not declared as `constexpr Text name{english, chinese};`")
    for name, first, _, second, _ in TEXT.findall(source):
        english, chinese = ("".join(re.findall(LITERAL, each)) for each in (first, second))
        if CHINESE.search(english) or not CHINESE.search(chinese):
            faults.append(f"{name}: languages")
        if placeholders(english) != placeholders(chinese):
            faults.append(f"{name}: placeholders")
        if re.search("[{}]", PLACEHOLDER.sub("", english + chinese)):
            faults.append(f"{name}: braces")
        ended = english.endswith((".", "{0}")) and chinese.endswith(("。", "{0}"))
        if ended == (name == "title"):
            faults.append(f"{name}: full stop")
    return faults


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.name)
def test_every_text_has_both_languages_and_the_same_placeholders(path):
    assert faults_in(path.read_text(encoding="utf-8")) == []


@pytest.mark.parametrize(
    ("strings", "fault"),
    [
        ('"It took {0:s}.", "用时 {1:s}。"', "placeholders"),
        ('"It took {0:s}.", "用时 {0:b}。"', "placeholders"),
        ('"It took {:s}.", "用时 {:s}。"', "braces"),
        ('"Slow.", "Slow。"', "languages"),
        ('"Slow", "慢。"', "full stop"),
        ('"Slow."', "not declared"),
    ],
)
def test_a_faulty_text_is_found(strings, fault):
    (found,) = faults_in(f"constexpr Text slow{{{strings}}};")
    assert fault in found


def test_every_cause_has_a_script_with_its_fault():
    """test_replay.py and test_live.py check that the cause is then the first finding."""
    assert "cpu_quota" in CAUSES
    assert {cases.cause_of(name) for name in cases.names("faulty", "lines", "gpu")} == {*CAUSES}


def test_the_manual_has_a_row_for_every_cause():
    manual = (ROOT / "docs" / "doctor.md").read_text(encoding="utf-8")
    table = "".join(each.partition("\n\n")[0] + "\n" for each in manual.split("| `cause` |")[1:])
    assert sorted(re.findall(r"^\| `(\w+)` \|", table, re.M)) == CAUSES
