"""Whether a command printed what a page shows."""

import math
import re

DURATION = re.compile(r"[\d.]+ (?:µs|ms|s|min)\b")
FRACTION = re.compile(r"(-?\d+\.\d+(?:e-\d+)?)")


def pieces(line):
    """Words at the even places, and fractions at the odd ones."""
    if line.startswith("device "):
        return ["device"]
    return FRACTION.split(" ".join(DURATION.sub("TIME", line).split()))


def same_line(shown, printed):
    """Times and the device may be any, and fractions near: another CPU sums in another order."""
    left, right = pieces(shown), pieces(printed)
    return left[::2] == right[::2] and all(
        math.isclose(float(a), float(b), abs_tol=0.05)
        for a, b in zip(left[1::2], right[1::2], strict=True)
    )


def matches(shown, printed, same=same_line):
    """Both are lists of lines. A shown line of `...` stands for any number of them."""
    if not shown:
        return not printed
    if shown[0] == "...":
        return any(matches(shown[1:], printed[skip:], same) for skip in range(len(printed) + 1))
    return bool(printed) and same(shown[0], printed[0]) and matches(shown[1:], printed[1:], same)


def excerpt(shown, printed):
    """The part of a new output that corresponds to an old one, with its `...` at either end."""
    kept = [line for line in shown if line != "..."]
    if shown[:1] == ["..."]:
        starts = [line.split()[:1] for line in printed]
        return ["...", *excerpt(shown[1:], printed[starts.index(kept[0].split()[:1]) :])]
    return [*printed[: len(kept)], "..."] if shown[-1:] == ["..."] else printed
