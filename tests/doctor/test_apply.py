"""--apply with sprat's package in the script's Python, and with none that it can use."""

import re
import subprocess
import sys
from pathlib import Path

import cases
import pytest
import verdicts

MODELS = cases.SCRIPTS / "apply_models.py"
CHINESE = re.compile("[一-鿿]")


@pytest.fixture(autouse=True)
def package(doctor, request):
    site = Path(request.config.getoption("--build")).resolve() / "site"
    doctor.environment |= {"PYTHONPATH": str(site), "OMP_NUM_THREADS": "1"}


def alone(doctor, command):
    options = {"cwd": doctor.folder, "env": doctor.environment, "text": True}
    return subprocess.run(command, capture_output=True, check=True, **options)


def applied(doctor, command):
    """The script prints numbers, which must be those that it prints alone."""
    result, saved = doctor.run(command, "--apply")
    ours, theirs = ([*map(float, each.stdout.split())] for each in (result, alone(doctor, command)))
    assert ours == pytest.approx(theirs, abs=1e-4)
    assert saved["recording"]["probe_fault"] == ""
    return result, saved


def line_of(mark):
    lines = MODELS.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"# {mark}"))


def outcomes(saved):
    keys = "model", "optimizer", "left_alone", "count", "steps"
    return [tuple(map(each.get, keys)) for each in saved["recording"]["script"]["accelerations"]]


def test_the_tutorial_runs_on_the_engine_with_the_same_losses(doctor, tutorial):
    result, saved = applied(doctor, [*tutorial, "5", "2"])
    script = saved["recording"]["script"]
    assert (script["package"], script["steps"], script["model"]["weights"]) == ("used", 120, 87)
    assert outcomes(saved) == [("Sequential", "SGD", "", 1, 118)]
    expected = {"workers": 0, "epochs": 5, "starts": 0, "batches": 120, "per_item": False}
    assert script["loaders"][0].items() >= expected.items()
    assert saved["recording"]["tree"]["workers_seen"] == 0
    assert sum(saved["seconds"].values()) == pytest.approx(saved["recording"]["seconds"], 0.01)
    assert saved["seconds"]["waiting"] > 0 and saved["seconds"]["trials"] > 0
    assert script["model"]["operations"] > 6 * 32 * (8 * 6 + 6 * 4 + 4)
    assert "--hidden 6,4" in " ".join(saved["sprat_train"])

    changes = [(each["kind"], each["changed"], each["line"]) for each in saved["applied"]]
    assert changes == [("loader", True, 16), ("model", True, 27)]
    assert "sprat's engine, which took 118 of the optimiser's steps." in result.stderr
    assert "It needed none of num_workers=2." in " ".join(result.stderr.split())
    assert not verdicts.WORKER_CAUSES & set(verdicts.causes(saved))
    assert not re.search("accelerate|sprat.torch.DataLoader|lacks", result.stderr)
    assert doctor.replay("run.json") == saved
    for each in doctor.replay("run.json", "--lang", "zh")["applied"]:
        assert CHINESE.search(each["title"]) and CHINESE.search(each["message"])


def test_gathering_changes_no_batch_no_draw_and_no_loader(doctor):
    command = [sys.executable, cases.SCRIPTS / "apply_loaders.py"]
    result, saved = doctor.run(command, "--apply")
    assert result.stdout == alone(doctor, command).stdout
    loaders = saved["recording"]["script"]["loaders"][:10]
    reasons = [*[""] * 6, "not_a_table", "collation", "own_iterator", "worker_init"]
    assert [each["gathering"]["left_alone"] for each in loaders] == reasons
    assert [each["gathering"]["epochs"] >= 3 for each in loaders] == [not each for each in reasons]
    assert all(each["tuning"]["trials"] == [] and each["starts"] == 0 for each in loaders[:6])
    assert result.stderr.count("Its batches were not gathered whole: ") == 4


def test_models_are_found_however_they_are_trained(doctor):
    expected = {
        "scheduler_before": [("scheduler_before", "Adam", "", 1, 4)],
        "scheduler_after": [("scheduler_after", "Adam", "", 1, 4)],
        "saved": [("saved", "Adam", "", 1, 4)],
        "next_optimizer": [("next_optimizer", name, "", 1, 4) for name in ("Adam", "SGD")],
        "two_models": [("two_models", "Adam", "", 1, 4), ("Linear", "Adam", "", 1, 4)],
        "wrapped": [("wrapped", "Adam", "", 1, 4)],
        "direct_wrapper": [("direct_wrapper", "Adam", "", 1, 4)],
        "hooked_later": [("hooked_later", "Adam", "", 1, 4)],
        "closure": [("closure", "Adam", "", 1, 0)],
        "folds": [("folds", "Adam", "", 4, 16)],
    }
    result, saved = applied(doctor, [sys.executable, MODELS, *expected])
    assert outcomes(saved) == [each for case in expected.values() for each in case]
    assert result.stderr.startswith("\nsprat doctor:")  # No scheduler has warned.


def test_what_is_left_alone_has_a_reason_and_a_line(doctor):
    expected = {
        "branching": ("unsupported", "branch", "may depend on the data"),
        "direct": ("direct_forward", "forward", "Call model(x)"),
        "keywords": ("keywords", "keywords", "keyword arguments"),
        "one_optimizer": ("several_models", "step", "(Linear, Linear)"),
        "single_steps": ("one_step", "step", "no second step came soon. The script made 3"),
        "tensors": ("no_module", "step", "no call of a module"),
        "threaded": ("threads", "step", "main thread"),
        "two_optimizers": ("shared", "call", "another optimiser"),
    }
    result, saved = applied(doctor, [sys.executable, MODELS, *expected])
    reported = zip(saved["recording"]["script"]["accelerations"], saved["applied"], strict=True)
    left = [(recorded["left_alone"], told) for recorded, told in reported if not told["changed"]]
    for (code, told), (reason, mark, words) in zip(left, expected.values(), strict=True):
        assert (code, Path(told["file"]), told["line"]) == (reason, MODELS, line_of(mark))
        assert words in told["message"]
    assert "\n    if x.sum() > 0:" in result.stderr


def test_a_script_without_an_optimizer_is_told_so(doctor):
    _, saved = applied(doctor, [sys.executable, MODELS, "by_hand"])
    (told,) = saved["applied"]
    assert (told["changed"], told["line"]) == (False, line_of("backward"))
    assert "makes no optimiser" in told["message"]


def test_the_report_claims_only_what_the_engine_did(doctor):
    expected = {
        "saved": "It ran on sprat's engine, which took 4 ",
        "hooked_later": "took 4 of the optimiser's steps, but only 2 of the model's passes",
        "autocast": "took 1 of the optimiser's steps, but only 0 of the model's passes",
        "closure": "PyTorch took all of the optimiser's steps",
        "two_steps": "no more were taken there",
    }
    _, saved = applied(doctor, [sys.executable, MODELS, *expected])
    for told, words in zip(saved["applied"], expected.values(), strict=True):
        assert words in told["message"]


def test_a_bias_that_follows_rounding_errors_is_owned_up_to(doctor):
    _, saved = applied(doctor, [sys.executable, MODELS, "normalised"])
    warned = ["A bias before BatchNorm" in each["message"] for each in saved["applied"]]
    assert warned == [True, False, False]


def test_other_dropout_masks_are_owned_up_to(doctor):
    _, saved = doctor.run([sys.executable, MODELS, "dropout"], "--apply")
    assert "masks there differ from PyTorch's" in saved["applied"][0]["message"]


def test_a_failure_of_the_package_changes_nothing(doctor):
    command = doctor.script(f"""
        import runpy, sys, sprat.torch
        def accelerate(model, optimizer, example):
            model._compiled_call_impl = optimizer.step = 0
            raise OSError("out of luck")
        sprat.torch.accelerate = accelerate
        sprat.torch.loader.gathering = None
        import torch
        print(*next(iter(torch.utils.data.DataLoader(torch.arange(3), 3))).tolist())
        sys.argv[1:] = ["scheduler_before"]
        runpy.run_path({str(MODELS)!r}, run_name="__main__")
    """)
    _, saved = applied(doctor, command)
    loader, model = saved["applied"]
    assert "sprat's loader failed on it" in loader["message"]
    assert model["message"] == "Left alone: sprat failed on it: OSError: out of luck."


def test_a_script_that_uses_the_engine_itself_keeps_it(doctor):
    command = doctor.script("""
        import torch, sprat.torch
        torch.manual_seed(0)
        model, x, loss = torch.nn.Linear(3, 1), torch.randn(8, 3), torch.nn.MSELoss()
        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        loader = torch.utils.data.DataLoader(torch.utils.data.TensorDataset(x, x[:, :1]), 4)
        print(*sprat.torch.fit(model, loader, loss, optimizer, epochs=3).losses)
        own = sprat.torch.accelerate(model, optimizer)
        for _ in range(5):
            model(x).sum().backward()
            optimizer.step()
        print(own.steps)
    """)
    _, saved = applied(doctor, command)
    script = saved["recording"]["script"]
    assert saved["applied"] == []
    assert (script["model"]["weights"], script["model"]["operations"]) == (4, 0)


def test_tracing_stops_when_it_does_not_pay(doctor):
    command = doctor.script("""
        import torch
        from _sprat_probe.measure import accelerating
        accelerating.FREE_SECONDS = accelerating.SAVED_BY_A_STEP = 0
        for _ in range(11):
            model = torch.nn.Linear(3, 1)
            optimizer = torch.optim.SGD(model.parameters(), 0.1)
            for _ in range(3):
                model(torch.ones(2, 3)).sum().backward()
                optimizer.step()
    """)
    _, saved = doctor.run(command, "--apply")
    assert outcomes(saved) == [("Linear", "SGD", "", 8, 8), ("", "SGD", "short_lived", 3, 0)]


@pytest.mark.parametrize(
    ("state", "files", "words"),
    [
        ("missing", {"sprat.py": "print('a file of the script')"}, "lacks sprat's package"),
        ("old", {"sprat/__init__.py": "", "sprat/torch/__init__.py": ""}, "old sprat package"),
        ("broken", {"sprat/__init__.py": "1 / 0", "sprat/torch/__init__.py": ""}, "ZeroDivision"),
    ],
)
def test_without_a_package_only_the_workers_are_set(doctor, tutorial, state, files, words):
    (doctor.folder / "site" / "sprat" / "torch").mkdir(parents=True)
    for name, text in files.items():
        doctor.script(text, f"site/{name}")
    result, saved = doctor.run([*tutorial, 1, 8], "--apply", env={"PYTHONPATH": "site"})
    assert len(result.stdout.splitlines()) == 24
    assert (saved["recording"]["script"]["package"], outcomes(saved)) == (state, [])
    (change,) = saved["applied"]
    assert change["message"].startswith("Changed num_workers=8 to num_workers=")
    (note,) = (each for each in saved["warnings"] if each["code"] == "no_package")
    assert words in note["message"]


@pytest.mark.slow
def test_torch_compile_keeps_its_model_and_its_graphs(doctor):
    command = doctor.script("""
        import torch
        from torch._dynamo.utils import counters
        torch.manual_seed(0)
        model = torch.compile(torch.nn.Linear(4, 1), backend="aot_eager", fullgraph=True)
        optimizer = torch.optim.Adam(model.parameters())
        step = torch.compile(lambda: optimizer.step(), backend="aot_eager")
        for batch in torch.utils.data.DataLoader(torch.utils.data.TensorDataset(torch.eye(4)), 1):
            loss = model(batch[0]).sum()
            loss.backward()
            step()
            print(loss.item(), counters["stats"]["unique_graphs"])
    """)
    _, saved = applied(doctor, command)
    # In some versions a compiled step does not reach the probe.
    assert outcomes(saved) in ([], [("", "Adam", "compiled", 1, 0)])
