"""The times in a row of a table, which make its clip a stretch of a recording."""

import re
from collections.abc import Sequence

from phomp.core.errors import PhompError, excerpt
from phomp.core.table_rows import Row

_ROLES = {
    **dict.fromkeys(("start", "begin", "onset", "tmin"), "start"),
    **dict.fromkeys(("end", "stop", "tmax"), "end"),
    "offset": "offset",
    "duration": "duration",
}
_COLUMN = re.compile(rf"({'|'.join(_ROLES)})(?:_?time)?(?![a-z])[_(\[]*(.*?)[)\]]?")
_SECONDS_A_UNIT = {
    **dict.fromkeys(("", "s", "sec", "secs", "seconds", "ss.msec", "hh:mm:ss", "hh:mm:ss.ms"), 1),
    **dict.fromkeys(("ms", "msec", "milliseconds"), 0.001),
}
_TIME = re.compile(
    r"(?:(?:(\d{1,3}):)?(\d{1,3}):)?((?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d\d?)?)"
)

Columns = dict[str, tuple[str, float]]
"""For the start, the end and the duration: the column's name, and its unit in seconds."""


def time_columns(rows: Sequence[Row]) -> Columns:
    """
    >>> time_columns([{"begin_time_ss.msec": "0.5", "end_(ms)": "900", "onset": "gl"}])
    {'start': ('begin_time_ss.msec', 1), 'end': ('end_(ms)', 0.001)}
    """
    found: Columns = {}
    unread = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        if parts := _COLUMN.fullmatch(name):
            # To a linguist, an onset or a stop may be a sound.
            is_sure = parts[1] in ("start", "begin", "end") and parts[2] in _SECONDS_A_UNIT
            if not (is_sure or any(_TIME.fullmatch(row.get(name, "")) for row in rows)):
                continue
            if parts[2] in _SECONDS_A_UNIT:
                found.setdefault(_ROLES[parts[1]], (name, _SECONDS_A_UNIT[parts[2]]))
            elif "date" not in name:
                unread[_ROLES[parts[1]]] = name
    if offset := found.pop("offset", None):  # NeMo's start, and a phonetician's end
        is_end = found.get("start", ("",))[0].startswith("onset")
        found.setdefault("end" if is_end else "start", offset)
    for role in ("start", "end"):
        if role in unread and role not in found:
            raise PhompError(
                f"The unit of the column {excerpt(unread[role])} is unknown. Give seconds in a "
                f"column named {role}, or remove it if it holds no times."
            )
    return found


def stretch_of(row: Row, columns: Columns) -> tuple[float | None, float | None]:
    def time_s(role: str) -> float | None:
        name, unit_s = columns.get(role, ("", 1))
        return unit_s * _seconds(row[name]) if name and row.get(name) else None

    start_s, end_s = time_s("start"), time_s("end")
    if start_s is None and end_s is None:
        return None, None
    start_s = start_s or 0.0
    if end_s is None and (duration_s := time_s("duration")) is not None:
        end_s = start_s + duration_s
    if end_s is not None and end_s <= start_s:
        raise PhompError("It does not end after it starts.")
    return start_s, end_s


def _seconds(cell: str) -> float:
    """
    >>> _seconds("2,5"), _seconds("01:02:03.5"), _seconds("5.0E-01")
    (2.5, 3723.5, 0.5)
    """
    if not (time := _TIME.fullmatch(cell)):
        raise PhompError(f"{excerpt(cell)} is not a time. Write seconds, or h:mm:ss.")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in time.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
