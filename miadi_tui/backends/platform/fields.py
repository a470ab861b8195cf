"""Typed fields of JSON that others wrote: one of the wrong type reads as absent. Hooks import this."""

from __future__ import annotations

import json

from miadi_tui.backends.platform.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LARGEST = 2**53  # beyond it JavaScript, which wrote most of these files, cannot count


def parse(data: bytes | str) -> dict[str, Any]:
    """A JSON object; empty for anything else, damaged JSON included."""
    try:
        found = json.loads(data if isinstance(data, str) else decode(data))
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _get(record: object, key: str) -> object:
    return record.get(key) if isinstance(record, dict) else None


def text(record: object, *keys: str) -> str:
    """The first of these fields that holds text."""
    if isinstance(record, dict):
        for key in keys:
            if isinstance(found := record.get(key), str) and found:
                return found
    return ""


def whole(record: object, key: str) -> int:
    """A count, an id or a size: never negative."""
    return found if type(found := _get(record, key)) is int and 0 <= found < _LARGEST else 0


def number(record: object, key: str) -> float:
    found = _get(record, key)
    return found if (type(found) is int or type(found) is float) and abs(found) < _LARGEST else 0


def part(record: object, key: str) -> dict[str, Any]:
    return found if isinstance(record, dict) and isinstance(found := record.get(key), dict) else {}


def items(record: object, key: str) -> list[Any]:
    return found if isinstance(found := _get(record, key), list) else []


def parts(record: object, key: str) -> list[dict[str, Any]]:
    """The objects in a list."""
    return [each for each in items(record, key) if isinstance(each, dict)]


def words(record: object, key: str) -> tuple[str, ...]:
    return tuple(map(str, items(record, key)))
