"""Tables in memory mean what the same values mean in a file."""

import datetime
import decimal
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
import torch

import sprat
from sprat import _core
from sprat._frames import as_frame
from sprat._options import for_engine
from sprat._watch import Watch

pytestmark = pytest.mark.filterwarnings("ignore:.*learned next to nothing")


def read(data, **options):
    """The columns that the engine makes of a table."""
    *_, columns = _core.read_table(as_frame(data, "X"), for_engine("read", options), Watch())
    return [sprat.Column(*fields) for fields in columns]


def cells(column):
    if column.kind in ("number", "date"):
        return [None if np.isnan(value) else float(value) for value in column.values]
    return column.to_numpy().tolist()


def in_pieces(frame):
    table = pa.Table.from_pandas(pd.concat([frame.head(3), frame]), preserve_index=False)
    batches = table.to_batches(max_chunksize=37)
    return pa.Table.from_batches([batches[0].slice(3), batches[0].slice(0, 0), *batches[1:]])


HOLDERS = {
    "pandas": lambda frame: frame,
    "pandas objects": lambda frame: frame.astype(object),
    "pandas nullable": lambda frame: frame.convert_dtypes(),
    "pandas arrow": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "pandas categorical": lambda frame: frame.astype({"city": "category"}),
    "pandas text": lambda frame: frame.astype("string[python]"),
    "polars": pl.from_pandas,
    "polars categorical": lambda frame: pl.from_pandas(frame).cast({"city": pl.Categorical}),
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "arrow pieces": in_pieces,
    "arrow reader": lambda frame: in_pieces(frame).to_reader(),
    "dict": lambda frame: {name: values.to_numpy() for name, values in frame.items()},
    "records": lambda frame: frame.to_dict("records"),
    "structured": lambda frame: frame.astype({"city": object}).to_records(index=False),
}


@pytest.mark.parametrize("hold", HOLDERS.values(), ids=HOLDERS)
def test_each_library_trains_the_model_that_the_file_does(hold, people, brief, tmp_path):
    frame = people[0].assign(y=people[1]["classes"])
    frame.to_csv(tmp_path / "t.csv", index=False)
    from_file = sprat.train(tmp_path / "t.csv", **brief)
    from_memory = sprat.train(hold(frame), **brief)
    assert from_memory._engine.to_bytes() == from_file._engine.to_bytes()
    np.testing.assert_array_equal(
        from_file.predict_proba(hold(frame)), from_memory.predict_proba(tmp_path / "t.csv")
    )


def test_a_table_from_read_csv_trains_the_model_that_its_file_does(people, brief, tmp_path):
    people[0].assign(y=people[1]["binary"]).to_csv(tmp_path / "t.csv", index=False)
    table = sprat.read_csv(tmp_path / "t.csv")
    expected = sprat.train(tmp_path / "t.csv", **brief)._engine.to_bytes()
    assert sprat.train(table, **brief)._engine.to_bytes() == expected
    assert sprat.train(table.to_pandas(), **brief)._engine.to_bytes() == expected


VALUES = np.arange(24).reshape(6, 4) * 5 % 17
ARRAYS = {
    **{code: VALUES.astype(code) for code in [*"bhiqBHIQefdg", ">f8", ">i2"]},
    "by columns": np.asfortranarray(VALUES),
    "backwards": VALUES[::-1, ::-1].copy()[::-1, ::-1],
    "strided": np.repeat(VALUES, 2, axis=0)[::2],
    "unaligned": np.frombuffer(b"." + VALUES.astype("f8").tobytes(), "f8", offset=1).reshape(6, 4),
    "objects": VALUES.astype(object),
    "strings": VALUES.astype(str),
    "bytes": VALUES.astype("S"),
    "lists": VALUES.tolist(),
    "list of arrays": list(VALUES),
    "list of tensors": list(torch.tensor(VALUES)),
    "tensor": torch.tensor(VALUES, dtype=torch.float32, requires_grad=True),
    "bfloat16": torch.tensor(VALUES.T, dtype=torch.bfloat16).T,
}


@pytest.mark.parametrize("array", ARRAYS.values(), ids=ARRAYS)
def test_arrays_of_any_type_and_layout(array):
    columns = read(array)
    assert [column.name for column in columns] == ["1", "2", "3", "4"]
    assert [cells(column) for column in columns] == VALUES.T.tolist()


MARCH_5 = 1_709_596_800
MOMENT = datetime.datetime(2024, 3, 5, 1, 0, 0, 500_000)
CODES = [1234567890123456789, 1234567890123456790]
D = decimal.Decimal
COLUMNS = {
    "masked": (np.ma.array([1, 2], mask=[False, True]), "number", [1, None]),
    "booleans": (pd.array([True, None, False]), "number", [1, None, 0]),
    "sliced bits": (pa.array([True] * 9 + [None, False]).slice(8), "number", [1, None, 0]),
    "half": (pa.array(np.array([1.5, np.nan], "f2")), "number", [1.5, None]),
    "large": (np.array([2**24 + 1, 0]), "number", [2**24 + 1, 0]),
    "huge": (np.array([1e300, 1]), "number", [1e300, 1]),
    "sparse": (pd.arrays.SparseArray([0, 3.0, np.nan]), "number", [0, 3, None]),
    "all null": (pa.nulls(2), "number", [None, None]),
    "gaps": ([1.5, None, pd.NA, pd.NaT, float("nan")], "number", [1.5, None, None, None, None]),
    "amounts": (["$1,200.50", "?", "(3)"], "number", [1200.5, None, -3]),
    "decimals": (pa.array([D("-1.25"), None]), "number", [-1.25, None]),
    "decimal32": (pa.array([D("-1.25")], pa.decimal32(5, 2)), "number", [-1.25]),
    "long decimals": (pa.array([D("-250.5"), D(1)], pa.decimal256(60, 30)), "number", [-250.5, 1]),
    "decimal objects": ([D("0.5"), D("NaN")], "number", [0.5, None]),
    "durations": (np.array([90, "NaT"], "m8[m]"), "number", [5400, None]),
    "arrow durations": (pa.array([1500], pa.duration("ms")), "number", [1.5]),
    "timedeltas": ([datetime.timedelta(hours=1)], "number", [3600]),
    "days": (np.array(["2024-03-05", "NaT"], "M8[D]"), "date", [MARCH_5, None]),
    "months": (np.array(["1970-02"], "M8[M]"), "date", [31 * 86400]),
    "date32": (pa.array([MOMENT.date()]), "date", [MARCH_5]),
    "date64": (pa.array([MOMENT.date()], pa.date64()), "date", [MARCH_5]),
    "zone": (pd.Series([MOMENT]).dt.tz_localize("Europe/Oslo"), "date", [MARCH_5 + 3600.5]),
    "arrow zone": (
        pl.Series([MOMENT]).dt.replace_time_zone("Europe/Oslo"),
        "date",
        [MARCH_5 + 3600.5],
    ),
    "periods": (pd.period_range("2024-03-05", periods=1), "date", [MARCH_5]),
    "date objects": ([MOMENT, MOMENT.date()], "date", [MARCH_5 + 3600.5, MARCH_5]),
    "times": (pl.Series([MOMENT.time()]), "date", [3600.5]),
    "date text": (["13/03/2024", "05/03/2024"], "date", [MARCH_5 + 8 * 86400, MARCH_5]),
    "padded codes": (["007", "012"], "category", ["007", "012"]),
    "long codes": (np.array(CODES), "category", [str(code) for code in CODES]),
    "long nullable": (pd.array([CODES[0], None]), "category", [str(CODES[0]), None]),
    "long objects": ([CODES[1], float("nan")], "category", [str(CODES[1]), None]),
    "unsigned": (np.array([2**64 - 1], "u8"), "category", [str(2**64 - 1)]),
    "int128": (pl.Series([10**30 + 1], dtype=pl.Int128), "category", [str(10**30 + 1)]),
    "trimmed": ([" a", "a ", "", "N/A"], "category", ["a", "a", None, None]),
    "numbered": (pd.Categorical([3, None, 1], [1, 2, 3]), "category", ["3", None, "1"]),
    "intervals": (pd.cut(pd.Series([1, 9]), [0, 5, 10]), "category", ["(0, 5]", "(5, 10]"]),
    "enum": (pl.Series(["b", None], dtype=pl.Enum(["a", "b"])), "category", ["b", None]),
    "polars objects": (pl.Series(["a", "b"], dtype=pl.Object), "category", ["a", "b"]),
    "two dictionaries": (
        pa.chunked_array([pa.array(each).dictionary_encode() for each in ([7, 8], [8, None])]),
        "category",
        ["7", "8", "8", None],
    ),
}


@pytest.mark.parametrize(("values", "kind", "expected"), COLUMNS.values(), ids=COLUMNS)
def test_a_column_is_read_exactly(values, kind, expected):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        (column,) = read({"x": values})
    assert (column.kind, cells(column), column.missing) == (kind, expected, expected.count(None))


def test_options_override_a_column_s_kind():
    data = {"day": [20240305], "zip": [94110.0], "code": CODES[:1], "t": np.float32([-99.9])}
    columns = read(data, dates="day", categorical="zip", numeric=3, missing=-99.9)
    assert [cells(each) for each in columns] == [[MARCH_5], ["94110"], [float(CODES[0])], [None]]


@pytest.mark.parametrize(
    ("data", "options", "code", "message"),
    [
        ({"x": [1, -np.inf]}, {}, "stray_values", r'X row 1 \(from 0\): "-inf" in column "x"'),
        ({"x": ["1", "2", "oops"]}, {}, "stray_values", "name the column in `categorical`"),
        ({"x": ["03/04/2025"]}, {}, "ambiguous_date", "give date_order='month-first'"),
        ({"x": ["1,234"]}, {}, "ambiguous_decimal", "give decimal=','"),
        ({"x": ["1.1", "1.10"]}, {}, "numbers_merged", '"1.1" and "1.10" became one'),
        ({"x": ["Paris", "PARIS"]}, {}, "similar_categories", "kept apart"),
        ({"x": [1], "x ": [2]}, {}, "repeated_names", 'repeat "x"'),
        ({"x": np.float64(CODES)}, {"categorical": "x"}, "precision_lost", "may have become one"),
        ({"shop_id": np.float64(CODES)}, {}, "precision_lost", "as text or as integers"),
        ({"x": np.float32([1, 2**25])}, {"categorical": "x"}, "precision_lost", "row 1"),
    ],
)
def test_a_doubtful_reading_warns(data, options, code, message):
    with pytest.warns(sprat.SpratWarning, match=message) as caught:
        read(data, **options)
    assert [(each.message.code, each.filename) for each in caught] == [(code, __file__)]


def failing_stream():
    def batches():
        yield pa.record_batch({"x": [1]})
        raise RuntimeError("the disk is gone")

    return pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), batches())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros(3), "1D. Reshape your data"),
        (pd.Series([1, 2]), "1D"),
        (pa.chunked_array([[1]]), "a single column"),
        (np.zeros((2, 2, 2)), "3D"),
        ({}, "there are no columns"),
        ([[1, 2], [3]], r"row 1 \(from 0\): expected 2 values but found 1"),
        ({"a": [1, 2], "b": [1]}, 'column "b" has 1 row, but the table has 2'),
        ({"a": 1}, "a single value"),
        ({"a": [[1], [2]]}, 'column "a" holds values of type list'),
        (pa.table({"a": [[1]]}), 'column "a" holds lists'),
        (pl.DataFrame({"a": [{"b": 1}]}), 'column "a" holds records'),
        ({"a": [b"ok", b"\xff"]}, r'row 1 \(from 0\): "\\xff" in column "a" is not UTF-8'),
        ({"a": ["\ud800"]}, "is not UTF-8"),
        (np.ones((2, 2), complex), "Complex data"),
        (failing_stream(), "the disk is gone"),
    ],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(sprat.Error, match=message):
        read(data)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (scipy.sparse.eye(3).todok(), "toarray"),
        (torch.eye(3).to_sparse(), "to_dense"),
        (torch.empty(3, 3, device="meta"), r"\.cpu\(\)"),
        (pl.DataFrame({"a": [1]}).lazy(), "collect"),
        ("table.csv", "sprat.read_csv"),
        (None, "not NoneType"),
    ],
)
def test_the_wrong_type_says_how_to_convert_it(data, message):
    with pytest.raises(TypeError, match=message):
        read(data)


def test_a_column_that_is_left_out_may_hold_anything(people, brief):
    frame = people[0].assign(tags=[[1]] * 400, y=people[1]["binary"])
    model = sprat.train(frame, ignore="tags", **brief)
    assert len(model.predict(pl.from_pandas(frame))) == 400


def test_a_wrong_kind_at_prediction_is_an_error(people, brief):
    model = sprat.train(people[0].assign(y=people[1]["binary"]), **brief)
    with pytest.raises(sprat.Error, match=r'"age" should hold numbers.*such as "20'):
        model.predict(people[0].assign(age=people[0]["joined"]))
    with pytest.raises(sprat.Error, match='"joined" should hold dates'):
        model.predict(people[0].assign(joined=1.7e9))
    with pytest.raises(sprat.Error, match="`delimiter` is for files"):
        model.predict(people[0], delimiter=";")


@pytest.mark.parametrize("holder", ["pandas", "polars", "arrow pieces", "arrow reader"])
def test_a_frame_beyond_memory_is_read_as_its_file_is(holder, brief, tmp_path, monkeypatch):
    monkeypatch.setenv("SPRAT_CACHE_DIR", str(tmp_path / "cache"))
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 99, (40_000, 12))).add_prefix("x")
    frame = frame.assign(city=rng.choice(["Oslo", "Lima"], len(frame)), y=frame.index % 3 // 2)
    frame.to_csv(tmp_path / "t.csv", index=False)
    options = brief | {"memory": "4M", "epochs": 1, "members": 1}
    expected = sprat.train(tmp_path / "t.csv", **options)._engine.to_bytes()
    assert sprat.train(HOLDERS[holder](frame), **options)._engine.to_bytes() == expected


def test_decimals_that_overflow_in_one_chunk_are_spelled_alike_in_all():
    chunks = [[decimal.Decimal(1)], [decimal.Decimal(1), decimal.Decimal(50)]]
    table = pa.table({"x": pa.chunked_array(chunks, pa.decimal128(38, 18))})
    assert len(read(table, categorical=["x"])[0].levels) == 2


def test_a_stream_is_not_held_whole(brief):
    held = []

    def batches():
        for _ in range(20):
            held.append(pa.total_allocated_bytes())
            yield pa.record_batch({"x": [1, 2, None, 4, 5] * 200, "y": [True, False] * 500})

    schema = pa.schema({"x": pa.int64(), "y": pa.bool_()})
    sprat.train(pa.RecordBatchReader.from_batches(schema, batches()), **brief)
    assert max(held) - min(held) < 20_000  # Two batches.


def test_arrow_memory_is_given_back(people, brief):
    before = pa.total_allocated_bytes()
    table = pa.table({"x": list(range(1000, 0, -1)), "y": ["a", "b"] * 500})
    sprat.train(table, **brief)
    with pytest.raises(sprat.Error):
        sprat.train(table, target="z")
    assert pa.total_allocated_bytes() > before
    del table
    assert pa.total_allocated_bytes() <= before
