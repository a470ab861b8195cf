"""The Now tab in headless Chromium, at an iPhone's size."""

import itertools
import json
import re
from urllib.parse import urlencode

import pytest

from miadi_tui.backends.phone import pairing, queue_right
from miadi_tui.demo import agents, permission, room, whole_world
from miadi_tui.demo.sandbox import wait_for
from tests.support import REPOSITORY
from tests.support.approvals import far_request
from tests.support.browser import scan, tap
from tests.support.console import read_then_press
from tests.support.model import calls, says
from tests.support.phone import Phone, StandIn, bare_chronicle
from tests.support.pocket import PushService, decision, request
from tests.support.sshd import SshHost

pytestmark = pytest.mark.real

OPTIONS = [{"label": "North", "description": "Beans"}, {"label": "South", "description": "Squash"}]
QUESTION = {"question": "Which bed first?", "header": "Bed", "options": OPTIONS, "multiSelect": False}


def let_in(page, phone):
    scan(page, phone.start())
    tap(page, "Now")
    tap(page, "Ask for access")
    queue_right.grant(wait_for(queue_right.asking))
    page.locator("#queue").wait_for()


def open_card(page, words):
    page.locator(".card", has_text=words).first.tap()
    page.locator("#offers button:enabled").first.wait_for()


def open_request(page, gist):
    """Until the hook has started, the agent's own card stands there, with these words among others."""
    open_card(page, re.compile(f"{re.escape(gist)}$"))


def choose(page, words):
    page.locator(".option", has_text=words).tap()


def write(page, words):
    page.locator("#sheet textarea").fill(words)
    tap(page, "Send")


@pytest.fixture
def phone(sandbox):
    whole_world.build(sandbox)
    return Phone(sandbox)


def test_the_real_claude_is_allowed_denied_answered_and_written_to(
    sandbox, claude, garden, page, expect, console
):
    bare_chronicle(sandbox)
    seat = claude.open(garden, "--plugin-dir", REPOSITORY / "plugins/miadi-session-observability")
    scan(page, Phone(sandbox).start())
    tap(page, "Now")
    page.shoot("01-gate")
    tap(page, "Ask for access")
    expect(page.locator("#gate-code")).not_to_be_empty()
    page.shoot("02-code")
    terminal = console("takes", size=(80, 24))
    terminal.press("Q")
    read_then_press(terminal, page.locator("#gate-code").inner_text(), "y")
    expect(page.locator("#nothing")).to_have_text("Nothing awaits you.")
    terminal.kill()
    page.shoot("03-empty")

    def next_turn(phrase, block):
        """The last turn's end is read on the phone, and the next instruction is sent from there."""
        claude.model.on(phrase, block)
        open_card(page, "done")
        tap(page, "Reply")
        write(page, phrase)
        # A result that came later would hold the next item's buttons still for a moment.
        expect(page.locator("#toast span")).to_contain_text("Sent to")

    claude.model.on("water the beds", calls("Bash", command="touch watered.txt"))
    claude.say(seat, "water the beds")
    open_request(page, "Bash: touch watered.txt")
    tap(page, "Allow")
    wait_for((garden / "watered.txt").exists)

    next_turn("pull the beans", calls("Bash", command="touch pulled.txt"))
    open_request(page, "Bash: touch pulled.txt")
    tap(page, "Deny")
    write(page, "Leave them until the frost.")
    wait_for(lambda: claude.model.heard("Leave them until the frost."))
    assert not (garden / "pulled.txt").exists()

    next_turn("ask me which", calls("AskUserQuestion", questions=[QUESTION]))
    open_request(page, "Which bed first?")
    tap(page, "Answer")
    choose(page, "South")
    wait_for(lambda: claude.model.heard('=\\"South\\"'))

    next_turn("sum it up", says("The **south** bed is next."))
    open_card(page, "bed is next")
    expect(page.locator("#preview strong")).to_have_text("south")


def test_every_kind_of_item(sandbox, phone, page, expect):
    asked = room.ask_person(sandbox)
    hook = request(sandbox, more={"permission_suggestions": [permission.RULE]}, **permission.COMMAND)
    let_in(page, phone)
    expect(page.locator(".card", has_text="git tag")).to_be_visible()
    expect(page.locator(".card", has_text=room.NEW_PROMPT[:30])).to_be_visible()
    page.shoot("04-queue")
    open_request(page, "Bash: git tag v1.4.0")
    page.shoot("05-request")
    tap(page, "Always")
    expect(page.locator("#sheet")).to_contain_text("git tag *")
    page.shoot("06-always")
    tap(page, "Cancel")
    tap(page, "More")
    choose(page, "Snooze")
    expect(page.locator(".option", has_text="15 minutes")).to_be_enabled()
    page.shoot("07-snooze")
    choose(page, "15 minutes")
    expect(page.locator(".card", has_text="git tag")).to_have_count(0)
    page.shoot("08-snoozed")
    tap(page, "Undo")
    open_request(page, "Bash: git tag v1.4.0")
    tap(page, "Allow")
    assert decision(hook)["behavior"] == "allow"

    open_card(page, room.NEW_PROMPT[:30])
    page.shoot("09-peer")
    tap(page, "Answer")
    page.locator("#sheet textarea").fill("The second ending.")
    page.shoot("10-compose")
    tap(page, "Send")
    wait_for(lambda: room.outcome(sandbox, asked).response == "The second ending.")

    hook = request(sandbox, "AskUserQuestion", questions=[QUESTION | {"multiSelect": True}])
    open_request(page, "Which bed first?")
    tap(page, "Answer")
    choose(page, "North")
    choose(page, "South")
    page.shoot("11-pick")
    tap(page, "Done")
    assert decision(hook)["updatedInput"]["answers"] == {"Which bed first?": "North, South"}

    for name, words in ("12-turn", "river-cut"), ("13-entry", "review"), ("14-error", "Overloaded"):
        open_card(page, words)
        page.shoot(name)
        tap(page, "Back to the queue")
    open_card(page, "river-cut")
    tap(page, "Changes")
    expect(page.locator("#sheet .diff").first).to_be_visible()
    page.shoot("15-changes")
    tap(page, "Write about this part")
    expect(page.locator("#sheet textarea")).to_have_value(re.compile(r"\+"))
    tap(page, "Cancel")
    tap(page, "More")
    expect(page.locator(".option").first).to_be_enabled()
    page.shoot("15-more")
    tap(page, "Cancel")
    tap(page, "Record")
    expect(page.get_by_role("button", name="Stop and send")).to_be_enabled()
    page.shoot("16-recording")
    tap(page, "Discard")
    expect(page.locator("#to-now")).to_be_visible()
    page.shoot("17-takes")


def test_no_tap_approves_what_was_not_seen(sandbox, phone, page, expect):
    let_in(page, phone)
    first = request(sandbox, command="echo <img src=x> \u202egpj.exe")
    open_card(page, "echo <img")
    expect(page.locator("#preview")).to_contain_text("echo <img src=x> \\u202egpj.exe")
    box = page.get_by_role("button", name="Allow").bounding_box()
    tap(page, "Now")

    # A finger that comes down before the buttons have settled, and lifts after.
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    page.locator(".card", has_text="echo <img").dispatch_event("click")
    expect(page.get_by_role("button", name="Allow")).to_be_disabled()
    page.mouse.down()
    page.clock.resume()
    expect(page.get_by_role("button", name="Allow")).to_be_enabled()
    page.mouse.up()

    page.context.set_offline(True)
    expect(page.locator("#now-state")).to_contain_text("No connection")
    expect(page.get_by_role("button", name="Allow")).to_be_disabled()
    page.shoot("18-offline")
    page.context.set_offline(False)
    tap(page, "Deny")
    page.locator("#sheet textarea").fill("Not that")
    page.context.set_offline(True)
    expect(page.locator("#sheet-note")).to_contain_text("Nothing was sent")
    page.locator("#sheet textarea").fill("Not that one.")
    page.shoot("19-offline-draft")
    page.context.set_offline(False)
    tap(page, "Continue")
    tap(page, "Send")
    assert decision(first) == {"behavior": "deny", "message": "Not that one."}

    long = request(sandbox, "Write", file_path="/tmp/notes.md", content="A line.\n" * 80 + "The end.\n")
    open_card(page, "notes.md")
    page.shoot("20-long")
    tap(page, "Allow")
    expect(page.locator("#sheet")).to_contain_text("The end.")
    long.kill()
    tap(page, "Allow")
    expect(page.locator("#toast.bad")).to_be_visible()
    page.shoot("21-withdrawn")

    pairing.unpair(None)
    expect(page.locator("#pairing")).to_be_visible()
    expect(page.locator(".card")).to_have_count(0)


def test_a_waiting_agent_gives_way_to_its_request_and_a_tap_under_way_misses_it(
    sandbox, unstarted, page, expect
):
    agents.StandIn(sandbox, status="waiting")
    let_in(page, unstarted)
    (agent,) = json.loads(sandbox.run("miadi-console", "now", "--json").stdout)
    open_card(page, "")
    page.locator("#offers button").last.dispatch_event("pointerdown")
    hook = request(sandbox, command="make harvest")
    expect(page.locator("#preview")).to_contain_text("make harvest")
    expect(allow := page.get_by_role("button", name="Allow")).to_be_enabled()
    allow.dispatch_event("click")  # the finger lifts

    page.goto("about:blank")
    page.goto(f"{unstarted.url}/#{urlencode({'item': agent['id']})}")  # the agent's notice
    expect(page.locator("#preview")).to_contain_text("make harvest")
    tap(page, "Deny")
    write(page, "Not yet.")
    assert decision(hook)["behavior"] == "deny"


SUBSCRIBING = """
PushManager.prototype.subscribe = async (options) => (window.asked = options, window.made = {
  endpoint: SUBSCRIPTION.endpoint, toJSON: () => SUBSCRIPTION, unsubscribe() { window.made = null },
});
PushManager.prototype.getSubscription = async () => window.made;
"""
# As the browser does, it waits for the work that the worker hands to `waitUntil`.
PUSHING = """data => new Promise(waitUntil => {
  dispatchEvent(Object.assign(new PushEvent('push', {data}), {waitUntil}));
})"""


def test_a_notice_is_shown_and_opens_its_item(sandbox, unstarted, page, expect):
    """Chromium cannot reach its push service here, so its subscription is the stand-in's."""
    phone, service = unstarted, PushService(sandbox)
    agents.StandIn(sandbox, status="waiting")  # a request is soon withdrawn if no dialog opens
    page.context.grant_permissions(["notifications"])
    page.add_init_script(SUBSCRIBING.replace("SUBSCRIPTION", f"({json.dumps(service.subscription)})"))
    let_in(page, phone)
    tap(page, "Turn notices on")
    expect(page.get_by_role("button", name="Turn notices off")).to_be_visible()
    request(sandbox, command="make harvest")
    pushed = map(service.message, itertools.count())  # the dialog may be announced before its request
    message = next(each for each in pushed if each["item"].startswith("request:"))
    assert service.claims(0, page.evaluate("asked.applicationServerKey"))

    tap(page, "Takes")
    (worker,) = page.context.service_workers
    worker.evaluate(PUSHING, json.dumps(message))
    shown = "async () => (await registration.getNotifications()).map(each => each.body)"
    assert wait_for(lambda: worker.evaluate(shown)) == ["Bash: make harvest"]
    worker.evaluate("""async () => {
        const [notification] = await registration.getNotifications();
        dispatchEvent(new NotificationEvent('notificationclick', {notification}));
    }""")
    expect(page.locator("#preview")).to_contain_text("make harvest")
    page.goto("about:blank")
    page.goto(f"{phone.url}/#item={message['item']}")
    expect(page.locator("#preview")).to_contain_text("make harvest")

    tap(page, "Now")
    page.reload()
    tap(page, "Turn notices on")
    tap(page, "Turn notices off")
    wait_for(lambda: not queue_right.holder().subscription)
    browser = page.context.new_cdp_session(page)
    assert not browser.send("Page.getAppManifest")["errors"]
    faults = browser.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {each["errorId"] for each in faults} <= {"in-incognito"}

    framing = f'<iframe src="{phone.url}/"></iframe>'.encode()
    page.goto(StandIn(sandbox, lambda call: (200, framing, {"Content-Type": "text/html"})).url)
    assert page.frames[1].url.startswith("chrome-error:")
    assert page.evaluate("localStorage.secret") is None


def test_another_hosts_items_with_no_chronicle_here(sandbox, config, page, expect):
    config('[console]\nhosts = ["gaia"]\n')
    with SshHost(sandbox) as gaia:
        hook = far_request(
            gaia, agents.StandIn(gaia, "--name", "release", status="waiting"), "git tag v1.4.0"
        )
        agent = agents.StandIn(gaia, "--name", "api", status="busy")
        Phone(sandbox).start()
        page.goto(sandbox.run("miadi-console", "phone", "pair").stdout.strip())
        expect(page.locator("#empty")).to_contain_text("no episode")
        page.shoot("30-no-chronicle")
        tap(page, "Now")
        tap(page, "Ask for access")
        queue_right.grant(wait_for(queue_right.asking))
        open_request(page, "Bash: git tag v1.4.0")
        page.shoot("31-far-request")
        tap(page, "Allow")
        assert '"behavior": "allow"' in hook.stdout.read()

        agent.tell("/finish Shall I open a PR?")
        expect(page.locator(".card", has_text="Shall I open")).to_contain_text("api@gaia")
        page.shoot("32-far-queue")
        open_card(page, "Shall I open")
        page.shoot("33-far-turn")
        tap(page, "Seen")
        expect(page.locator("#toast span")).to_have_text("gaia: Marked 1 turn as seen.")
        tap(page, "Undo")
        open_card(page, "Shall I open")
        tap(page, "Reply")
        write(page, "Yes, do.")
        wait_for(lambda: agent.prompts == ["Yes, do."])
