"""Writes a made-up table of bicycle hires, with the blemishes that real ones have.

python examples/make_table.py > hires.csv
"""

import argparse
import csv
import math
import random
import sys
from datetime import datetime, timedelta

STATIONS = {"Harbour": 0.6, "Old Town": 0.0, "University": -0.7, "Station, North": -0.2}


def make_row(number: int, chance: random.Random) -> list[str]:
    start = datetime(2024, 1, 1) + timedelta(minutes=chance.randrange(366 * 24 * 60))
    station = chance.choice(list(STATIONS))
    summer = -math.cos(2 * math.pi * start.timetuple().tm_yday / 366)
    temperature = 12 + 10 * summer + chance.gauss(0, 4)
    member = chance.random() < 0.6
    leisure = start.weekday() >= 5 and 9 <= start.hour < 19
    log_odds = 1.5 - ((temperature - 21) / 7) ** 2 + 3 * leisure - 2 * member + STATIONS[station]
    is_long = chance.random() < 1 / (1 + math.exp(-2 * log_odds))
    return [
        f"H{number:05}",
        f"{start:%Y-%m-%d %H:%M}",
        station,
        "NA" if chance.random() < 0.03 else f"{temperature:.1f}",
        f"{chance.randrange(30, 100)}%",
        str(member).lower(),
        "long" if is_long else "short",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other rows")
    arguments = parser.parse_args()
    chance = random.Random(arguments.seed)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["hire", "start", "station", "temperature", "humidity", "member", "ride"])
    writer.writerows(make_row(number, chance) for number in range(1, arguments.rows + 1))


if __name__ == "__main__":
    main()
