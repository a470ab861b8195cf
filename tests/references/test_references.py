"""References: how they are written, and where `o`, `open` and a click lead."""

import os
from urllib.parse import quote

import pytest

from miadi_tui.backends.platform import resident
from miadi_tui.backends.references import clicks, spelling
from miadi_tui.backends.setup import tmux_part
from miadi_tui.demo import chronicle
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from miadi_tui.demo.world import Size, episode_name

SITE = "[console]\nmiadi_url = 'https://miadi.invalid/'\n"
ONE_EPISODE = Size(1, 0, 0, 0, 0)
NUMBER = int(episode_name(0).split("-")[4])


def page(reference):
    return f"https://miadi.invalid/api/chronicle/open?uri={quote(reference, safe='')}"


def browsed(sandbox):
    path = sandbox.home / "browsed"
    return path.read_text().splitlines() if path.exists() else []


def test_every_spelling_is_found_whole_and_prose_is_not():
    for reference in (
        "miadi-chronicle:349",
        "MIADI-Chronicle://349/notes/a.md?x=1&y=2#top",
        "miadi-foundation:river/intro.md",
        "miadi-ceremony:ceremony:ep349:walk:2",
        "circle:1790000000000:k3x9",
        "ceremony:ep349:walk:2",
        "miadi-tracing:lab/trace/a+b@3",
        "miadi-tmux:ana@host:lab",
        "miadi-tmux://ana@host/lab",
        "rise://owner/repo/specs/a.md@1a2b3c",
    ):
        for text in ("{}", "See {}.", "(`{}`),", "[it]({})!", "**{}**", "_{}_", "« {} »", "{}…", "{}: so"):
            assert spelling.within(text.format(reference)) == [reference]
    prose = "a circle:round, ceremony: no, sunrise://a/b/c, rise:up, miadi-console:1, miadi-chronicle: no"
    assert spelling.within(prose) == []


def test_the_rest_goes_to_the_browser_with_or_without_the_kits_opener(sandbox):
    def opened(reference="circle:1790000000000:k3x9", **env):
        return sandbox.run("miadi-console", "open", reference, check=False, env=env)

    assert opened("a river").returncode == 2
    assert "miadi_url" in opened().stderr
    (sandbox.home / "etc-miadi").mkdir()
    (sandbox.home / "etc-miadi/miadi.env").write_text('MIADI_URL_BASE="https://miadi.invalid"\n')
    assert opened().returncode == 0 == opened("miadi-tmux:ana@far:lab").returncode
    address = page("miadi-circle:circle:1790000000000:k3x9")
    assert browsed(sandbox) == [address, page("miadi-tmux:ana@far:lab")]
    sandbox.program("miadi-chronicle-open", 'echo "$@" > "$HOME/opened"')
    assert opened("miadi-chronicle:7/a.md.").returncode == 0
    assert (sandbox.home / "opened").read_text() == "--open miadi-chronicle:7/a.md\n"
    assert len(browsed(sandbox)) == 2


def test_with_no_resident_console_an_episode_opens_in_this_terminal_and_o_goes_on(sandbox, config):
    config(SITE)
    chronicle.build(sandbox, ONE_EPISODE)
    chronicle.local_take(sandbox, "See (miadi-review:r1).")
    terminal = SandboxTerminal(sandbox, "miadi-console", "open", f"miadi-chronicle:{NUMBER}")
    terminal.wait_for(f"Episode {NUMBER}: terminals and takes")
    terminal.press("Enter")
    terminal.wait_for("terminals and takes", gone=True)
    terminal.wait_for("o open reference")
    terminal.press("o")
    terminal.wait_for("Opened")
    assert browsed(sandbox) == [page("miadi-review:r1")]


def test_with_no_terminal_either_a_resident_console_is_started_for_it(host, sandbox):
    chronicle.build(sandbox, ONE_EPISODE)
    chronicle.local_take(sandbox, "The river is rising.")
    host.write(".tmux.conf", "")
    host.start_tmux()
    client = host.attach()
    sandbox.run("miadi-console", "open", f"miadi-chronicle:{NUMBER}")
    client.wait_for(f"Episode {NUMBER}: terminals and takes")


def show(sandbox, text):
    (sandbox.home / "shown").write_text(text)
    command = 'cat "$HOME/shown"; exec cat'
    return sandbox.tmux("new-window", "-P", "-F", "#{pane_id}", "-t", "work:", command)


def test_a_reference_is_found_past_wide_letters_over_a_wrap_and_after_scrolling(sandbox):
    sandbox.tmux("new-session", "-d", "-s", "work", "-x", "30", "-y", "5")
    long = "miadi-chronicle:349/" + "a" * 30
    pane = show(sandbox, f"川川 miadi-review:r1 x\nsee {long} end\n" + "\n" * 9 + "last")
    wait_for(lambda: "last" in sandbox.tmux("capture-pane", "-p", "-t", pane))
    found = [
        clicks.reference_at(pane, *cell)
        for cell in ((4, 0), (5, 0), (19, 0), (20, 0), (4, 1), (2, 2), (26, 2))
    ]
    assert found == ["", "miadi-review:r1", "miadi-review:r1", "", long, long, ""]


def test_a_click_reaches_the_browser_a_session_and_the_resident_console(host, sandbox, config):
    def click(column, row):
        client.type(f"\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m")

    config(SITE)
    chronicle.build(sandbox, ONE_EPISODE)
    chronicle.local_take(sandbox, "The river is rising.")
    host.write(".tmux.conf", "set -g mouse on\n")
    host.start_tmux()
    sandbox.tmux("new-session", "-d", "-s", "lab")
    assert "Click a reference" in host.setup("--yes", "tmux").stdout
    client = host.attach()
    session = f"miadi-tmux:sample@{os.uname().nodename}:lab"
    odd = "miadi-review:r1?a=1&b;c"
    pane = show(sandbox, f"{odd} '$(touch ~/ran)' #(touch ~/ran)\n{session}\nmiadi-chronicle:{NUMBER}\n")
    client.wait_for(session)
    click(3, 1)
    assert wait_for(lambda: browsed(sandbox)) == [page(odd)]
    click(3, 2)
    client.wait_for("[lab]")
    sandbox.tmux("switch-client", "-c", sandbox.tmux("list-clients", "-F", "#{client_name}"), "-t", pane)
    client.wait_for(session)
    click(3, 3)
    client.wait_for(f"Episode {NUMBER}: terminals and takes")
    assert len(sandbox.processes(lambda each: each.cmdline()[-1:] == [resident.FLAG])) == 1
    assert not (sandbox.home / "ran").exists()
    host.setup("--undo", "--yes")
    assert "MIADI" not in sandbox.tmux("list-keys", "-T", "root")


def test_the_kits_click_and_a_key_of_the_users_stay(host, sandbox):
    host.write(".tmux.conf", "bind -n MouseUp1Pane run miadi-chronicle-open\nbind -r A clock-mode\n")
    host.start_tmux()
    assert "already bound" in host.setup("--yes", "tmux").stdout
    assert tmux_part.bindings("root")["MouseUp1Pane"].endswith("miadi-chronicle-open")
    assert tmux_part.bindings()["A"] == "clock-mode"


@pytest.mark.parametrize("second, repeat", [("miadi-review:a", True), ("miadi-review:b", False)])
def test_a_double_click_opens_once(monkeypatch, second, repeat):
    monkeypatch.setattr(clicks, "DOUBLE_CLICK_SECONDS", 3600)
    assert (clicks.is_repeat("miadi-review:a"), clicks.is_repeat(second)) == (False, repeat)


def test_a_click_works_when_scrolled_back_and_still_reaches_a_program_that_holds_the_mouse(
    host, sandbox, config
):
    config(SITE)
    host.write(".tmux.conf", "set -g mouse on\n")
    host.start_tmux()
    host.setup("--yes", "tmux")
    client = host.attach()
    pane = show(sandbox, "miadi-review:old\n" + "\n" * 200 + "\x1b[Hmiadi-review:new\n\x1b[?1000h\x1b[?1006h")
    client.wait_for("miadi-review:new")
    client.type("\x1b[<0;3;1M\x1b[<0;3;1m")
    client.wait_for("[<0;3;1M", "[<0;3;1m")
    wait_for(lambda: browsed(sandbox) == [page("miadi-review:new")], "the first page")
    sandbox.tmux("copy-mode", "-t", pane, ";", "send-keys", "-t", pane, "-X", "history-top")
    client.wait_for("miadi-review:old")
    client.type("\x1b[<0;5;1M\x1b[<0;5;1m")
    wait_for(lambda: browsed(sandbox)[1:] == [page("miadi-review:old")], "the second page")


def test_a_failure_to_open_names_its_cause_and_stays_on_its_screen(sandbox, console):
    chronicle.build(sandbox, ONE_EPISODE)
    chronicle.local_take(sandbox, "See miadi-review:r1.")
    terminal = console("takes")
    terminal.wait_for("o open reference")
    terminal.press("o")
    terminal.wait_for("none is known")
    terminal.press("3")
    terminal.wait_for("▌3 Diary")
    terminal.wait_for("none is known", gone=True)
