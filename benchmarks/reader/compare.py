"""Time sprat's table reader beside Polars, on the same cores, with a thread for each.

    python benchmarks/reader/compare.py build/dev --data FOLDER

numbers  The engine reads generated numbers. Polars is timed both inferring types and told that
         every column is Float32; the faster of the two counts.
inspect  The whole process of `sprat inspect` on those numbers, beside that read by Polars, and
         beside the read followed by the same summary: missing and distinct values, and means.
tables   `sprat.read_csv` and `polars.read_csv` on real tables whose rows are repeated. Polars is
         told the separator and the missing values, and each column's type if it cannot infer it.
         It leaves dates as text, which sprat converts; the last column has it convert them too.

Each read runs in a fresh process on a cached file. All but `sprat inspect` are timed from within,
so that imports are not counted. The readers take turns, and each keeps its best time.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

COLUMNS = 28
LEAST_SPEEDUP = 1.5
MOST_HEAP = 1.3
SPELLINGS = {
    "fixed": "six decimals",
    "float32": "shortest float32",
    "float64": "shortest float64",
}

Result = dict[str, Any]


@dataclass(frozen=True)
class RealTable:
    file: str
    times: int
    has: str
    separator: str = ","
    has_target: bool = False  # Whether LEAST_SPEEDUP applies.


TABLES = {
    "bank": RealTable("bank.csv", 250, "quoted words", ";", has_target=True),
    "stroke": RealTable("stroke.csv", 300, "words"),
    "house_prices": RealTable("house_prices.csv", 200, "81 columns, NA"),
    "loans": RealTable("loans.csv", 40, "job titles, empty cells"),
    "employee_salaries": RealTable("employee_salaries.csv", 80, "long names, dates"),
    "bikeshare": RealTable("bikeshare.csv", 150, "timestamps"),
}


def write_numbers(path: Path, rows: int, spelling: str) -> None:
    values = np.random.default_rng(0).standard_normal((rows, COLUMNS))
    frame = pl.DataFrame(values, schema=[f"x{column}" for column in range(COLUMNS)], orient="row")
    if spelling == "float32":
        frame = frame.cast(pl.Float32)
    frame.write_csv(path, float_precision=6 if spelling == "fixed" else None)


def write_repeated(path: Path, source: Path, times: int) -> None:
    header, _, rows = source.read_bytes().partition(b"\n")
    path.write_bytes(header + b"\n" + (rows.rstrip(b"\n") + b"\n") * times)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def polars_numbers(path: str, types: str, then: str) -> Result:
    schema = {f"x{column}": pl.Float32 for column in range(COLUMNS)} if types == "given" else None
    seconds, frame = timed(lambda: pl.read_csv(path, schema=schema))
    if then == "summary":
        each = pl.all()
        summary = [
            each.null_count().name.suffix(" missing"),
            each.n_unique().name.suffix(" distinct"),
            each.mean(),
        ]
        seconds += timed(lambda: frame.select(summary))[0]
    total = sum(frame.cast(pl.Float64).sum().row(0))
    return {"seconds": seconds, "rows": frame.height, "sum": total}


def polars_table(path: str, source: str, separator: str, dates: str) -> Result:
    read = partial(
        pl.read_csv, separator=separator, null_values="NA", try_parse_dates=dates == "dates"
    )
    if b"NA" not in Path(source).read_bytes():
        read = partial(read, null_values=None)
    try:
        read(source)
    except pl.exceptions.ComputeError:  # Its first 100 rows mislead it.
        read = partial(read, schema=read(source, infer_schema_length=None).schema)
    seconds, frame = timed(lambda: read(path))
    return {"seconds": seconds, "rows": frame.height, "columns": frame.width}


def sprat_table(path: str) -> Result:
    import sprat

    warnings.simplefilter("ignore", sprat.SpratWarning)
    read_csv = sprat.read_csv
    seconds, table = timed(lambda: read_csv(path))
    return {"seconds": seconds, "rows": len(table), "columns": len(table.columns)}


CHILDREN = {child.__name__: child for child in (polars_numbers, polars_table, sprat_table)}


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options = options
        self.build = options.build.resolve()
        self.path = folder / "table.csv"
        self.cores = sorted(os.sched_getaffinity(0))
        self.missed: list[str] = []

    def run(self, threads: int, *command: object) -> Result:
        """What the command prints. Its whole time stands in for one that it does not give."""
        os.sched_setaffinity(0, self.cores[-threads:])
        settings = {"POLARS_MAX_THREADS": str(threads), "PYTHONPATH": str(self.build / "site")}
        seconds, output = timed(
            lambda: subprocess.check_output(list(map(str, command)), env=os.environ | settings)
        )
        return {"seconds": seconds, **json.loads(output)}

    def best(self, threads: int, *commands: list[Any]) -> list[Result]:
        rounds = [
            [self.run(threads, *command) for command in commands]
            for _ in range(self.options.repeats)
        ]
        results = [fastest(*runs) for runs in zip(*rounds, strict=True)]
        if len({result["rows"] for result in results}) > 1:
            sys.exit(f"the readers disagree: {results}")
        return results

    def child(self, function: Callable[..., Result], *arguments: object) -> list[Any]:
        return [sys.executable, __file__, "--child", function.__name__, self.path, *arguments]

    def polars_on_numbers(self, then: str) -> list[list[Any]]:
        return [self.child(polars_numbers, types, then) for types in ("inferred", "given")]

    def beside(self, ours: Result, theirs: Result, target: str | None = None) -> str:
        speedup = theirs["seconds"] / ours["seconds"]
        if target and speedup < LEAST_SPEEDUP:
            self.missed.append(target)
        return f"{theirs['seconds']:.2f} s, {speedup:.1f}×"

    def print_row(self, name: str, threads: int, ours: Result, *more: str) -> None:
        size = f"{self.path.stat().st_size / 1e6:.0f} MB"
        print(
            f"| {name}",
            size,
            threads,
            f"{ours['seconds']:.2f} s",
            *more,
            sep=" | ",
            end=" |\n",
            flush=True,
        )

    def numbers(self) -> None:
        print_head("Numbers", "Polars", "Heap", "Resident")
        driver = self.build / "benchmarks/reader/reader_benchmark"
        table_bytes = self.options.rows * COLUMNS * 4
        for spelling in self.options.spellings:
            write_numbers(self.path, self.options.rows, spelling)
            for threads in self.options.threads:
                ours, *theirs = self.best(
                    threads, [driver, self.path, threads], *self.polars_on_numbers("nothing")
                )
                polars = fastest(*theirs)
                if not math.isclose(ours["sum"], polars["sum"], abs_tol=0.01):
                    sys.exit(f"the readers disagree: {ours} and {polars}")
                heap, resident = (ours[kind] / table_bytes for kind in ("heap", "resident"))
                if heap >= MOST_HEAP:
                    self.missed.append(f"the heap for {spelling}")
                speed = self.beside(ours, polars, f"{spelling} on {threads}")
                self.print_row(
                    SPELLINGS[spelling], threads, ours, speed, f"{heap:.2f}×", f"{resident:.2f}×"
                )

    def inspect(self) -> None:
        print_head("`inspect`", "Polars' read", "With the summary")
        for spelling in self.options.spellings:
            write_numbers(self.path, self.options.rows, spelling)
            for threads in self.options.threads:
                ours, *theirs = self.best(
                    threads,
                    [self.build / "sprat", "inspect", self.path, "--json", "--threads", threads],
                    *self.polars_on_numbers("nothing"),
                    *self.polars_on_numbers("summary"),
                )
                read = self.beside(ours, fastest(*theirs[:2]), f"inspect {spelling} on {threads}")
                summary = self.beside(ours, fastest(*theirs[2:]))
                self.print_row(SPELLINGS[spelling], threads, ours, read, summary)

    def tables(self) -> None:
        if self.options.data is None:
            print("\nThe real tables need --data.")
            return
        print_head("Table", "Polars", "With dates")
        for name in self.options.tables:
            table = TABLES[name]
            source = self.options.data / "real" / table.file
            write_repeated(self.path, source, table.times)
            for threads in self.options.threads:
                ours, plain, dated = self.best(
                    threads,
                    self.child(sprat_table),
                    self.child(polars_table, source, table.separator, "text"),
                    self.child(polars_table, source, table.separator, "dates"),
                )
                target = f"{name} on {threads}" if table.has_target else None
                speeds = self.beside(ours, plain, target), self.beside(ours, dated)
                self.print_row(f"{name} × {table.times}: {table.has}", threads, ours, *speeds)


def fastest(*results: Result) -> Result:
    return min(results, key=lambda result: result["seconds"])


def print_head(subject: str, *more: str) -> None:
    print(f"\n| {subject} | File | Threads | sprat | {' | '.join(more)} |")
    print("|---|" + "--:|" * (3 + len(more)))


def main() -> int:
    if sys.argv[1:2] == ["--child"]:
        print(json.dumps(CHILDREN[sys.argv[2]](*sys.argv[3:])))
        return 0

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("build", type=Path, help="CMake's build folder, with the Python package")
    parser.add_argument("--data", type=Path, help="the folder of outside data")
    parts = ["numbers", "inspect", "tables"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--spellings", nargs="+", choices=SPELLINGS, default=list(SPELLINGS))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    options = parser.parse_args()

    print(f"{options.rows:,} rows of {COLUMNS} numbers; Polars {pl.__version__}")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        for part in options.only:
            getattr(bench, part)()
    print(f"\nTargets: {LEAST_SPEEDUP}× Polars, and a heap under {MOST_HEAP}× the float32 table.")
    print(f"Missed: {'; '.join(bench.missed)}." if bench.missed else "All met.")
    return 1 if bench.missed else 0


if __name__ == "__main__":
    sys.exit(main())
