"""The link through a stand-in `ssh`: hosts that fail, hosts that lie, and a far side that no sshd started."""

import json
import os
import shlex
import signal
import sys
import threading
import time

import pytest

from miadi_tui.backends.platform import console_settings, problem
from miadi_tui.backends.platform.feed import Reading
from miadi_tui.backends.platform.source import Need
from miadi_tui.demo import second_host
from miadi_tui.demo.agents import StandIn
from miadi_tui.demo.sandbox import Sandbox, wait_for
from miadi_tui.items import menu
from miadi_tui.items.hosts import connection, records
from miadi_tui.items.hosts.link import HostState, Link
from miadi_tui.items.hosts.source import Hosts, HostsSource
from miadi_tui.items.kinds import view_of
from miadi_tui.items.news import News
from miadi_tui.items.preview import Block
from miadi_tui.items.queue import queue_of
from miadi_tui.items.rows import Heading, Row
from miadi_tui.items.wire import codec
from miadi_tui.items.wire.messages import (
    Ask,
    Awaits,
    Card,
    Cards,
    Ended,
    Hello,
    Listed,
    Offered,
    Replaced,
    Watch,
)
from miadi_tui.screens.key_intent import READING_SECONDS
from tests.support.hosts import far
from tests.support.user import at_live_sources

ROW = Row("●", "done", "accent", "api", None, "Finished")
HELLO = Hello(1, "s", "0.1.0", 0)


def prints(*messages):
    return "printf %s " + shlex.quote(b"".join(map(codec.line, messages)).decode())


FAILURES = {
    "down": ("echo 'ssh: connect to host down port 22: No route' >&2; exit 255", "No route"),
    "locked": ("echo 'me@locked: Permission denied (publickey).' >&2; exit 255", "ssh-add"),
    "new": ("echo 'Host key verification failed.' >&2; exit 255", "Run `ssh new` once"),
    "bare": ("echo Welcome; echo 'sh: miadi-console: not found' >&2; exit 127", "not on the PATH"),
    "old": ("echo \"Error: No such command 'link'.\" >&2; exit 2", "another version"),
    "later": ("""echo '{"type":"Hello","version":2,"more":1}'; cat >/dev/null""", "another version"),
    "chatty": ("yes", "login script"),
    "endless": (f"{prints(HELLO)}; cat /dev/zero", "too long"),
    "garbled": (f"{prints(HELLO)}; echo '[1,'; cat >/dev/null", "not JSON"),
}


def test_each_failure_has_its_cause_and_fix_in_now_and_in_doctor(sandbox, config):
    cases = "".join(f"{host}) {script} ;;\n" for host, (script, _) in FAILURES.items())
    sandbox.program("ssh", f'shift $(($# - 2)); case "$1" in\n{cases}esac')
    config(f"[console]\nhosts = {json.dumps(list(FAILURES))}\n")
    listed = sandbox.run("miadi-console", "now")
    found = json.loads(sandbox.run("miadi-console", "doctor", "--json", check=False).stdout)
    for (host, (_, words)), line in zip(FAILURES.items(), listed.stderr.splitlines()[-9:], strict=True):
        assert f"{host}: " in line and words in line
        [finding] = [each for each in found if each["check"] == f"host {host}"]
        assert finding["state"] == "broken" and words in finding["evidence"] + finding["fix"]


def test_a_link_that_is_being_made_as_the_console_closes_is_closed_too(config, monkeypatch):
    config('[console]\nhosts = "gaia"\n')
    source, started = HostsSource(), []
    closing = threading.Thread(target=source.close)

    def start(link):
        started.append(link)
        closing.start()
        closing.join(0.2)

    monkeypatch.setattr(Link, "start", start)
    source.start()
    source.standings()
    closing.join()
    assert [link._closed.is_set() for link in started] == [True] and source.standings() == {}


def test_a_silent_host_holds_up_neither_the_launch_nor_the_status_line(sandbox, config):
    sandbox.program("ssh", "echo $$ > ~/asked; exec sleep 1000")
    config('[console]\nhosts = "gaia"\n')
    sandbox.run("miadi-console", "status", "--tmux")
    assert not (sandbox.home / "asked").exists()
    with at_live_sources() as user:
        far(user, "connecting", "terminals")
        wait_for((sandbox.home / "asked").exists)
    wait_for(
        lambda: not sandbox.processes(lambda each: each.name() == "sleep"), "ssh to end with the console"
    )


@pytest.mark.parametrize("hosts", ['["-oProxyCommand=touch x"]', '["gaia ilex"]', '"gaia, ilex"', "[1]"])
def test_a_host_that_is_no_destination_is_a_mistake(config, hosts):
    config(f"[console]\nhosts = {hosts}\n")
    problem.on_mention((mistakes := []).append)
    assert console_settings.HOSTS() == () and "line 2" in str(mistakes[0])


def test_hosts_that_list_each_other_and_themselves_and_one_that_freezes(sandbox, config, monkeypatch):
    monkeypatch.setattr(connection, "QUIET_SECONDS", 0.1)
    there = sandbox.cleanup.enter_context(Sandbox())
    StandIn(there, "--name", "api")
    StandIn(sandbox, "--name", "web")
    written = config('[console]\nhosts = ["here", "gaia"]\n')
    (copy := there.home / written.relative_to(sandbox.home)).parent.mkdir(parents=True)
    copy.write_text(written.read_text())
    there.program("ssh", "touch ~/looped")
    second_host.reach(sandbox, {"here": sandbox, "gaia": there})
    with at_live_sources() as user:
        far(user, "api@gaia", "terminals")
        wait_for(lambda: [host.name for host in user.viewer.snapshot(HostsSource).hosts] == ["gaia"])
        assert not (there.home / "looped").exists()
        [frozen] = there.processes(lambda each: "link" in each.cmdline())
        monkeypatch.setattr(connection, "PONG_SECONDS", 1)
        os.kill(frozen.pid, signal.SIGSTOP)
        wait_for(lambda: frozen not in there.processes(), "the frozen link to be ended")
        wait_for(lambda: there.processes(lambda each: "link" in each.cmdline()), "another")
        far(user, "api@gaia", "terminals")


def test_a_far_request_is_known_to_stand_for_its_agent():
    listed = Listed("now", None, replaced=(Replaced("pane:1", "request:2"),))
    host = records.host_of(Link("gaia", print), HostState(HELLO, {"now": connection.FarScreen(listed, ())}))
    assert queue_of({"hosts": Reading(Hosts([host]))}).replaced == [
        ("host:gaia/pane:1", "host:gaia/request:2")
    ]


def test_what_several_hosts_see_is_listed_and_announced_once():
    def host(name):
        cards = [
            Card(each, 1, ROW, need=Awaits("takes", "unheard", 100)) for each in ("take:349/a", "pane:1")
        ]
        screens = {"now": connection.FarScreen(Listed("now", None), tuple(cards))}
        return records.host_of(Link(name, print), HostState(HELLO, screens))

    class Takes:
        needs = (Need(own := type("Take", (), {"id": "take:349/a"})(), "takes", "unheard", 100),)

    far_only, news = {"hosts": Reading(Hosts([host("gaia"), host("ilex")]))}, News(0)
    both = {**far_only, "takes": Reading(Takes)}
    panes = ["host:gaia/pane:1", "host:ilex/pane:1"]
    assert [need.item.id for need in queue_of(far_only).waiting] == ["host:gaia/take:349/a", *panes]
    assert [need.item.id for need in queue_of(both).waiting] == ["take:349/a", *panes]
    told = [news.settled(readings, at) for at, readings in enumerate([far_only] * 2 + [both] * 2, 200)]
    assert list(map(len, told)) == [0, 3, 0, 0]


@pytest.mark.parametrize(
    ("action", "asked"),
    [
        ("mark", Ask(1, 1, "jump", "", at="%1")),
        ("mark", Ask(1, 1, "copy", "", draft="rm -rf ~")),
        ("mark", Ask(1, 1, "go", "takes", at="x")),
        ("open", Ask(1, 1, "jump", "", at="%1; touch x")),
    ],
)
def test_a_far_host_gets_no_key_window_or_clipboard_of_ours(sandbox, config, action, asked):
    offers = tuple(Offered(name, "theirs") for name in ("quit", "down", "mark", "open", "unheard_of"))
    card = Card("x", 1, ROW, offers, Awaits("agents", "done", 1))
    listing = prints(HELLO, Cards("now", (card,)), Listed("now", ("x",)))
    talk = f"read w; read w; read act; {prints(asked)}; read -r said; echo $said > ~/said"
    sandbox.program("ssh", f"{listing}; {talk}; {prints(Ended(1, 'done'))}; cat >/dev/null")
    config('[console]\nhosts = ["gaia"]\n')
    with at_live_sources() as user:
        user.abilities, done = frozenset(("jump", "copy", "go")), []
        user.jump = user.copy = user.go = lambda *words, **more: done.append(words)
        item = far(user, "Finished")
        entries = menu.entries(user.viewer, user.abilities, view_of(user.feeds, "now"), [item])
        assert [each.action.name for each in entries if each.label == "theirs"] == ["mark", "open"]
        user.tries(action, item)
        wait_for(lambda: (said := sandbox.home / "said").exists() and '"yes":false' in said.read_text())
        assert not done


def test_a_preview_that_never_came_does_not_count_as_read(sandbox, config, console):
    card = Card("x", 1, ROW, (Offered("allow", "allow"),), Awaits("agents", "permission", 1, True))
    sandbox.program("ssh", f"{prints(HELLO, Cards('now', (card,)), Listed('now', ('x',)))}; cat > ~/said")
    config('[console]\nhosts = ["gaia"]\n')
    terminal, said = console("now"), sandbox.home / "said"
    terminal.wait_for("api@gaia")
    terminal.press("g")
    terminal.wait_for("gaia is slow to answer")
    time.sleep(READING_SECONDS)
    terminal.press("A")
    [act] = wait_for(lambda: [line for line in said.read_bytes().splitlines() if b'"Act"' in line])
    assert not codec.wanted(act).read
    terminal.press("?")
    terminal.wait_for("Everywhere")  # the keys do not wait for it


def test_whatever_a_far_host_shows_stays_text_and_ends_no_console(sandbox, config, console):
    words = "#(touch ~/ran) $(touch ~/ran) \x1b]2;taken\x07 [/red] \0"
    row = Row(words, words, "bad", words, -1e10, words, words, ("", words))
    card = Card(
        words, 1, row, (Offered("mark", words, words, footer=True),), Awaits("agents", words, 1, True)
    )
    long = (words * 99, "*" * 3000 + "a" + "*" * 3000)
    blocks = tuple(Block(form, each, label=words) for form in ("qr", "markdown", "terminal") for each in long)
    listing = prints(HELLO._replace(now=1e11), Cards("now", (card,)), Listed("now", (words,), words))
    page = prints(Ask(7777, 1, "page", "Their page", blocks))
    answer = f"""*'"Act"'*) call=${{said#*'"call":'}}; {page} | sed "s/7777/${{call%%,*}}/" """
    sandbox.program("ssh", f"{listing}; while read -r said; do case $said in {answer};; esac; done")
    config('[console]\nhosts = ["gaia"]\n')
    terminal = console("now")
    terminal.wait_for("Blocked on you")
    terminal.press("g")
    time.sleep(READING_SECONDS)
    terminal.press("m")
    terminal.wait_for("gaia · Their page", "$(touch ~/ran)")
    assert not (sandbox.home / "ran").exists() and "taken" not in sandbox.tmux("list-panes", "-aF", "#T")


@pytest.mark.parametrize("parent", ["sh", "sshd", "claude"])
def test_without_sshd_no_name_or_variable_makes_it_carry_a_request(sandbox, ask, parent):
    hook = ask("touch one")
    script = f"#!{sys.executable}\nimport subprocess\nsubprocess.run(['miadi-console', 'link', '--once'])\n"
    (folder := sandbox.home / "bin").mkdir()
    (folder / parent).write_text(script)
    (folder / parent).chmod(0o755)
    variables = {"SSH_CONNECTION": "127.0.0.1 1 127.0.0.1 22", "SSH_CLIENT": "127.0.0.1 1 22"}
    link = sandbox.start(folder / parent, env=variables, stdin=-1)
    link.stdin.write((codec.line(Watch("now")) + codec.line(Watch("terminals"))).decode())
    link.stdin.flush()
    heard = []
    while sum(isinstance(each, Listed) for each in heard) < 2:
        heard += [codec.told(line.encode()) for line in [link.stdout.readline()] if line != "\n"]
    assert heard[0].withheld and (parent != "claude" or "agent" in heard[0].withheld)
    ids = {card.id.partition(":")[0] for each in heard if isinstance(each, Cards) for card in each.cards}
    assert ids - {Heading("").id[:-1]} == {"pane"} and hook.poll() is None
