"""What a reader of the whole journal, such as search, relies on."""

from miadi_tui.backends.network import message_log
from miadi_tui.backends.network.message_log import PAGE, MessageLog
from miadi_tui.backends.network.protocol import Message


def message(number, status="delivered", response=None, project="miadi"):
    ends = ("s-a", "a", "s-b", "b")
    return Message(
        f"m{number}", project, *ends, "", None, 0, number, number + 1800, status, response, "", None
    )


def test_the_stamp_creates_nothing_and_changes_with_writes_but_not_with_reads(sandbox):
    assert message_log.stamp() is None
    assert not (sandbox.home / ".local").exists()
    kept = MessageLog()
    kept.record(message(1), "One")
    before = message_log.stamp()
    assert "One" in sandbox.run("mpn", "journal").stdout
    assert message_log.stamp() == before
    kept.record(message(1, "complete", "Yes"))
    assert message_log.stamp() not in (None, before)


def test_pages_hold_every_message_of_the_room_and_only_a_changed_one_gets_a_new_stamp():
    kept = MessageLog()
    for number in range(2 * PAGE + 10):
        kept.record(message(number))
    kept.record(message(999, project="other"))
    listed = [entry.message.msg_id for number in kept.pages("miadi") for entry in kept.page("miadi", number)]
    assert listed == [f"m{number}" for number in range(2 * PAGE + 10)]
    for change in (
        lambda: kept.record(message(PAGE), "Its prompt"),
        lambda: kept.forgotten(f"m{PAGE}"),
        lambda: kept.record(message(PAGE, "complete", "Yes")),
    ):
        before = kept.pages("miadi")
        change()
        assert [number for number, stamp in kept.pages("miadi").items() if stamp != before[number]] == [1]


def test_a_listing_holds_only_the_start_of_long_prompts_and_answers():
    kept = MessageLog()
    kept.record(message(1, "complete", {"words": "y" * 9000}), "x" * 9000)
    (entry,) = kept.latest("miadi", 5, longest=8)
    assert (entry.prompt, entry.message.response) == ("x" * 8, '{\n  "wor')


def test_messages_of_one_millisecond_keep_the_order_they_came_in():
    kept, came = MessageLog(), ["m2", "m3", "m1"]
    for name in came:
        kept.record(message(0)._replace(msg_id=name))
    for name in sorted(came):
        kept.mark_drafted(name, True)
    thread = kept.thread(kept.find("m1").thread, 5)
    for entries in (kept.unfinished("miadi"), kept.drafted("miadi"), kept.latest("miadi", 5), thread[::-1]):
        assert [entry.message.msg_id for entry in entries] == came
