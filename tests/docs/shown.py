"""Whether a command printed what a page shows."""

import math
import re

DURATION = re.compile(r"[\d.]+ (?:µs|ms|s|min)\b")
FRACTION = re.compile(r"(\d+\.\d+)")


def same_line(shown, printed):
    """Times may be any, and fractions near: another processor sums in another order."""
    left, right = (FRACTION.split(DURATION.sub("TIME", each)) for each in (shown, printed))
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
