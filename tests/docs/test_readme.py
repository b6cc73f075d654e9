"""The READMEs' examples, run in order in a folder that has nothing but `examples`."""

import re
import shlex
import shutil

import pytest
from pages import READMES, ROOT, WALKS, Block, blocks, commands, links, prose, without_comments
from shown import matches
from walks import steps


def code_of(page):
    return tuple(Block(each.language, without_comments(each.text)) for each in blocks(page))


def run(line, shell, folder):
    """Building and installing would recurse, so they are only rehearsed, in the checkout."""
    if line.startswith("make "):
        return shell(line.replace("make", "make --dry-run", 1), ROOT)
    if line.startswith("pip install "):
        offline = "--dry-run --ignore-installed --no-index --no-deps --no-build-isolation"
        printed = shell(f"python -m {line} {offline}", ROOT)
        assert "Would install sprat-" in printed
        return printed
    if line.startswith("sprat doctor "):  # It is slow, and a walk runs it on the same script.
        watched = line[line.index(" -- ") :]
        assert any(step.command.endswith(watched) for step in steps(WALKS[1]))
        return ""
    return shell(line, folder)


# READMEs that differ only in their comments are run once.
@pytest.mark.parametrize("code", dict.fromkeys(map(code_of, READMES)))
def test_the_examples_run_and_print_what_is_shown(code, shell, tmp_path):
    assert {block.language for block in code} == {"sh", "console", "python"}
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for block in code:
        if block.language == "python":
            shell(f"python -c {shlex.quote(block.text)}", tmp_path)
        for line, shown in commands(block):
            printed = run(line, shell, tmp_path)
            if block.language == "console":
                assert matches(shown, printed.splitlines()), f"$ {line}\n{printed}"


def test_both_give_the_same_commands():
    assert code_of(READMES[0]) == code_of(READMES[1])


def test_both_give_the_same_figures():
    def figures(page):
        """By paragraph or item, since within a sentence the two languages differ in order."""
        parts = re.split(r"\n\n|\n(?=- )", re.sub(r"\]\(.*?\)|`.*?`", "", prose(page)))
        found = (sorted(re.findall(r"\d+(?:[.,]\d+)*[×%]?", part)) for part in parts)
        return [numbers for numbers in found if numbers]

    assert figures(READMES[0])
    assert figures(READMES[0]) == figures(READMES[1])


def test_both_link_to_every_page_and_to_each_other():
    manual = {f"docs/{page.name}" for page in ROOT.glob("docs/*.md")}
    for page, other in (READMES, READMES[::-1]):
        assert manual | {other.name} <= set(links(page))
