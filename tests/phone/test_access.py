import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from miadi_tui.backends.phone import pairing
from miadi_tui.servers.phone import guard, now_routes, routes
from tests.support.phone import AUDIO, EPISODE, TAILNET_NAME, tailscale


def test_an_unpaired_caller_can_neither_speak_nor_read(phone):
    take, reply = phone.record(), phone.reply().json()["id"]
    for method, path in (
        ("POST", "takes"),
        ("POST", "takes/part"),
        ("DELETE", "takes/part"),
        ("POST", f"takes/{take}/retry"),
        ("GET", "takes/part"),
        ("GET", "waiting"),
        ("DELETE", f"replies/{reply}/audio"),
        ("GET", "episodes"),
        ("GET", "thread"),
        ("GET", "replies"),
        ("GET", f"captures/audio/{take}.m4a"),
        ("HEAD", f"captures/audio/{take}.m4a"),
        ("POST", f"replies/{reply}/voice"),
        ("GET", f"replies/{reply}/audio"),
    ):
        for cookie in ({}, {"Cookie": "miadi_phone=guessed"}):
            headers = {"Content-Type": "audio/mp4", **cookie}
            url = f"/api/{path}?episode={EPISODE}&rec=recording-1"
            assert phone.stranger.request(method, url, content=AUDIO, headers=headers).status_code == 401, (
                path
            )
    assert phone.takes() == [take]
    page = phone.stranger.get(f"/?episode={EPISODE}")
    assert page.is_success and EPISODE not in page.text
    assert "default-src 'self'" in page.headers["content-security-policy"]


@pytest.mark.parametrize("paired_with", [{"X-Miadi-Key": "the page's"}, {}], ids=["today", "by 0.1.0"])
def test_the_cookie_that_other_ports_receive_opens_nothing(phone, paired_with):
    take, client, page = phone.record(), phone.stranger, {"X-Miadi-Key": "the page's"}
    client.post("/api/pair", json={"code": phone.code()}, headers=paired_with).raise_for_status()
    if not paired_with:
        assert client.get("/api/episodes", headers=page).is_success
    for method, path, admit, _ in (*routes.TABLE, *now_routes.TABLE):
        if admit not in (guard.anyone, guard.local_program):
            for headers in ({}, {"X-Miadi-Key": "another"}):
                assert client.request(method, path, headers=headers).status_code == 401, path
    audio = f"/api/captures/audio/{take}.m4a"
    opened = client.get(audio, headers={"Accept": "text/html"}, follow_redirects=True)
    assert opened.url.path == "/listen.html"
    assert client.get(audio, params={"key": "the page's"}).content == AUDIO
    assert client.get("/api/episodes", headers=page).is_success
    assert phone.send().is_success  # a program's cookie needs no key
    assert "the page's" not in (phone.state / "pairing.json").read_text() + phone.log.read_text()
    client.cookies.clear()
    assert client.get("/api/episodes", headers=page).status_code == 401


def test_foreign_hosts_and_origins_are_refused_even_when_paired(phone):
    for headers in (
        {"Host": "rebound.example"},
        {"Host": f"rebound.example:{phone.http.base_url.port}"},
        {"Origin": "https://elsewhere.example"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert phone.send(headers=headers).status_code == 403, headers
        assert phone.http.get("/api/episodes", headers=headers).status_code == 403
        assert phone.http.get("/api/health", headers=headers).status_code == 403
        assert phone.reply(headers=headers).status_code == 403
    assert phone.thread()["items"] == []
    assert phone.send(headers={"Origin": phone.url, "Sec-Fetch-Site": "same-origin"}).is_success
    assert phone.stranger.get("/", headers={"Sec-Fetch-Site": "cross-site"}).is_success  # a followed link


def test_a_phone_on_the_tailnet_pairs_once_and_may_not_post_replies(sandbox, unstarted):
    tailscale(sandbox)
    phone, site = unstarted.start(MIADI_PHONE_CAPTURE_EPISODE=EPISODE), f"{TAILNET_NAME}:8443"
    relayed = {"Host": site, "Origin": f"https://{site}", "X-Forwarded-For": "192.0.2.7"}
    assert phone.stranger.get("/api/health", headers=relayed).json()["defaultEpisode"] == ""
    code = phone.code()
    with ThreadPoolExecutor(4) as pool:
        answers = list(
            pool.map(
                lambda _: phone.stranger.post("/api/pair", json={"code": code}, headers=relayed), range(4)
            )
        )
    assert sorted(answer.status_code for answer in answers) == [200, 403, 403, 403]
    cookie = next(answer for answer in answers if answer.is_success).headers["set-cookie"]
    assert all(word in cookie for word in ("HttpOnly", "Secure", "SameSite=strict", "Max-Age=34560000"))
    paired = relayed | {"Cookie": cookie.partition(";")[0]}
    assert phone.send(headers=paired).is_success
    for headers in (
        paired,
        {"X-Forwarded-For": "192.0.2.7"},
        {"Tailscale-User-Login": "a"},
        {"Origin": phone.url},
    ):
        assert phone.reply(headers=headers).status_code == 403
    token = paired["Cookie"].partition("=")[2]
    written = (phone.state / "pairing.json").read_text() + phone.log.read_text()
    assert token not in written and code not in written
    assert sandbox.run("miadi-console", "phone", "link", "--episode", "349").stdout == (
        f"https://{site}/?episode={EPISODE}\n"
    )


def test_a_code_lapses_is_withdrawn_by_the_next_and_forgives_typing(monkeypatch):
    first, second = pairing.offer(), pairing.offer()
    assert pairing.redeem(first.code, "iPhone") is None
    typed = second.code.lower().replace("-", " ").replace("0", "o").replace("1", "l")
    assert pairing.admits(pairing.redeem(typed, "iPhone"))
    late, now = pairing.offer(), time.time()
    monkeypatch.setattr(time, "time", lambda: now + pairing.CODE_MINUTES * 60 + 1)
    assert pairing.redeem(late.code, "iPhone") is None


def test_unpairing_takes_effect_at_once(sandbox, phone):
    (first,) = pairing.phones()
    other = pairing.redeem(pairing.offer().code, "iPad")
    assert first.id in sandbox.run("miadi-console", "phone", "status").stdout
    assert sandbox.run("miadi-console", "phone", "unpair", check=False).returncode == 2
    sandbox.run("miadi-console", "phone", "unpair", first.id)
    assert phone.send().status_code == 401 and pairing.admits(other)
    sandbox.run("miadi-console", "phone", "unpair", "--all")
    assert not pairing.admits(other)
