"""Any row of any table is predicted alone as it is among others."""

from typing import Any

import pytest
from messy_tables import messy_tables


@pytest.mark.parametrize("seed", range(9))
def test_a_row_alone_gets_the_same_prediction(sprat: Any, seed: int) -> None:
    tables = messy_tables(seed)

    def run(*command: str, rows: list[list[object]]) -> list[str]:
        (sprat.folder / "t.csv").write_text(tables.text(rows), encoding="utf-8")
        return sprat(*command, "t.csv").stdout.splitlines()[1:]

    run("train", "-o", "m.sprat", "--epochs=3", "--members=2", rows=tables.training)
    assert sum(column["used"] for column in sprat.json("inspect", "m.sprat")["columns"]) == len(
        tables.names
    )
    # Later files need not have training's delimiter.
    tables.delimiter = ",;\t"[seed // 3]
    together = run("predict", "m.sprat", rows=tables.new)
    assert len(set(together)) == len(tables.new)
    for row, expected in zip(tables.new, together, strict=True):
        assert run("predict", "m.sprat", rows=[row]) == [expected], row
