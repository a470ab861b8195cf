"""Messages as lines of JSON. What is read has exactly the declared fields, types and sizes, or is refused."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, cast, get_args, get_origin, get_type_hints

from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import storable
from miadi_tui.items import preview
from miadi_tui.items.preview import Block
from miadi_tui.items.rows import Row
from miadi_tui.items.wire.messages import Answer, Ask, Card, Draft, Told, Wanted

MOST_BYTES = 4 * 1024 * 1024  # of a line
SHORT, LONG, MANY = 2000, 400_000, 5000  # characters of a text, and members of a list
_MOST: dict[tuple[type, str], int] = {
    (Block, "text"): LONG,
    (Ask, "draft"): LONG,
    (Answer, "text"): LONG,
    (Draft, "text"): LONG,
    (Card, "offers"): 48,
    (Row, "marks"): 20,
}
_LARGEST, _EARLIEST, _LATEST = 2**53, -1e10, 1e11
Reader = Callable[[Any], Any]


class Malformed(Problem):
    pass


def bounded(time: float) -> float:
    """The nearest that a calendar can show."""
    return min(max(_EARLIEST, time), _LATEST)


def _is(holds: Callable[[Any], bool], name: str, convert: Reader = lambda value: value) -> Reader:
    def read(value: object) -> object:
        if not holds(value):
            raise Malformed(f"a message has no usable {name}")
        return convert(value)

    return read


def _reader(hint: Any, name: str, most: int | None) -> Reader:
    origin, parts = get_origin(hint), get_args(hint)
    if origin is Literal:
        return _is(lambda value: type(value) is str and value in parts, name)
    if origin in (Union, UnionType):
        present = _reader(next(part for part in parts if part is not NoneType), name, most)
        return lambda value: None if value is None else present(value)
    if origin is tuple:
        each = _reader(parts[0], name, None)
        return _is(
            lambda value: type(value) is list and len(value) <= (most or MANY),
            name,
            lambda values: tuple(map(each, values)),
        )
    if hint is str:
        return _is(lambda value: type(value) is str and len(value) <= (most or SHORT), name, storable)
    if hint is bool:
        return _is(lambda value: type(value) is bool, name)
    if hint is int:
        return _is(lambda value: type(value) is int and 0 <= value < _LARGEST, name)
    if hint is float:
        return _is(lambda value: type(value) in (int, float) and value == bounded(value), name)
    return _record(hint)


@cache
def _record(record: Any) -> Reader:
    readers = {
        name: _reader(hint, f"`{name}`", _MOST.get((record, name)))
        for name, hint in get_type_hints(record).items()
    }
    required = readers.keys() - record._field_defaults.keys()
    return _is(
        lambda value: type(value) is dict and required <= value.keys() <= readers.keys(),
        record.__name__,
        lambda fields: record(**{name: readers[name](value) for name, value in fields.items()}),
    )


def _read(line: bytes, expected: UnionType) -> object:
    if len(line) > MOST_BYTES:
        raise Malformed("a message is too long")
    try:
        fields = json.loads(line.decode())
    except (ValueError, RecursionError):
        raise Malformed("a message is not JSON") from None
    name = fields.pop("type", None) if type(fields) is dict else None
    for record in get_args(expected):
        if record.__name__ == name:
            return _record(record)(fields)
    raise Malformed("a message is of no known type")


def told(line: bytes) -> Told:
    """From a session. A field that has a default may be absent."""
    return cast(Told, _read(line, Told))


def wanted(line: bytes) -> Wanted:
    return cast(Wanted, _read(line, Wanted))


def _plain(value: Any, most: int | None = None) -> Any:
    if isinstance(value, str):
        return storable(value if len(value) <= (most or SHORT) else value[: (most or SHORT) - 1] + "…")
    if isinstance(value, float):  # or one take with a wild date would have the whole link refused
        return bounded(value)
    if hasattr(value, "_fields"):
        return {name: _plain(each, _MOST.get((type(value), name))) for name, each in value._asdict().items()}
    return [_plain(each) for each in value[: most or MANY]] if isinstance(value, tuple) else value


def line(message: Told | Wanted) -> bytes:
    """With every field, and a line break only at its end. A text or list that is too long is cut."""
    fields = {"type": type(message).__name__, **_plain(message)}
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def fitted(blocks: Iterable[Block], room: int = LONG) -> tuple[tuple[Block, ...], bool]:
    """As many as one message can carry, and whether that is all of them."""
    kept: list[Block] = []
    for block in blocks:
        room -= len(block.label)
        if len(block.text) > room or len(kept) >= MANY - 2 or len(block.label) > SHORT:
            rest = preview.text("The rest is too long to show from here.", "warn")
            return (*kept, block._replace(text=block.text[: max(room, 0)]), rest), False
        kept.append(block)
        room -= len(block.text)
    return tuple(kept), True
