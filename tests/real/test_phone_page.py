"""The page in headless Chromium, at an iPhone's size, with a fake microphone."""

import re

import pytest

from miadi_tui.backends.phone import pairing
from miadi_tui.demo import chronicle, world
from tests.support.browser import scan, speak_until_parts_arrive, tap
from tests.support.phone import EPISODE, Phone, StandIn, hears, held, silence, voice_service

pytestmark = pytest.mark.real

SAID = "Mia, the river is rising, and I want the next scene to begin at the bridge."
ANSWER = (
    "Begin at the bridge, but let us hear the water before we see it. <b>That</b> keeps the worry yours.\n\n"
    "🌸 You choose the first sound, and I will draft around it."
)


@pytest.fixture
def phone(sandbox):
    chronicle.build(sandbox, world.Size(2, 0, 0, 0, 0))
    phone = Phone(sandbox)
    phone.transcriber.answer = hears(SAID)
    return phone


def test_a_take_wakes_a_listener_whose_reply_reaches_the_page(sandbox, phone, page, expect):
    voice = voice_service(sandbox, lambda words: silence(30))
    phone.transcriber.answer, transcribe = held(sandbox, hears(SAID))
    scan(page, phone.start())
    expect(page.locator("#presence")).to_contain_text("No listener is running")
    assert page.url == f"{phone.url}/?episode={EPISODE}"
    page.shoot("1-empty")
    listener = sandbox.start("mia-listen", "await", cwd=phone.captures.parent)
    expect(page.locator("#presence")).to_have_text("Mia is listening")

    speak_until_parts_arrive(page, phone)
    page.shoot("2-recording")
    tap(page, "Stop and send")
    expect(page.locator(".take")).to_contain_text(["Transcribing"])
    page.shoot("3-transcribing")
    transcribe.set()
    wake, _ = listener.communicate(timeout=60)
    (take,) = phone.takes()
    assert listener.returncode == 0 and SAID in wake and take in wake
    assert (phone.captures / take / f"{take}.m4a").read_bytes()[4:8] == b"ftyp"
    expect(page.locator("#presence")).to_contain_text("Mia is answering")

    sandbox.run("mia-listen", "reply", take, input=ANSWER, cwd=phone.captures.parent)
    expect(page.locator(".words")).to_have_text([SAID, ANSWER])
    tap(page, "Copy")
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == ANSWER
    page.shoot("4-reply")
    tap(page, "Hear Mia")
    expect(page.locator(".reply .first")).to_have_text("Stop")
    assert voice.calls[0].json["persona"] == "mia"
    page.shoot("5-hearing")
    tap(page, "Record")  # she never talks over a take
    expect(page.get_by_role("button", name="Hear Mia")).to_be_disabled()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_take_outlives_a_dropped_connection_and_a_reload(phone, page, expect):
    scan(page, phone.start())
    part = speak_until_parts_arrive(page, phone)
    page.route("**/api/takes**", lambda route: route.abort())
    page.route("**/api/takes/**", lambda route: route.abort())
    expect(page.locator("#hint")).to_contain_text("sent later")
    arrived = part.read_bytes()
    page.reload()  # in the middle of the recording
    expect(page.locator(".take")).to_contain_text("Unfinished")
    page.shoot("unfinished")
    tap(page, "Send")
    expect(page.locator(".take")).to_contain_text("will be sent")
    page.shoot("offline")
    page.reload()
    expect(page.locator(".take")).to_contain_text("will be sent")
    page.unroute_all()
    expect(page.locator(".take")).to_contain_text([SAID])
    (take,) = phone.takes()
    audio = (phone.captures / take / f"{take}.m4a").read_bytes()
    assert audio.startswith(arrived) and len(audio) > len(arrived)


def test_a_take_whose_answer_was_lost_is_stored_once(phone, page, expect):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    scan(page, phone.start())
    page.route(re.compile(r"/api/takes\?"), lose_the_answer, times=1)
    speak_until_parts_arrive(page, phone)
    with page.expect_response(re.compile(r"/api/takes\?")):
        tap(page, "Stop and send")
    expect(page.locator(".take")).to_contain_text([SAID])
    expect(page.locator(".take")).to_have_count(1)
    assert len(phone.takes()) == 1


def test_a_discarded_recording_leaves_nothing(phone, page, expect):
    scan(page, phone.start())
    part = speak_until_parts_arrive(page, phone)
    with page.expect_response(lambda response: response.request.method == "DELETE"):
        tap(page, "Discard")
    page.reload()
    expect(page.locator("#empty")).to_be_visible()
    assert not part.exists() and not phone.takes()


def test_pairing_by_a_typed_code_then_choosing_an_episode(phone, page, expect):
    page.goto(f"{phone.start().url}/?episode=2026-01-01-episode-1-gone")
    page.get_by_label("Pairing code").fill("0000-0000-0000")
    tap(page, "Pair")
    expect(page.get_by_role("alert")).to_contain_text("wrong, used or out of date")
    page.shoot("pairing")
    page.get_by_label("Pairing code").fill(phone.code().lower())
    tap(page, "Pair")
    expect(page.locator("#title")).to_have_text("Choose an episode")
    expect(page.get_by_role("button", name="Record")).to_be_disabled()
    page.get_by_label("Episode").select_option(world.episode_name(1))
    expect(page.locator("#number")).to_have_text("Episode 350")
    page.goto(phone.url)
    expect(page.locator("#number")).to_have_text("Episode 350")


STORING_AS_RELEASED = """episode => new Promise(stored => {
  const opening = indexedDB.open("miadi-phone", 1), bytes = new TextEncoder().encode("unsent").buffer;
  opening.onupgradeneeded = () => opening.result.createObjectStore("chunks", { keyPath: ["id", "offset"] })
    .put({ id: crypto.randomUUID(), offset: 0, episode, began: Date.now() - 60000, bytes });
  opening.onsuccess = () => stored();
})"""


@pytest.mark.parametrize("earlier", [False, True], ids=["paired today", "paired by 0.1.0"])
def test_another_port_receives_nothing_that_lets_it_in(sandbox, phone, page, expect, earlier):
    take = phone.start().record(silence(30), kind="audio/wav")
    phone.until(take, "failed")  # as silence; it still plays, and its bubble no longer changes
    if earlier:
        token = pairing.redeem(pairing.offer().code, "iPhone")
        page.context.add_cookies(
            [{"name": "miadi_phone", "value": token, "url": phone.url, "httpOnly": True}]
        )
        page.goto(f"{phone.url}/icon.svg")
        page.evaluate(STORING_AS_RELEASED, EPISODE)
        page.goto(f"{phone.url}/?episode=349")
        expect(page.get_by_role("button", name="Play")).to_have_count(2)
        tap(page, "Send")
        expect(page.locator(".take", has_text=SAID)).to_contain_text("Not heard yet")
        assert [path.read_bytes() for path in phone.captures.glob("*/*.m4a")] == [b"unsent"]
    else:
        scan(page, phone)
    with page.expect_response(re.compile("/audio/")) as played:
        tap(page, "Play")
    assert played.value.ok

    neighbour = StandIn(sandbox, lambda call: (200, b"Another service", {"Content-Type": "text/html"}))
    page.evaluate("url => { location = url }", neighbour.url)
    expect(page.locator("body")).to_have_text("Another service")
    received = {"cookie": neighbour.calls[0].headers["cookie"]}
    assert "miadi_phone=" in received["cookie"] and "referer" not in neighbour.calls[0].headers
    assert page.evaluate("localStorage.length") == 0
    registered = f"{phone.url}/api/captures/audio/{take}.wav"
    for address in (f"{phone.url}/api/episodes", registered):
        assert phone.stranger.get(address, headers=received).status_code == 401

    page.goto(registered)
    expect(page.locator("audio")).to_have_js_property("duration", 30)
    page.goto(f"{phone.url}/?episode=349")
    expect(page.locator(".take")).to_have_count(1 + earlier)


def test_the_page_says_what_failed_and_that_there_is_no_voice(phone, page, expect):
    phone.transcriber.answer = lambda call: (401, {"error": {"message": "Invalid API Key"}})
    phone.start().reply("I am here when you are ready.")
    phone.record()
    scan(page, phone)
    expect(page.locator(".take")).to_contain_text("Invalid API Key")
    expect(page.locator(".reply")).to_contain_text("voice is not configured")
    expect(page.get_by_role("button", name="Hear Mia")).to_be_disabled()
    page.shoot("failed")
    phone.transcriber.answer = hears(SAID)
    tap(page, "Try again")
    expect(page.locator(".take")).to_contain_text(SAID)


def test_the_page_gives_the_voice_services_refusal(sandbox, phone, page, expect):
    voice_service(sandbox).answer = lambda call: (400, {"error": "the origin is outside tmux"})
    phone.start().reply()
    scan(page, phone)
    tap(page, "Hear Mia")
    expect(page.locator(".reply")).to_contain_text("the origin is outside tmux")
