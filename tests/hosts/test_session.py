"""A session serves the console's own items and actions, and each action reaches only what was on screen."""

import pytest

from miadi_tui.backends.platform import drafts
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items.wire import cards, codec
from miadi_tui.items.wire.messages import Answer, Ask, Cards, Draft, Ended, Listed, Target
from tests.support.approvals import BEDS, decision
from tests.support.user import at_live_sources
from tests.support.wire import Caller


@pytest.fixture
def feeds(ask):
    with at_live_sources() as user:
        yield user.feeds


@pytest.fixture
def caller(feeds):
    yield (caller := Caller(feeds))
    caller.session.close()


def test_only_changes_are_told_and_an_action_works_once(ask, caller):
    first = ask("touch one")
    one = caller.card("touch one")
    second = ask("touch two")
    two = caller.card("touch two")
    assert [card.id for told in caller.of(Cards) for card in told.cards].count(one.id) == 1
    assert any("touch one" in block.text for block in caller.look(one).blocks)
    act = caller.act("allow", one, read=True)
    caller.send(act)
    caller.send(act._replace(targets=(two,)))
    assert caller.end(act).state == "done" and decision(first) == {"behavior": "allow"}
    wait_for(lambda: one.id not in [each.order for each in caller.of(Listed) if each.order][-1])
    for targets in ([one], [one, two], [Target(two.id, one.stamp)], [two, two]):
        assert caller.end(caller.act("allow", *targets, read=True)).state == "refused"
    caller.send(stray := act._replace(session="earlier", call=99, targets=(two,)))
    assert caller.end(stray).state == "refused" and second.poll() is None
    assert [each.call for each in caller.of(Ended)].count(act.call) == 1


def test_a_list_that_is_cut_short_says_so(ask, caller, monkeypatch):
    monkeypatch.setattr(cards, "MOST_CARDS", 2)  # a heading and one request
    ask("touch one")
    caller.card("touch one")
    assert not any("first" in each.title for each in caller.of(Listed))
    ask("touch two")
    wait_for(lambda: caller.of(Listed)[-1].title.endswith(" · first 2 rows"))


def test_an_approval_needs_the_whole_request_seen_in_good_time(ask, caller):
    hook, endless = ask("touch one"), ask("echo " + "long " * codec.LONG)
    one, long = caller.card("touch one"), caller.card("echo long")
    assert caller.answer(act := caller.act("allow", one, read=True), yes=False).form == "confirm"
    assert caller.end(act).state == "cancelled"
    caller.look(one)
    assert caller.end(caller.act("allow", one, read=True, hasty="Too soon"))[1:3] == ("failed", "Too soon")
    assert not caller.look(long).whole
    assert "too long" in caller.end(caller.act("allow", long, read=True)).words
    assert hook.poll() is None and endless.poll() is None


def test_a_question_takes_only_the_answer_to_its_own_step(ask, caller):
    hook = ask(tool="AskUserQuestion", questions=[BEDS])
    act = caller.act("reply", caller.card(BEDS["question"]))
    rows = caller.reply(act.call, Ask).rows
    caller.send(Answer(caller.session.id, act.call, 2, True, text="too early"))
    caller.send(Answer("earlier", act.call, 1, True, picked=(0,)))
    assert caller.end(caller.act("reply", *act.targets)).state == "refused"
    caller.answer(act, picked=(len(rows) - 1,))
    caller.answer(act, picked=(0,), text="again")
    assert caller.answer(act, 2, text="The herbs").form == "compose"
    assert caller.end(act).state == "done"
    assert decision(hook)["updatedInput"]["answers"] == {BEDS["question"]: "The herbs"}


def test_closing_cancels_a_question_and_keeps_its_draft(ask, feeds, caller):
    hook = ask("touch one")
    act = caller.act("deny", caller.card("touch one"))
    caller.reply(act.call, Ask)
    caller.send(Draft(caller.session.id, act.call, 1, "Not yet"))
    caller.session.close(30)
    [request] = feeds.readings["approvals"].needs
    assert drafts.read(f"deny:{request.item.session_id}") == "Not yet" and hook.poll() is None


def test_what_is_not_carried_can_be_neither_seen_nor_named(ask, feeds, caller):
    hook = ask("touch one")
    one, blind = caller.card("touch one"), Caller(feeds, carries=lambda item: False)
    assert wait_for(lambda: blind.of(Listed))[0].order == ()
    assert blind.end(blind.act("allow", one, read=True)).state == "refused"
    assert blind.end(blind.act("new_agent")).state == "refused" and hook.poll() is None
    blind.session.close()
