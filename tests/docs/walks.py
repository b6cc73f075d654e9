"""Follows a walk as its reader would.

A `console` block holds commands with their output. A `python` block is run, and prints the `text`
block after it. A `diff` block edits the file that its `---` line names.
"""

import os
import shlex
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass, field

from pages import ROOT, blocks, commands


@dataclass
class Step:
    command: str = ""
    shown: list[str] = field(default_factory=list)
    diff: str = ""


def run_line(line, folder):
    """Runs a line as a user would who has installed the wheel, and gives all that it printed."""
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    result = subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        cwd=folder,
        env=os.environ | {"PATH": path, "LC_ALL": "C.UTF-8", "MAKEFLAGS": ""},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        timeout=300,
    )
    assert result.returncode == 0, f"$ {line}\n{result.stdout}"
    return result.stdout


def steps(page):
    found = []
    for block in blocks(page):
        if block.language == "python":
            found.append(Step(f"python -c {shlex.quote(block.text)}"))
        elif block.language == "text":
            found[-1].shown = block.text.splitlines()
        elif block.language == "diff":
            found.append(Step(diff=block.text))
        else:
            assert block.language == "console", f"a walk cannot run {block}"
            found += [Step(command, shown) for command, shown in commands(block)]
    return found


def edit(diff, folder):
    name, *lines = diff.splitlines(keepends=True)
    path = folder / name.removeprefix("---").strip()
    old, new = ("".join(line[1:] for line in lines if line[0] == sign) for sign in "-+")
    text = path.read_text()
    assert text.count(old) == 1, diff
    path.write_text(text.replace(old, new))


def follow(page, folder):
    """Each command's step and the lines that it printed, in a folder with only `examples`."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    for step in steps(page):
        if step.diff:
            edit(step.diff, folder)
        else:
            yield step, run_line(step.command, folder).splitlines()
