"""Time zones. WASI's C library knows only UTC, so the zone database lives in the snapshot and `TZ` is applied here."""

import datetime as dt
import io
import logging
import os
import re
import struct
import sys
import time
import zoneinfo
from importlib import import_module, resources
from typing import Any

from .patching import replace

_RULE = re.compile(r"(<.+>|[A-Za-z]{3,})[-+]?[0-9]")

_database: dict[str, bytes] = {}
_local: dt.tzinfo = dt.UTC

_strftime = time.strftime
_from_timestamp = vars(dt.datetime)["fromtimestamp"]
_astimezone = dt.datetime.astimezone
_timestamp = dt.datetime.timestamp


def _open_zone(key: str) -> io.BytesIO:
    if key not in _database:
        raise zoneinfo.ZoneInfoNotFoundError(f"No time zone found with key {key}")
    return io.BytesIO(_database[key])


def install() -> None:
    tzdata = resources.files("tzdata")
    _database.update((key, (tzdata / "zoneinfo" / key).read_bytes()) for key in (tzdata / "zones").read_text().split())
    # Its files are gone after the build, and it would hide the package of that name.
    del sys.modules["tzdata"]
    zoneinfo.reset_tzpath([])
    replace(import_module("zoneinfo._common"), load_tzdata=_open_zone)
    replace(zoneinfo, available_timezones=lambda: set(_database))
    replace(time, tzset=tzset)


def _aware(moment: dt.datetime) -> dt.datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=_local)


def _at(cls: type[dt.datetime], timestamp: float, tz: dt.tzinfo | None = None) -> dt.datetime:
    moment: dt.datetime = _from_timestamp(cls, timestamp, tz or _local)
    return moment if tz else moment.replace(tzinfo=None)


def _convert(moment: dt.datetime, tz: dt.tzinfo | None = None) -> dt.datetime:
    moment = _astimezone(_aware(moment), tz or _local)
    return (
        moment if tz else moment.replace(tzinfo=dt.timezone(moment.utcoffset() or dt.timedelta(), str(moment.tzname())))
    )


def _localtime(seconds: float | None = None) -> time.struct_time:
    moment = _at(dt.datetime, time.time() if seconds is None else seconds, _local)
    offset = int((moment.utcoffset() or dt.timedelta()).total_seconds())
    return time.struct_time((*moment.timetuple(), moment.tzname(), offset))


def _format(pattern: str, fields: Any = None) -> str:
    fields = fields or _localtime()
    moment = _aware(dt.datetime(*fields[:5])) if re.search("%[zZ]", pattern) else None
    if moment and getattr(fields, "tm_zone", None) != "UTC":
        pattern = re.sub("%.", lambda code: moment.strftime(code[0]) if code[0] in ("%z", "%Z") else code[0], pattern)
    return _strftime(pattern, fields)


def _from_rule(rule: str) -> bytes:
    """A zone file with no history, for a rule such as `JST-9`."""
    part = b"TZif2" + struct.pack(">15x6l", 0, 0, 0, 0, 1, 4) + struct.pack(">lbb4s", 0, 0, 0, b"UTC")
    return part + part + f"\n{rule}\n".encode()


def tzset() -> None:
    """Makes the zone that `TZ` names the local one. As in C, an unknown name means UTC."""
    global _local
    key = os.environ.get("TZ", "").removeprefix(":")
    if key not in _database and _RULE.match(key):
        _database[key] = _from_rule(key)
    is_known = key in _database and key != "UTC"
    if not is_known and _local is dt.UTC:
        return
    _local = zoneinfo.ZoneInfo(key) if is_known else dt.UTC
    year = time.gmtime().tm_year
    seasons = (_localtime(dt.datetime(year, month, 1, tzinfo=dt.UTC).timestamp()) for month in (1, 7))
    standard, summer = sorted(seasons, key=lambda season: season.tm_gmtoff)
    replace(
        time,
        localtime=_localtime,
        strftime=_format,
        mktime=lambda fields: dt.datetime(*fields[:6]).timestamp(),
        ctime=lambda seconds=None: time.asctime(_localtime(seconds)),
        timezone=-standard.tm_gmtoff,
        altzone=-summer.tm_gmtoff,
        daylight=int(standard.tm_gmtoff != summer.tm_gmtoff),
        tzname=(standard.tm_zone, summer.tm_zone),
    )
    replace(logging.Formatter, converter=staticmethod(_localtime))
    replace(
        dt.date,
        today=classmethod(lambda cls: cls.fromtimestamp(time.time())),
        fromtimestamp=classmethod(lambda cls, timestamp: cls(*_localtime(timestamp)[:3])),
    )
    replace(
        dt.datetime,
        now=classmethod(lambda cls, tz=None: _at(cls, time.time(), tz)),
        fromtimestamp=classmethod(_at),
        astimezone=_convert,
        timestamp=lambda moment: _timestamp(_aware(moment)),
    )
