"""Another host's items and actions through the whole link, with a cable in place of ssh."""

import random
import secrets
import time
from contextlib import closing
from types import SimpleNamespace

import pytest

from miadi_tui.backends.hosts import ssh
from miadi_tui.backends.platform import processes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.restore import agent_launch
from miadi_tui.demo import agents
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.items.feeds import Feeds
from miadi_tui.items.hosts import link
from miadi_tui.items.kinds import row_of
from miadi_tui.items.wire import session
from tests.support import terminals as lab
from tests.support.approvals import BEDS, decision
from tests.support.hosts import Cable, far, far_host
from tests.support.user import NO, YES, at_live_sources
from tests.support.wire import Caller


@pytest.fixture
def cable(ask, config, monkeypatch):
    """Both sides read the one sandbox, under two names."""
    config('[console]\nhosts = ["gaia"]\n')
    monkeypatch.setattr(ssh, "account", secrets.token_hex)
    monkeypatch.setattr(link, "FIRST_RETRY_SECONDS", 0.01)
    monkeypatch.setattr(link, "LAST_RETRY_SECONDS", 0.01)
    with closing(Feeds(alone=True)) as feeds:
        feeds.start()
        cable = Cable(feeds)
        monkeypatch.setattr(link.Link, "pipes", lambda _: cable.pipes())
        yield cable
        cable.retire()


@pytest.fixture
def user(cable):
    with at_live_sources() as user:
        yield user


def test_a_far_request_is_read_and_allowed_with_the_guards_of_a_near_one(ask, user):
    hook = ask("touch one")
    item = far(user, "touch one")
    assert row_of(item).label == "gardener@gaia"
    user.has_read = lambda item: True
    assert user.tries("allow", item, answers=[NO]).state == "cancelled"  # its preview never came here
    assert "touch one" in user.shown[-1] and user.shown[-1].startswith("gaia · ")
    assert user.preview(item).title == "gaia · gardener asks"

    def too_soon(item):
        raise Problem("That came too soon")

    user.has_read = too_soon
    assert user.tries("allow", item) == ("failed", "gaia: That came too soon") and hook.poll() is None
    user.has_read = lambda item: True
    assert user.clears("allow", item) == "gaia: Allowed Bash: touch one"
    assert decision(hook) == {"behavior": "allow"}


def test_a_further_front_end_such_as_the_phone_reaches_a_far_request(ask, user):
    hook, phone = ask("touch one"), Caller(user.feeds, carries=lambda item: item.id.startswith("host:"))
    target = phone.card("touch one")
    assert phone.look(target).title == "gaia · gardener asks"
    assert phone.end(phone.act("new_agent", target)).state == "refused"
    assert phone.end(phone.act("allow", target, read=True, hasty="Too soon")).state == "failed"
    assert phone.end(phone.act("allow", target, read=True)).state == "done"
    assert decision(hook) == {"behavior": "allow"}
    phone.session.close()


def test_a_selection_a_question_and_a_snooze(ask, user):
    hooks = [ask("touch one"), ask("touch two")]
    user.clears("allow", far(user, "touch one"), far(user, "touch two"), answers=[YES])
    assert [decision(hook) for hook in hooks] == [{"behavior": "allow"}] * 2
    hook = ask(tool="AskUserQuestion", questions=[BEDS])
    user.clears("snooze", far(user, "Which bed"), answers=["1 hour"])
    user.does("undo")
    user.clears("reply", far(user, "Which bed"), answers=["South"])
    assert decision(hook)["updatedInput"]["answers"] == {BEDS["question"]: "South"}


def test_a_far_turn_is_marked_unmarked_and_answered(sandbox, user):
    agent = StandIn(sandbox, "--name", "api")
    far(user, "api@gaia", "terminals")
    agent.tell("/finish Shall I open a PR?")
    user.clears("mark", far(user, "Shall I open"))
    user.does("undo")
    item = far(user, "Shall I open")
    assert any("open a PR" in block.text for block in user.preview(item).blocks)
    assert user.does("reply", item, answers=["Yes"]) == "gaia: Sent to api."
    wait_for(lambda: agent.prompts == ["Yes"])
    agent.tell("/busy")
    said = user.does("interrupt", far(user, "busy info api@gaia", "terminals"), screen="terminals")
    assert said.startswith("gaia: Interrupted")
    wait_for(lambda: row_of(far(user, "api@gaia", "terminals")).state != "busy")
    assert user.tries("new_agent", far_host(user), answers=[NO], screen="terminals")
    assert user.shown[-1] == "gaia · Start an agent in"


def test_a_far_action_shows_its_result_without_waiting_for_this_hosts_sources(sandbox, user, monkeypatch):
    agent, awaited = StandIn(sandbox, "--name", "api"), []
    monkeypatch.setattr(user.feeds, "refresh", lambda screens, _: awaited.extend(screens))
    far(user, "api@gaia", "terminals")
    agent.tell("/finish Shall I open a PR?")
    user.clears("mark", far(user, "Shall I open"))
    assert awaited == []


def test_a_far_agents_changes_arrive_and_a_hunk_is_quoted_back(sandbox, user):
    beds = lab.folder(sandbox, "beds")
    (beds / "plan.txt").write_text("leeks\n")
    sandbox.run("sh", "-c", "git init -q && git add . && git commit -qm Plan", cwd=beds)
    (beds / "plan.txt").write_text("squash\n")
    agent = StandIn(sandbox, "--name", "api", cwd=beds)
    item = far(user, "api@gaia", "terminals")
    said = user.does("changes", item, answers=["+squash", "Why squash?"], screen="terminals")
    assert user.shown[0].startswith("gaia · api · ~/beds") and "-leeks\n+squash" in user.shown[0]
    assert user.drafts[0].startswith("In plan.txt:1:") and "+squash" in user.drafts[0]
    assert said == "gaia: Sent to api."
    wait_for(lambda: agent.prompts == ["Why squash?"])


def test_an_agent_is_started_on_a_far_host(sandbox, user, monkeypatch):
    monkeypatch.setattr(agent_launch, "SURVIVES", 0)
    beds = lab.folder(sandbox, "beds")
    answers = ["Another", "~/beds", "Another", "claude --name sower", "Sow the beans"]
    said = user.does("new_agent", far_host(user), answers=answers, screen="terminals")
    assert said.startswith("gaia: Started ") and all(each.startswith("gaia · ") for each in user.shown)
    far(user, "sower@gaia", "terminals")
    _, start = agents.log(sandbox, "start")
    assert (start["cwd"], start["arguments"]) == (str(beds), ["--name", "sower", "--", "Sow the beans"])
    assert processes.find(start["pid"])


@pytest.mark.parametrize(("action", "row"), [("restore", "agent"), ("retry", "agent"), ("restore", "host")])
def test_a_far_lost_agent_is_brought_back(sandbox, cable, monkeypatch, action, row):
    monkeypatch.setattr(agent_launch, "SURVIVES", 0)
    lab.settings(sandbox)
    with (sandbox.home / ".config/miadi-console/config.toml").open("a") as settings:
        settings.write('[console]\nhosts = ["gaia"]\n')
    beds = lab.folder(sandbox, "beds")
    agent = StandIn(sandbox, "--name", "api", *lab.CAPTURED, cwd=beds)
    lab.power_cut(sandbox)
    lab.prompted(sandbox, "other")
    with at_live_sources() as user:
        assert row_of(far(user, "api@gaia")).state == "lost"
        item = far_host(user) if row == "host" else far(user, "api@gaia", "terminals")
        said = user.does(action, item, answers=[YES], screen="terminals")
        assert said.startswith("gaia: ") and user.shown[0].startswith("gaia · ")
        assert lab.resumed(sandbox) == [(agent.session_id, str(beds))]
        wait_for(lambda: row_of(far(user, "api@gaia", "terminals")).state == "idle")


def test_a_key_on_a_host_that_is_out_of_reach_does_not_act_here_instead(cable):
    def refusals(item):
        names = ("new_agent", "restore", "restore_earlier")
        return {user.tries(name, item, screen="terminals").state for name in names}

    cable.plugged.clear()
    with at_live_sources() as user:
        assert refusals(far(user, "connecting", "terminals")) == {"refused"}
        cable.plugged.set()
        far_host(user)
        far(user, "gardener@gaia", "terminals")
        cable.plugged.clear()
        cable.cut()
        for words in ("offline", "gardener@gaia"):
            assert refusals(far(user, words, "terminals", stale=True)) == {"refused"}


def test_a_far_agent_that_stopped_on_an_error_is_told_to_continue(sandbox, user):
    agent = StandIn(sandbox, "--name", "api")
    far(user, "api@gaia", "terminals")
    agent.tell("/fail API Error: 529")
    assert user.does("continue", far(user, "API Error: 529")) == "gaia: Sent to api."
    wait_for(lambda: agent.prompts == ["continue"])
    wait_for(lambda: row_of(far(user, "api@gaia", "terminals")).state == "done")


def test_rows_go_stale_and_return_as_the_same_needs_whatever_the_far_clock_says(ask, cable, monkeypatch):
    monkeypatch.setattr(
        session, "time", SimpleNamespace(time=lambda: time.time() - 600, monotonic=time.monotonic)
    )
    hook = ask("touch one")
    with at_live_sources() as user:
        item = far(user, "touch one")
        assert row_of(item).when - item.card.row.when == pytest.approx(600, abs=30)
        keys = [need.key for need in user.feeds.readings["hosts"].needs]
        cable.plugged.clear()
        cable.cut()
        stale = far(user, "stale · Bash: touch one", stale=True)
        assert user.tries("allow", stale).words == "Not now: gaia is offline."
        with pytest.raises(Problem, match="offline"):
            user.preview(stale)
        cable.plugged.set()
        far(user, "touch one")
        assert [need.key for need in user.feeds.readings["hosts"].needs] == keys and hook.poll() is None


def test_words_written_while_the_link_went_are_kept_and_not_sent(ask, cable, user):
    hook, compose = ask("touch one"), user.compose

    def slowly(*arguments, **options):
        connection = before.link.connection
        cable.cut()
        wait_for(lambda: connection.cut)
        return compose(*arguments, **options)

    user.compose, before = slowly, far(user, "touch one")
    assert "was not sent" in user.tries("deny", before, answers=["Not that one"]).words
    user.compose = compose
    wait_for(lambda: far(user, "touch one").session != before.session)
    assert user.tries("deny", far(user, "touch one"), answers=[NO]).state == "cancelled"
    assert user.drafts[-1] == "Not that one" and hook.poll() is None


@pytest.mark.parametrize("seed", [1, 2])
def test_cuts_at_random_moments_double_nothing_and_cross_no_answer(sandbox, ask, cable, user, seed):
    chance, outcomes = random.Random(seed), {}
    StandIn(sandbox, "--name", "api", status="busy")
    hooks = {name: ask(f"touch {name}") for name in ("one", "two", "three")}

    def attempt(action, item, words, screen):
        cable.fuse = chance.choice([{"out": chance.randrange(500)}, {"back": chance.randrange(700)}, {}])
        outcomes[words] = user.tries(action, item, answers=[words], screen=screen)
        cable.fuse = {}
        for thread in cable.served[:-1]:
            thread.join(30)

    for number in range(25):
        attempt("reply", far(user, "api@gaia", "terminals"), f"prompt {number}", "terminals")
    for name, hook in hooks.items():
        while item := next(
            (
                each
                for each in user.listed()
                if f"touch {name}" in str(each) and "@gaia" in row_of(each).label
            ),
            None,
        ):
            if item.stale:
                time.sleep(0.01)
            else:
                attempt("deny", item, f"{name} {len(outcomes)}", "now")
        said = decision(hook)["message"]
        assert said.startswith(name) and (outcomes[said].state == "done" or "unknown" in outcomes[said].words)
    cable.retire()
    user.feeds.refresh(["terminals"])
    queued = [each.prompt.text for each in user.feeds.readings["prompts"].snapshot.queued]
    for words, result in outcomes.items():
        allowed = {"done": [1]}.get(result.state, [0, 1] if "unknown" in result.words else [0])
        assert not words.startswith("prompt") or queued.count(words) in allowed, (words, result)
    assert any("unknown" in each.words for each in outcomes.values()) and queued
