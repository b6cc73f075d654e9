"""`with sprat.doctor():` and `%%doctor`. Each script runs in a Python of its own."""

import json
import os
import subprocess
import sys
import textwrap

import pytest

import sprat


def run(folder, text):
    (folder / "script.py").write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    environment = os.environ | {"LC_ALL": "C.UTF-8", "OMP_NUM_THREADS": "1", "IPYTHONDIR": "."}
    options = {"cwd": folder, "env": environment, "capture_output": True, "encoding": "utf-8"}
    result = subprocess.run([sys.executable, "script.py"], timeout=300, **options)
    assert result.returncode == 0, result.stderr
    return result


def test_blocks_find_their_lines_and_leave_the_process_as_it_was(tmp_path):
    script = """
        import os, sys, threading, time, sprat, torch
        class Rows:
            def __len__(self): return 40
            def __getitem__(self, row):
                return time.sleep(0.03) or torch.ones(1)
        def state():
            data = torch.utils.data
            owners = torch, torch.autograd, torch.optim.Optimizer, data.DataLoader
            owners += data.dataloader._BaseDataLoaderIter, data._utils.worker
            found = [[id(each) for each in vars(one).values() if callable(each)] for one in owners]
            return found, dict(os.environ), sys.path[:], sys.meta_path[:], sys.gettrace()
        if __name__ == "__main__":
            weight = torch.ones(1, requires_grad=True)
            loader = torch.utils.data.DataLoader(Rows(), num_workers=1, persistent_workers=True)
            before = state()
            with sprat.doctor(save="run.json", report="run.html") as first:
                for batch in loader:
                    (weight * batch).sum().backward()
            assert state() == before
            try:
                with sprat.doctor(lang="zh") as second:
                    for step in range(30):
                        weight.sum().backward()
                        time.sleep(0.03)
                    raise KeyError("mine")
            except KeyError:
                pass
            assert state() == before
            with sprat.doctor(quiet=True) as third:  # Its worker is the first block's.
                for batch in loader:
                    (weight * batch).sum().backward()
            for each in (first, second, third):
                print(each.findings[0]["line"], each.hot_lines[0]["line"])
    """
    result = run(tmp_path, script)
    assert result.stdout == "5 5\n24 24\n5 5\n"
    assert "script.py:5" in result.stderr and "一行代码占用了大量时间" in result.stderr
    recording = json.loads((tmp_path / "run.json").read_text(encoding="utf-8"))["recording"]
    assert (recording["mode"], recording["script"]["steps"]) == ("block", 40)
    assert min(recording["samples"]["processes"]) >= 1
    assert "time.sleep(0.03)" in (tmp_path / "run.html").read_text(encoding="utf-8")


def test_a_cell(tmp_path):
    script = """
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        for cell in (
            "import sprat, time\\ndef pause():\\n    time.sleep(0.3)",
            "%%doctor --save 'a run.json'\\nanswer = 42\\npause()\\ntime.sleep(0.3)",
            "%%doctor -q\\n%%time\\nanswer += 0",
            "%%doctor -q\\nanswer * 1000",
            "print('the answer is', answer)",
        ):
            shell.run_cell(cell, store_history=True).raise_error()
        shell.run_cell("%%doctor --fast\\nprint('ran')")
    """
    result = run(tmp_path, script)
    assert "sprat doctor:" in result.stdout and result.stdout.endswith("the answer is 42\n")
    assert "Wall time" in result.stdout and "42000" in result.stdout
    assert "unrecognized arguments: --fast" in result.stderr
    lines = json.loads((tmp_path / "a run.json").read_text(encoding="utf-8"))["hot_lines"][:2]
    assert {(each["file"], each["line"], each["code"]) for each in lines} == {
        ("In[1]", 3, "time.sleep(0.3)"),
        ("In[2]", 4, "time.sleep(0.3)"),
    }


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_and_an_inner_block_leave_the_report_to_the_outer(tmp_path):
    script = """
        import os, sys, time, sprat
        with sprat.doctor(quiet=True) as outer:
            with outer:
                pass
            if os.fork() == 0:
                sys.exit(0)
            print(os.wait()[1])
            time.sleep(0.5)
        print(8 in [each["line"] for each in outer.hot_lines])
    """
    result = run(tmp_path, script)
    assert result.stdout == "0\nTrue\n"
    assert "watching this process already" in result.stderr and "sprat doctor:" not in result.stderr


def test_mistakes_are_found_before_the_block_runs(tmp_path):
    with pytest.raises(ValueError, match="lang must be"):
        sprat.doctor(lang="fr")
    with pytest.raises(sprat.Error, match="missing"), sprat.doctor(save=tmp_path / "missing" / "a"):
        pytest.fail("the block ran")
    (tmp_path / "rows.csv").write_text("a,b\n")
    with pytest.raises(sprat.Error, match=r"rows\.csv"), sprat.doctor(report=tmp_path / "rows.csv"):
        pytest.fail("the block ran")
    with pytest.raises(sprat.Error, match="no diagnosis until"):
        sprat.doctor().save(tmp_path / "run.json")
