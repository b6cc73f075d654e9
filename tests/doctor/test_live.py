"""The sample scripts, really run. Their faults are in their timing: use an idle machine."""

import sys

import cases
import pytest
import verdicts


def run_case(sprat, name):
    try:
        saved = cases.run(sprat.program, name, sprat.folder)
    except cases.UnavailableError as reason:
        pytest.skip(str(reason))
    verdicts.check(name, saved)


@pytest.mark.slow
@pytest.mark.parametrize("name", [*cases.names("faulty", "lines", "healthy"), *cases.TUTORIALS])
def test_script(sprat, name):
    run_case(sprat, name)


@pytest.mark.gpu
@pytest.mark.parametrize("name", cases.names("gpu"))
def test_script_on_a_gpu(sprat, name):
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("torch sees no GPU")
    run_case(sprat, name)


@pytest.mark.slow
def test_the_published_tutorials(doctor, data):
    workloads, table = data.parent / "workloads", data / "diabetes.csv"
    if not workloads.is_dir():
        pytest.skip("needs a folder of workloads beside the data")
    command = [sys.executable, workloads / "tutorial.py", table, "--epochs", "20"]
    verdicts.check("tutorial/fork", doctor.run(command)[1])
    verdicts.check("tutorial/no_workers", doctor.run([*command, "--workers", "0"])[1])
    command = [sys.executable, workloads / "tutorial_spawn.py", table, "3"]
    verdicts.check_spawned_tutorial(doctor.run(command)[1], epochs=3)


@pytest.mark.slow
def test_the_published_slow_scripts(doctor, data):
    scripts = sorted((data.parent / "workloads" / "slow").glob("*.py"))
    if not scripts:
        pytest.skip("needs a folder of workloads beside the data")
    for script in scripts:
        lines = script.read_text(encoding="utf-8").splitlines()
        culprit = next(n for n, line in enumerate(lines, 1) if "# culprit" in line)
        slow, cured = (doctor.run([sys.executable, script, *flag])[1] for flag in ([], ["--cured"]))
        first = slow["findings"][0]
        assert (first["line"], first["severity"] != "info") == (culprit, True), script.name
        assert culprit not in [each["line"] for each in cured["findings"]], script.name


@pytest.mark.slow
def test_try_workers_finds_that_waiting_workers_may_outnumber_the_cores(doctor):
    command = [sys.executable, cases.SCRIPTS / "faulty" / "too_few_workers-latency.py"]
    _, saved = doctor.run(command, "--try-workers", env={"PYTHONPATH": str(cases.SCRIPTS)})
    assert verdicts.causes(saved) == ["too_few_workers"]
    assert saved["findings"][0]["num_workers"] >= 4
