"""The right to the queue, answers over HTTP, and pushes."""

import time

import pytest

from miadi_tui.backends.approvals.requests import Request
from miadi_tui.backends.phone import pairing, queue_right, web_push
from miadi_tui.backends.platform import attention
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo import agents
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.servers.phone import rich_text
from miadi_tui.servers.phone.pusher import Pusher
from tests.support.console import attach
from tests.support.phone import EPISODE, Phone, StandIn, bare_chronicle
from tests.support.pocket import OpenPage, PushService, decision, granted, request
from tests.support.user import NO, YES, at_live_sources

GUARDED = [("GET", "now"), ("POST", "now"), ("GET", "notices"), ("POST", "notices"), ("DELETE", "notices")]


@pytest.fixture
def agent(sandbox):
    return agents.StandIn(sandbox, status="busy")


def statuses(client, **headers):
    return {client.request(method, f"/api/{path}", headers=headers).status_code for method, path in GUARDED}


def test_pairing_and_asking_give_no_right_and_start_no_source(sandbox, phone):
    assert statuses(phone.stranger) == {401} and phone.stranger.post("/api/right").status_code == 401
    asked = phone.http.post("/api/right").json()
    secret = {"X-Miadi-Secret": asked["secret"]}
    assert statuses(phone.http) == statuses(phone.http, **secret) == {403}
    assert phone.http.get("/api/right").json()["code"] == ""
    assert "sees and answers" not in phone.log.read_text()

    queue_right.grant(queue_right.asking())
    assert phone.http.get("/api/notices", headers=secret).is_success
    assert statuses(phone.http) == {403} and statuses(phone.stranger, **secret) == {401}
    assert statuses(phone.http, Host=f"localhost:{phone.http.base_url.port}", **secret) <= {401, 403}
    assert asked["secret"] not in (phone.state / "pairing.json").read_text() + phone.log.read_text()
    assert "answered from" in sandbox.run("miadi-console", "phone", "status").stdout


def test_the_console_grants_only_the_code_that_it_showed(unstarted):
    token = pairing.redeem(pairing.offer().code, "iPhone")
    with at_live_sources() as user:
        assert "No phone asks" in user.does("grant_phone", screen="takes")
        secret, code = queue_right.ask(token, "studio")
        user.tries("grant_phone", screen="takes", answers=[NO])
        assert code in user.shown[-1] and not queue_right.holder()
        user.does("grant_phone", screen="takes", answers=[YES])
        assert queue_right.holds(queue_right.claim_of(token, secret, "studio"))
        user.does("grant_phone", screen="takes", answers=[YES])
        assert not queue_right.holder()
    queue_right.ask(token, "studio")
    shown = queue_right.asking()
    queue_right.ask(token, "studio")
    with pytest.raises(Problem, match="no longer asks"):
        queue_right.grant(shown)


def test_an_answer_is_fresh_works_once_and_ends_with_the_pairing(sandbox, agent, phone):
    agent.tell("/waiting")  # a request is soon withdrawn if no dialog opens
    earlier = OpenPage(granted(phone))
    page, hook = OpenPage(phone, replaces=earlier.session), request(sandbox, command="make \u202eharvest")
    wait_for(lambda: not earlier.reader.is_alive())
    card = page.card("make \\u202eharvest")
    page.send("Look", call=1, screen="now", target=card)
    page.told("Shown")
    assert earlier.act(2, "allow", card, read=True).status_code == 409
    assert page.act(2, "allow", card, read=True, late=60).status_code == 409
    assert page.send("Act", call="two").status_code == 400
    for call, screen in enumerate(("now", "takes"), 3):
        page.act(call, "grant_phone", screen=screen)
        assert page.told("Ended", call=call)["state"] == "refused"
    assert hook.poll() is None
    page.act(5, "allow", card, read=True)
    assert decision(hook) == {"behavior": "allow"} and page.told("Ended", call=5)["state"] == "done"
    page.act(6, "allow", card, read=True)
    assert page.told("Ended", call=6)["state"] != "done"

    pairing.unpair(pairing.phones()[0].id)
    assert page.send("Ping").status_code == 401
    wait_for(lambda: not page.reader.is_alive() and "no phone sees the queue" in phone.log.read_text())


def test_the_phone_writes_to_agents_in_the_tmux_of_the_console_that_granted_it(sandbox, agent, unstarted):
    page = OpenPage(granted(unstarted.start(TMUX=None, TMUX_TMPDIR=str(sandbox.home))))
    page.told("Listed", loaded=True)
    agent.tell("/finish Shall I go on?")
    page.act(1, "reply", page.card("Shall I go on?"))
    page.send("Answer", session=page.session, call=1, step=page.told("Ask")["step"], yes=True, text="Go on.")
    wait_for(lambda: agent.prompts == ["Go on."])


def test_a_push_is_signed_sealed_and_redacted_and_a_dead_subscription_is_dropped(sandbox, agent, unstarted):
    service, stranger = PushService(sandbox), StandIn(sandbox, lambda call: (201, b""))
    phone = granted(unstarted.start())
    for wrong in ({"endpoint": f"{stranger.url}/push"}, {"endpoint": 7}, {"keys": {"auth": "x"}}):
        assert phone.http.post("/api/notices", json=service.subscription | wrong).status_code == 400
    phone.http.post("/api/notices", json=service.subscription).raise_for_status()
    page = OpenPage(phone)
    page.told("Listed", loaded=True)
    agent.tell("/waiting")  # a request is soon withdrawn if no dialog opens
    assert service.message(0)["item"].startswith("pane:")
    request(sandbox, command="deploy --password=invented-Zq81xkT0pw")
    message, claims = service.message(1), service.claims(1, phone.http.get("/api/notices").json()["key"])
    assert message["title"].startswith("permission") and message["item"] == page.card("deploy")["id"]
    assert message["body"].startswith("Bash: deploy") and "Zq81" not in str(message)
    assert claims["aud"] == service.server.url and 0 < claims["exp"] - time.time() < 86_400
    assert service.calls[1].headers["urgency"] == "high"

    service.statuses.append(410)
    request(sandbox, command="make harvest")
    wait_for(lambda: phone.http.get("/api/notices").json()["endpoint"] is None)
    assert len(service.calls) == 3 and not stranger.calls


def test_a_push_waits_while_the_user_is_at_the_keyboard_and_outlasts_a_refusal(sandbox, agent, monkeypatch):
    service, token = PushService(sandbox), pairing.redeem(pairing.offer().code, "iPhone")
    queue_right.ask(token, "studio")
    queue_right.grant(queue_right.asking())
    holder = queue_right.holder()
    queue_right.subscribe(holder.claim, web_push.subscription_of(service.subscription))
    monkeypatch.setattr("miadi_tui.servers.phone.pusher.RETRY_SECONDS", [0])
    attach(sandbox, "lab")
    wait_for(lambda: attention.at_keyboard(holder.tmux_socket))
    with at_live_sources() as user:
        agent.tell("/waiting")
        user.sees(Terminal)
        request(sandbox, command="make harvest")
        user.sees(Request)
        pusher = Pusher(user.feeds)
        wait_for(lambda: (pusher.work() or 0) > 1, "a held push")
        assert not service.calls
        monkeypatch.setattr(attention, "KEYBOARD_SECONDS", 0)
        service.statuses.append(503)
        assert pusher.work() and not pusher.work()
    assert service.message(0) == service.message(1) and len(service.calls) == 2


def test_only_the_browser_makers_push_services_are_known():
    assert web_push.may_call("https://web.push.apple.com/invented")
    for endpoint in (
        "http://web.push.apple.com/invented",
        "https://web.push.apple.com.invalid/",
        "https://web.push.apple.com@elsewhere.invalid/",
        "https://elsewhere.invalid/web.push.apple.com/",
        "https://web.push.apple.com/a\nb",
    ):
        assert not web_push.may_call(endpoint)


def test_a_waiting_page_hears_of_a_reply(phone):
    def changes(seen):
        return phone.http.get("/api/changes", params={"episode": phone.captures.parent.name, "seen": seen})

    seen = changes("").json()["seen"]
    assert changes("").json()["seen"] == seen
    phone.reply()
    assert changes(seen).json()["seen"] != seen


def test_now_is_served_with_no_chronicle_and_names_no_key(sandbox, agent, config):
    page = OpenPage(granted(phone := Phone(sandbox).start()))
    assert phone.http.get("/api/episodes").json()["episodes"] == []
    assert phone.http.get("/api/waiting").is_success and phone.reply().status_code == 404
    page.told("Listed", loaded=True)
    agent.tell("/finish Shall I go on?")
    page.act(1, "mark", page.card("Shall I go on?"))
    assert page.told("Ended", call=1, undoable=True)["words"] == "Marked 1 turn as seen."

    config(f'[takes]\nchronicle_root = "{bare_chronicle(sandbox).parent}"')
    wait_for(
        lambda: [each["path"] for each in phone.http.get("/api/episodes").json()["episodes"]] == [EPISODE]
    )


@pytest.mark.parametrize("words", ["*" * 3000 + "a" + "*" * 3000, "_a *" * 600 + "b" + "* c_" * 600], ids=len)
def test_markdown_nested_without_end_is_shown_as_it_was_written(words):
    assert rich_text.tree(words) == [{"tag": "pre", "children": [words]}]
