"""Parquet, Arrow IPC, Excel and JSON Lines, tables in parts, and `predict --with`."""

import csv
import datetime
import decimal
import gzip
import io
import json
import os
import random
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ENDINGS = ["csv", "parquet", "arrow", "xlsx", "jsonl"]
BRIEF = ("--hidden", "8", "--members", "2", "--epochs", "1", "--device", "cpu")
# One table, saved by xlwt and odfpy, and by openpyxl with a password from msoffcrypto-tool.
WORKBOOKS = Path(__file__).parents[1] / "data/workbooks"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


@pytest.fixture(autouse=True)
def own_python(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("SPRAT_PYTHON", sys.executable)
    monkeypatch.setenv("SPRAT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


def people(count=200):
    draw = random.Random(0)
    rows = []
    for number in range(count):
        row = {
            "code": f"{number:05}",
            "age": draw.randrange(18, 80),
            "income": round(draw.lognormvariate(2, 1), 3),
            "city": draw.choice(["Oslo", "São Paulo", "北京", 'two\nlines, "quoted"']),
            "member": draw.random() < 0.4,
            "joined": datetime.date(2020, 1, 1) + datetime.timedelta(draw.randrange(900)),
            "seen": datetime.datetime(2024, 1, 1) + datetime.timedelta(0, draw.randrange(10**7)),
        }
        row["bought"] = "yes" if row["age"] + 20 * row["member"] > draw.gauss(55, 9) else "no"
        for gap in ("age", "income", "city"):
            if number == 0 or draw.random() < 0.05:
                row[gap] = None
        rows.append(row)
    return rows


def save_sheets(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(path)


def save(path, rows):
    """By other programs than those that sprat reads them with, where there are any."""
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(cells)
    elif path.suffix == ".xlsx":
        save_sheets(path, {"Sheet1": cells})
    elif path.suffix == ".jsonl":
        # As Spark does, it leaves out the nulls.
        present = ({key: cell for key, cell in row.items() if cell is not None} for row in rows)
        path.write_text("".join(json.dumps(row, default=str) + "\n" for row in present))
    elif path.suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=64)
    else:
        table = pa.Table.from_pylist(rows)
        create = pa.ipc.new_file if path.suffix == ".arrow" else pa.ipc.new_stream
        with create(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="lz4")) as file:
            file.write_table(table, 64)
    return path


def load(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if ".csv" in path.suffixes:
        return list(csv.DictReader(io.StringIO(data.decode(), newline="")))
    if ".jsonl" in path.suffixes:
        return [json.loads(line) for line in data.splitlines()]
    if path.suffix == ".xlsx":
        names, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(names, row, strict=True)) for row in rows]
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pylist()
    open_ipc = pa.ipc.open_file if path.suffix == ".arrow" else pa.ipc.open_stream
    return open_ipc(data).read_all().to_pylist()


def model_of(sprat, *data, **options):
    sprat("train", *data, *BRIEF, "-o", "trained", **options)
    return (sprat.folder / "trained").read_bytes()


def codes(result):
    return [warning["code"] for warning in result["warnings"]]


@pytest.fixture
def model(sprat):
    """Of `people`, from t.csv."""
    sprat("train", save(sprat.folder / "t.csv", people()), *BRIEF)
    return sprat.folder / "model.sprat"


@pytest.fixture
def line(sprat):
    """A regression on the one column x."""
    save(
        sprat.folder / "line.csv", [{"x": at % 17 / 4, "y": at % 17 + at / 99} for at in range(60)]
    )
    sprat("train", "line.csv", *BRIEF, "-o", "line.sprat")
    return "line.sprat"


def test_one_table_in_five_formats_gives_the_same_model_and_predictions(sprat, model):
    expected = sprat("predict", model, "t.csv").stdout
    used = [column["name"] for column in sprat.json("inspect", model)["columns"] if column["used"]]
    assert used == ["age", "income", "city", "member", "joined", "seen"]
    for ending in [*ENDINGS[1:], "arrows"]:
        path = save(sprat.folder / f"t.{ending}", people())
        assert model_of(sprat, path) == model.read_bytes(), ending
        assert sprat("predict", model, path).stdout == expected, ending


@pytest.mark.parametrize("ending", ENDINGS[1:])
def test_a_format_is_known_by_its_contents_even_packed_in_a_pipe(sprat, model, ending):
    packed = gzip.compress(save(sprat.folder / f"t.{ending}", people()).read_bytes())
    assert model_of(sprat, "-", input=packed, text=False) == model.read_bytes()


@pytest.mark.parametrize("ending", [*ENDINGS[1:], "arrows", "jsonl.gz", "csv.gz"])
def test_predictions_are_written_in_the_format_of_their_name(sprat, model, ending):
    sprat("predict", model, "t.csv", "-o", "out.csv")
    sprat("predict", model, "t.csv", "-o", f"out.{ending}")
    expected, found = load(sprat.folder / "out.csv"), load(sprat.folder / f"out.{ending}")
    assert list(found[0]) == ["prediction", "probability_no", "probability_yes"]
    assert [row["prediction"] for row in found] == [row["prediction"] for row in expected]
    assert [float(row["probability_yes"]) for row in found] == pytest.approx(
        [float(row["probability_yes"]) for row in expected], rel=1e-7
    )


def test_intervals_and_contributions_are_written_in_every_format(sprat, line):
    predict = ("predict", line, "line.csv", "--with", "y", "--interval", 0.8, "--explain")
    result = sprat.json(*predict)
    expected = {
        "y": result["with"]["y"],
        "prediction": result["predictions"],
        **{key: result[key] for key in ("lower", "upper", "base")},
        "contribution_x": result["contributions"]["x"],
    }
    for ending in ENDINGS:
        sprat(*predict, "-o", f"out.{ending}")
        rows = load(sprat.folder / f"out.{ending}")
        assert list(rows[0]) == list(expected)
        for name, values in expected.items():
            assert [float(row[name]) for row in rows] == pytest.approx(list(map(float, values)))


def test_a_table_without_rows_gives_a_file_with_just_the_columns(sprat, line):
    pq.write_table(pa.table({"x": pa.array([], "int8")}), sprat.folder / "none.parquet")
    sprat("predict", line, "none.parquet", "--with", "x", "-o", "out.parquet")
    assert pq.read_schema(sprat.folder / "out.parquet") == pa.schema(
        {"x": "i1", "prediction": "f8"}
    )


def test_parts_in_any_format_and_order_of_columns_are_one_table(sprat, model):
    rows, paths = people(), []
    for at, ending in enumerate(ENDINGS):
        part = [dict(reversed(row.items())) if at % 2 else row for row in rows[40 * at :][:40]]
        paths.append(save(sprat.folder / f"{at}.{ending}", part))
    assert model_of(sprat, *paths) == model.read_bytes()
    for command in ("predict", "evaluate"):
        assert sprat(command, model, *paths).stdout == sprat(command, model, "t.csv").stdout
    about = sprat.json("inspect", *paths)
    assert (about["rows"], about["files"], about["format"]) == (200, 5, "mixed")
    assert sprat.json("tune", *paths, "--trials", 2, *BRIEF, "-o", "tuned")["rows"] == 200


def test_a_column_may_have_another_type_in_each_part(sprat, line):
    cells = {"a": [1, 2], "b": [None, None], "c": [2.5, 1.234], "d": ["3", "NA"]}
    for name, values in cells.items():
        pq.write_table(pa.table({"x": values, "y": [1, 0]}), sprat.folder / name)
    column = sprat.json("inspect", *cells)["columns"][0]
    assert (column["kind"], column["missing"]) == ("number", 3)
    assert column["mean"] == pytest.approx(9.734 / 5)
    carried = sprat.json("predict", line, *"abc", "--with", "x")["with"]
    assert carried == {"x": [1, 2, None, None, 2.5, 1.234]}


def test_a_folder_as_spark_leaves_it(sprat, line):
    out = sprat.folder / "out"
    save(out / "site=A%2FB/year=2024/part-10.parquet", [{"x": 2}])
    save(out / "site=A%2FB/year=2024/part-9.parquet", [{"x": 1}])
    save(out / "site=__HIVE_DEFAULT_PARTITION__/year=2025/part-0.parquet", [{"x": 3}])
    save(out / "_temporary/0/part-1.parquet", [{"x": 9}])
    for name, text in {"_SUCCESS": "", ".a.crc": "crc", "part-3": "", "README.md": "Hi"}.items():
        (out / name).write_text(text)
    result = sprat.json("predict", line, "out", "--with", "site,year,x")
    assert result["with"] == {
        "site": ["A/B", "A/B", None],
        "year": ["2024", "2024", "2025"],
        "x": [1, 2, 3],
    }
    assert codes(result) == ["files_skipped"]
    (out / "_delta_log").mkdir()
    assert "Delta Lake" in sprat.error("inspect", "out")
    (sprat.folder / "bare").mkdir()
    assert "bare: there are no tables in this folder" in sprat.error("inspect", "bare")


def test_parts_that_do_not_fit_are_named(sprat):
    files = {
        "a.csv": "x,y\n1.5,2\n2.5,3\n",
        "narrow.csv": "x\n1\n2\n",
        "german.csv": "x;y\n1,5;2\n2,25;3\n",
        "bare.csv": "3.5,4\n4.5,5\n",
        "ragged.csv": "y,x\n1,2\n3,4\n5,6\n7\n",
        "sparse.jsonl": '{"y": 7}\n',
    }
    for name, text in files.items():
        (sprat.folder / name).write_text(text)
    for parts, message in {
        "a.csv narrow.csv": 'narrow.csv: there is no column "y", which a.csv has',
        "narrow.csv a.csv": 'narrow.csv: there is no column "y", which a.csv has',
        "a.csv german.csv": "german.csv: its numbers have a decimal comma, but those of a.csv",
        "bare.csv a.csv": "a.csv: it has a header, but bare.csv seems to have none",
        "a.csv ragged.csv": "ragged.csv line 5: expected 2 fields",
    }.items():
        assert message in sprat.error("inspect", *parts.split())
    about = sprat.json("inspect", "sparse.jsonl", "a.csv", "--preview", 1)
    assert (about["rows"], about["preview"]) == (3, [["", "7"]])
    about = sprat.json("inspect", "a.csv", "bare.csv")
    assert (about["rows"], codes(about)) == (4, ["columns_matched_by_position"])


@pytest.mark.parametrize(
    ("ending", "place"),
    [("csv", "line 6"), ("parquet", "row 3"), ("xlsx", "row 4"), ("jsonl", "line 3")],
)
def test_a_message_names_the_part_and_its_own_row(sprat, model, ending, place):
    rows = [row | {"city": "two\nlines"} for row in people(4)]
    rows[2]["bought"] = "perhaps"
    name = save(sprat.folder / f"b.{ending}", rows).name
    for data in ([name], ["t.csv", name, "t.csv"]):
        assert f"{name} {place}: the model never saw" in sprat.error("evaluate", model, *data)


def test_no_output_overwrites_a_part(sprat, line):
    part = save(sprat.folder / "parts/b.csv", [{"prediction": 1}])
    before = part.read_bytes()
    for data in (["parts"], ["line.csv", part]):
        for command in (["predict", line], ["train"]):
            assert "would overwrite the data" in sprat.error(*command, *data, "-o", part, status=2)
    error = sprat.error("train", "line.csv", "--validation", "parts", "-o", part, status=2)
    assert "would overwrite --validation" in error
    assert part.read_bytes() == before


def test_no_output_becomes_a_part(sprat, line):
    save(sprat.folder / "parts/year=2024/a.csv", [{"x": 1, "y": 2}])
    for out in ("parts/out.csv", "./parts/year=2024/../out", "parts/year=2024/out.jsonl.gz"):
        for command in (["predict", line], ["train"], ["train", "line.csv", "--validation"]):
            error = sprat.error(*command, "parts/", "-o", out, status=2)
            assert "would read it as a part" in error
    for out in ("parts/_out.csv", "parts.csv") * 2:
        sprat("predict", line, "parts", "-o", out)
        assert len(load(sprat.folder / out)) == 1


@pytest.mark.parametrize(("ending", "mark"), [("tsv", "\t"), ("TAB", "\t"), ("psv", "|")])
def test_the_delimiter_is_that_of_the_name(sprat, line, ending, mark):
    notes = ["a,b", "a\tb", "a|b"]
    save(sprat.folder / "t.jsonl", [{"x": 1, "note": note} for note in notes])
    for _ in range(2):
        sprat("predict", line, "t.jsonl", "--with", "note", "-o", f"out.{ending}")
    text = (sprat.folder / f"out.{ending}").read_text()
    assert text.startswith(f"note{mark}prediction\na,b{mark}")
    assert [row["note"] for row in csv.DictReader(io.StringIO(text), delimiter=mark)] == notes


def test_an_output_is_packed_with_zstd(sprat, line):
    sprat("predict", line, "line.csv", "-o", "out.csv.zst")
    with pa.input_stream(sprat.folder / "out.csv.zst", compression="zstd") as file:
        assert file.read().decode() == sprat("predict", line, "line.csv").stdout


def test_a_key_twice_in_a_line_has_its_own_advice(sprat):
    (sprat.folder / "t.jsonl").write_text('{"x": 1}\n{"x": 1, "x": 2}\n')
    error = sprat.error("inspect", "t.jsonl")
    assert 'line 2: it has the key "x" twice' in error
    assert "rename one" in error
    assert "jq" not in error


def save_percents(folder, count):
    """t.xlsx, whose table starts at B2, and its CSV. `late` is empty but for the last rows."""
    book = openpyxl.Workbook()
    lines = ["share,literal,late,y"]
    for column, name in enumerate(lines[0].split(","), 2):
        book.active.cell(2, column, name)
    for at in range(count):
        share, late = at % 997, at % 7 if at >= count - 40 else None
        cells = [
            (share / 1000, "0.0%"),
            (at % 9, '0"%"'),
            (late and late / 100, "0%"),
            (share, "0"),
        ]
        for column, (value, pattern) in enumerate(cells, 2):
            book.active.cell(at + 3, column, value).number_format = pattern
        lines.append(f"{share / 10}%,{at % 9},{'' if late is None else f'{late}%'},{share}")
    book.save(folder / "t.xlsx")
    (folder / "t.csv").write_text("\n".join(lines) + "\n")


def test_a_sheet_s_percents_are_read_as_in_its_csv(sprat):
    save_percents(sprat.folder, 1100)
    assert model_of(sprat, "t.xlsx") == model_of(sprat, "t.csv")
    assert (
        sprat("predict", "trained", "t.xlsx").stdout == sprat("predict", "trained", "t.csv").stdout
    )
    for ending, share in (("csv", "35.5%"), ("parquet", "35.5%"), ("xlsx", 0.355)):
        sprat("predict", "trained", "t.xlsx", "--with", "share", "-o", f"out.{ending}")
        assert load(sprat.folder / f"out.{ending}")[355]["share"] == share


@posix
def test_percents_that_cannot_be_told_draw_a_warning(sprat, monkeypatch):
    save_percents(sprat.folder, 50)
    (sprat.folder / "modules").mkdir()
    (sprat.folder / "modules/openpyxl.py").write_text("raise ImportError('absent')")
    monkeypatch.setenv("PYTHONPATH", str(sprat.folder / "modules"))
    assert "percents_unknown" in codes(sprat.json("inspect", "t.xlsx"))


def test_percent_signs_that_training_lacked_are_to_be_written_as_there(sprat, line):
    save(sprat.folder / "t.csv", [{"x": "1%"}, {"x": "2%"}])
    assert "write 0.8 here too" in sprat("predict", line, "t.csv").stderr


def test_an_empty_row_of_a_sheet_gives_what_its_csv_does(sprat, line):
    save_sheets(sprat.folder / "t.xlsx", {"Sheet1": [["id", "x"], ["a", 1], [], ["Total", 1]]})
    (sprat.folder / "t.csv").write_text("id,x\na,1\n,\nTotal,1\n")
    found, expected = (sprat("predict", line, name).stdout for name in ("t.xlsx", "t.csv"))
    assert found == expected
    assert len(found.splitlines()) == 4


@pytest.mark.parametrize("name", ["t.xls", "t.ods"])
def test_other_kinds_of_workbook_are_read(sprat, name):
    about = sprat.json("inspect", WORKBOOKS / name, "--preview", 1)
    assert (about["rows"], about["preview"]) == (5, [["é1", "1.5", "0.125", "2024-01-01", "False"]])


def test_a_workbook_with_a_password_is_not_called_damaged(sprat):
    assert "the workbook has a password" in sprat.error("inspect", WORKBOOKS / "locked.xlsx")


def test_a_sheet_as_people_lay_it_out(sprat):
    rows = [[None, f"n{at}", at * 1.5, at % 2 == 0, datetime.time(at)] for at in range(1, 9)]
    rows[3][2] = "#DIV/0!"
    table = [[], [None, "Sales, 2024"], [], [None, "name", "amount", "paid", "at"], *rows]
    sheets = {
        "hidden": [["a"], [1]],
        "Blank": [],
        "Cover": [["Hello"]],
        "Data": table,
        "Notes": [["b"], [2], [3]],
    }
    save_sheets(sprat.folder / "t.xlsx", sheets)
    about = sprat.json("inspect", "t.xlsx")
    assert (about["sheet"], about["rows"]) == ("Data", 8)
    assert [(each["name"], each["kind"], each["missing"]) for each in about["columns"]] == [
        ("name", "category", 0),
        ("amount", "number", 1),
        ("paid", "number", 0),
        ("at", "date", 0),
    ]
    assert codes(about) == ["title_skipped", "sheet_guessed"]
    assert about["warnings"][0]["message"].startswith("t.xlsx row 2: ")
    for sheet in ("notes", 5):
        about = sprat.json("inspect", "t.xlsx", "--sheet", sheet)
        assert (about["sheet"], about["rows"], codes(about)) == ("Notes", 2, [])
    assert '"Data" and "Notes"' in sprat.error("inspect", "t.xlsx", "--sheet", "Other")
    assert "the sheet is empty" in sprat.error("inspect", "t.xlsx", "--sheet", "Blank")


def test_only_the_empty_rows_within_a_sheet_are_predicted(sprat, line):
    rows = [["x", "note"], [1, "a"], [], [2, "b"], ["#N/A", '=""']]
    save_sheets(sprat.folder / "t.xlsx", {"Sheet1": rows})
    assert sprat.json("predict", line, "t.xlsx", "--with", "x")["with"] == {"x": [1, None, 2]}


def test_spark_s_timestamps_may_be_far_off(sprat):
    table = pa.table({"until": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(table, sprat.folder / "t.parquet", use_deprecated_int96_timestamps=True)
    assert sprat.json("inspect", "t.parquet", "--preview", 1)["preview"] == [
        ["9999-12-31 00:00:00"]
    ]


def test_stored_numbers_are_not_read_by_the_decimal_comma_of_a_model(sprat):
    rows = "".join(f"{at % 9},{at:02};{at % 9}\n" for at in range(60))
    (sprat.folder / "german.csv").write_text("x;y\n" + rows)
    sprat("train", "german.csv", *BRIEF, "--task", "regression")
    expected = sprat.json("predict", "model.sprat", "-", input="x;y\n1,2340;1\n")
    for ending in ENDINGS[1:]:
        path = save(sprat.folder / f"t.{ending}", [{"x": 1.234, "y": 1}])
        assert sprat.json("predict", "model.sprat", path) == expected


def test_what_arrow_has_and_csv_lacks(sprat):
    columns = {
        "place": [{"city": "Oslo", "at": {"x": 1}}, None],
        "tags": [["a", "b"], []],
        "zone": pa.array(["1", "2"]).dictionary_encode(),
        "name": [b"text", b"\xff\x00"],
        "wait": pa.array([1500, None], pa.duration("ms")),
        "phone": [4712345678901.0, 0.5],
        "__index_level_0__": [7, 3],
    }
    metadata = {"pandas": json.dumps({"index_columns": ["__index_level_0__"]})}
    pq.write_table(pa.table(columns, metadata=metadata), sprat.folder / "t.parquet")
    about = sprat.json("inspect", "t.parquet", "--preview", 2)
    found = {column["name"]: column for column in about["columns"]}
    assert list(found) == ["1", "place.city", "place.at.x", "tags", "zone", "name", "wait", "phone"]
    assert about["preview"] == [
        ["7", "Oslo", "1", '["a","b"]', "1", "text", "1.5", "4712345678901"],
        ["3", "", "", "[]", "2", "ff00", "", "0.5"],
    ]
    assert (found["zone"]["kind"], found["1"]["used"]) == ("category", False)
    assert "lists_as_text" in codes(about)


@pytest.mark.parametrize("ending", [*ENDINGS[1:], "arrows"])
def test_a_damaged_file_is_an_error_that_names_it(sprat, ending):
    path = save(sprat.folder / f"t.{ending}", people())
    whole = path.read_bytes()
    for damaged in (whole[: len(whole) // 2 + 1], whole[:40], whole[:12] + bytes(900) + whole[-9:]):
        path.write_bytes(damaged)
        error = sprat.error("inspect", path.name)
        assert error.startswith(f"error: {path.name}")
        assert "Traceback" not in error


def test_a_changed_digit_in_a_workbook_is_noticed(sprat):
    path = sprat.folder / "stored.xlsx"
    packed = zipfile.ZipFile(save(sprat.folder / "t.xlsx", [{"x": 123456}]))
    with packed, zipfile.ZipFile(path, "w") as stored:
        for member in packed.namelist():
            stored.writestr(member, packed.read(member))
    assert sprat.json("inspect", path)["rows"] == 1
    path.write_bytes(path.read_bytes().replace(b"123456", b"923456"))
    assert "does not match its checksum" in sprat.error("inspect", path)


def test_a_missing_library_is_an_error_that_says_how_to_get_it(sprat, line, monkeypatch, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    bare = next((tmp_path / "bare").glob("*/python*")).parent
    monkeypatch.delenv("SPRAT_PYTHON")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    save(tmp_path / "t.parquet", [{"x": 1}])
    for folder in (bare, tmp_path / "nowhere"):
        monkeypatch.setenv("PATH", str(folder))
        assert 'pip install "sprat[formats]"' in sprat.error("inspect", "t.parquet")
        assert "pip install XlsxWriter" in sprat.error("predict", line, "line.csv", "-o", "o.xlsx")
        sprat("predict", line, save(tmp_path / "t.jsonl", [{"x": 1}]), "-o", "out.jsonl")
    monkeypatch.setenv("PATH", f"{bare}{os.pathsep}{os.path.dirname(sys.executable)}")  # noqa: PTH120
    assert sprat.json("inspect", "t.parquet")["rows"] == 1


def test_no_module_is_imported_from_the_working_folder(sprat):
    save(sprat.folder / "t.parquet", [{"x": 1}])
    for module in ("pyarrow", "json", "csv", "numpy"):
        (sprat.folder / f"{module}.py").write_text("open('imported', 'w')")
    assert sprat.json("inspect", "t.parquet")["rows"] == 1
    assert not (sprat.folder / "imported").exists()


def test_carried_cells_are_as_they_were_spelt(sprat, line):
    cells = ["00123", "1.50", "NA", " padded ", 'a,"b"\nc', "", "-1", "1e3", "2024-1-2"]
    save(sprat.folder / "new.csv", [{"x": "1.50", "note": cell} for cell in cells])
    for ending in ENDINGS:
        sprat("predict", line, "new.csv", "--with", "note,x", "-o", f"out.{ending}")
        rows = load(sprat.folder / f"out.{ending}")
        assert list(rows[0]) == ["note", "x", "prediction"]
        assert [(row["note"] or "", row["x"]) for row in rows] == [(cell, "1.50") for cell in cells]
    error = sprat.error("predict", line, "new.csv", "--with", "nots")
    assert 'no column "nots" for --with' in error


def test_carried_columns_keep_their_types(sprat, line):
    moment = datetime.datetime(2024, 3, 31, 12, 30, 5)
    table = pa.table(
        {
            "x": pa.array([0.1, None], "float32"),
            "id": pa.array([2**63 + 1, 7], "uint64"),
            "price": pa.array([decimal.Decimal("1.50"), None], pa.decimal128(9, 2)),
            "paid": [True, None],
            "day": [moment.date(), datetime.date(1850, 1, 1)],
            "time": [moment.time(), None],
            "local": pa.array([moment, None], pa.timestamp("ms")),
            "zoned": pa.array([1, None], pa.timestamp("ns", "Europe/Rome")),
            "text": ["", None],
            "wait": pa.array([-1500, None], pa.duration("ms")),
            "age": pa.array([2**62 + 1, 1], pa.duration("ns")),
        }
    )
    pq.write_table(table, sprat.folder / "new.parquet")
    names = ",".join(table.column_names)
    for ending in ("parquet", "xlsx", "jsonl"):
        sprat("predict", line, "new.parquet", "--with", names, "-o", f"out.{ending}")
    assert pq.read_table(sprat.folder / "out.parquet").drop_columns("prediction") == table
    first, second = (list(row.values()) for row in load(sprat.folder / "out.xlsx"))
    midnight = datetime.datetime(2024, 3, 31)
    assert first[:7] == [0.1, str(2**63 + 1), 1.5, True, midnight, moment.time(), moment]
    assert second[:5] == [None, 7, None, None, "1850-01-01"]
    first = list(load(sprat.folder / "out.jsonl")[0].values())
    assert first[:7] == [0.1, 2**63 + 1, 1.5, True, "2024-03-31", "12:30:05", str(moment)]


def test_text_that_a_spreadsheet_would_run_stays_text(sprat, line):
    cells = ["=1+1", "@SUM(A1)", "https://example.invalid", "<r><t>a</t></r>", "{=A1}", "-5"]
    save(sprat.folder / "new.csv", [{"x": 1, "=name": cell} for cell in cells])
    predict = ("predict", line, "new.csv", "--with", "=name", "-o")
    assert "cells_escaped" not in codes(sprat.json(*predict, "out.xlsx"))
    column = openpyxl.load_workbook(sprat.folder / "out.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in column] == [
        (text, "s") for text in ["=name", *cells]
    ]
    assert "cells_escaped" in codes(sprat.json(*predict, "out.csv"))
    escaped = ["'=1+1", "'@SUM(A1)", *cells[2:]]
    assert [row["'=name"] for row in load(sprat.folder / "out.csv")] == escaped
    sprat(*predict, "out.csv", "--raw-labels")
    assert [row["=name"] for row in load(sprat.folder / "out.csv")] == cells


def test_a_carried_name_gives_way_to_an_output_s(sprat, line):
    result = sprat("predict", line, "-", "--with", "prediction", input="x,prediction\n1,old\n")
    assert result.stdout.startswith("prediction_input,prediction\nold,")
    assert "prediction_input" in result.stderr


def test_what_a_sheet_cannot_hold_is_an_error_and_leaves_no_file(sprat, line):
    save(sprat.folder / "long.csv", [{"x": 1, "note": "a"}, {"x": 2, "note": "a" * 32_768}])
    error = sprat.error("predict", line, "long.csv", "--with", "note", "-o", "out.xlsx")
    assert 'out.xlsx row 3: the text in column "note" has more than' in error
    (sprat.folder / "many.csv").write_text("x\n" + "1\n" * 1_048_576)
    error = sprat.error("predict", line, "many.csv", "-o", "out.xlsx")
    assert "holds only 1,048,575 rows" in error
    assert ".xlsx" in sprat.error("predict", line, "line.csv", "-o", "out.xls", status=2)
    assert list(sprat.folder.glob("out*")) == []


@pytest.mark.parametrize("ending", ENDINGS)
def test_only_earlier_predictions_are_replaced(sprat, line, ending, monkeypatch):
    out = sprat.folder / f"out.{ending}"
    predict = ("predict", line, "line.csv", "-o", out)
    for carried in (["--with", "x,y"], ["--with", "2"], [], ["--with", "x"]):
        sprat(*predict, *carried)
    # Elsewhere, they are known by their columns.
    monkeypatch.setenv("SPRAT_CACHE_DIR", str(sprat.folder / "other"))
    sprat(*predict, "--with", "y,x")
    for own in ({"remark": "a", "x": 1, "prediction": 2}, {"prediction": 2, "remark": "a"}):
        before = save(out, [own]).read_bytes()
        assert "would replace this file" in sprat.error(*predict, "--with", "x", status=2)
        assert out.read_bytes() == before


def test_a_workbook_with_another_sheet_is_not_replaced(sprat, line):
    save_sheets(sprat.folder / "out.xlsx", {"A": [["prediction"], [1]], "Mine": [["x"]]})
    assert "would replace" in sprat.error("predict", line, "line.csv", "-o", "out.xlsx", status=2)


@posix
@pytest.mark.parametrize("endings", [["parquet"], ["arrow"], ["jsonl"], ["csv", "parquet"]])
def test_a_table_far_larger_than_the_memory_is_streamed(sprat, line, endings):
    """The peak is that of sprat or its Python, whichever is larger."""

    def peak_megabytes(rows):
        table = [{"x": at % 7, "note": f"{at:06}" + "ab" * 2000} for at in range(rows)]
        paths = [save(sprat.folder / f"big.{ending}", table) for ending in endings]
        # A child of this process would start with its size.
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = [sprat.program, "predict", line, *paths, "--with", "note", "-o", "out.parquet"]
        command = [sys.executable, "-c", measure, *command, "--memory", "16M"]
        kilobytes = int(subprocess.check_output(command, cwd=sprat.folder))
        notes = pq.read_table(sprat.folder / "out.parquet")["note"].to_pylist()
        assert notes == [row["note"] for row in table] * len(paths)
        return kilobytes / 1024

    assert peak_megabytes(40_000) < peak_megabytes(4000) + 40  # It has 144 MB more.
