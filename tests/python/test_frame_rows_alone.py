"""A row is predicted alone as it is among others, though its library gives it other types."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from messy_tables import messy_tables

import sprat

pytestmark = pytest.mark.filterwarnings("ignore::sprat.SpratWarning")

# Given one row, a library reads 1.250, 1.10 or 12E3 as a float before sprat sees it.
LOST_AS_FLOATS = frozenset({"rent", "length", "version", "part"})


def by_pandas(text: str, delimiter: str) -> Any:
    return pd.read_csv(io.StringIO(text), sep=delimiter)


def by_polars(text: str, delimiter: str) -> Any:
    return pl.read_csv(text.encode(), separator=delimiter)


@pytest.mark.parametrize("load", [by_pandas, by_polars])
@pytest.mark.parametrize("seed", range(6))
def test_a_row_that_is_loaded_alone(seed: int, load: Any, brief: dict[str, Any]) -> None:
    tables = messy_tables(seed, without=LOST_AS_FLOATS)
    model = sprat.train(load(tables.text(tables.training), tables.delimiter), **brief)
    together = model.predict(load(tables.text(tables.new), tables.delimiter))
    for row, expected in zip(tables.new, together, strict=True):
        assert model.predict(load(tables.text([row]), tables.delimiter))[0] == expected, row


@pytest.mark.parametrize("seed", range(6))
def test_a_row_of_text_is_read_as_in_a_file(
    seed: int, brief: dict[str, Any], tmp_path: Path
) -> None:
    tables = messy_tables(seed)
    for name, rows in ("training.csv", tables.training), ("new.csv", tables.new):
        (tmp_path / name).write_text(tables.text(rows), encoding="utf-8")
    model = sprat.train(tmp_path / "training.csv", **brief)
    expected = model.predict(tmp_path / "new.csv")
    records = [dict(zip(tables.names, row, strict=True)) for row in tables.new]
    assert list(model.predict(records)) == list(expected)
    assert [model.predict([record])[0] for record in records] == list(expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_model_of_a_table_reads_its_file_alike(
    seed: int, brief: dict[str, Any], tmp_path: Path
) -> None:
    tables = messy_tables(seed)
    path = tmp_path / "training.csv"
    path.write_text(tables.text(tables.training), encoding="utf-8")
    table = sprat.read_csv(path)
    model = sprat.train(table, **brief)
    assert list(model.predict(path)) == list(model.predict(table))


def test_a_table_in_another_unit_is_named(brief: dict[str, Any]) -> None:
    model = sprat.train(
        {"mass": [f"{row} kg" for row in range(60)], "y": np.arange(60) / 7}, **brief
    )
    table = sprat.read_csv(io.BytesIO(b"mass\n1 lb\n2 lb\n3 lb\n"))
    with pytest.warns(sprat.SpratWarning, match='"mass" is in lb, but training was in kg'):
        model.predict(table)


def test_a_float_among_text_groups_no_thousands(brief: dict[str, Any]) -> None:
    model = sprat.train({"x": ["0,5", "1,5", "2,25"] * 20, "y": np.arange(60) % 3 / 2}, **brief)
    assert model.predict({"x": [1.125, "2,5"]})[0] == model.predict({"x": [1.125]})[0]


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_times_with_a_zone_keep_to_its_clock(convert: Any, brief: dict[str, Any]) -> None:
    instants = pd.date_range("2024-01-01", periods=300, freq="29h", tz="Europe/Rome")
    zoned = pd.DataFrame({"at": instants, "y": instants.hour / 7})
    zoned.loc[5, "at"] = pd.NaT
    local = zoned.assign(at=zoned["at"].dt.tz_localize(None))
    text = zoned.assign(at=zoned["at"].astype(str))
    model = sprat.train(convert(zoned), **brief)
    expected = sprat.train(local, **brief).predict(local)
    for frame in convert(zoned), local, text:
        np.testing.assert_array_equal(model.predict(frame), expected)
    summer = zoned[zoned["at"].dt.month == 7]
    in_utc = summer.assign(at=summer["at"].dt.tz_convert("UTC"))
    np.testing.assert_array_equal(model.predict(convert(in_utc)), model.predict(summer))


@pytest.mark.filterwarnings("ignore")
def test_exports_know_a_level_that_is_spelled_like_a_missing_value(
    brief: dict[str, Any], tmp_path: Path
) -> None:
    onnxruntime = pytest.importorskip("onnxruntime")
    table = {
        "region": ["EU", "NA", "AS", None] * 30,
        "mass": [f"{row} kg" for row in range(120)],
        "y": np.arange(120) % 4 / 3,
    }
    model = sprat.train(table, **brief)
    model.export_onnx(tmp_path / "m.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "m.onnx")
    exported = session.run(["prediction"], model.onnx_inputs(table))[0]
    np.testing.assert_allclose(exported.ravel(), model.predict(table), atol=1e-5)
    module = model.to_torch()
    values = module(*module.inputs(table)).detach().numpy()
    np.testing.assert_allclose(values.ravel(), model.predict(table), atol=1e-5)
