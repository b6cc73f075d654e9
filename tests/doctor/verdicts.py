"""What the doctor must say of each sample script, whether it is replayed or run."""

import cases

WORKER_CAUSES = {"too_many_workers", "too_few_workers", "worker_respawn", "worker_memory"}


def causes(saved):
    return [finding["cause"] for finding in saved["findings"]]


def finding(saved, cause):
    return next(each for each in saved["findings"] if each["cause"] == cause)


def codes(saved):
    return [warning["code"] for warning in saved["warnings"]]


def check_tutorial(saved):
    first = saved["findings"][0]
    assert first["cause"] in ("too_many_workers", "worker_respawn")
    assert first["num_workers"] == 0
    assert "num_workers=0" in first["fix"]
    assert "model_too_small" in causes(saved)


def check_spawned_tutorial(saved, epochs):
    check_tutorial(saved)
    assert "worker_memory" in causes(saved)
    assert f"was read {8 * epochs + 1} times" in finding(saved, "top_level_rerun")["evidence"]


def check(name, saved):
    findings = saved["findings"]
    assert saved["recording"]["probe_fault"] == ""
    if name.startswith("healthy/"):
        assert saved["recording"]["script"]["steps"] > 0
        assert [each for each in findings if each["severity"] != "info"] == []
    elif name == "tutorial/fork":
        check_tutorial(saved)
    elif name == "tutorial/spawn":
        check_spawned_tutorial(saved, epochs=2)
    elif name == "tutorial/no_workers":
        assert "model_too_small" in causes(saved)
        assert not WORKER_CAUSES & set(causes(saved))
    elif name == "gpu/gpu_starved":
        # With cores to spare, the loader's lack of workers comes first: it is the cause.
        assert "gpu_starved" in causes(saved)[:2], findings
        assert causes(saved)[0] in ("too_few_workers", "gpu_starved"), findings
    elif name.startswith("faulty/too_few_workers") and saved["hot_lines"]:
        # The dataset's line is why workers are needed.
        assert findings[0]["file"].endswith("parts.py"), findings
        assert causes(saved)[1] == "too_few_workers", findings
    else:
        assert causes(saved)[:1] == [cases.cause_of(name)], findings
        if marked := cases.marked_line(name):
            assert (findings[0]["file"].endswith(f"{name}.py"), findings[0]["line"]) == (
                True,
                marked,
            )
        assert (findings[0]["severity"] == "info") == (name == "gpu/gpu_spin_wait")
