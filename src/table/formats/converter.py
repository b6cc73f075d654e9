"""Converts between comma-separated text and Parquet, Arrow IPC or Excel, by their libraries.

The engine embeds this and runs it as a process: see converter.cpp. A request is a line with a verb
and a size, and then that many bytes. system/messages.h gives the form of a reply. The engine opens
all the files, and words all the errors.
"""

from __future__ import annotations

import csv
import datetime
import decimal
import importlib
import io
import json
import math
import os
import re
import sys
import threading
import zipfile
from collections.abc import Callable, Iterable, Iterator
from typing import Any

REPLIES = os.fdopen(os.dup(1), "wb")
TURN = threading.Lock()  # Arrow reads on threads of its own.
# A spreadsheet's number has no more digits than this.
EXACT_DIGITS = 15
TIME_UNITS = ["s", "ms", "us", "ns"]
# What a number format shows as it stands, or uses as a colour, a condition or padding.
FORMAT_LITERALS = re.compile(r'"[^"]*"|\[[^]]*\]|[\\_*].')
NEEDS_QUOTES = re.compile(r'[",\r\n]')


class Refusal(Exception):
    """Holds the verb and the body of an answer."""


def send(verb: str, body: bytes) -> None:
    REPLIES.write(f"\nsprat {verb} 0 {len(body)}\n".encode())
    REPLIES.write(body)
    REPLIES.flush()


def receive() -> tuple[str, bytes]:
    line = sys.stdin.buffer.readline()
    if not line:
        os._exit(0)
    verb, size = line.split()
    return verb.decode(), sys.stdin.buffer.read(int(size))


class Input(io.RawIOBase):
    """The engine's file, which may have come from a pipe or been unpacked."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self.position = max(offset + (0, self.position, self.size)[whence], 0)
        return self.position

    def read(self, size: int = -1) -> bytes:
        with TURN:
            send("fetch", f"{self.position} {self.size if size < 0 else size}".encode())
            data = receive()[1]
            self.position += len(data)
        return data


class Output(io.RawIOBase):
    def __init__(self) -> None:
        self.position = 0

    def writable(self) -> bool:
        return True

    def tell(self) -> int:
        return self.position

    def write(self, data: Any) -> int:
        piece = bytes(data)
        send("output", piece)
        self.position += len(piece)
        return len(piece)


# Parquet and Arrow.


def flat_columns(batch: Any) -> Iterator[tuple[str, Any]]:
    """The fields of a struct become columns such as "address.city"."""
    import pyarrow as pa

    def walk(name: str, values: Any) -> Iterator[tuple[str, Any]]:
        if pa.types.is_struct(values.type):
            for field, inner in zip(values.type, values.flatten(), strict=True):
                yield from walk(f"{name}.{field.name}", inner)
        else:
            yield name, values

    # pandas stores its index last, where it would pass for the target. In a CSV it is first.
    index = (batch.schema.pandas_metadata or {}).get("index_columns", [])
    columns = zip(batch.schema.names, batch.columns, strict=True)
    for name, values in sorted(columns, key=lambda column: column[0] not in index):
        yield from walk("" if name == "__index_level_0__" else name, values)


def spell_bytes(value: bytes) -> str:
    """Hive and Impala store text as bytes."""
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.hex()


def spell_floats(values: Any) -> Any:
    """pandas makes floats of long codes that have gaps, and Arrow would give those an exponent."""
    import pyarrow.compute as pc

    size = pc.abs(values)
    if (pc.max(size).as_py() or 0) < 1e10:
        return values
    whole = pc.and_(pc.equal(pc.floor(values), values), pc.less_equal(size, 2.0**53))
    digits = pc.if_else(whole, values, 0).cast("int64").cast("string")
    return pc.if_else(whole, digits, values.cast("string"))


def spell_durations(values: Any) -> Any:
    """In seconds, to the last tick."""
    import pyarrow as pa
    import pyarrow.compute as pc

    places = 3 * TIME_UNITS.index(values.type.unit)
    ticks = values.cast("int64")
    rounded = ticks.cast("float64", safe=False)
    if (pc.max(pc.abs(rounded)).as_py() or 0) < 10**EXACT_DIGITS:
        return pc.divide(rounded, 10.0**places)
    texts = [
        None if count is None else f"{decimal.Decimal(count).scaleb(-places).normalize():f}"
        for count in ticks.to_pylist()
    ]
    return pa.array(texts, pa.large_string())


def spell_column(values: Any) -> tuple[Any, str]:
    """Values that Arrow's CSV writer spells as the engine does, and the name of their type."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def each(spell: Callable[[Any], str]) -> Any:
        texts = [None if value is None else spell(value) for value in values.to_pylist()]
        return pa.array(texts, pa.large_string())

    kind, types = values.type, pa.types
    if types.is_dictionary(kind):
        return spell_column(spell_dictionary(values))
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "arrow.uuid":
            return each(str), "string"
        return spell_column(values.storage)
    if types.is_run_end_encoded(kind):
        return spell_column(pc.run_end_decode(values))
    if types.is_boolean(kind):
        return pc.if_else(values, "True", "False"), "bool"
    if types.is_float64(kind):
        return spell_floats(values), "double"
    if types.is_floating(kind):
        return values.cast("float32"), "float"
    if types.is_duration(kind):
        return spell_durations(values), str(kind)
    if types.is_timestamp(kind) or types.is_time(kind):
        return pc.replace_substring_regex(values.cast("string"), r"\.0+(\D|$)", r"\1"), str(kind)
    if types.is_decimal(kind):
        return each("{:f}".format), str(kind)
    if types.is_integer(kind) or types.is_date(kind) or types.is_null(kind):
        return values, str(kind)
    if types.is_nested(kind):
        compact = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str)
        return each(compact.encode), "json"
    if "string" in str(kind):
        return values.cast("large_string"), "string"
    return each(spell_bytes if "binary" in str(kind) else str), "string"


def spell_dictionary(values: Any) -> Any:
    levels = values.dictionary
    # Polars' categories are views, which Arrow cannot take from.
    return (levels.cast("large_string") if "string" in str(levels.type) else levels).take(
        values.indices
    )


def rows_to_a_batch(request: dict[str, Any], rows: int, size: int, columns: int) -> int:
    row_bytes = max(size / max(rows, 1), 24 * columns, 256)
    return max(int(request["batch_bytes"] / row_bytes), 16)


def send_batches(schema: Any, batches: Iterable[Any]) -> list[dict[str, Any]]:
    import pyarrow as pa
    import pyarrow.csv

    for batch in batches:
        batch.validate(full=True)
        columns = [spell_column(values)[0] for _, values in flat_columns(batch)]
        text = pa.BufferOutputStream()
        spelled = pa.record_batch(columns, names=[""] * len(columns))
        pyarrow.csv.write_csv(spelled, text, pyarrow.csv.WriteOptions(include_header=False))
        send("output", text.getvalue().to_pybytes())
    empty = pa.record_batch([pa.nulls(0, field.type) for field in schema], schema=schema)
    return [
        {
            "name": name,
            "type": spell_column(values)[1],
            "categorical": pa.types.is_dictionary(values.type),
        }
        for name, values in flat_columns(empty)
    ]


def read_parquet(request: dict[str, Any]) -> Any:
    import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(
        Input(request["size"]),
        buffer_size=1 << 16,  # Or each column of a row group would be read whole.
        pre_buffer=False,
        coerce_int96_timestamp_unit="us",  # In nanoseconds, Spark's 9999-12-31 would wrap around.
        page_checksum_verification=True,
    )

    def batches() -> Iterator[Any]:
        for index in range(file.num_row_groups):
            group = file.metadata.row_group(index)
            rows = rows_to_a_batch(
                request, group.num_rows, group.total_byte_size, group.num_columns
            )
            found = 0
            for batch in file.iter_batches(rows, [index], use_threads=False):
                found += batch.num_rows
                yield batch
            if found != group.num_rows:
                raise ValueError(f"row group {index} has {found} of its {group.num_rows} rows.")

    return send_batches(file.schema_arrow, () if request["names_only"] else batches())


def read_arrow(request: dict[str, Any]) -> Any:
    import pyarrow as pa

    source = Input(request["size"])
    is_file = source.read(6) == b"ARROW1"
    source.seek(0)
    reader = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(source)

    def batches() -> Iterator[Any]:
        for batch in map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader:
            batch.validate()
            rows = rows_to_a_batch(request, batch.num_rows, batch.nbytes, batch.num_columns)
            for first in range(0, batch.num_rows, rows):
                yield batch.slice(first, rows)

    return send_batches(reader.schema, () if request["names_only"] else batches())


def arrow_type(name: str) -> Any:
    import pyarrow as pa

    if zoned := re.fullmatch(r"timestamp\[(\w+), tz=(.+)\]", name):
        return pa.timestamp(zoned[1], zoned[2])
    if fixed := re.fullmatch(r"decimal\d+\((\d+), (-?\d+)\)", name):
        digits, scale = int(fixed[1]), int(fixed[2])
        return pa.decimal128(digits, scale) if digits <= 38 and scale >= 0 else pa.string()
    if name in ("time64[s]", "time64[ms]"):
        return pa.time32(name[7:-1])
    return pa.string() if name in ("json", "null", "percent") else pa.type_for_alias(name)


def as_durations(seconds: Any, kind: Any) -> Any:
    import pyarrow as pa

    places = 3 * TIME_UNITS.index(kind.unit)
    ticks = [text and round(decimal.Decimal(text).scaleb(places)) for text in seconds.to_pylist()]
    return pa.array(ticks, kind)


class ArrowWriter:
    def __init__(self, request: dict[str, Any]) -> None:
        import pyarrow as pa
        import pyarrow.parquet

        types = map(arrow_type, request["types"])
        self.schema = pa.schema(zip(request["names"], types, strict=True))
        if request["format"] == "parquet":
            self.file = pyarrow.parquet.ParquetWriter(
                Output(), self.schema, write_page_checksum=True
            )
        else:
            create = pa.ipc.new_file if request["format"] == "arrow" else pa.ipc.new_stream
            self.file = create(Output(), self.schema)

    def add(self, text: bytes) -> None:
        import pyarrow as pa
        import pyarrow.csv

        durations = [field for field in self.schema if pa.types.is_duration(field.type)]
        types = {field.name: field.type for field in self.schema}
        table = pyarrow.csv.read_csv(
            io.BytesIO(text),
            pyarrow.csv.ReadOptions(
                column_names=self.schema.names, block_size=len(text) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(newlines_in_values=True, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=types | {field.name: pa.string() for field in durations},
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )
        for field in durations:
            place = self.schema.get_field_index(field.name)
            table = table.set_column(place, field, as_durations(table[place], field.type))
        self.file.write_table(table)

    def close(self) -> None:
        self.file.close()


# Excel.


def spell_cell(value: Any) -> tuple[str, str]:
    """As a field, and the name of its type. calamine gives "" for a blank and for an error."""
    if isinstance(value, str):
        field = '"' + value.replace('"', '""') + '"' if NEEDS_QUOTES.search(value) else value
        return field, "string" if value else "null"
    if isinstance(value, bool):
        return str(value), "bool"
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, int | float):
        whole = abs(value) < 2**63 and value == int(value)
        return (str(int(value)), "int64") if whole else (repr(value), "double")
    if isinstance(value, datetime.datetime):
        return str(value), "timestamp[us]"
    return str(value), "date32[day]" if isinstance(value, datetime.date) else "time64[us]"


def spell_percent(value: float) -> tuple[str, str]:
    return f"{decimal.Decimal(f'{value:.{EXACT_DIGITS}g}').scaleb(2):f}%", "percent"


def is_percent_format(pattern: str) -> bool:
    return "%" in pattern and "%" in FORMAT_LITERALS.sub("", pattern).split(";")[0]


class Percents:
    """Which numbers of an .xlsx are shown as percents, which calamine does not tell.

    openpyxl is many times slower, so it reads only the first rows, and on to each column's first
    number. Below that, a column goes by the last of its numbers that was looked up.
    """

    FIRST_ROWS = 1000

    def __init__(self, data: bytes, sheet: Any) -> None:
        self.fault = ""
        self.first_column = sheet.start[1]
        self.rows: Iterator[Any] | None = self.read_rows(data, sheet.name)
        self.number = 0
        self.row: Any = ()
        self.latest: dict[int, bool] = {}

    @staticmethod
    def read_rows(data: bytes, name: str) -> Iterator[Any]:
        if not data.startswith(b"PK"):
            return
        archive = zipfile.ZipFile(io.BytesIO(data))
        if "xl/styles.xml" not in archive.namelist():
            return
        import openpyxl
        from openpyxl.styles.numbers import BUILTIN_FORMATS
        from openpyxl.styles.stylesheet import Stylesheet
        from openpyxl.xml.functions import fromstring

        styles = Stylesheet.from_tree(fromstring(archive.read("xl/styles.xml")))
        patterns = BUILTIN_FORMATS | styles.custom_formats
        if any(is_percent_format(patterns.get(each.numFmtId, "")) for each in styles.cellXfs.xf):
            sheet = openpyxl.load_workbook(
                io.BytesIO(data), read_only=True, data_only=True, keep_links=False
            )[name]
            sheet.reset_dimensions()  # Some programs record too small a range.
            yield from sheet.iter_rows()

    def has(self, number: int, column: int) -> bool:
        """For a cell that holds a number. Rows count from 1, and are asked for in order."""
        if self.rows is None or (number > self.FIRST_ROWS and column in self.latest):
            return self.latest.get(column, False)
        try:
            while self.number < number:
                self.row = next(self.rows)
                self.number += 1
            pattern = self.row[self.first_column + column].number_format
            self.latest[column] = is_percent_format(pattern or "")
        except StopIteration:
            self.rows = None
        except Exception as error:  # It is absent, or stricter than calamine.
            self.fault = " ".join(str(error).split()).rstrip(".") or type(error).__name__
            self.rows = None
        return self.latest.get(column, False)


def choose_sheet(book: Any, wanted: str | None) -> tuple[Any, list[str]]:
    """With the names of the others that could have been meant."""
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = book.sheet_names
    if wanted is not None:
        # Excel tells no two names apart by their case.
        places = {str(place): name for place, name in enumerate(names, 1)}
        name = (places | {name.casefold(): name for name in names}).get(wanted.casefold())
        if name is None:
            raise Refusal("no_sheet", json.dumps(names))
        return book.get_sheet_by_name(name), []
    sheets = (
        book.get_sheet_by_name(sheet.name)
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    )
    filled = [sheet for sheet in sheets if sheet.start is not None]
    # A single row or column is likelier a cover than the table.
    filled.sort(key=lambda sheet: min(sheet.height, sheet.width) < 2)
    return next(iter(filled), None), [sheet.name for sheet in filled[1:]]


def read_excel(request: dict[str, Any]) -> Any:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    data = Input(request["size"]).read()
    # calamine stops at a sheet's last cell, and so before its checksum.
    if data.startswith(b"PK") and (member := zipfile.ZipFile(io.BytesIO(data)).testzip()):
        raise ValueError(f"{member} does not match its checksum.")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except PasswordError:
        raise Refusal("locked", "") from None
    except CalamineError:
        # Without its name, calamine takes a locked .xlsx, which has this stream, for no format.
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise Refusal("locked", "") from None
        raise
    sheet, others = choose_sheet(book, request.get("sheet"))
    if sheet is None or sheet.start is None:
        raise Refusal("empty", "")

    # The rows start with the sheet's first, and the columns with the first that is used.
    last_rows: list[dict[str, int]] = [{} for _ in range(sheet.width)]
    percents = Percents(data, sheet)
    lines, size, blanks = [], 0, 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        fields = []
        for column, (value, seen) in enumerate(zip(row, last_rows, strict=True)):
            is_percent = type(value) in (int, float) and percents.has(number, column)
            field, kind = spell_percent(value) if is_percent else spell_cell(value)
            seen[kind] = number
            fields.append(field)
        # Those at the end are left out: formulas that were filled down past the table.
        if not any(fields):
            blanks += 1
            continue
        lines.append(("," * (len(fields) - 1) + "\n") * blanks + ",".join(fields) + "\n")
        blanks = 0
        size += len(lines[-1])
        if size >= request["batch_bytes"]:
            send("output", "".join(lines).encode())
            lines, size = [], 0
    if blanks == number:
        raise Refusal("empty", "")
    send("output", "".join(lines).encode())
    return {
        "sheet": sheet.name,
        "sheet_count": len(book.sheet_names),
        "others": others,
        "last_rows": last_rows,
        "formats_fault": percents.fault,
    }


class ExcelWriter:
    def __init__(self, request: dict[str, Any]) -> None:
        import xlsxwriter

        options = {"constant_memory": True, "tmpdir": request["folder"], "use_zip64": True}
        self.output = io.BufferedWriter(Output(), 1 << 20)
        self.book = xlsxwriter.Workbook(self.output, options)
        self.sheet = self.book.add_worksheet()
        self.text, self.date, self.moment, self.time, self.percent = (
            self.book.add_format({"num_format": pattern})
            for pattern in ("@", "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss", "hh:mm:ss", "0.00%")
        )
        self.types = request["types"]
        self.row = 0
        for column, (name, kind) in enumerate(zip(request["names"], self.types, strict=True)):
            # A number or a date that does not fit its column is shown as ####.
            self.sheet.set_column(column, column, 20 if kind.startswith("timestamp") else 14)
            self.write_text(column, name)
        self.sheet.freeze_panes(1, 0)

    def write_text(self, column: int, text: str) -> None:
        """In the format for text, so that it stays text even when it is edited."""
        if self.sheet.write_string(self.row, column, text, self.text) != 0:
            raise Refusal("long_cell", f"{self.row + 1} {column}")

    def write_value(self, column: int, text: str, kind: str) -> bool:
        """False if a spreadsheet has no such value."""
        place = self.row, column
        if kind == "bool":
            self.sheet.write_boolean(*place, text == "True")
        elif kind == "percent" and text.endswith("%"):
            self.sheet.write_number(*place, float(text[:-1] + "e-2"), self.percent)
        elif kind.startswith(("int", "uint", "decimal", "float", "double", "duration")):
            digits = text.lstrip("-0.") if text.lstrip("-").isdigit() else ""
            if kind.startswith("decimal"):
                digits = text.replace(".", "").strip("-0")
            if len(digits) > EXACT_DIGITS or not math.isfinite(float(text)):
                return False
            self.sheet.write_number(*place, float(text))
        elif kind.startswith(("date", "timestamp")) and "tz=" not in kind:
            moment = datetime.datetime.fromisoformat(text[:26])
            if moment < datetime.datetime(1900, 3, 1):
                return False
            self.sheet.write_datetime(*place, moment, self.date if "date" in kind else self.moment)
        elif kind.startswith(("time32", "time64")):
            self.sheet.write_datetime(*place, datetime.time.fromisoformat(text[:15]), self.time)
        else:
            return False
        return True

    def add(self, text: bytes) -> None:
        csv.field_size_limit(len(text) + 1)
        for cells in csv.reader(io.StringIO(text.decode(), newline="")):
            self.row += 1
            for column, cell in enumerate(cells):
                if cell and not self.write_value(column, cell, self.types[column]):
                    self.write_text(column, cell)

    def close(self) -> None:
        self.book.close()
        self.output.flush()


class WithoutPandas:
    """pyarrow imports pandas if it can, which takes longer than all the rest."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def serve() -> None:
    os.dup2(2, 1)  # What a library prints is no message.
    sys.meta_path.insert(0, WithoutPandas())
    readers = {"parquet": read_parquet, "arrow": read_arrow, "excel": read_excel}
    writer: ArrowWriter | ExcelWriter
    while True:
        verb, body = receive()
        result = None
        try:
            if verb == "import":
                if sys.version_info < (3, 10):  # noqa: UP036  # Any Python in PATH is tried.
                    raise Refusal("failed", "Python 3.10 or later is needed")
                importlib.import_module(body.decode())
            elif verb in readers:
                result = readers[verb](json.loads(body))
            elif verb == "create":
                request = json.loads(body)
                writer = (ExcelWriter if request["format"] == "excel" else ArrowWriter)(request)
            elif verb == "add":
                writer.add(body)
            else:
                writer.close()
        except Refusal as refusal:
            send(refusal.args[0], refusal.args[1].encode())
        except BaseException as error:  # A panic in Rust is no Exception.
            cause = " ".join(str(error).split()) or type(error).__name__
            send("failed", cause.encode(errors="replace"))
        else:
            send("done", json.dumps(result).encode())


if __name__ == "__main__":
    serve()
