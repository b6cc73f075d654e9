"""Any command, seen from outside and left as it was."""

import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import verdicts

COUNTS_SIGNALS = """
    import signal, sys
    signal.pthread_sigmask(signal.SIG_BLOCK, [{0}])
    print("ready", flush=True)
    signal.sigwait([{0}])
    sys.exit(42 if signal.sigtimedwait([{0}], 0.5) else 41)
"""


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_streams_arguments_and_status_pass_through(doctor):
    command = ["sh", "-c", 'cat; printf "%s|" "$@"; echo oops >&2; exit 7', "sh"]
    result, saved = doctor.run([*command, "--json", "", "[a,b]", "--"], input="in\0put", status=7)
    assert result.stdout == "in\0put--json||[a,b]|--|"
    assert result.stderr.startswith("oops\n\nsprat doctor: failed with status 7")
    assert saved["findings"] == []
    assert verdicts.codes(saved)[0] == "outside_only"
    assert list(doctor.temporary.iterdir()) == []


def test_the_command_inherits_the_same_signals_and_descriptors(doctor):
    def unusual():
        for number in (signal.SIGINT, signal.SIGHUP, signal.SIGCHLD):
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])

    for command in (["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]):
        alone = subprocess.check_output(command, preexec_fn=unusual, text=True)
        assert doctor("--", *command, preexec_fn=unusual).stdout == alone


def test_a_crash_gives_a_report(doctor):
    result, saved = doctor.run(["sh", "-c", "ulimit -c 0; kill -SEGV $$"], status=139)
    assert "ended by SIGSEGV" in result.stderr
    assert saved["findings"] == []


@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1])
def test_a_signal_arrives_exactly_once(doctor, send, number):
    process = doctor.start("--", *doctor.script(COUNTS_SIGNALS.format(int(number))))
    assert process.stdout.readline() == "ready\n"
    send(process.pid, number)
    assert "sprat doctor:" in process.communicate(timeout=60)[1]
    assert process.returncode == 41


def test_the_command_has_the_terminal_and_ctrl_c_gives_a_report(doctor):
    keyboard, terminal = pty.openpty()
    command = ["sh", "-c", 'read line < /dev/tty; echo "$line"; exec sleep 100']

    def take_terminal():
        os.close(os.open(os.ttyname(terminal), os.O_RDWR))
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = doctor.start("--", *command, stdin=terminal, preexec_fn=take_terminal)
    os.write(keyboard, b"typed\n")
    assert process.stdout.readline() == "typed\n"
    os.write(keyboard, b"\x03")
    assert "ended by SIGINT" in process.communicate(timeout=60)[1]
    assert process.returncode == 130


def test_no_process_is_left_behind(doctor):
    stubborn = "setsid sh -c 'trap \"\" TERM; echo $$; exec sleep 100' &"
    result, saved = doctor.run(["sh", "-c", stubborn])
    assert not is_running(int(result.stdout))
    assert "left_behind" in verdicts.codes(saved)


def test_a_shells_own_helper_is_not_taken_for_the_commands(doctor):
    line = 'exec 2> >(cat); exec "$0" doctor -- true'
    output = subprocess.check_output(["bash", "-c", line, doctor.sprat.program], text=True)
    assert "sprat doctor:" in output


def test_killing_the_doctor_kills_the_command(doctor):
    process = doctor.start("--", "sh", "-c", "echo $$; exec sleep 100")
    pid = int(process.stdout.readline())
    process.kill()
    process.communicate(timeout=60)  # The pipes close only when all that hold them have ended.
    while is_running(pid):
        time.sleep(0.01)


def test_the_time_limit_ends_the_whole_command(doctor):
    result, saved = doctor.run(["sh", "-c", "sleep 100 & echo $!; wait"], "--time-limit", "1s")
    assert saved["recording"]["ending"]["kind"] == "time_limit"
    assert not is_running(int(result.stdout))


def test_short_lived_childrens_cpu_counts_and_shared_pages_count_once(doctor):
    command = doctor.script("""
        import os, time
        held = b"x" * (100 << 20)
        def fork(work):
            if os.fork() == 0:
                work()
                os._exit(0)
        for _ in range(40):
            fork(lambda: any(time.process_time() > 0.01 for _ in iter(int, 1)))
            os.wait()
        for _ in range(4):
            fork(lambda: time.sleep(1.5))
        for _ in range(4):
            os.wait()
        print(sum(os.times()[:4]))
    """)
    result, saved = doctor.run(command)
    samples = saved["recording"]["samples"]
    spans = zip(samples["cpu"], [0, *samples["time"]], samples["time"], strict=False)
    used = sum(cores * (end - start) for cores, start, end in spans)
    assert used == pytest.approx(float(result.stdout), rel=0.25)
    assert max(samples["processes"]) == 5
    assert 100 << 20 < max(samples["memory"]) < 250 << 20


@pytest.fixture
def sleeper():
    with subprocess.Popen(["sleep", "100"]) as process:
        yield process
        process.kill()


def test_a_running_process_is_watched_and_left_running(doctor, sleeper):
    saved = json.loads(doctor("--pid", sleeper.pid, "--time-limit", "300ms", "--json").stdout)
    assert sleeper.poll() is None
    assert saved["recording"]["command"] == ["sleep", "100"]
    assert saved["recording"]["ending"]["kind"] == "detached"
    assert saved["findings"] == []


def test_watching_ends_with_the_process(doctor):
    with subprocess.Popen(["sleep", "1"]) as process:
        assert "until it ended" in doctor("--pid", process.pid).stderr


def test_json_keeps_standard_output_to_itself(doctor):
    result = doctor("--json", "--quiet", "--", "echo", "hello")
    assert json.loads(result.stdout)["findings"] == []
    assert result.stderr == "hello\n"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ([], 2, "nothing to explain"),
        (["python", "train.py"], 2, "sprat doctor"),
        (["--pid", "1", "--", "true"], 2, "only one of"),
        (["--pid", "0"], 2, "--pid"),
        (["--pid", "1073741824"], 1, "no such process"),
        (["--apply", "--replay", "x"], 2, "need a command"),
        (["--lang", "fr", "--", "true"], 2, "--lang"),
        (["--", "no-such-program"], 1, "no-such-program: no such command"),
        (["--save", "missing/run.json", "--", "echo", "ran"], 1, "cannot write"),
        (["--report", "a.py", "--", sys.executable, "a.py"], 2, "a file of the command"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(doctor, arguments, status, message):
    result = doctor(*arguments, status=status)
    assert message in result.stderr
    assert result.stdout == ""


def test_an_output_that_fails_costs_neither_the_others_nor_the_status(doctor):
    (doctor.folder / "gone").mkdir()
    command = ["sh", "-c", "rmdir gone; exit 5"]
    result = doctor("--save", "gone/run.json", "--report", "page.html", "--", *command, status=5)
    assert "cannot write" in result.stderr
    assert (doctor.folder / "page.html").exists()


class TestStandInNvml:
    def watch(self, doctor, sleeper, environment):
        flags = ["--time-limit", "1s", "--json", "--report", "page.html"]
        return json.loads(doctor("--pid", sleeper.pid, *flags, env=environment).stdout)

    def test_the_card_that_lists_the_process_is_followed(self, doctor, sleeper, nvml):
        run = self.watch(doctor, sleeper, nvml | {"STAND_IN_PID": str(sleeper.pid)})["recording"]
        card = {"name": "Stand-in <1050 Ti>", "capability": 61, "memory": 4 << 30}
        assert run["machine"]["gpus"][0] == card
        assert run["tree"]["uses_cuda"]
        assert max(run["samples"]["gpu_idle"]) > 0 < max(run["samples"]["gpu_busy"])
        assert set(run["samples"]["gpu_memory"]) == {1 << 30}
        assert "GPU memory" in (doctor.folder / "page.html").read_text(encoding="utf-8")

    def test_without_ids_or_samples_the_busiest_cards_rate_is_taken(self, doctor, sleeper, nvml):
        run = self.watch(doctor, sleeper, nvml | {"STAND_IN_NVML": "no_samples"})["recording"]
        assert set(run["samples"]["gpu"]) == {0.5}
        assert not run["tree"]["uses_cuda"]

    @pytest.mark.parametrize("quirk", ["unsupported", "no_driver"])
    def test_a_driver_that_does_not_answer_is_not_an_idle_gpu(self, doctor, sleeper, nvml, quirk):
        environment = nvml | {"STAND_IN_NVML": quirk, "STAND_IN_PID": str(sleeper.pid)}
        saved = self.watch(doctor, sleeper, environment)
        assert not saved["recording"]["machine"]["gpu_measured"]
        assert "gpu_unreadable" in verdicts.codes(saved)
        assert saved["findings"] == []
