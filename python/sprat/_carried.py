"""The input's columns that `with_` puts beside the predictions. Types have Arrow's names."""

from __future__ import annotations

import datetime
import re
from decimal import Decimal
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from numpy.typing import NDArray

TIME_UNITS = ("s", "ms", "us", "ns")


def zone_name(zone: Any) -> str:
    """UTC for a zone that has neither a name nor a fixed offset."""
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):  # zoneinfo, or pytz.
        return str(name)
    minutes, rest = divmod(zone.utcoffset(None) or datetime.timedelta(), datetime.timedelta(0, 60))
    if rest or not minutes:
        return "UTC"
    return f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"


def type_of(values: Sequence[Any]) -> str:
    """The type that holds all of these objects, none of which is missing. Empty if none does."""
    types = set(map(type, values))

    def all_are(*bases: type) -> bool:
        return all(issubclass(kind, bases) for kind in types)

    if not types or str in types:
        return ""
    if all_are(bool, np.bool_):
        return "bool"
    if all_are(datetime.timedelta, np.timedelta64):
        return "duration[us]"
    if types & {bool, np.timedelta64}:  # Those count among the integers.
        return ""
    if all_are(Integral):
        least, most = int(min(values)), int(max(values))
        if least >= -(2**63) and most < 2**63:
            return "int64"
        return "uint64" if least >= 0 and most < 2**64 else ""
    if all_are(Integral, float, np.floating):
        wholes = (int(value) for value in values if isinstance(value, Integral))
        return "double" if all(abs(whole) <= 2**53 for whole in wholes) else ""
    if all_are(Decimal) and all(value.is_finite() for value in values):
        scale = max(0, *(-value.as_tuple().exponent for value in values))
        fits = max(0, *(value.adjusted() for value in values)) + scale < 38
        return f"decimal128(38, {scale})" if fits else ""
    if all_are(datetime.time):
        return "" if any(value.tzinfo for value in values) else "time64[us]"
    if all_are(np.datetime64):
        units = {np.datetime_data(value.dtype)[0] for value in values}
        if units <= {"D", "m", *TIME_UNITS}:
            unit = "ns" if "ns" in units else "us"
            return "date32[day]" if units == {"D"} else f"timestamp[{unit}]"
    return _type_of_dates(values) if all_are(datetime.date) else ""


def _type_of_dates(values: Sequence[Any]) -> str:
    if not any(isinstance(value, datetime.datetime) for value in values):
        return "date32[day]"
    unit = "ns" if any(getattr(value, "nanosecond", 0) for value in values) else "us"
    zones = {id(zone := getattr(value, "tzinfo", None)): zone for value in values}.values()
    names = {zone and zone_name(zone) for zone in zones}
    if names == {None}:
        return f"timestamp[{unit}]"
    if None in names or any(value.utcoffset().seconds % 60 for value in values):
        return ""
    return f"timestamp[{unit}, tz={names.pop() if len(names) == 1 else 'UTC'}]"


def carried_array(kind: str, cells: list[str | None]) -> NDArray[Any]:
    """What NumPy cannot hold exactly is kept as objects."""

    def objects(parse: Callable[[str], object]) -> NDArray[Any]:
        return np.array([cell and parse(cell) for cell in cells], object)

    if kind in ("float", "double"):
        return np.array([float(cell or "nan") for cell in cells], "f4" if kind == "float" else "f8")
    if local := re.fullmatch(r"date\d+\[\w+\]|timestamp\[(\w+)\]", kind):
        return np.array([cell or "NaT" for cell in cells], f"datetime64[{local[1] or 'D'}]")
    if span := re.fullmatch(r"duration\[(\w+)\]", kind):
        places = 3 * TIME_UNITS.index(span[1])
        ticks = [round(Decimal(cell).scaleb(places)) if cell else "NaT" for cell in cells]
        return np.array(ticks, f"timedelta64[{span[1]}]")
    if kind.startswith("decimal"):
        return objects(Decimal)
    # Python's times have no nanoseconds, so a column with any stays text.
    if kind.startswith("time") and not any(re.search(r"\.\d{6}0*[1-9]", c or "") for c in cells):
        if zoned := re.fullmatch(r"timestamp\[\w+, tz=(.+)\]", kind):
            zone = _find_zone(zoned[1])
            return objects(lambda cell: _parse_moment(cell, zone))
        return objects(lambda cell: datetime.time.fromisoformat(cell[:15]))
    if not kind.startswith(("int", "uint", "bool")):
        return np.array(cells, object)
    values = [cell and (cell == "True" if kind == "bool" else int(cell)) for cell in cells]
    return np.array(values, object if None in cells else kind)


def _find_zone(name: str) -> datetime.tzinfo | None:
    """None if each time is to keep the offset that it is spelled with."""
    import zoneinfo

    if name.startswith(("+", "-")):
        return datetime.datetime.strptime(name, "%z").tzinfo
    try:
        return None if name == "UTC" else zoneinfo.ZoneInfo(name)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError):
        return None


def _parse_moment(cell: str, zone: datetime.tzinfo | None) -> datetime.datetime:
    # Python 3.10 takes an offset only as +09:00, and a fraction of 3 or 6 digits.
    text = re.sub(r"([+-]\d\d)(\d\d)$", r"\1:\2", cell.replace("Z", "+0000"))
    moment = datetime.datetime.fromisoformat(re.sub(r"(\.\d{6})\d+", r"\1", text))
    return moment.astimezone(zone) if zone else moment
