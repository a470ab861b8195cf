import re

import pytest
import segno

from miadi_tui.backends.phone import pairing
from miadi_tui.demo import chronicle
from miadi_tui.demo.terminal import SandboxTerminal
from tests.support.phone import EPISODE, TAILNET_NAME, tailscale

SITE = f"https://{TAILNET_NAME}:8443"
CODE = r"[0-9A-Z]{4}-[0-9A-Z]{4}-[0-9A-Z]{4}"


def shows_whole_code(screen, link):
    rows = [*map(list, segno.make(link, error="l", micro=False).matrix_iter(border=2))]
    pairs = zip(rows[::2], rows[1::2], strict=False)
    lines = ["".join(" ▄▀█"[2 * a + b] for a, b in zip(*pair, strict=True)).strip() for pair in pairs]
    return all(line in screen for line in lines)


@pytest.fixture
def takes_screen(sandbox, phone, console):
    tailscale(sandbox)
    chronicle.local_take(sandbox, "A first take.")
    terminal = console("takes", size=(80, 24))
    terminal.wait_for("A first take.")
    return terminal


def test_the_console_shows_the_link_whole_at_80_by_24(takes_screen):
    takes_screen.press("L")
    screen = takes_screen.wait_for("Scan to record", SITE, "esc close")
    assert shows_whole_code(screen, f"{SITE}/?episode={EPISODE}")


def test_the_console_shows_a_working_pairing_code_whole_at_80_by_24(takes_screen):
    takes_screen.press("P")
    screen = takes_screen.wait_for("Scan to pair", SITE, "esc close")
    code = re.search(CODE, screen)[0]
    assert shows_whole_code(screen, f"{SITE}/?episode=349#pair={code}") and pairing.redeem(code, "iPhone")


def test_the_command_shows_its_code_whole_at_80_by_24(sandbox, phone):
    tailscale(sandbox)
    terminal = SandboxTerminal(sandbox, "sh", "-c", "miadi-console phone pair; read done", size=(80, 24))
    screen = terminal.wait_for("It works once")
    assert shows_whole_code(screen, f"{SITE}/#pair={re.search(CODE, screen)[0]}")
