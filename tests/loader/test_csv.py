import pickle

import numpy as np
import pytest
import torch
from loader_support import assert_same, compare, is_gathered

import sprat
from sprat.torch import CsvDataset


@pytest.fixture
def write(tmp_path):
    def write_file(text, name="table.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write_file


MIXED = """\
size;town;day;bought;weight
1,5;Oslo;2024-01-01;yes;10
NA;Bern;2024-01-02;no;20
4,5;;2024-01-03;yes;30
9;Oslo;2024-01-04;;40
"""


def test_numbers_are_those_of_the_tutorials_dataset(tmp_path):
    table = np.random.default_rng(0).normal(size=(50, 9)).astype(np.float32)
    table[:, -1] = table[:, -1] > 0
    table[:, 0], table[:, 1] = np.arange(50), 7  # An identifier and a constant stay.
    np.savetxt(tmp_path / "table.csv", table, delimiter=",")
    dataset = CsvDataset(tmp_path / "table.csv")
    assert_same(dataset.tensors, torch.from_numpy(table).split([8, 1], dim=1))
    assert (dataset.task, dataset.classes) == ("classification", (0, 1))
    assert is_gathered(compare(dataset, 8, shuffle=True))
    assert_same(pickle.loads(pickle.dumps(dataset))[3], dataset[3])


def test_text_and_missing_values(write):
    with pytest.warns(sprat.SpratWarning) as caught:
        dataset = CsvDataset(write(MIXED), target="bought")
    assert [each.message.code for each in caught] == ["rows_without_target", "ignored_columns"]
    assert "'day' (dates)" in str(caught[1].message)
    assert {each.filename for each in caught} == {__file__}
    assert dataset.feature_names == ["size", "town=Bern", "town=Oslo", "weight"]
    assert dataset.features.tolist() == [[1.5, 0, 1, 10], [3, 1, 0, 20], [4.5, 0, 0, 30]]
    assert (dataset.classes, dataset.targets.tolist()) == (("no", "yes"), [[1], [0], [1]])


@pytest.mark.filterwarnings("ignore::sprat.SpratWarning")
def test_totals_are_no_row_of_a_second_file_or_of_a_score(write):
    path = write(
        "name,x,y\n" + "".join(f"n{i},{i % 7},{i}.5\n" for i in range(30)) + "Total,435,450\n"
    )
    first = CsvDataset(path, "y", ignore=["name", "y"])
    assert len(first) == len(CsvDataset(path, like=first)) == 30
    model = sprat.train(path, ignore="name", epochs=1)
    assert model.evaluate(path)["rows"] == 30
    assert len(model.predict(path)) == 31


@pytest.mark.parametrize(
    ("cells", "task", "classes", "targets"),
    [
        ("10 2 2 10 7 7", None, (2, 7, 10), torch.tensor([2, 0, 0, 2, 1, 1])),
        ("b c a", None, ("a", "b", "c"), torch.tensor([1, 2, 0])),
        ("0.1 -1 0.1", None, (-1, 0.1), torch.tensor([[1.0], [0], [1]])),
        ("+1 -1 +1", None, (-1, 1), torch.tensor([[1.0], [0], [1]])),
        ("20% 10% 20%", None, (10, 20), torch.tensor([[1.0], [0], [1]])),
        ("3 1 2", None, (), torch.tensor([[3.0], [1], [2]])),
        ("3 1 2", "classification", (1, 2, 3), torch.tensor([2, 0, 1])),
        ("1 2 5+ " * 5, None, ("1", "2", "5+"), torch.tensor([0, 1, 2] * 5)),
        ("5 6 5", "regression", (), torch.tensor([[5.0], [6], [5]])),
    ],
)
def test_targets(write, cells, task, classes, targets):
    lines = "".join(f"{cell},{row}.5\n" for row, cell in enumerate(cells.split()))
    dataset = CsvDataset(write("y,x\n" + lines), target=1, task=task)
    assert dataset.classes == classes
    assert_same(dataset.targets, targets)


@pytest.mark.filterwarnings("ignore::sprat.SpratWarning")
@pytest.mark.parametrize(
    "cells",
    [
        "1 2 3 " * 40 + "4+ " * 5,
        "1 2 3 " * 40 + "4+",
        "1 2 3 NA NA 3",
        "1 2 3 1 2 3",
        "1 2 2.5 " * 9,
    ],
)
def test_the_task_and_the_rows_are_those_of_train(write, cells):
    path = write("x,y\n" + "".join(f"{row}.5,{cell}\n" for row, cell in enumerate(cells.split())))
    dataset, model = CsvDataset(path), sprat.train(path, plain=True, epochs=1)
    assert (dataset.task, len(dataset)) == (model.task, model.report["rows"])
    assert list(dataset.classes) == model.labels.tolist()
    assert_same(CsvDataset(path, like=dataset).tensors, dataset.tensors)


@pytest.mark.filterwarnings("ignore::sprat.SpratWarning")
def test_the_features_are_those_that_a_plain_model_reads(write):
    path = write(MIXED.replace("9;Oslo", "9;Lima"))  # In the row without a target.
    module = sprat.train(path, target="bought", plain=True, epochs=1).to_torch()
    assert_same(CsvDataset(path, "bought").features, module.encoding(*module.inputs(path))[:3])


def test_labels_with_one_value_are_one_class_and_codes_stay_text(write):
    with pytest.warns(sprat.SpratWarning, match="has the same value"):
        dataset = CsvDataset(write("x,y\n1.5,1\n2.5,1.0\n3.5,2\n"))
    assert (dataset.classes, dataset.targets.tolist()) == ((1, 2), [[0], [0], [1]])
    assert CsvDataset(write("x,y\n1.5,01\n2.5,02\n3.5,01\n")).classes == ("01", "02")


def test_a_second_file_is_encoded_like_the_first(write):
    first = CsvDataset(write("x,kind,y\n1,a,p\n5,7,q\n1,a,r\n5,a,p\n"), standardize=True)
    assert first.features[:, 0].tolist() == [-1, 1, -1, 1]
    with pytest.warns(sprat.SpratWarning) as caught:
        second = CsvDataset(write("y,more,kind,x\nr,0,7,\nq,0,8,7\n", "test.csv"), like=first)
    codes = [each.message.code for each in caught]
    assert codes == ["unexpected_missing_values", "unseen_categories"]
    assert second.features.tolist() == [[0, 1, 0], [2, 0, 0]]
    assert second.targets.tolist() == [2, 1]
    with pytest.raises(sprat.Error, match='never saw the label "s"'):
        CsvDataset(write("x,kind,y\n1,a,s\n", "test.csv"), like=first)
    assert len(CsvDataset(write("x,kind,y\n1,a,p\n", "test.csv"), 3, like=first)) == 1
    with pytest.raises(sprat.Error, match="like has 'y'"):
        CsvDataset(write("x,kind,y\n1,a,p\n", "test.csv"), "x", like=first)
    with pytest.raises(sprat.Error, match="kind"):
        CsvDataset(write("x,y\n1,p\n", "test.csv"), like=first)


def test_an_unnamed_index_is_left_out_and_options_reach_the_reader(write):
    path = write(",x,z,y\n0,-9,1,a\n1,2,1,b\n2,4,1,a\n")
    with pytest.warns(sprat.SpratWarning, match="unnamed index"):
        dataset = CsvDataset(path, ignore="z", missing=["-9"])
    assert dataset.features.tolist() == [[3], [2], [4]]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y\n1,a\n2,b\n", {"target": "z"}, "z"),
        ("x,y\n1,a\n2,b\n", {"ignore": ["w"]}, "w"),
        ("x,y\n1,a\n2,b\n", {"ignore": [1]}, "no column to learn from.*Dates always are"),
        ("x,y\n1,a\n2,b\n", {"task": "regression"}, "should hold numbers"),
        ("x,y\n1,a\n2,b\n", {"task": "ranking"}, "task must be"),
        ("x,y\n1,\n2,\n", {"target": "y"}, "has no values"),
        ("x,y\n1,2024-01-01\n2,2024-01-02\n", {}, "holds dates"),
        ("x,y\n1e300,a\n2,b\n", {}, "too large for float32. Give standardize"),
        ("x,y\n1,a\n2,a\n", {}, "nothing to learn"),
    ],
)
def test_errors(write, text, options, message):
    with pytest.raises(sprat.Error, match=message):
        CsvDataset(write(text), **options)
