"""The parts of scripts/gpu-check that can go stale without a GPU to show it."""

import importlib
import re
import sys

import pytest


@pytest.fixture
def script(root, monkeypatch):
    monkeypatch.syspath_prepend(root / "scripts")
    return importlib.import_module


def test_the_offline_kit_has_every_dependency_of_the_tests(root, script):
    text = (root / "cmake" / "dependencies.cmake").read_text()
    needed = set(re.findall(r"(?m)^ *sprat_(?:fetch|headers)\((\w+)", text)) - {"benchmark"}
    kit = script("offline_kit")
    packaged = {name for name in needed if any(name in package for package in kit.PACKAGES)}
    assert needed - packaged == set(kit.SOURCES)


def test_a_test_that_was_skipped_or_failed_does_not_count_for_its_device(script, tmp_path):
    junit = tmp_path / "tests.xml"
    junit.write_text(
        '<testsuite><testcase name="a/cuda0"><skipped/></testcase><testcase name="b/cuda0">'
        '<failure/></testcase><testcase name="c/opencl0"><system-out/></testcase></testsuite>'
    )
    assert script("gpu_check").passed_tests(junit) == ["c/opencl0"]


def test_the_wanted_steps_share_all_the_time(script):
    rounds = list(script("gpu_check").rounds_for(["torch", "bench", "tests"]))
    assert rounds == [(["bench"], 0.25), (["tests", "torch"], 1)]


@pytest.mark.skipif(sys.platform == "win32", reason="the script is for Linux")
def test_steps_run_side_by_side_and_one_past_its_time_is_stopped(script, tmp_path):
    def meet(own, other):
        wait = f"touch '{tmp_path / own}'; until [ -e '{tmp_path / other}' ]; do sleep 0.01; done"
        return lambda step: str(step.call("sh", "-c", wait))

    steps = script("timed_steps").Steps(tmp_path, 600)
    assert steps.run({"a": meet("x", "y"), "b": meet("y", "x")})
    assert not steps.run({"c": meet("x", "never")}, share=0)
    assert re.search(r"c +FAILED .* stopped unfinished", (tmp_path / "summary.txt").read_text())
