"""Devices from the command line: PoCL for OpenCL, and tests/gpu's stand-in for CUDA."""

import os
import subprocess
from pathlib import Path

import pytest

TUTORIAL = ["--plain", "--hidden", "6,4", "--activation", "sigmoid", "--optimizer", "sgd"]
LONG_JOB = ["--plain", "--hidden", "1024,1024", "--epochs", "900", "--threads", "1"]


@pytest.fixture(scope="session")
def build(request):
    return Path(request.config.getoption("--build")).resolve()


@pytest.fixture
def cuda(build, tmp_path):
    """Gives the environment in which the stand-in is the only CUDA driver."""
    folder = build / "tests" / "gpu" / "stand_in"
    if not (folder / "libcuda.so.1").exists():
        pytest.skip("the stand-in needs CUDA's headers")

    def environment(**settings):
        own = {f"STAND_IN_{name.upper()}": str(value) for name, value in settings.items()}
        return os.environ | own | {"SPRAT_LIBRARY_PATH": str(folder), "SPRAT_CACHE_DIR": tmp_path}

    return environment


@pytest.fixture
def no_opencl(tmp_path):
    (tmp_path / "vendors").mkdir()
    return {"OCL_ICD_VENDORS": str(tmp_path / "vendors")}


def by_id(sprat, **options):
    return {device["id"]: device for device in sprat.json("devices", **options)["devices"]}


def device_line(result):
    return next(line for line in result.stderr.splitlines() if line.startswith("device"))


def long_jobs_device(sprat, table, env):
    """Starts a job of many seconds, and ends it once it has chosen."""
    command = [sprat.program, "train", table, *LONG_JOB]
    with subprocess.Popen(command, cwd=sprat.folder, env=env, stderr=subprocess.PIPE) as job:
        line = next(line for line in job.stderr if line.startswith(b"device"))
        job.kill()
    return line.decode().removeprefix("device").strip()


def probabilities(sprat, *arguments, **options):
    return [row[1] for row in sprat.json("predict", *arguments, **options)["probabilities"]]


def test_devices_describes_each_one(sprat, cuda):
    devices = by_id(sprat, env=cuda())
    assert devices["cpu"]["usable"]
    assert devices["opencl:0"]["usable"]
    assert devices["cuda:0"] == {
        "id": "cuda:0",
        "name": "Stand-in GTX 1050 Ti",
        "gpu": True,
        "memory": 4 << 30,
        "driver": "CUDA 13.0, NVRTC 12.0",
        "capability": "compute 6.1",
        "usable": True,
        "reason": "",
    }
    assert "4.0 GiB, compute 6.1, CUDA 13.0" in sprat("devices", env=cuda()).stdout


@pytest.mark.parametrize(
    ("settings", "entry", "reason"),
    [
        ({"nvrtc": 13}, "cuda:0", "NVRTC 13.0 is too new for a card of compute 6.1. Run `pip"),
        ({"fail": "nvrtcVersion:1"}, "cuda:0", "NVRTC is not installed."),
        ({"fail": "cuDeviceGetAttribute:999"}, "cuda:0", "the device was lost"),
        ({"fail": "cuInit:100"}, "cuda", "NVIDIA's driver finds no card."),
        ({"fail": "cuInit:34"}, "cuda", "NVIDIA's driver is not installed."),
        ({"fail": "cuInit:803"}, "cuda", "NVIDIA's library and kernel module differ"),
    ],
)
def test_an_unusable_device_says_why(sprat, cuda, numbers, settings, entry, reason):
    device = by_id(sprat, env=cuda(**settings))[entry]
    assert not device["usable"]
    assert device["reason"].startswith(reason)
    assert reason in sprat("devices", env=cuda(**settings)).stdout
    assert reason in sprat.error("train", numbers, "--device", "cuda", env=cuda(**settings))


def test_a_missing_device_is_an_error_before_the_table_is_read(sprat, cuda, no_opencl):
    def error(device, env):
        return sprat.error("train", "gone.csv", "--device", device, env=env)

    assert "--device cuda:1: there is only 1 such device" in error("cuda:1", cuda())
    assert "no OpenCL driver offers a device" in error("opencl", cuda() | no_opencl)
    assert "there is no usable GPU" in error("gpu", cuda(fail="cuInit:100") | no_opencl)
    for name in ["gpu:0", "cuda:", "cuda:-1", "opencl:1x", "cuda:99999999999999999999999"]:
        assert "--device must be" in sprat.error("train", "gone.csv", "--device", name, status=2)


@pytest.mark.parametrize("device", ["opencl", "cuda"])
def test_the_tutorial_takes_one_upload_of_its_table_and_few_launches(sprat, cuda, numbers, device):
    def train(epochs, device):
        flags = [*TUTORIAL, "--epochs", epochs, "--device", device]
        return sprat.json("train", numbers, *flags, env=cuda())

    short, long, on_cpu = train(8, device), train(800, device), train(800, "cpu")
    assert long["steps"] == 2400
    assert long["device"].startswith(device + ":")
    assert long["final_loss"] == pytest.approx(on_cpu["final_loss"], abs=1e-5)
    assert long["counters"]["launches"] <= 10
    assert long["counters"]["table_uploads"] == 1
    for key in ["uploads", "downloads", "waits"]:
        assert long["counters"][key] == short["counters"][key]
    assert on_cpu["counters"] is None


def test_the_default_recipe_and_its_models_move_between_devices(sprat, cuda, hires):
    reports = {}
    for device in ["cpu", "opencl", "cuda"]:
        flags = ["--epochs", 2, "--members", 2, "--device", device, "-o", device]
        reports[device] = sprat.json("train", hires, *flags, env=cuda())
    expected = probabilities(sprat, "cpu", hires)
    for device in ["opencl", "cuda"]:
        assert reports[device]["counters"]["table_uploads"] == 1
        assert probabilities(sprat, device, hires) == pytest.approx(expected, abs=1e-3)
        on_device = probabilities(sprat, "cpu", hires, "--device", device, env=cuda())
        assert on_device == pytest.approx(expected, abs=1e-5)


def test_a_card_with_little_memory_streams_to_the_same_model(sprat, cuda, numbers, tmp_path):
    header, *rows = numbers.read_text().splitlines(keepends=True)
    (tmp_path / "large.csv").write_text(header + "".join(rows * 600))
    flags = ["--plain", "--hidden", "64,32", "--batch-size", 128, "--epochs", 1, "--device", "cuda"]
    sprat("train", "large.csv", *flags, "-o", "whole", env=cuda())
    report = sprat.json("train", "large.csv", *flags, "-o", "streamed", env=cuda(memory=1_000_000))
    assert report["counters"]["table_uploads"] > 2
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "streamed").read_bytes()
    error = sprat.error("train", "large.csv", *flags, env=cuda(memory=20_000))
    assert "cuda:0: the networks would need" in error


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("cuDevicePrimaryCtxRetain:2", "is out of memory (cuDevicePrimaryCtxRetain gave CUDA_"),
        ("cuStreamCreate:2:2", "is out of memory"),
        ("cuMemAlloc_v2:2:5", "is out of memory (cuMemAlloc gave CUDA_ERROR_OUT_OF_MEMORY)"),
        ("nvrtcCompileProgram:6", "did not compile: NVRTC gave error 6"),
        ("cuModuleLoadData:209", "the driver failed (cuModuleLoadData gave error 209)"),
        ("cuModuleGetFunction:500", "the driver failed"),
        ("cuMemcpyHtoDAsync_v2:719:2", "the device was lost"),
        ("cuLaunchKernel:701:3", "the driver failed (cuLaunchKernel"),
        ("cuGraphInstantiateWithFlags:2", "is out of memory"),
        ("cuGraphLaunch:719", "the device was lost"),
        ("cuEventRecord:719:3", "the device was lost"),
        ("cuEventSynchronize:702:6", "lost (cuEventSynchronize gave CUDA_ERROR_LAUNCH_TIMEOUT)"),
        ("cuMemcpyDtoHAsync_v2:214", "the device was lost"),
    ],
)
def test_a_failing_driver_is_a_clear_error(sprat, cuda, numbers, tmp_path, failure, message):
    sprat("train", numbers, "--plain", "--epochs", 1, "--device", "cpu")
    old = (tmp_path / "model.sprat").read_bytes()
    env = cuda(fail=failure, kernels="instant")
    error = sprat.error("train", numbers, "--plain", "--device", "cuda", env=env)
    assert error.startswith("error: cuda:0: ")
    assert message in error
    assert (tmp_path / "model.sprat").read_bytes() == old


def test_auto_leaves_short_jobs_on_the_cpu_and_loads_no_driver(sprat, cuda, numbers, hires):
    env = cuda() | {"LD_DEBUG": "files"}
    tiny = sprat("train", numbers, *TUTORIAL, env=env)
    assert device_line(tiny).endswith(": 69 weights are too few to keep a GPU busy")
    short = sprat("train", hires, "--epochs", 1, env=env)
    assert "over by the time a GPU has started" in device_line(short)
    for library in ["libcuda", "libOpenCL"]:
        assert library in sprat("devices", env=env).stderr
        assert library not in tiny.stderr + short.stderr


@pytest.mark.parametrize(
    ("settings", "start", "end"),
    [
        ({"kernels": "instant"}, "cuda:0 (Stand-in GTX 1050 Ti): a step takes", "on the CPU"),
        ({"kernels": "slow"}, "cpu (", "on cuda:0"),
        ({"memory": 1000}, "cpu (", "but it can spare 900 B"),
    ],
)
def test_auto_races_the_devices_on_a_long_job(sprat, cuda, numbers, settings, start, end):
    line = long_jobs_device(sprat, numbers, env=cuda(**settings))
    assert line.startswith(start)
    assert line.endswith(end)


@pytest.mark.may_skip
def test_auto_never_takes_a_cpu_for_a_gpu(sprat, cuda, numbers):
    env = cuda(fail="cuInit:100")
    if any(device["gpu"] for device in by_id(sprat, env=env).values()):
        pytest.skip("this machine has a real GPU")
    assert "there is no usable GPU" in long_jobs_device(sprat, numbers, env=env)
    assert "opencl:0: it is a CPU" in sprat.error("train", numbers, "--device", "gpu", env=env)
