"""The package and the doctor, on conda-forge's Python for Windows under Wine, without PyTorch."""

import json
import os
import shutil
import textwrap

import pytest


@pytest.fixture
def folder(root):
    folder = root / "build" / "windows-python"
    if not (folder / "python.exe").exists():
        pytest.skip("needs build/windows-python")
    return folder


def test_the_package_trains_saves_and_predicts(folder, windows, windows_build, program, hires):
    shutil.copy(hires, windows.folder / "租车.csv")
    script = """
        import pathlib, pickle, numpy, sprat
        X = numpy.random.default_rng(0).normal(size=(300, 4))
        y = numpy.where(X[:, 0] > 0, "高", "低")
        fitted = sprat.Classifier(members=2).fit(X, y)
        assert (pickle.loads(pickle.dumps(fitted)).predict(X) == y).mean() > 0.9
        for labels in (numpy.int32, numpy.int64):  # Here NumPy's own integer has 32 bits.
            found = sprat.Classifier(members=1).fit(X, (y == "高").astype(labels)).predict(X)
            assert (found == (y == "高")).mean() > 0.9
        assert sprat.read_csv("租车.csv")["temperature"][0] == numpy.float32(20.9)
        model = sprat.load("模型.sprat")
        model.save(pathlib.Path("模型.sprat"))
        print(*model.predict("租车.csv"))
        try:
            sprat.load("没有.sprat")
        except FileNotFoundError:
            print("missing")
    """
    (windows.folder / "script.py").write_text(textwrap.dedent(script), encoding="utf-8")
    windows("train", "租车.csv", "--members", 1, "--epochs", 2, "-o", "模型.sprat")
    python = program(["wine", folder / "python.exe", "-B"], windows.folder)
    variables = os.environ | {"PYTHONPATH": str(windows_build / "site")}
    printed = python("script.py", env=variables, input=b"").stdout.split()
    rows = windows("predict", "模型.sprat", "租车.csv").stdout.split()[1:]
    assert printed == [*(row.split(b",")[0] for row in rows), b"missing"]


@pytest.fixture
def watch(windows, folder):
    def watch(script, *arguments, env=None, **options):
        (windows.folder / "脚本.py").write_text(textwrap.dedent(script), encoding="utf-8")
        variables = os.environ | {"WINEPATH": f"{folder};{folder}/Library/bin"} | (env or {})
        command = ["--save", "run.json", "--", "python", "脚本.py", *arguments]
        result = windows("doctor", *command, env=variables, input=b"", **options)
        return result, json.loads((windows.folder / "run.json").read_bytes())["recording"]

    return watch


def test_arguments_arrive_as_they_were_given(watch):
    words = ["", "a b", 'say "hi"', "C:\\folder name\\", "%PATH%", "数据", "*"]
    result, _ = watch("import json, sys; print(json.dumps(sys.argv[1:]))", *words)
    assert json.loads(result.stdout) == words


def test_the_stack_is_read_from_outside(watch, windows):
    watch("""
        import time
        numbers = list(range(2_000_000))
        def 等待():
            time.sleep(0.05)
        for turn in range(30):
            found = -1 in numbers
            等待()
    """)
    hot = json.loads((windows.folder / "run.json").read_bytes())["hot_lines"]
    assert {(each["file"], each["line"], each["code"], each["call"]) for each in hot[:2]} == {
        ("脚本.py", 5, "time.sleep(0.05)", "time.sleep"),
        ("脚本.py", 7, "found = -1 in numbers", None),
    }


def test_the_probe_sees_the_top_level_run_again(watch, windows):
    (windows.folder / "表.csv").write_bytes(b"1\n" * 10_000)
    _, run = watch("""
        import multiprocessing, sys
        with open("表.csv") as file:
            rows = file.read()
        if __name__ == "__main__":
            from _sprat_probe.core import memory
            held = bytearray(b"x") * (64 << 20)
            assert 64 << 20 < memory.resident() < 256 << 20
            for _ in range(2):
                worker = multiprocessing.Process(target=len, args=("",))
                worker.start()
                worker.join()
    """)
    assert (run["probe_fault"], run["rerun"]["runs"]) == ("", 2)
    (file,) = run["rerun"]["files"]
    assert (file["name"], file["reads"], file["place"]["file"]) == ("表.csv", 2, "脚本.py")


def test_an_orphan_is_found_and_ended(watch):
    _, run = watch("""
        import subprocess, sys
        start = "import subprocess, sys; subprocess.Popen([sys.executable, '-c', sys.argv[1]])"
        subprocess.run([sys.executable, "-c", start, "import time; time.sleep(900)"])
    """)
    assert run["ending"]["left_behind"] == 1


def test_a_crash_is_named(watch):
    _, run = watch("import os; os._exit(0xC0000005 - 2**32)", status=5)  # Linux keeps one byte.
    assert (run["ending"]["kind"], run["ending"]["signal"]) == ("signal", "STATUS_ACCESS_VIOLATION")


def test_the_gpu_is_read_through_nvml_dll(watch, windows, windows_build):
    driver = shutil.copytree(windows_build / "tests" / "doctor" / "nvml", windows.folder / "驱动")
    _, run = watch("import time; time.sleep(2)", env={"SPRAT_LIBRARY_PATH": str(driver)})
    assert "Stand-in <1050 Ti>" in [card["name"] for card in run["machine"]["gpus"]]
    assert run["machine"]["gpu_measured"]
