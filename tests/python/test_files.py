"""Other formats than CSV, lists of files, and `predict_table`."""

import datetime
import io
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sprat as package


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    x = random.normal(size=90).round(3)
    return pd.DataFrame(
        {
            "code": [f"{at:05}" for at in range(90)],
            "x": x,
            "kind": random.choice(["a", "b"], 90),
            "day": pd.date_range("2024-01-01", periods=90),
            "y": (x > random.normal(size=90)).astype(int),
        }
    )


@pytest.fixture
def model(frame, brief):
    return package.train(frame, ignore="code", **brief)


def test_files_of_any_format_are_read_by_this_python(frame, model, brief, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("SPRAT_PYTHON", raising=False)
    paths = [tmp_path / name for name in ("1.parquet", "2.xlsx", "3.feather", "4.jsonl", "5.csv")]
    frame[:20].to_parquet(paths[0])
    frame[20:40].to_excel(paths[1], index=False)
    frame[40:60].reset_index(drop=True).to_feather(paths[2])
    frame[60:80].to_json(paths[3], orient="records", lines=True, date_format="iso")
    frame[80:].to_csv(paths[4], index=False)
    expected = model.predict_proba(frame)
    for data in (paths, tuple(map(str, paths)), tmp_path):
        assert np.array_equal(model.predict_proba(data), expected)
    assert np.array_equal(
        package.train(paths, ignore="code", **brief).predict_proba(frame), expected
    )
    assert package.read_csv(paths)["code"].tolist() == frame["code"].tolist()
    assert len(package.read_csv(io.BytesIO(paths[0].read_bytes()))) == 20
    with pytest.raises(FileNotFoundError):
        model.predict([paths[0], "gone.csv"])
    with pytest.raises(package.Error, match="would overwrite the data"):
        model.predict_table(tmp_path, output=paths[4])


def test_polars_files_are_read(frame, model, tmp_path):
    import polars as pl

    table = pl.from_pandas(frame).with_columns(pl.col("kind").cast(pl.Categorical))
    table.write_ipc(tmp_path / "t.arrow")
    table.write_parquet(tmp_path / "t.parquet")
    for path in tmp_path.iterdir():
        assert np.array_equal(model.predict_proba(path), model.predict_proba(frame))


def test_predict_table_carries_a_frame_s_columns_in_their_types(frame, model, tmp_path):
    frame["gaps"] = pd.array([2**62 + 1, None] * 45)
    frame["zoned"] = frame["day"].dt.tz_localize("Asia/Tokyo")
    carried = ["code", "x", "day", "y", "gaps", "zoned"]
    table = model.predict_table(frame, with_=carried, output=tmp_path / "out.parquet")
    assert list(table) == [*carried, "prediction", "probability_0", "probability_1"]
    for name in carried[:4]:
        assert np.array_equal(table[name], frame[name])
        assert table[name].dtype.kind == frame[name].to_numpy().dtype.kind
    assert table["gaps"][:2].tolist() == [2**62 + 1, None]
    assert np.array_equal(table["prediction"], model.predict(frame))
    assert np.array_equal(table["probability_1"], model.predict_proba(frame)[:, 1])
    written = pd.read_parquet(tmp_path / "out.parquet")
    assert (written["zoned"] == frame["zoned"]).all()
    for name in ("code", "x", "prediction"):
        assert np.array_equal(written[name], table[name])
    assert np.array_equal(written["probability_1"], table["probability_1"].astype("f4"))


ROW = {"x": 1, "kind": "a", "day": "2024-01-01"}
TOKYO = datetime.datetime(2020, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))


@pytest.mark.parametrize(
    "value",
    [
        1001,
        -(2**62) - 1,
        2**63 + 1,
        1.234,
        True,
        "007",
        Decimal("-0.05"),
        Decimal("12345678901234567890.10"),
        datetime.date(2020, 2, 29),
        datetime.time(1, 2, 3, 4000),
        datetime.datetime(1969, 12, 31, 23, 59, 59, 999_999),
        datetime.timedelta(-1, 86_399, 500),
        TOKYO,
        TOKYO.astimezone(datetime.timezone(datetime.timedelta(hours=-3.5))),
    ],
    ids=repr,
)
def test_a_carried_value_comes_back_as_it_was_from_any_table(model, tmp_path, value):
    import polars as pl

    rows = [ROW | {"id": value}, ROW | {"id": None}]
    columns = {name: [row[name] for row in rows] for name in rows[0]}
    objects = pd.DataFrame(columns, dtype=object)
    arrow = pa.table(
        columns | {"id": pa.array(columns["id"], "u8" if value == 2**63 + 1 else None)}
    )
    pq.write_table(arrow, tmp_path / "t.parquet")
    tables = [rows[0], rows, columns, objects, objects.astype({"id": "category"})]
    tables += [arrow, arrow.to_reader(), tmp_path / "t.parquet"]
    tables += [arrow.to_pandas(types_mapper=pd.ArrowDtype), arrow[:1].to_pandas()]
    if getattr(value, "tzinfo", None) in (None, TOKYO.tzinfo):  # Polars has only named zones.
        tables.append(pl.from_arrow(arrow))
    for at, table in enumerate(tables):
        # Each file takes a process, so only one table of objects and one of Arrow's are written.
        out = tmp_path / f"{at}.parquet" if table is rows or table is arrow else None
        returned = model.predict_table(table, with_="id", output=out)["id"].tolist()
        for found in (returned, pq.read_table(out)["id"].to_pylist() if out else returned):
            assert isinstance(found[0], type(value)), at
            assert found[0] == value, at
            assert str(found[0]) == str(value), at
            assert pd.isna(found[1:]).all(), at


def test_carried_times_keep_their_clock_and_their_nanoseconds(model, tmp_path):
    import polars as pl

    fine = pd.Timestamp("2024-03-31 12:00:00.123456789")
    frame = pd.DataFrame([ROW | {"zoned": TOKYO, "fine": fine, "wait": pd.Timedelta(2**62 + 1)}])
    names = ["zoned", "fine", "wait"]
    for table in (frame, pl.from_pandas(frame)):
        found = model.predict_table(table, with_=names, output=tmp_path / "out.csv")
        assert pd.DataFrame(found)[names].equals(frame[names])
        cells = (tmp_path / "out.csv").read_text().splitlines()[1].split(",")
        assert cells[:3] == ["2020-01-01 00:00:00+0900", str(fine), "4611686018.427387905"]


def test_as_many_paths_as_the_model_has_columns_are_no_row(frame, model, tmp_path):
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert len(model.predict([str(tmp_path / "t.csv")] * 4)) == 4 * len(frame)


def test_predict_table_writes_what_the_command_does(sprat, frame, model):
    model.save(sprat.folder / "m")
    frame.to_csv(sprat.folder / "t.csv", index=False)
    table = model.predict_table(sprat.folder / "t.csv", with_="code", output=sprat.folder / "o")
    assert table["code"].tolist() == frame["code"].tolist()
    assert (sprat.folder / "o").read_text() == sprat("predict", "m", "t.csv", "--with", 1).stdout
