"""Real tables, as published. Their accuracy and speed are for the benchmarks."""

import csv

TUTORIAL = "--plain --hidden 6,4 --activation sigmoid --optimizer sgd --lr 0.01 --epochs 100"


def test_the_tutorial_earns_its_warning(sprat, data):
    report = sprat.json("train", data / "diabetes.csv", *TUTORIAL.split())
    assert (report["rows"], report["steps"], report["threads"]) == (759, 2400, 1)
    assert abs(report["final_loss"] - 0.646) < 0.005
    assert [warning["code"] for warning in report["warnings"]] == ["no_better_than_baseline"]
    lines = sprat("predict", "model.sprat", data / "diabetes.csv").stdout.splitlines()
    assert (lines[0], len(lines)) == ("prediction,probability_0,probability_1", 760)


def test_each_table_is_understood_from_its_target_alone(sprat, data):
    with (data / "tables" / "index.tsv").open() as index:
        entries = list(csv.DictReader(index, delimiter="\t"))
    assert entries
    for entry in entries:
        table = data / "tables" / entry["file"]
        report = sprat.json("train", table, "--target", entry["target"], "--epochs", 2)
        assert report["task"] == entry["task"], table
        assert {w["code"] for w in report["warnings"]} <= {"no_better_than_baseline"}, table
        model = sprat.json("inspect", "model.sprat")
        assert model["has_header"] == (entry["header"] == "yes"), table
        unused = {column["name"] for column in model["columns"] if not column["used"]}
        # The Titanic's names hold titles, and its tickets and cabins tell the class.
        ignored = set(entry["ignore"].split(",")) - {"", "Name", "Ticket", "Cabin"}
        assert unused == {entry["target"], *ignored}, table


def test_labels_spelled_differently_are_an_error_only_when_scoring(sprat, data):
    sprat("train", data / "tables" / "adult.csv", "--epochs", 1, "--members", 1)
    other = data / "tables" / "adult-test.csv"
    error = sprat.error("evaluate", "model.sprat", other)
    assert '"<=50K."' in error
    assert '"<=50K"' in error
    assert sprat.json("predict", "model.sprat", other, "-o", "out.csv")["rows"] == 16281
