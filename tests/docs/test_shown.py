import pytest
from shown import excerpt, matches


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("a\nb\ntook 1.2 s, loss 0.301", True),
        ("took 950 ms, loss 0.29", True),
        ("took 1.2 s, loss 0.4", False),
        ("took 1.2 s, loss nan", False),
        ("took 1.2 s, loss 0.3\nmore", False),
        ("", False),
    ],
)
def test_the_comparison_allows_only_times_and_rounding_to_differ(printed, expected):
    assert matches(["...", "took 3.0 s, loss 0.3"], printed.splitlines()) == expected


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (["a 1"], ["a 2", "b 2", "c 2"]),
        (["...", "b 1"], ["...", "b 2", "c 2"]),
        (["...", "b 1", "..."], ["...", "b 2", "..."]),
    ],
)
def test_a_retake_keeps_the_old_excerpts_bounds(shown, expected):
    assert excerpt(shown, ["a 2", "b 2", "c 2"]) == expected
