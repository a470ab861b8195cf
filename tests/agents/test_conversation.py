import pytest

from miadi_tui.backends.agents import capture_paths, registry
from miadi_tui.backends.agents.claude import record_chain, transcripts
from miadi_tui.backends.agents.kind import Exchange, Gauge
from miadi_tui.backends.agents.turn import Turn
from miadi_tui.backends.capture import events
from tests.support.diary import RECORDED, chained, command, he, host, recorded, reply, tool, transcript

CLAUDE = registry.DEFAULT


def heard(*records):
    """Both ways of reading agree."""
    path = str(transcript("s", *records))
    said = list(CLAUDE.conversation(path))
    assert list(CLAUDE.backwards(path)) == said[::-1]
    return [f"{each.role}: {each.text[:40]}" for each in said]


def result(size=1, **extra):
    return host([{"type": "tool_result", "tool_use_id": "toolu_1", "content": "x" * size, **extra}])


@pytest.mark.parametrize("size", [1, 100_000])
def test_a_rewound_turn_is_gone_however_long_it_was(size):
    kept = chained(None, he("Plant beans"), reply("Planted."))
    undone = chained(kept[-1], he("Dig them up"), tool("Bash"), result(size), reply("Dug up."))
    after = chained(kept[-1], he("Water them"), reply("Watered."))
    assert heard(*kept, *undone, *after) == [
        "person: Plant beans",
        "agent: Planted.",
        "person: Water them",
        "agent: Watered.",
    ]


def test_the_first_prompt_can_be_rewound():
    records = [*chained(None, he("No"), reply("No.")), *chained(None, he("Yes"), reply("Yes."))]
    assert heard(*records) == ["person: Yes", "agent: Yes."]


def test_tools_side_by_side_and_a_damaged_line_lose_nothing():
    start = chained(None, he("Look"), tool("Read"), tool("Grep"), result())
    rest = chained(start[1], result(), reply("Lost."), he("Next"), reply("Done."))
    del rest[1]
    assert heard(*start, *rest) == [
        "person: Look",
        "tool: Read",
        "tool: Grep",
        "person: Next",
        "agent: Done.",
    ]


@pytest.mark.parametrize("more", [0, 2])
def test_records_written_twice_count_once(more):
    talk = chained(None, he("One"), reply("1"), he("Two"), reply("2"), he("Three"), reply("3"))
    assert len(heard(*talk[:4], *talk[:2], *talk[4 : 4 + more])) == 4 + more


@pytest.mark.parametrize("opening", ["", "Another Claude session sent a message:\n"])
def test_a_teammate_is_not_the_user(opening):
    message = '<teammate-message teammate_id="wren" color="blue">\nTests pass.\n</teammate-message>'
    assert heard(host(f"{opening}{message}\n\nThis came from another session."), he(message)) == [
        "notification: wren: Tests pass.",
        f"person: {message[:40]}",
    ]


def test_only_an_approved_plan_is_told_and_filler_is_not_the_agent():
    filler = reply("No response requested.")
    filler["message"]["model"] = "<synthetic>"
    plans = [
        tool("ExitPlanMode", plan="Bad"),
        result(is_error=True),
        tool("ExitPlanMode", plan="Good"),
        result(),
    ]
    said = heard(*plans, filler, reply("Overloaded", isApiErrorMessage=True))
    assert [each for each in said if not each.startswith("tool")] == ["plan: Good", "error: Overloaded"]


def test_the_last_exchange_reads_only_the_end(monkeypatch):
    earlier = [each for _ in range(200) for each in (he("Old"), reply("word " * 2000))]
    last = [
        he("Add retries"),
        reply("I will."),
        tool("Edit"),
        reply("Done."),
        reply("A PR?"),
        command("/cost"),
    ]
    path, lines, spans = str(transcript("s", *chained(None, *earlier, *last))), transcripts.lines, []
    monkeypatch.setattr(transcripts, "lines", lambda *at: spans.append(at[2] - at[1]) or lines(*at))
    exchange = CLAUDE.last_exchange(path)
    assert (exchange.prompt, exchange.reply) == ("Add retries", "Done.\n\nA PR?")
    assert max(spans) < 100_000
    assert CLAUDE.last_exchange("") == Exchange()


def test_a_glance_at_a_recorded_line_tells_what_parsing_it_does():
    for line in recorded().read_bytes().splitlines(keepends=True):
        assert record_chain._glance(line) == record_chain._glance(b" " + line)


def test_an_id_that_a_tool_was_given_or_gave_is_not_taken_for_the_records_own():
    own, other = b'"uuid":"own","timestamp":"t"', b'{"uuid":"other","timestamp":"t"}'
    answer = b'"type":"user","message":{"role":"user","content":[{"tool_use_id":"a"}]},%s,"toolUseResult":%s'
    for rest in b'"message":{"content":[{"input":%s}]},%s' % (other, own), answer % (own, other):
        assert record_chain._glance(b'{"parentUuid":"p","isSidechain":false,%s}\n' % rest)[0] == b"own"


def test_a_growing_transcript_is_read_from_where_it_was_left_and_tells_the_same(tmp_path, monkeypatch):
    def told(path):
        return CLAUDE.last_turn(str(path)), CLAUDE.gauge(str(path))

    whole, growing = recorded().read_bytes(), tmp_path / "growing.jsonl"
    ends = [at + 1 for at, byte in enumerate(whole) if byte == ord("\n")][:60]
    for end in (at - short for at in ends for short in (9, 0)):  # half a line, then the rest
        growing.write_bytes(whole[:end])
        (copy := tmp_path / f"{end}.jsonl").write_bytes(whole[:end])
        assert told(growing) == told(copy)
    starts, lines = [], transcripts.lines
    monkeypatch.setattr(transcripts, "lines", lambda *at: starts.append(at[1]) or lines(*at))
    growing.write_bytes(whole[: ends[-1]] + b"{}\n")
    assert told(growing) == told(copy) and starts[:2] == [ends[-1]] * 2
    growing.write_bytes(b"{}\n" * ends[-1])  # longer, but another file
    assert told(growing)[0] == Turn()


def test_the_gauge_takes_the_window_that_hooks_were_told():
    path = str(recorded())
    assert CLAUDE.gauge(path) == Gauge(10, 1_000_000, "opus", "manual")
    told = {"hook_event_name": "Stop", "context_window": {"context_window_size": 40}}
    events.write(capture_paths.session_folder(RECORDED), told)
    assert CLAUDE.gauge(path).percent == 25
