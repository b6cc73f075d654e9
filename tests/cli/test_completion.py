"""Each shell's script, run by that shell."""

import re
import shlex
import shutil
import subprocess

import pytest

# Each prints what the shell offers for the end of a line.
BASH = """
source ./script
compopt() { COMPREPLY=(); files=$2; }
eval "COMP_WORDS=(${1//=/ = })"
[[ $1 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_sprat
[[ $files == default && ${#COMPREPLY[@]} == 0 ]] && compgen -f -- "${COMP_WORDS[-1]}"
printf '%s\n' "${COMPREPLY[@]}"
"""
# Only its line editor completes, so one is run on a terminal, and tells what it adds.
ZSH = r"""
zmodload zsh/zpty
zpty shell zsh -f
zpty -w shell 'bindkey -e; autoload compinit; compinit -u -D; source ./script; unsetopt autolist'
zpty -w shell 'compadd() { local -a m; [[ $* == *-[ODA]\ * ]] || builtin compadd -O m "$@"
  (($#m)) && print -l -- $m >>offers; builtin compadd "$@" }'
zpty -w -n shell "$1"$'\t\C-a\C-kexit\n'
zpty -r shell >/dev/null
cat offers 2>/dev/null; rm -f offers
"""
FISH = "source ./script; complete -C $argv[1] | string replace -r '\t.*' ''"
POWERSHELL = """
Get-Content -Raw script | Invoke-Expression
(TabExpansion2 $args[0] $args[0].Length).CompletionMatches.ListItemText
"""
SHELLS = {
    "bash": (["bash"], BASH),
    "zsh": (["zsh", "-f"], ZSH),
    "fish": (["fish", "--no-config"], FISH),
    "powershell": (["pwsh", "-NoProfile", "-File"], POWERSHELL),
}


# Debian has no PowerShell, so `make test-powershell` installs it and runs its tests.
@pytest.fixture(params=["bash", "zsh", "fish", pytest.param("powershell", marks=pytest.mark.slow)])
def offers(request, sprat):
    command, driver = SHELLS[request.param]
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    (sprat.folder / "script").write_text(sprat("completion", request.param).stdout)
    (sprat.folder / "driver.ps1").write_text(driver)
    (sprat.folder / "table.csv").touch()

    def offers(line):
        options = {"cwd": sprat.folder, "capture_output": True, "text": True, "timeout": 120}
        result = subprocess.run([*command, "driver.ps1", line], **options)
        assert result.stderr == "", shlex.join(result.args)
        return {word.rstrip("=") for word in result.stdout.split()}

    return offers


def test_commands_and_every_flag_of_the_help_are_offered(offers, sprat):
    assert offers("sprat pre") == {"predict"}
    for command in ("train", "doctor"):
        listed = re.findall(r"^  (?:-\w,)?(--[\w-]+)", sprat(command, "--help").stdout, re.M)
        assert offers(f"sprat {command} --") - {"--"} == set(listed)


def test_values_are_offered(offers):
    assert offers("sprat train table.csv --activation s") == {"selu", "sigmoid", "silu"}
    assert offers("sprat predict --device ") == {"auto", "cpu", "gpu", "cuda", "opencl"}
    assert offers("sprat doctor --lang ") == {"en", "zh"}
    assert offers("sprat bench m") == {"matmul"}
    assert offers("sprat train ta") == {"table.csv"}
    assert offers("sprat train --init ta") == {"table.csv"}
    assert offers("sprat doctor --compare ta") == {"table.csv"}
    assert offers("sprat doctor --compare before.json ta") == {"table.csv"}


def test_an_unknown_shell_is_refused(sprat):
    assert "powershell" in sprat.error("completion", "csh", status=2)
