"""Fails unless each message of the C++ is marked, and the Chinese catalogue has just those.

It prints the missing entries. With --update it also writes them into the catalogue, to be filled
in, and drops the stale ones. docs/contributing.md says how to mark a message.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from string import Formatter

CATALOGUE = Path("src/base/zh")
HEADER = """\
# Simplified Chinese, written by a language model. scripts/messages.py keeps the entries in order.
msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\\n"
"""
STRING = r'"(?:[^"\\\n]|\\.)*"'
TOKEN = re.compile(
    rf"""(?P<skip>//[^\n]*|/\*.*?\*/|\#\s*include[^\n]*|L?R"(?P<mark>\w*)\(.*?\)(?P=mark)"
                 |\d[\w']*|'(?:[^'\\]|\\.)+')
       |(?P<text>{STRING}(?:\s*{STRING})*)
       |(?P<open>(?:(?P<name>\w+)\s*)?[({{])|(?P<close>[)}}])|(?P<comma>,)|\w+""",
    re.VERBOSE | re.DOTALL,
)
ENTRY = re.compile(rf"^msgid ({STRING})\nmsgstr ({STRING})$", re.MULTILINE)
FLAG = re.compile(r"--[a-z]+(?:-[a-z]+)*")
# A word beside a space. One word alone cannot be told from a key or a code.
PROSE = re.compile(r"(?<![\w-])[A-Za-z][a-z]+[,.:]? | [A-Za-z][a-z]+\b")
# Code, markup, and the doctor's words, which have their Chinese beside them.
NOT_PROSE = re.compile(r'[\u4e00-\u9fff]|^#|\w="|</?\w+>|^\w* \| \w+|\x00|^sprat $')
PAIRED = re.compile(rf',\s*(?:{STRING}\s*)*"[^"\n]*[\u3000-\u9fff\uff00-\uffef]')
EXEMPTION = re.compile(r"// Not translated.*?(?:\n\n|\Z)", re.DOTALL)
# Calls that look at text, or that fault a programmer.
SILENT = re.compile(
    r"(starts|ends)_with|take_prefix|count_of|asm|volatile|_Pragma|static_assert"
    r"|(value|type|index|logic)_error|invalid_argument|out_of_range"
)
# Words that are read or stored, programs, markup, and the doctor's own pairs of words.
WITHOUT_MESSAGES = re.compile(
    r"cli/completion|src/(graph|backend/gpu/(kernels|sources)|store/onnx/encoding"
    r"|table/(cells/(quantity|revision|units)|totals/marks)\."
    r"|(doctor/rules|report/doctor)/|report/html/(profile|svg)\.)"
)
# In the table of options, the help needs no mark.
OPTION_ROWS = "std::vector<Option> make_table() {"
HELP = re.compile(r"(?=.*[a-z]).* .*|[A-Z][a-z]+|none|detected|required")


@dataclass
class Literal:
    path: Path
    line: int
    start: int
    end: int
    text: str
    calls: list[tuple[str, int]]  # Around it, outermost first: each name, and which argument.
    exempt: bool
    is_help: bool


def decoded(source: str) -> str:
    body = "".join(piece[1:-1] for piece in re.findall(STRING, source))
    body = re.sub(r"(?<!\\)\\u(\w{4})", lambda escape: chr(int(escape[1], 16)), body)
    return body.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")


def encoded(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def literals_in(root: Path, path: Path) -> Iterator[Literal]:
    source = (root / path).read_text(encoding="utf-8")
    exemptions = [range(*found.span()) for found in EXEMPTION.finditer(source)]
    calls: list[tuple[str, int]] = []
    for token in TOKEN.finditer(source):
        if token["open"]:
            calls.append((token["name"] or "", 0))
        elif token["close"] and calls:
            calls.pop()
        elif token["comma"] and calls:
            calls[-1] = (calls[-1][0], calls[-1][1] + 1)
        elif token["text"]:
            start, end = token.span()
            before, text = source[:start], decoded(token["text"])
            exempt = any(start in span for span in exemptions) or bool(PAIRED.match(source, end))
            exempt = exempt or before.rstrip().endswith(".suggestions =")
            is_help = OPTION_ROWS in before and not exempt and bool(HELP.fullmatch(text))
            line = before.count("\n") + 1
            yield Literal(path, line, start, end, text, calls.copy(), exempt, is_help)


def key_of(literal: Literal) -> str | None:
    """What the program will look up. A plural has no entry of its own."""
    match literal.calls[-1:]:
        case [("tr" | "tr_later" | "translated" | "note" | "on_note", 0)]:
            return literal.text
        case [("count_of", 1)]:
            return "{} " + literal.text
    return literal.text if literal.is_help else None


def is_unmarked(literal: Literal) -> bool:
    if literal.exempt or WITHOUT_MESSAGES.match(literal.path.as_posix()):
        return False
    if literal.calls and SILENT.fullmatch(literal.calls[-1][0]):
        return False
    return bool(PROSE.search(literal.text)) and not NOT_PROSE.search(literal.text)


def placeholders(text: str) -> dict[int, str]:
    """The format of each argument."""
    fields = [(name, form) for _, name, form, _ in Formatter().parse(text) if name is not None]
    if len({name == "" for name, _ in fields}) > 1:
        raise ValueError("number all the placeholders or none")
    return {int(name or place): form or "" for place, (name, form) in enumerate(fields)}


def mismatch(english: str, chinese: str) -> str | None:
    if set(FLAG.findall(english)) != set(FLAG.findall(chinese)):
        return "it names other flags than the English"
    try:
        wanted, found = placeholders(english), placeholders(chinese)
    except ValueError as error:
        return str(error)
    # {:.0} shows none of a string, such as an "is" or "are" that only English needs.
    found = {place: "" if form == ".0" else form for place, form in found.items()}
    return None if found == wanted else "its placeholders differ from the English"


def file_for(literal: Literal) -> Path:
    top, folder = literal.path.parts[:2]
    return CATALOGUE / f"{folder if top == 'src' else top}.po"


def entry(english: str, chinese: str) -> str:
    return f"msgid {encoded(english)}\nmsgstr {encoded(chinese)}\n"


def read_catalogue(root: Path) -> Iterator[tuple[Path, str, str]]:
    for path in sorted((root / CATALOGUE).glob("*.po")):
        for english, chinese in ENTRY.findall(path.read_text(encoding="utf-8")):
            if decoded(english):
                yield path.relative_to(root), decoded(english), decoded(chinese)


def update(root: Path, messages: dict[str, Literal]) -> None:
    known = {english: chinese for _, english, chinese in read_catalogue(root) if chinese}
    files: dict[Path, list[str]] = {}
    for english, literal in messages.items():
        entries = files.setdefault(root / file_for(literal), [HEADER])
        entries.append(entry(english, known.get(english, "")))
    for path in set((root / CATALOGUE).glob("*.po")) - set(files):
        path.unlink()
    for path, entries in files.items():
        path.write_text("\n".join(entries), encoding="utf-8", newline="\n")


def faults_in_catalogue(root: Path, messages: dict[str, Literal]) -> Iterator[str]:
    done = set()
    for path, english, chinese in read_catalogue(root):
        if english not in messages:
            yield f"{path}: {encoded(english)} is stale"
        elif english in done:
            yield f"{path}: {encoded(english)} is translated twice"
        elif chinese:
            done.add(english)
            if fault := mismatch(english, chinese):
                yield f"{path}: {encoded(chinese)}: {fault}"
    for english, literal in messages.items():
        if english not in done:
            place = f"{literal.path}:{literal.line}"
            yield f"# {place}: missing from {file_for(literal)}\n{entry(english, '')}"


def literals_under(root: Path) -> list[Literal]:
    found = (path for top in ("src", "cli", "python") for path in sorted((root / top).rglob("*")))
    paths = [path.relative_to(root) for path in found if path.suffix in {".h", ".cpp"}]
    return [literal for path in paths for literal in literals_in(root, path)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path())
    parser.add_argument("--update", action="store_true", help="rewrite the catalogue first")
    arguments = parser.parse_args()
    messages: dict[str, Literal] = {}
    faults = []
    for literal in literals_under(arguments.root):
        if key := key_of(literal):
            messages.setdefault(key, literal)
        elif is_unmarked(literal):
            faults.append(f"{literal.path}:{literal.line}: {encoded(literal.text)} is not marked")
    if arguments.update:
        update(arguments.root, messages)
    faults += faults_in_catalogue(arguments.root, messages)
    print("\n".join(faults) or f"All {len(messages)} messages are translated.")
    return 1 if faults or not messages else 0


if __name__ == "__main__":
    sys.exit(main())
