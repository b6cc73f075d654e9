"""A single row takes a path of its own, which must give what a table would."""

import collections
import dataclasses
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sprat
from sprat import _core


@pytest.fixture(scope="module", params=["regression", "binary", "classes"])
def model(request, people):
    frame, targets = people
    return sprat.train(frame.assign(y=targets[request.param]), "y", epochs=3, members=2)


def heard(model, data, **options):
    """The results, and the codes of the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        method = model.predict if model.task == "regression" else model.predict_proba
        return method(data, **options).tolist(), [each.message.code for each in caught]


def test_a_row_has_the_bits_and_the_warnings_of_a_table_of_one(model, strangers):
    together, _ = heard(model, strangers)
    for at, record in enumerate(strangers[:40].to_dict("records")):
        # Any option that a row could depend on makes it go the way of a table.
        expected = heard(model, [record], memory="1G")
        assert expected[0] == [together[at]]
        assert heard(model, record) == expected
        assert heard(model, strangers.iloc[[at]]) == expected


def test_every_form_of_a_row_is_taken_at_once(model, people, monkeypatch):
    frame = people[0].dropna()[:1]
    expected = heard(model, frame, memory="1G")
    (record,) = frame.to_dict("records")
    forms = [
        record | {"extra": [1, 2]},
        [record],
        collections.OrderedDict(reversed(record.items())),
        next(frame.itertuples()),
        dataclasses.make_dataclass("Person", record)(**record),
        frame,
        frame.iloc[0],
        pl.from_pandas(frame),
    ]
    for form in [*forms, frame.to_records()[0], pa.Table.from_pandas(frame)]:
        assert heard(model, form) == expected
    monkeypatch.setattr("sprat._model._arguments", None)
    for form in forms:
        assert heard(model, form) == expected


def test_a_list_of_records_is_matched_by_name(model, people):
    frame = people[0].dropna()[:3].iloc[:, ::-1]
    person = dataclasses.make_dataclass("Person", frame.columns)
    for records in (
        list(frame.itertuples(index=False)),
        [row for _, row in frame.iterrows()],
        [person(**record) for record in frame.to_dict("records")],
        list(frame.to_records()),
    ):
        assert heard(model, records) == heard(model, frame)
        assert heard(model, records[:1]) == heard(model, frame[:1])


def test_a_row_that_lacks_a_column_is_told_so(model, people):
    (record,) = people[0].dropna()[:1].to_dict("records")
    assert heard(
        model, {"tags": [1]} | {name.upper(): value for name, value in record.items()}
    ) == heard(model, record)
    del record["age"]
    with pytest.raises(sprat.Error, match='needs column "age"'):
        model.predict(record)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize("plain", [False, True])
def test_an_array_is_matched_by_position(dtype, plain):
    X = (np.random.default_rng(0).normal(size=(300, 4)) * 50).astype(dtype)
    y = X[:, 0] + X[:, 3]
    regressor = sprat.Regressor(epochs=2, plain=plain, ignore=[1]).fit(X, y)
    expected = regressor.predict(X).tolist()
    assert [regressor.predict(row[None])[0] for row in X] == expected
    assert (
        heard(regressor.model_, X[7])
        == heard(regressor.model_, X[7].tolist())
        == ([expected[7]], [])
    )
    with pytest.raises(sprat.Error, match="expecting 4 features"):
        regressor.predict(np.ones((1, 5)))

    named = sprat.Regressor(epochs=2).fit(pd.DataFrame(X, columns=list("abcd")), y).model_
    assert heard(named, X[:1]) == heard(named, X[:1], memory="1G")
    assert heard(named, X[:1])[1] == ["columns_matched_by_position"]


def test_a_marker_of_a_missing_value_is_one_in_a_row_too():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"x": random.choice([-999, 1, 2, 3, 4.5], 200), "y": random.normal(size=200)}
    )
    model = sprat.train(frame, "y", missing=[-999], epochs=2)
    assert model.predict({"x": -999}) == model.predict({"x": None}) == model.predict({"x": "-999"})


@pytest.mark.parametrize(
    "name", ["v1-binary", "v1-plain", "v1-regression", "v2-classes", "v3-regression"]
)
def test_a_stored_model_serves_rows(root, name):
    model = sprat.load(root / f"tests/data/models/{name}.sprat")
    rows = pd.read_csv(root / "tests/data/models/rows.csv", dtype=str, keep_default_na=False)
    for record in rows.to_dict("records"):
        assert heard(model, record) == heard(model, [record], memory="1G")


def test_threads_share_a_model(model, people):
    records = people[0].dropna().to_dict("records")
    fresh = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(8) as pool:
        alone = np.concatenate(list(pool.map(fresh.predict, records)))
    assert (alone == model.predict(records)).all()


def test_a_row_of_the_wrong_length_is_declined(model):
    assert _core.predict_row(model._engine, (1.0,)) is None
