"""The page in Chromium while the connection, the services, the microphone or the thumb go wrong."""

import os
import re
import shutil

import pytest

from miadi_tui.backends.phone import unsent, uploads
from miadi_tui.demo import chronicle, world
from miadi_tui.demo.sandbox import wait_for
from tests.support.browser import scan, speak_until_parts_arrive, tap
from tests.support.phone import AUDIO, EPISODE, WORDS, Phone, hears, silence, voice_service

pytestmark = pytest.mark.real

WATCH_THE_DEVICE = """
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
window.asked = [];
navigator.mediaDevices.getUserMedia = async (wanted) =>
    (asked.push("microphone"), window.stream = await open(wanted));
navigator.wakeLock.request = async () => (asked.push("awake"), { release() {} });
const play = Audio.prototype.play;
Audio.prototype.play = function () { window.playing = this; return play.call(this); };
"""


@pytest.fixture
def phone(sandbox, page):
    chronicle.build(sandbox, world.Size(2, 0, 0, 0, 0))
    page.add_init_script(WATCH_THE_DEVICE)
    return Phone(sandbox)


def speak(page, expect, seconds=1):
    tap(page, "Record")
    expect(page.locator("#hint")).to_contain_text(re.compile("[Rr]ecording"))
    expect(page.locator("#clock")).to_have_text(re.compile(f"0:(0[{seconds}-9]|[1-5].)"))


def fall_silent(part):
    os.utime(part, (part.stat().st_mtime - 600,) * 2)


@pytest.mark.parametrize("outage", ["offline", "stopped", "unpaired"])
def test_a_recording_discarded_in_an_outage_never_becomes_a_take(sandbox, phone, page, expect, outage):
    scan(page, phone.start())
    part = speak_until_parts_arrive(page, phone)
    if outage == "offline":
        page.context.set_offline(True)
    elif outage == "stopped":
        phone.kill()
    else:
        sandbox.run("miadi-console", "phone", "unpair", "--all")
    expect(page.locator("#hint")).to_contain_text("sent later")
    tap(page, "Discard")
    fall_silent(part)
    assert len(unsent.read().unfinished) == 1
    if outage == "offline":
        page.context.set_offline(False)
    elif outage == "stopped":
        phone.start()
    else:
        expect(page.get_by_label("Pairing code")).to_be_visible()
        scan(page, phone)
    wait_for(lambda: not part.exists(), "the parts to go", 60)
    expect(page.locator("#empty")).to_be_visible()
    assert not phone.takes() and not phone.transcriber.calls


def test_takes_spoken_offline_keep_their_episode_and_their_order(phone, page, expect):
    phone.transcriber.answer = lambda call: (
        200,
        {"text": f"Number {len(phone.transcriber.calls)}", "language": "en"},
    )
    scan(page, phone.start())
    expect(page.locator("#empty")).to_be_visible()
    page.context.set_offline(True)
    for seconds in (1, 2, 3):
        speak(page, expect, seconds)
        tap(page, "Stop and send")
    expect(page.locator(".take")).to_contain_text(["will be sent"] * 3)
    page.get_by_label("Episode").select_option(world.episode_name(1))
    expect(page.locator(".take")).to_have_count(0)
    page.shoot("elsewhere")
    page.get_by_role("button", name="3 recordings wait in 349").tap()
    page.context.set_offline(False)
    expect(page.locator(".words")).to_have_text(["Number 1", "Number 2", "Number 3"])
    began = [uploads.known(path.stem) for path in phone.state.glob("recordings/*")]
    assert [each.take for each in sorted(began, key=lambda each: each.began)] == phone.takes()


def test_double_taps_neither_send_nor_begin(phone, page, expect):
    scan(page, phone.start())
    expect(page.locator("#record")).to_be_enabled()
    # The second tap comes the moment that the button has changed.
    double_tap = """async (label) => {
        record.click();
        while (record.ariaLabel !== label) await new Promise((go) => setTimeout(go));
        record.click();
    }"""
    page.evaluate(double_tap, "Stop and send")
    expect(page.locator("#clock")).not_to_have_text("0:00")
    page.evaluate(double_tap, "Record")
    expect(page.locator(".take")).to_contain_text([WORDS])
    assert page.evaluate("asked") == ["awake", "microphone"] and len(phone.takes()) == 1


def test_a_muted_microphone_ends_the_recording_unsent_and_the_console_can_settle_it(phone, page, expect):
    scan(page, phone.start())
    part = speak_until_parts_arrive(page, phone)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    assert page.evaluate("asked") == ["awake", "microphone", "awake"]
    page.evaluate("stream.getAudioTracks()[0].dispatchEvent(new Event('mute'))")
    expect(page.locator("#notice")).to_contain_text("took the microphone")
    expect(page.locator(".take")).to_contain_text("Unfinished")
    expect(page.get_by_role("button", name="Play")).to_be_visible()  # all of it has arrived
    page.shoot("interrupted")
    uploads.discard(part.name, part.stat().st_size)
    expect(page.locator("#empty")).to_be_visible()
    assert not phone.takes()


def test_a_recording_that_only_the_computer_holds_is_sent_from_the_page(phone, page, expect):
    phone.start().part(AUDIO, 0)
    fall_silent(phone.state / "parts/recording-1")
    scan(page, phone)
    tap(page, "Send")
    expect(page.locator(".take")).to_contain_text([WORDS])
    expect(page.locator(".take")).to_have_count(1)


def test_the_rest_of_a_recording_sent_from_the_console_can_be_sent_whole(phone, page, expect):
    scan(page, phone.start())
    part = speak_until_parts_arrive(page, phone)
    page.context.set_offline(True)
    expect(page.locator("#hint")).to_contain_text("sent later")
    tap(page, "Stop and send")
    uploads.send(part.name, part.stat().st_size)
    page.context.set_offline(False)
    expect(page.locator(".take").last).to_contain_text("already sent")
    tap(page, "Send here")
    expect(page.locator(".words")).to_have_text([WORDS] * 2)
    start, whole = (path.read_bytes() for path in sorted(phone.captures.glob("*/*.m4a")))
    assert whole.startswith(start) and whole != start


def test_try_again_is_offered_at_once_and_no_connection_clears(phone, page, expect):
    french = 200, {"text": "La rivière monte.", "language": "french"}
    phone.transcriber.answer = lambda call: (
        french if "scriptions" in call.path else (503, {}, {"Retry-After": 900})
    )
    phone.start().record()
    scan(page, phone)
    expect(page.locator(".take")).to_contain_text(re.compile(r"La rivière.*not translated.*Next try at \d"))
    page.context.set_offline(True)
    tap(page, "Try again")
    expect(page.locator("#notice")).to_contain_text("No connection")
    page.shoot("retrying")
    page.context.set_offline(False)
    expect(page.locator("#notice")).to_be_hidden()
    phone.transcriber.answer = hears(WORDS)
    tap(page, "Try again")
    expect(page.locator(".words")).to_have_text([WORDS, "La rivière monte."])
    page.shoot("translated")


def test_a_take_whose_episode_vanished_stays_on_the_page(phone, page, expect):
    scan(page, phone.start())
    speak_until_parts_arrive(page, phone)
    shutil.rmtree(phone.captures.parent)
    tap(page, "Stop and send")
    expect(page.locator(".take")).to_contain_text([f"its episode is missing: {EPISODE}"])
    page.get_by_label("Episode").select_option(world.episode_name(1))
    page.shoot("stranded")
    wait_for(lambda: [each for each in unsent.homeless() if each.state == "failed"])
    tap(page, "Send here")
    expect(page.locator(".take").last).to_contain_text(WORDS)


def test_unplayable_audio_is_rendered_anew_and_a_switch_of_episode_stops_it(sandbox, phone, page, expect):
    renderings = [silence(60), b"no sound at all"]
    voice_service(sandbox, lambda words: renderings.pop())
    phone.start().reply()
    scan(page, phone)
    tap(page, "Hear Mia")
    expect(page.locator(".reply")).to_contain_text("did not play")
    tap(page, "Hear Mia")
    expect(page.locator(".reply .first")).to_have_text("Stop")
    assert not page.evaluate("playing.paused")
    page.get_by_label("Episode").select_option(world.episode_name(1))
    assert page.evaluate("playing.paused")


def test_a_new_reply_is_pointed_to_and_shows_its_markdown_and_links(phone, page, expect):
    phone.start()
    for number in range(8):
        phone.reply(f"Old reply {number}")
    scan(page, phone)
    expect(page.locator(".reply").last).to_be_in_viewport()
    page.evaluate("scroller.scrollTop = 0")
    related = [
        {"label": "The map", "href": "https://example.invalid/map"},
        {"label": "Run", "href": "javascript:1"},
    ]
    phone.reply(
        "**Begin** at the `bridge`:\n\n1. water\n2. [stone](https://example.invalid)", related=related
    )
    expect(page.get_by_role("button", name="New reply")).to_be_visible()
    page.shoot("unseen")
    tap(page, "New reply")
    expect(page.locator(".reply strong")).to_be_in_viewport()
    expect(page.locator("#unseen")).to_be_hidden()
    assert page.locator(".reply a").evaluate_all("(all) => all.map((a) => a.host)") == ["example.invalid"] * 2
    page.shoot("rich")
