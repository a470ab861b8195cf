"""Headless Chromium at an iPhone's size, with a fake microphone.

`page.shoot` leaves a light and a dark picture in its `tmp_path`.
"""

import pytest

from miadi_tui.demo.sandbox import wait_for
from tests.support.tools import program

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
    *("--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"),
]


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


@pytest.fixture
def page(tmp_path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program("chromium"), args=FLAGS)
        iphone = playwright.devices["iPhone 14"]
        page = browser.new_context(**iphone, permissions=["clipboard-read", "clipboard-write"]).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())

        def shoot(name):
            for scheme in ("dark", "light"):
                page.emulate_media(color_scheme=scheme)
                page.screenshot(path=tmp_path / f"{name}-{scheme}.png", scale="css")

        page.shoot = shoot
        yield page
        browser.close()
    assert not errors


def scan(page, phone):
    page.goto(phone.sandbox.run("miadi-console", "phone", "pair", "--episode", "349").stdout.strip())


def tap(page, name):
    page.get_by_role("button", name=name, exact=True).last.tap()


def speak_until_parts_arrive(page, phone):
    tap(page, "Record")
    return wait_for(lambda: next(phone.state.glob("parts/[!.]*"), None), "a first part", 60)
