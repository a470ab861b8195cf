"""The wire form: what is written can be read, and nothing else gets through."""

import json
import time
from contextlib import suppress
from datetime import datetime
from typing import get_args, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from miadi_tui.items.hosts.records import FarItem
from miadi_tui.items.preview import Block
from miadi_tui.items.rows import Row
from miadi_tui.items.wire import codec
from miadi_tui.items.wire.messages import Ask, Card, Cards, Said, Shown, Told, Wanted
from miadi_tui.servers.phone import now_stream

ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)
LEAVES = {str: st.text(max_size=8), int: st.integers(0, 2**53 - 1), float: st.floats(-1e10, 1e10)}


def values(hint):
    parts = get_args(hint)
    if hasattr(hint, "_fields"):
        return st.builds(hint, **{name: values(each) for name, each in get_type_hints(hint).items()})
    if ... in parts:
        return st.lists(values(parts[0]), max_size=2).map(tuple)
    if parts and not isinstance(parts[0], str):
        return st.one_of(*map(values, parts))
    return LEAVES[hint] if hint in LEAVES else st.from_type(hint)


def is_a(value, hint):
    parts = get_args(hint)
    if hasattr(hint, "_fields"):
        return type(value) is hint and all(map(is_a, value, get_type_hints(hint).values()))
    if ... in parts:
        return type(value) is tuple and all(is_a(each, parts[0]) for each in value)
    if parts:
        return value in parts if isinstance(parts[0], str) else any(is_a(value, each) for each in parts)
    return type(value) is hint or (type(value), hint) == (int, float)


EITHER = st.tuples(st.just(codec.told), values(Told)) | st.tuples(st.just(codec.wanted), values(Wanted))


@settings(deadline=None)
@given(EITHER)
def test_a_message_comes_back_as_it_was_on_one_line(pair):
    read, message = pair
    line = codec.line(message)
    assert line.count(b"\n") == 1 and (type(read(line)), read(line)) == (type(message), message)


@settings(deadline=None, max_examples=200)
@given(EITHER, ANY_JSON, st.randoms())
def test_a_damaged_message_is_refused_or_is_a_proper_one(pair, junk, random):
    read, message = pair
    holder = fields = json.loads(codec.line(message))
    while True:
        key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], dict | list) and random.random() < 0.7):
            break
        holder = holder[key]
    holder[key] = junk
    line = json.dumps(fields).encode()
    for damaged in (line, line[: random.randrange(len(line))], random.randbytes(20)):
        with suppress(codec.Malformed):
            taken = read(damaged)
            assert is_a(taken, type(taken)) and read(codec.line(taken)) == taken
            assert json.loads(codec.line(taken)).keys() == {"type", *taken._fields}


@pytest.mark.parametrize(
    "line",
    [
        b"[" * 100_000,
        b'{"type":"Ping"}',
        b'{"type":"Pong"}',
        b'{"type":"Pong","now":NaN}',
        b'{"type":"Pong","now":1e300}',
        b'{"type":"Pong","now":true}',
        b'{"type":"Ended","call":1,"state":"done","undoable":"no"}',
        b'{"type":"Pong","now":1,"run":"x"}',
        b'{"type":"Said","call":1,"words":"","tone":"[red]"}',
        b'{"type":"Said","call":1,"words":"%s","tone":"dim"}' % (b"x" * (codec.SHORT + 1)),
        b'{"type":"Pong","now":1}' + b" " * codec.MOST_BYTES,
    ],
    ids=lambda line: line[:40],
)
def test_refused(line):
    with pytest.raises(codec.Malformed):
        codec.told(line)


@pytest.mark.parametrize("blocks", [[Block("text", "\x00" * 3_000_000)], [Block("fact", "\x00" * 79)] * 9000])
def test_what_is_too_long_is_cut_to_fit_and_says_so(blocks):
    kept, whole = codec.fitted(blocks)
    assert not whole and "too long" in kept[-1].text
    assert codec.told(codec.line(Shown(1, "", kept, None, whole))).blocks == kept
    assert codec.told(codec.line(Ask(1, 1, "page", "", kept))).blocks == kept


def test_half_a_surrogate_pair_does_not_stop_a_message():
    assert codec.told(codec.line(Said(1, "a\ud800", "dim"))).words == "a?"


@given(st.floats(), st.floats(-1e10, 1e11))
def test_no_time_ends_a_link_or_falls_off_the_calendar(when, far_now):
    card = Card("x", 1, Row("●", "new", "accent", "", when, ""))
    (told,) = codec.told(codec.line(Cards("now", (card,)))).cards
    here = FarItem("x", None, "", "now", told, (), time.time() - far_now).here(told.row.when)
    assert 1600 < datetime.fromtimestamp(here).year < 6000


@settings(deadline=None, max_examples=200)
@given(values(Told))
def test_whatever_a_session_tells_reaches_the_page_as_one_event(message):
    event = now_stream.event(message)
    assert event.count("\n") == 2 and json.loads(event[5:])["type"] == type(message).__name__
