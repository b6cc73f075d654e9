"""Seeded tables whose columns are spelled as people and their programs spell them."""

import csv
import io
import random
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

Cell = Callable[[random.Random], object]


def one_of(*cells: Cell | str) -> Cell:
    def pick(rng: random.Random) -> object:
        cell = rng.choice(cells)
        return cell if isinstance(cell, str) else cell(rng)

    return pick


def number(pattern: str, low: float, high: float, *, comma: bool = False) -> Cell:
    marks = str.maketrans(",.", ".,") if comma else {}
    return lambda rng: pattern.format(rng.uniform(low, high)).translate(marks)


def moment(pattern: str, first_year: int = 2019, years: int = 4) -> Cell:
    start = datetime(first_year, 1, 1)
    return lambda rng: (start + timedelta(minutes=rng.randrange(years * 525_600))).strftime(pattern)


PLAIN = number("{:.2f}", -50, 50)
WHOLE = number("{:.0f}", 0, 30)

# Each column's cells in training, and others that turn up later.
COLUMNS: dict[str, tuple[Cell, Cell]] = {
    "plain": (PLAIN, one_of("1e300", "16777217.5", "true", "1,5", "2,250", "inf")),
    "crowded": (number("{:.4f}", 990, 1010), number("{:.7f}", 1000, 1000.001)),
    "placeholders": (one_of(PLAIN, PLAIN, "unknown"), one_of("tbd", "-")),
    "bounds": (one_of(WHOLE, WHOLE, "<1", ">30", "25+"), one_of("≤3", "<0.5")),
    "mass": (
        one_of(number("{:.1f} kg", 1, 9), number("{:.0f}g", 100, 900)),
        one_of("2 lb", "7", "3 m"),
    ),
    "followers": (one_of(WHOLE, number("{:.1f}k", 1, 99)), one_of("2M", "1,200")),
    "fee": (one_of(number(" ${:,.2f} ", 1, 3000), " $ -   ", "$(12.00)"), one_of("-", "€5", "7")),
    "share": (number("{:.0f}%", 0, 100), one_of("0.5", "<1%")),
    "rent": (number("{:,.0f} €", 300, 3000, comma=True), one_of("1.250", "950", "2,5")),
    "length": (number("{:.3f}", 0, 9, comma=True), one_of("2.5", "1.250")),
    "flag": (one_of("true", "false", "TRUE", ""), one_of("1", "0", "2.5")),
    "jobs": (one_of("never", "1", "2", "3", ">4"), one_of("1.0", "5")),
    "region": (one_of("EU", "NA", "AS", ""), one_of("SA", "N/A")),
    "version": (one_of("1.1", "1.10", "2", "beta"), one_of("3", "gamma")),
    "part": (one_of("41E0207", "12E3", "007", "A12"), one_of("7", "B1")),
    "zip": (one_of("98101", "10115", "75001"), one_of("98101.0", "11111")),
    "us_day": (moment("%m/%d/%Y"), one_of("25/12/2020", "2020-03-04", "43900", "09:30")),
    "iso_day": (moment("%Y-%m-%d"), one_of("12/25/2020", moment("%d %b %y"), "soon")),
    "born": (moment("%d/%m/%y", 1935, 60), one_of("01/02/05", "1950-01-01")),
    "order_date": (moment("%Y%m%d"), one_of("2020-03-04", "0")),
    "ship_date": (moment("%d%m%y"), one_of("2020-03-04", "10220")),
    "month": (moment("%b-%y"), one_of("202003", "2020Q2")),
    "stamp": (moment("%Y-%m-%dT%H:%M+08:00"), one_of(moment("%Y-%m-%d %H:%MZ"), moment("%F %R"))),
    "clock": (moment("%H:%M"), one_of("2020-03-04 09:30", "9:30 PM")),
}


@dataclass
class Tables:
    names: list[str]
    delimiter: str
    training: list[list[object]]  # With the target last.
    new: list[list[object]]

    def text(self, rows: list[list[object]]) -> str:
        out = io.StringIO()
        names = [*self.names, "y"][: len(rows[0])]
        csv.writer(out, delimiter=self.delimiter).writerows([names, *rows])
        return out.getvalue()


def messy_tables(seed: int, rows: int = 24, without: frozenset[str] = frozenset()) -> Tables:
    """Three seeds in a row use every column between them."""
    rng = random.Random(seed)
    names = [name for name in COLUMNS if name not in without]
    random.Random(seed // 3).shuffle(names)
    names = names[seed % 3 :: 3]
    usual = [COLUMNS[name][0] for name in names]
    later = [one_of(COLUMNS[name][0], *COLUMNS[name], COLUMNS[name][0], "") for name in names]
    return Tables(
        names,
        rng.choice(",;\t"),
        [[*(cell(rng) for cell in usual), round(rng.gauss(0, 1), 3)] for _ in range(150)],
        [[cell(rng) for cell in later] for _ in range(rows)],
    )
