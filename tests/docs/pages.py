"""The manual's Markdown, taken apart."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
READMES = [ROOT / "README.md", ROOT / "README.zh.md"]
WALKS = [ROOT / "docs" / "first-model.md", ROOT / "docs" / "slow-script.md"]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)
INDENTED = re.compile(r"(?<=\n\n)(?:    .*\n)+")
SPAN = re.compile(r"`([^`]+)`")


@dataclass(frozen=True)
class Block:
    language: str
    text: str


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def text_of(page):
    return page.read_text(encoding="utf-8")


def blocks(page):
    """The fenced blocks in order, then the indented ones, which are for a shell."""
    fenced = [Block(*match) for match in FENCED.findall(text_of(page))]
    indented = INDENTED.findall(FENCED.sub("", text_of(page)))
    return fenced + [Block("sh", re.sub(r"(?m)^    ", "", each)) for each in indented]


def prose(page):
    return INDENTED.sub("", FENCED.sub("", text_of(page)))


def spans(page):
    return [" ".join(each.split()) for each in SPAN.findall(prose(page))]


def without_comments(code):
    return re.sub(r"(?m)(^| +)# .*", "", code)


def commands(block):
    """Each command of a shell's block, with the lines that are shown below it."""
    found = []
    for line in re.sub(r" *\\\n *", " ", block.text).splitlines():
        if block.language == "sh" or (block.language == "console" and line.startswith("$ ")):
            if command := without_comments(line.removeprefix("$ ")):
                found.append((command, []))
        elif found:
            found[-1][1].append(line)
    return found


def links(page):
    return re.findall(r"\]\(([^)\s]+)\)", SPAN.sub("", prose(page)))


def anchors(page):
    """As GitHub names headings: a repeat gets -1, -2 and so on."""
    found = []
    for heading in re.findall(r"^#+ (.+)$", prose(page), re.M):
        anchor = plain = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{plain}-{repeats}"
        found.append(anchor)
    return found
