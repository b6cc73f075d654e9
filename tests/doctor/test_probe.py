"""The probe, inside real Python processes. torch is slow to import, so each test checks much."""

import os
import re
import subprocess
import sys

import cases
import pytest
import verdicts

PROBE = cases.HERE.parents[1] / "src" / "doctor" / "probe"
TUNER = cases.HERE.parents[1] / "python" / "sprat" / "torch" / "loader" / "tuning"
# Interpreters besides this one, with or without torch.
PYTHONS = [
    sys.executable,
    *filter(None, os.environ.get("SPRAT_TEST_PYTHONS", "").split(os.pathsep)),
]
# A script that imports this gets trials of a tenth of the length.
SHORT_TRIALS = """
    import sys
    if "_sprat_probe" in sys.modules:
        from _sprat_probe.measure import trial
        run = trial.run
        trial.run = lambda *arguments: run(*arguments[:-1], arguments[-1] / 10)
"""


def require(python, *packages):
    """Skips unless the probe enters this Python. It finds the packages without importing them."""
    found = f"all(map(importlib.util.find_spec, {packages}))"
    code = f"import importlib.util, sys; sys.exit(sys.hexversion < 0x3080000 or not {found})"
    if python != sys.executable and subprocess.run([python, "-c", code]).returncode:
        pytest.skip("this Python is too old, or lacks a package")


@pytest.fixture
def short_trials(doctor):
    doctor.script(SHORT_TRIALS, "short_trials.py")


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("own", ["", "print('mine')", "import missing"])
def test_python_starts_as_it_would_have(doctor, python, own):
    (doctor.folder / "own").mkdir()
    if own:
        doctor.script(own, "own/sitecustomize.py")
    environment = {"PYTHONPATH": "own"}
    code = """
import sys
print(sys.path)
print(sorted(name for name in sys.modules if name[0] != "_" and name != "sitecustomize"))
"""
    options = {"cwd": doctor.folder, "capture_output": True, "text": True}
    alone = subprocess.run([python, "-c", code], env=doctor.environment | environment, **options)
    watched = doctor("-q", "--", python, "-c", code, env=environment)
    assert (watched.stdout, watched.stderr) == (alone.stdout, alone.stderr)


@pytest.mark.parametrize("python", PYTHONS)
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_reads_of_the_top_level_are_counted(doctor, python, method):
    require(python)
    cases.write_table(doctor.folder)
    doctor.script("""
        import multiprocessing, sys
        rows = open("table.csv").readlines()
        if __name__ == "__main__":
            multiprocessing.set_start_method(sys.argv[1])
            for _ in range(3):
                process = multiprocessing.Process(target=open, args=("script.py",))
                process.start()
                process.join()
        elif __name__ == "__mp_main__":
            print("again", flush=True)
    """)
    result, saved = doctor.run([python, "script.py", method])
    again = result.stdout.count("again")
    assert (again == 0) == (method == "fork")
    assert verdicts.causes(saved) == ["top_level_rerun"] * (again > 0)
    if again:
        assert f"table.csv (55 KiB) was read {again + 1} times" in saved["findings"][0]["evidence"]
        assert saved["findings"][0]["line"] == 2


@pytest.mark.parametrize("python", PYTHONS)
def test_a_probe_that_fails_leaves_the_script_running(doctor, python):
    require(python)
    doctor.script("answer = 42", "torch.py")  # It has none of what the probe expects.
    result, saved = doctor.run([python, "-c", "import torch; print(torch.answer)"])
    assert result.stdout == "42\n"
    assert result.stderr.startswith("\nsprat doctor:")
    assert verdicts.codes(saved)[0] == "probe_failed"
    assert saved["recording"]["probe_fault"].startswith("AttributeError")


def test_a_torch_outside_site_packages_is_not_taken_for_the_script(doctor):
    (doctor.folder / "torch").mkdir()
    doctor.script(
        "from _sprat_probe.core import source\ndef backward():\n    return source.caller()\n",
        "torch/__init__.py",
    )
    command = doctor.script("import torch\nprint(*torch.backward())\n", "torch_script.py")
    assert doctor("-q", "--", *command).stdout == f"{doctor.folder / 'torch_script.py'} 2\n"


def test_the_binary_holds_the_probe_and_the_packages_tuner(doctor):
    doctor("-q", "--", "sh", "-c", 'cp -R "${PYTHONPATH%%:*}" copy')

    def texts(folder, place=""):
        paths = folder.rglob("*.py")
        return {place + path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

    assert texts(doctor.folder / "copy") == texts(PROBE) | texts(TUNER, "_sprat_probe/tuning/")


def test_a_new_hook_is_one_module(doctor):
    doctor.script("def install(torch):\n    print('hooked', torch.__name__)\n", "added.py")
    doctor.script("import sys as _C, sys as version\n__version__ = _C.cuda = ''\n", "torch.py")
    # The other hooks need the real torch.
    swap = 'cd "${PYTHONPATH%%:*}/_sprat_probe/hooks" && rm [a-z]*.py && cp "$OLDPWD/added.py" .'
    command = ["sh", "-c", f'({swap}) && exec "$@"', "sh", sys.executable, "-c"]
    command.append("print('started'); import torch")
    result, saved = doctor.run(command)
    assert (result.stdout, saved["recording"]["probe_fault"]) == ("started\nhooked torch\n", "")


def test_the_tutorial_is_diagnosed_and_cured_without_changing_a_loss(doctor, tutorial, nvml):
    doctor.environment["OMP_NUM_THREADS"] = "1"  # More would only spin, on a busy machine.
    watched, saved = doctor.run([*tutorial, 3, 8], env=nvml | {"CUDA_VISIBLE_DEVICES": ""})
    script = saved["recording"]["script"]
    expected = {"workers": 8, "epochs": 3, "starts": 3, "batches": 72, "rows": 759}
    assert script["loaders"][0].items() >= expected.items()
    assert script["loaders"][0]["fetch"]["batches"] == script["steps"] == 72
    assert (script["model"]["weights"], script["model"]["device"]) == (87, "cpu")
    assert verdicts.finding(saved, "too_many_workers")["line"] == 16
    assert "worker_respawn" in verdicts.causes(saved)
    assert "Stand-in" in verdicts.finding(saved, "gpu_unused")["evidence"]
    assert " ".join(saved["sprat_train"]) == (
        "sprat train table.csv --plain --hidden 6,4 --activation sigmoid --optimizer sgd "
        "--lr 0.01 --batch-size 32 --epochs 3"
    )
    assert doctor.replay("run.json") == saved

    applied, saved = doctor.run([*tutorial, 3, 8], "--apply")
    assert applied.stdout == watched.stdout
    assert saved["recording"]["script"]["loaders"][0]["workers"] < 8
    assert "Changed num_workers=8 to num_workers=" in applied.stderr


def test_try_workers_measures_and_ends_before_training(doctor, short_trials):
    command = doctor.script("""
        import atexit, torch, short_trials
        from torch.utils.data import DataLoader
        atexit.register(print, "saved a model")
        print("set up")
        for batch in DataLoader(torch.zeros(256, 4), 32, num_workers=3):
            print("trained")
    """)
    result, saved = doctor.run(command, "--try-workers")
    assert result.stdout == "set up\n"
    trials = saved["recording"]["script"]["loaders"][0]["tuning"]["trials"]
    settings = {(trial["workers"], trial["persistent"]) for trial in trials}
    assert settings >= {(0, False), (1, True), (3, False)}
    row = r"^ +\d+ +(-|yes|no)( +[\d.]+ (µs|ms|s)){3} +(\d+\.\d +[\d.]+ [MG]iB|- +-)"
    assert len(re.findall(row, result.stderr, re.MULTILINE)) == len(trials)
    assert "left_behind" not in verdicts.codes(saved)


def test_apply_changes_no_batch(doctor, short_trials):
    command = doctor.script("""
        import random, time, torch, short_trials
        from torch.utils.data import DataLoader, IterableDataset, get_worker_info
        class Rows:
            shift = 0
            def __len__(self): return 8
            def __getitem__(self, row): return row + self.shift
        class Stream(IterableDataset):
            def __iter__(self): return iter(range(3))
        class Asks(Rows):
            def __getitem__(self, row): return (info := get_worker_info()) and info.id or 0
        class Draws(Rows):
            def __init__(self): self.random = random.Random(0)
            def __getitem__(self, row): return self.random.random()
        class Reads(Rows):
            def __init__(self): self.file = open(__file__)
        class Slow(Rows):
            def __len__(self): return 4
            def __getitem__(self, row): return time.sleep(0.03) or row + self.shift
        torch.manual_seed(0)
        slow = Slow()
        loaders = [
            DataLoader(Stream(), num_workers=2),
            DataLoader(Rows(), num_workers=2, worker_init_fn=id),
            DataLoader(Asks(), num_workers=2),
            DataLoader(Draws(), num_workers=2),
            DataLoader(Reads(), num_workers=2),
            DataLoader(Rows(), shuffle=True, num_workers=2, persistent_workers=True, timeout=99),
            DataLoader(slow, shuffle=True, num_workers=1),
        ]
        for slow.shift in (0, 0, 100):
            for loader in loaders:
                print([batch.item() for batch in loader])
        print([(a.item(), b.item()) for a, b in zip(loader, loader)])
    """)
    alone = subprocess.check_output(command, cwd=doctor.folder, text=True)
    result, saved = doctor.run(command, "--apply")
    assert result.stdout == alone
    loaders = saved["recording"]["script"]["loaders"]
    reasons = ["stream", "worker_init", "worker_info", "stateful", "open_file", "", ""]
    assert [loader["tuning"]["left_alone"] for loader in loaders] == reasons
    assert result.stderr.count("Left alone: ") == 5
    assert loaders[-1]["persistent"]
    assert loaders[-1]["starts"] == 3  # Again for the changed dataset, and for the second pass.


@pytest.mark.parametrize("python", PYTHONS)
def test_apply_sees_changes_past_the_first_4096_elements(doctor, short_trials, python):
    require(python, "numpy", "torch")
    doctor.script("""
        import sys
        sys.modules["sprat"] = None  # As where it is not installed.
        import time, numpy, torch, short_trials
        from torch.utils.data import DataLoader
        class Rows:
            def __init__(self):
                self.values = numpy.zeros(5000)
                self.keys = {}.keys()  # It cannot be pickled, but a fork can use it.
            def __len__(self): return 4
            def __getitem__(self, row): return time.sleep(0.03) or torch.tensor(self.values)
        class Counts(Rows):
            def __getitem__(self, row):
                self.values[-1] += 1
                return torch.tensor(self.values)
        rows = Rows()
        loaders = [
            DataLoader(rows, num_workers=1),
            DataLoader(Counts(), num_workers=2),
        ]
        for rows.values[-1] in (0, 0, 7):
            for loader in loaders:
                print([int(batch[0, -1]) for batch in loader])
    """)
    result, saved = doctor.run([python, "script.py"], "--apply")
    assert result.stdout.splitlines()[::2] == [str([value] * 4) for value in (0, 0, 7)]
    assert result.stdout.splitlines()[1::2] == ["[1, 1, 2, 2]"] * 3
    changed, counting = saved["recording"]["script"]["loaders"]
    assert (changed["persistent"], changed["starts"]) == (True, 2)
    assert counting["tuning"]["left_alone"] == "stateful"


def test_syncs_models_and_a_crash(doctor):
    command = doctor.script("""
        import sys, torch
        from torch import nn
        from _sprat_probe.measure import graph, syncs
        syncs.HOST = "elsewhere"  # So that the CPU stands in for a GPU.
        methods = dict(vars(torch.Tensor))
        model = nn.Conv2d(3, 4, 3, bias=False)
        for step in range(10):
            loss = model(torch.ones(2, 3, 7, 7)).sum()
            loss.backward()
            seen = loss.item(), f"{loss}"
            if step % 5 == 0:
                loss.tolist()
        assert dict(vars(torch.Tensor)) == methods

        x, y, mse = torch.ones(5, 4), torch.ones(5, 1), nn.functional.mse_loss
        a, b = nn.Linear(4, 4), nn.Linear(4, 1)
        for output in (a(x).tanh(), a(x).tanh() + x, a(x).tanh() * 2, a(x).tanh().relu(), a(x)):
            print(graph.plain_network(mse(b(output), y).grad_fn).get("widths"))
        class Broken(list):
            def __getitem__(self, row): raise KeyError(row)
        next(iter(torch.utils.data.DataLoader(Broken([1]))))
    """)
    result, saved = doctor.run(command, status=1)
    script = saved["recording"]["script"]
    calls = [(each["call"], each["place"]["line"]) for each in script["syncs"]]
    assert calls == [("item", 10), ("__format__", 10)]
    assert script["model"]["operations"] == 6 * (2 * 4 * 5 * 5 * 27 + 1) + 2 * 108
    assert result.stdout.splitlines() == ["[4, 4, 1]", *["None"] * 4]
    assert script["error"] == "KeyError"  # Its words could be the user's data.
    assert "_sprat_probe" not in result.stderr or sys.version_info < (3, 11)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_workers_are_followed_however_they_start(doctor, tutorial, method):
    _, saved = doctor.run([*tutorial, 1, 2, method])
    loader = saved["recording"]["script"]["loaders"][0]
    assert (loader["start_method"], loader["fetch"]["batches"]) == (method, 24)
    assert "top_level_rerun" in verdicts.causes(saved)
    result, saved = doctor.run([*tutorial, 1, 2, method], "--try-workers")
    trials = saved["recording"]["script"]["loaders"][0]["tuning"]["trials"]
    assert [trial["error"] for trial in trials] == [""] * max(len(trials), 3)
    assert result.stderr.startswith("\nsprat doctor:")


@pytest.mark.slow
def test_torch_compile_and_checkpointing_do_not_notice(doctor):
    command = doctor.script("""
        import torch
        from torch._dynamo.utils import counters
        from torch.utils.checkpoint import checkpoint
        model = torch.nn.Linear(4, 4)
        @torch.compile(backend="aot_eager")
        def step(batch):
            model(batch).sum().backward()
        for batch in torch.utils.data.DataLoader(torch.ones(40, 4), 4):
            step(batch)
            checkpoint(model, batch.requires_grad_(), use_reentrant=True).sum().backward()
        print(counters["stats"]["unique_graphs"])
    """)
    alone = subprocess.run(command, cwd=doctor.folder, capture_output=True, text=True)
    result, saved = doctor.run(command, "-q")
    assert (result.stdout, result.stderr) == (alone.stdout, alone.stderr)
    assert saved["recording"]["script"]["steps"] == 20


def test_apply_needs_no_fork(doctor):
    command = doctor.script("""
        import multiprocessing, numpy, torch
        from torch.utils.data import DataLoader, TensorDataset
        multiprocessing.get_all_start_methods = lambda: ["spawn"]
        if __name__ == "__main__":
            multiprocessing.set_start_method("spawn")
            array = numpy.zeros(64)
            rows = TensorDataset(torch.from_numpy(array))
            plain = DataLoader(rows, batch_size=4, num_workers=2)
            print(len(list(plain)), plain.num_workers)
            array += 1
            print(sum(DataLoader(rows, batch_size=64, collate_fn=lambda batch: batch[0][0])).item())
        if "plain" in globals():
            from _sprat_probe.measure.retuning import obstacle
            for __name__ in ("__main__", "__mp_main__"):  # The second is a spawned rank's.
                print(repr(obstacle(plain)))
    """)
    result, saved = doctor.run(command, "--apply")
    first, second = (each["tuning"] for each in saved["recording"]["script"]["loaders"])
    assert first["trials"][0]["error"] == ""
    assert result.stdout == f"16 {first['workers']}\n1.0\n'unguarded'\n''\n"
    assert (first["left_alone"], second["left_alone"]) == ("", "no_fork")
