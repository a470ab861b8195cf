"""Protocol 1 on the wire: its JSON, its field checks and its refusals."""

import json
import math
import re
from collections.abc import Mapping
from typing import Any

VERSION = 1
LARGEST_BODY = 131_072
LARGEST_TEXT = 65_536
LONGEST_NAME = 64
MOST_HOPS = 4
DEEPEST = 100  # JSON nested much deeper parses here, then overflows the stack of whoever reads it back

Json = dict[str, Any]
Fields = Mapping[str, Any]

_PROJECT = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_NAME = re.compile(r"[^/]+")


class RequestRefusal(Exception):
    """A request that is turned down, with its HTTP status. Nothing was changed."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def _finite(number: str) -> float | None:
    """As in JavaScript, a number too large for a float is passed on as null."""
    return value if math.isfinite(value := float(number)) else None


def _not_json(constant: str) -> None:
    raise ValueError(constant)


_decoder = json.JSONDecoder(parse_float=_finite, parse_constant=_not_json)
_encoder = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))


def encode(value: object) -> bytes:
    # Half a surrogate pair has no UTF-8 form; its backslash form is the JSON escape for it.
    return _encoder.encode(value).encode(errors="backslashreplace")


def _nests_deeper(value: object, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    inside = value.values() if isinstance(value, dict) else value
    return not levels or any(_nests_deeper(item, levels - 1) for item in inside)


def decode(body: bytes) -> Json:
    try:
        fields = _decoder.decode(body.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise RequestRefusal(400, "request body must be a JSON object")
    if _nests_deeper(fields, DEEPEST):
        raise RequestRefusal(400, f"request body nests deeper than {DEEPEST} levels")
    return fields


def _units(value: str) -> bytes:
    """The protocol counts characters as JavaScript does, in UTF-16 units."""
    return value.encode("utf-16-le", "surrogatepass")


def cut(value: str, most: int) -> str:
    """At most `most` characters, and never half of one."""
    return _units(value)[: most * 2].decode("utf-16-le", "ignore")


def text(fields: Fields, key: str, most: int, shape: re.Pattern[str] | None = None) -> str:
    value = fields.get(key)
    if not isinstance(value, str) or not (units := _units(value.strip())):
        raise RequestRefusal(400, f"{key} must be a non-empty string")
    if len(units) > most * 2:
        raise RequestRefusal(400, f"{key} exceeds {most} characters")
    value = units.decode("utf-16-le", "replace")
    if shape and not shape.fullmatch(value):
        raise RequestRefusal(400, f"{key} has an invalid format")
    return value


def optional(fields: Fields, key: str, most: int) -> str | None:
    return None if fields.get(key) in (None, "") else text(fields, key, most)


def loose(fields: Fields, key: str, most: int) -> str | None:
    """A field that is never refused: cut if too long, None if not a string."""
    value = fields.get(key)
    return cut(value, most) if isinstance(value, str) else None


def session(fields: Fields, key: str) -> str:
    return text(fields, key, 128)


def project(fields: Fields) -> str:
    return text(fields, "project", 64, _PROJECT)


def name(fields: Fields) -> str:
    return text(fields, "name", LONGEST_NAME, _NAME)


def number(fields: Fields, key: str) -> float | None:
    value = fields.get(key)
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def prompt(fields: Fields) -> str:
    value = text(fields, "prompt", LARGEST_TEXT)
    if len(value.encode()) > LARGEST_TEXT:
        raise RequestRefusal(413, "prompt too large")
    return value


def hops(fields: Fields) -> int:
    value = number(fields, "hops")
    if value is None or value not in range(MOST_HOPS + 1):
        raise RequestRefusal(400, f"hops must be an integer from 0 to {MOST_HOPS}")
    return int(value)


def response_schema(fields: Fields) -> Json | None:
    value = fields.get("response_schema")
    if value is not None and not isinstance(value, dict):
        raise RequestRefusal(400, "response_schema must be an object or null")
    return value


def response(fields: Fields) -> object:
    if len(encode(fields.get("response"))) > LARGEST_TEXT:
        raise RequestRefusal(413, "response too large")
    return fields.get("response")


def frame(event: str, data: object, event_id: str = "") -> bytes:
    """One server-sent event."""
    head = f"id: {event_id}\nevent: {event}\n" if event_id else f"event: {event}\n"
    return b"%sdata: %s\n\n" % (head.encode(), encode(data))
