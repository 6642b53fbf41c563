"""Times of ratings, as spreadsheets and platforms save them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo

from dateutil import parser

from spokenbias.core.errors import InputError

_YEAR_LAST = re.compile(r"(?<![\d/.-])(\d{1,2})([/.-])(\d{1,2})\2(?:\d{4}|\d{2})(?!\d)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_FIX = "Write it year first, as in 2025-03-04 14:30."


def read_times(cells: Sequence[tuple[str, str]]) -> list[datetime | None]:
    """The times in a column of (where, text). A blank is None, and a time with no zone is in UTC."""
    # A date such as 25/03/2025 settles the order of day and month for its whole column.
    orders = {_day_first(text) for _, text in cells} - {None}
    day_first = orders.pop() if len(orders) == 1 else None
    times: dict[str, datetime | None] = {"": None}
    for where, text in cells:
        if text not in times:
            times[text] = _read_time(where, text, day_first)
    return [times[text] for _, text in cells]


def _day_first(text: str) -> bool | None:
    """What this date alone says of its order."""
    if match := _YEAR_LAST.search(text):
        if int(match[3]) > 12:
            return False
        if int(match[1]) > 12 or match[2] == ".":
            return True
    return None


def _read_time(where: str, text: str, column_day_first: bool | None) -> datetime:
    day_first = False
    if (match := _YEAR_LAST.search(text)) and int(match[1]) != int(match[3]):
        if column_day_first is None:
            raise InputError(
                f"{where}: in the date {text!r}, day and month could be either way round. {_FIX}"
            )
        day_first = column_day_first
    try:
        time = _parse(text, day_first)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{where}: {text!r} can't be read as a date. {_FIX}") from error
    if time > datetime.now(UTC) + timedelta(days=1):
        raise InputError(f"{where}: {text!r} is in the future, so no later vote could replace this one.")
    return time


def _parse(text: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # a date cell that lost its format
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(86_400 * float(text.replace(",", "."))))
    if re.fullmatch(r"1\d{9}(\.\d+)?|1\d{12}", text):  # Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(float(text) / (1000 if float(text) > 1e12 else 1), UTC)
    # dateutil takes GMT+2 for two hours west, as POSIX does; forms and spreadsheets mean east.
    text = re.sub(r"(GMT|UTC)(?=[+-])", "", text)
    time, other = (
        parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))
    )
    if time != other:
        raise ValueError("the year, month or day is missing")
    return time


def _zone(name: str | None, offset: int | None) -> tzinfo | int:
    if name and offset is None:
        raise ValueError("the names of time zones are ambiguous")
    return offset or UTC
