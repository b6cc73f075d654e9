"""Stacks of real interpreters: which lines are charged, and not for how many seconds."""

import json
import subprocess
from pathlib import Path

import pytest
import verdicts
from test_probe import PYTHONS, require


@pytest.fixture(autouse=True)
def package(doctor, request):
    site = Path(request.config.getoption("--build")).resolve() / "site"
    doctor.environment |= {"PYTHONPATH": str(site), "OMP_NUM_THREADS": "1"}


def hot(saved):
    """By the comment that ends each line."""
    assert saved["recording"]["probe_fault"] == ""
    lines = [each for each in saved["hot_lines"] if "# " in each["code"]]
    return {each["code"].rpartition("# ")[2]: each for each in lines}


def phases(saved):
    return {name: each["phase"] for name, each in hot(saved).items()}


@pytest.mark.parametrize("python", PYTHONS)
def test_lines_are_charged_without_torch(doctor, python):
    require(python)
    long_function = "".join(f"    x = {number}\n" for number in range(300))
    text = f"""\ufeffimport json, time
PASSWORD = "hunter2"
def 等待𠀀():
{long_function}
    time.sleep(0.02 * ("hunter2" == PASSWORD))  # sleeps
def produce(rows):
    while True:
        yield json.dumps(rows, indent=1)  # encodes
numbers = list(range(2_000_000))
texts = produce([PASSWORD] * 100_000)
for turn in range(15):
    found = -1 in numbers  # holds the lock
    quick = len(numbers)  # follows
    等待𠀀()
    next(texts)
"""
    (doctor.folder / "训练 é.py").write_bytes(text.replace("\n", "\r\n").encode())
    _, saved = doctor.run([python, "训练 é.py"])
    lines = hot(saved)
    lines["sleeps"] = lines.pop("…")  # Its line speaks of a password, so its comment is hidden.
    # A stray sample may fall on the next line, but the time of the native call must not.
    assert lines.pop("follows", {"share": 0})["share"] < lines["holds the lock"]["share"] / 2
    places = {name: (each["file"], each["line"]) for name, each in lines.items()}
    numbers = {"sleeps": 305, "encodes": 308, "holds the lock": 312}
    assert places == {name: ("训练 é.py", number) for name, number in numbers.items()}
    assert lines["encodes"]["call"] == "json.dumps"
    is_old = subprocess.call([python, "-c", "import sys; sys.exit(sys.hexversion < 0x30B0000)"])
    assert lines["sleeps"]["call"] == (None if is_old else "time.sleep")
    shares = [each["share"] for each in saved["hot_lines"]]
    assert shares == sorted(shares, reverse=True) and 0.9 < sum(shares) < 1.0001
    assert "等待𠀀" in [frame["function"] for frame in saved["recording"]["profile"]["frames"]]
    assert "hunter2" not in json.dumps(saved)
    assert doctor.replay("run.json") == saved


@pytest.mark.parametrize("python", PYTHONS)
def test_a_wait_for_a_thread_goes_to_its_line(doctor, python):
    require(python)
    doctor.script("""
        import concurrent.futures, hashlib
        def produce(_):
            return hashlib.pbkdf2_hmac("sha256", b"", b"", 200_000)  # produces
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            made = list(pool.map(produce, range(20)))  # waits
    """)
    assert next(iter(hot(doctor.run([python, "script.py"])[1]))) == "produces"


def test_a_script_that_is_killed_keeps_its_lines(doctor):
    command = doctor.script("""
        import os, time
        time.sleep(0.5)  # sleeps
        os.kill(os.getpid(), 9)
    """)
    assert list(hot(doctor.run(command, status=137)[1])) == ["sleeps"]


def test_learning_is_told_from_loading_and_the_rest(doctor):
    command = doctor.script("""
        import sys, threading, time, torch
        import torch._dynamo  # Or the first optimiser would, within the loop.
        from torch import nn
        class Slow(nn.Linear):
            def forward(self, inputs):
                time.sleep(0.004)  # waits in forward
                return super().forward(inputs)
        class Rows:
            def __len__(self): return 60
            def __getitem__(self, row):
                return time.sleep(0.004) or torch.ones(256, 512)  # fetches
        def train():
            model, frozen = Slow(512, 512), nn.Linear(512, 512).requires_grad_(False)
            weight = torch.ones(512, 512, requires_grad=True)
            optimizer = torch.optim.Adam([weight, *model.parameters()])
            for batch in torch.utils.data.DataLoader(Rows()):
                features = frozen(batch)  # frozen
                product = model(features) @ weight  # by hand
                unused = batch @ weight  # unused
                product.sum().backward()  # backward
                optimizer.step()  # update
            print(sys.gettrace())
        for target in (lambda: torch.ones(1, requires_grad=True).exp().backward(), train):
            thread = threading.Thread(target=target)
            thread.start()
            thread.join()
    """)
    result, saved = doctor.run(command)
    assert phases(saved) == {
        **dict.fromkeys(["frozen", "by hand", "backward", "update"], "learning"),
        **dict.fromkeys(["waits in forward", "unused"], "other"),
        "fetches": "loading",
    }
    assert result.stdout == "None\n"


def test_tracing_yields_to_a_debugger_and_keeps_no_tensor(doctor):
    command = doctor.script("""
        import sys, time, weakref, torch
        weight = torch.ones(1, requires_grad=True)
        def train(tracer):
            sys.settrace(tracer)
            for step in range(5):
                batch = torch.ones(1)
                alive = weakref.ref(batch)
                (weight * batch).sum().backward()
                del batch
                print(alive() is None, tracer is None or sys.gettrace() is tracer)
        model = torch.nn.Linear(1, 1)
        model(weight).backward()
        model(weight)
        kept = weakref.ref(model)
        del model
        print(kept() is None, True)
        train(None)
        train(lambda *_: None)
        time.sleep(0.5)
    """)
    result, saved = doctor.run(command)
    assert result.stdout == "True True\n" * 11
    assert saved["recording"]["profile"]["traced"]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_workers_line_comes_before_advice_about_workers(doctor, method):
    command = doctor.script("""
        import sys, time, torch
        class Rows:
            def __len__(self): return 600
            def __getitem__(self, row):
                time.sleep(0.02)  # fetches
                return torch.ones(1)
        if __name__ == "__main__":
            weight = torch.ones(1, requires_grad=True)
            options = {"num_workers": 1, "multiprocessing_context": sys.argv[1]}
            for step, batch in zip(range(100), torch.utils.data.DataLoader(Rows(), 2, **options)):
                (weight * batch).sum().backward()
    """)
    _, saved = doctor.run([*command, method])
    assert (hot(saved)["fetches"]["phase"], hot(saved)["fetches"]["call"]) == (
        "loading",
        "time.sleep",
    )
    assert verdicts.causes(saved)[:2] == ["slow_line", "too_few_workers"]
    assert saved["findings"][0]["line"] == 5


def test_settings_are_traced_to_their_lines(doctor):
    command = doctor.script("""
        import torch, tracemalloc; '''The model is float64.'''
        KIND = torch.float64
        if KIND is None:
            torch.autograd.set_detect_anomaly(False)
        torch.autograd.set_detect_anomaly(True)
        model = torch.nn.Linear(4, 4).to(KIND)
        torch.set_num_threads(1)
        tracemalloc.start()
        for step in range(4):
            model(torch.ones(4, dtype=KIND)).sum().backward()
        compiled = torch.compile(lambda: model.to(KIND).weight + 1, backend="eager", fullgraph=True)
        compiled()
    """)
    settings = doctor.run(command)[1]["recording"]["script"]["settings"]
    lines = {each["name"]: each["place"]["line"] for each in settings if each["place"]["line"]}
    assert lines == {"anomaly": 5, "float64": 2, "threads": 7, "python_profiler": 8}


@pytest.mark.parametrize(
    ("loop", "found"),
    [
        (
            "state = first(state)\n    second(state).sum().backward(retain_graph=True)",
            {"carried_graph": 8},
        ),
        ("second(shared).sum().backward(retain_graph=True)", {}),
        ("state = first(state).detach()\n    second(state).sum().backward()", {}),
        (
            "made = idle(state)\n    idle.zero_grad()\n    second(made).sum().backward()",
            {"unused_gradients": 8},
        ),
        ("second(idle(state)).sum().backward(inputs=[second.weight])", {}),
        (
            "second(idle(state)).sum().backward()\n    idle.weight.data += 1; idle.bias.data += 1",
            {},
        ),
        ("second(pool.submit(first, state).result()).sum().backward()", {}),
    ],
    ids=[
        "carried",
        "one shared part",
        "detached",
        "idle",
        "not among the inputs",
        "by hand",
        "threads",
    ],
)
def test_parts_of_a_graph_that_need_no_gradient(doctor, loop, found):
    lines = [
        "import concurrent.futures, torch",
        "first, second, idle = (torch.nn.Linear(4, 4) for _ in range(3))",
        "optimizers = [torch.optim.SGD(each.parameters(), lr=0.1) for each in (first, second)]",
        "state = torch.ones(4)",
        "shared = first(state)",
        "pool = concurrent.futures.ThreadPoolExecutor(1)",
        "for step in range(12):",
        f"    {loop}",
        "    second.weight.data += 1",
    ]
    _, saved = doctor.run(doctor.script("\n".join(lines)))
    assert saved["recording"]["probe_fault"] == ""
    settings = saved["recording"]["script"]["settings"]
    assert {
        each["name"]: each["place"]["line"] for each in settings if each["place"]["line"]
    } == found


def test_a_table_that_is_read_by_lines_is_not_searched_for_settings(doctor):
    (doctor.folder / "notes.txt").write_text("patient 7, bs = 182\n")
    command = doctor.script("""
        import linecache, torch
        torch.full((len(linecache.getline("notes.txt", 1)),), 1.0).requires_grad_().sum().backward()
    """)
    _, saved = doctor.run(command)
    assert saved["recording"]["script"]["settings"] and "patient" not in json.dumps(saved)


def test_the_suggested_command_shuffles_if_the_loader_does(doctor):
    command = doctor.script("""
        import torch
        from torch.utils.data import *
        rows = TensorDataset(torch.ones(8, 2))
        random = BatchSampler(RandomSampler(rows), 4, False)
        plain = BatchSampler(SequentialSampler(rows), 4, False)
        model = torch.nn.Linear(2, 1)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        for loader in (
            DataLoader(rows, batch_sampler=random),
            DataLoader(rows, batch_sampler=plain),
            DataLoader(rows, None, sampler=plain),
            DataLoader(rows, batch_sampler=[[3, 1, 2, 0]]),
            DataLoader(rows, 4, sampler=DistributedSampler(rows, 2, 0, shuffle=False)),
        ):
            for (batch,) in loader:
                torch.nn.functional.mse_loss(model(batch), batch[:, :1]).backward()
    """)
    _, saved = doctor.run(command)
    loaders = saved["recording"]["script"]["loaders"]
    assert [each["shuffled"] for each in loaders] == [True, False, False, True, False]
    assert "--epochs" in saved["sprat_train"] and "--no-shuffle" not in saved["sprat_train"]


def test_sprats_loader_is_timed_under_accelerate(doctor):
    command = doctor.script("""
        import time, torch, sprat.torch
        from accelerate import Accelerator
        class Rows:
            def __len__(self): return 64
            def __getitem__(self, row):
                return time.sleep(0.02) or torch.ones(4)  # fetches
        accelerator = Accelerator(cpu=True)
        table = sprat.torch.DataLoader(torch.utils.data.TensorDataset(torch.ones(8, 4)), 4)
        slow = sprat.torch.DataLoader(Rows(), 4)
        model, slow = accelerator.prepare(torch.nn.Linear(4, 1), slow)
        for epoch in range(2):
            for batch in slow:
                accelerator.backward(model(batch).sum())
            list(table)
    """)
    _, saved = doctor.run(command)
    loaders = saved["recording"]["script"]["loaders"]
    counts = [(each["self_tuning"], each["epochs"], each["batches"]) for each in loaders]
    assert counts == [(True, 2, 32), (True, 2, 4)]
    assert saved["seconds"]["waiting"] > 0.1  # No count of workers makes 128 rows sooner.
    assert phases(saved)["fetches"] == "loading"
    assert not verdicts.WORKER_CAUSES & set(verdicts.causes(saved))


def test_lightning(doctor):
    command = doctor.script("""
        import time, lightning, torch
        class Model(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(512, 512)
            def training_step(self, batch, _):
                time.sleep(0.05)  # waits
                return self.layer(batch).sum()  # forward
            def validation_step(self, batch, _):
                self.layer(batch)  # validates
            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), lr=0.1)
        loader = torch.utils.data.DataLoader(torch.ones(10, 1024, 512))
        quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
        lightning.Trainer(max_epochs=4, accelerator="cpu", **quiet).fit(Model(), loader, loader)
    """)
    _, saved = doctor.run(command)
    assert phases(saved) == {"waits": "other", "forward": "learning", "validates": "other"}
    assert (saved["findings"][0]["line"], saved["recording"]["script"]["steps"]) == (7, 40)


def test_lightnings_validation_is_named_at_its_setting(doctor):
    command = doctor.script("""
        import lightning, torch
        class Model(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(512, 512)
            def training_step(self, batch, _):
                return self.layer(batch).sum()
            def validation_step(self, batch, _):
                self.layer(batch)
            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), lr=0.1)
        quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
        trainer = lightning.Trainer(max_epochs=1, accelerator="cpu", val_check_interval=1, **quiet)
        few, many = torch.ones(40, 1, 512), torch.ones(1, 16_000, 512)
        trainer.fit(Model(), *(torch.utils.data.DataLoader(each, None) for each in (few, many)))
    """)
    first = doctor.run(command)[1]["findings"][0]
    assert (first["cause"], first["line"]) == ("frequent_validation", 13)


@pytest.mark.parametrize("backend", ["jax", "torch"])
def test_keras(doctor, backend):
    command = doctor.script("""
        import time, keras, numpy
        class Waits(keras.callbacks.Callback):
            def on_train_batch_end(self, batch, logs=None):
                time.sleep(0.05)  # waits
        model = keras.Sequential([keras.layers.Dense(512), keras.layers.Dense(512)])
        model.compile("sgd", "mse")
        rows = numpy.zeros((5120, 512), "float32")
        model.fit(rows, rows, 512, 4, callbacks=[Waits()], verbose=0)  # fits
    """)
    _, saved = doctor.run(command, env={"KERAS_BACKEND": backend, "KERAS_HOME": "."})
    assert phases(saved) == {"waits": "other", "fits": "learning"}
    assert (saved["findings"][0]["line"], saved["recording"]["script"]["steps"]) == (4, 40)
    assert "outside_only" not in verdicts.codes(saved)
