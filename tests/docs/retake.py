"""Follows the walks, and rewrites their output and pictures. Run it on an idle machine."""

import tempfile
from pathlib import Path

from pages import ROOT, WALKS, text_of
from pictures import pictures_of
from shown import excerpt
from walks import follow


def retake(page, folder):
    done, rest = "", text_of(page)
    for step, printed in follow(page, folder):
        print(f"$ {step.command}", *printed, sep="\n")
        if step.shown:
            before, old, rest = rest.partition("\n".join(["", *step.shown, ""]))
            assert old, step.command
            done += before + "\n".join(["", *excerpt(step.shown, printed), ""])
    page.write_text(done + rest, encoding="utf-8")
    for name, svg in pictures_of(page, folder).items():
        (ROOT / "docs" / "images" / name).write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    for walk in WALKS:
        with tempfile.TemporaryDirectory() as scratch:
            retake(walk, Path(scratch))
