"""All four plugins, installed from a git marketplace, in one session of the real Claude Code."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from miadi_tui import __version__
from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import jsonl
from miadi_tui.demo import chronicle, world
from miadi_tui.demo.sandbox import wait_for
from miadi_tui.demo.terminal import SandboxTerminal
from tests.support import REPOSITORY, terminals
from tests.support.capture import bindings, causes
from tests.support.diary import ANSWER, Ava
from tests.support.model import calls, says
from tests.support.network import Room
from tests.support.real_claude import RealClaude

pytestmark = [pytest.mark.real, pytest.mark.timeout(600)]

PLUGINS = sorted(path.name for path in (REPOSITORY / "plugins").iterdir())
CARD = "Someone who has to look herself up"


def test_the_marketplace_and_every_plugin_are_valid(sandbox):
    RealClaude(sandbox)
    for folder in (REPOSITORY, *(REPOSITORY / "plugins" / name for name in PLUGINS)):
        assert "passed" in sandbox.run("claude", "plugin", "validate", "--strict", folder).stdout


def install_from_git(sandbox):
    """Returns each plugin's folder in the cache. The repository is gone by then."""
    source, url = sandbox.root / "market.git", f"https://127.0.0.1:{sandbox.port()}/market.git"
    for name in ("plugins", ".claude-plugin"):
        shutil.copytree(REPOSITORY / name, source / name)
    for command in (["init"], ["add", "."], ["commit", "-m", "Plugins"]):
        sandbox.git(source, *command)
    sandbox.git(source, "config", "--global", f"url.file://{source}.insteadOf", url)
    sandbox.run("claude", "plugin", "marketplace", "add", url)
    for name in PLUGINS:
        sandbox.run("claude", "plugin", "install", f"{name}@miadi-console")
    shutil.rmtree(source)
    cache = Path(sandbox.env["CLAUDE_CONFIG_DIR"], "plugins/cache/miadi-console")
    return {name: cache / name / __version__ for name in PLUGINS}


def test_a_session_from_start_to_diary_to_restore(sandbox):
    chronicle.build(sandbox, world.Size(1, 2, 0, 0, 0))
    ava, room, claude = Ava(sandbox), Room(sandbox), RealClaude(sandbox)
    del sandbox.env["CLAUDE_PID"]
    terminals.settings(sandbox)
    cached, model = install_from_git(sandbox), claude.model
    seat = claude.open(chronicle.root(sandbox) / world.episode_name(0), "--allowedTools", "Bash")
    session = wait_for(bindings)[0]["session_id"]
    folder = capture_paths.session_folder(session)

    def ledger(stem):
        return jsonl.read(capture_paths.event_log(folder, stem))

    def turn(words):
        stops = len(ledger("Stop"))
        claude.wait_until("idle")
        claude.say(seat, words)
        wait_for(lambda: len(ledger("Stop")) > stops, f"the answer to {words}", 60)

    def wake_on(command, event):
        """What the background command printed, once its exit has woken the session."""
        model.on("start waiting", calls("Bash", command=command, run_in_background=True))
        turn("start waiting")
        known, prompts, stops = len(model.requests), len(ledger("user_inputs")), len(ledger("Stop"))
        event()
        wait_for(
            lambda: model.heard("<task-notification>", known) and len(ledger("Stop")) > stops, "a wake", 60
        )
        notice = ledger("user_inputs")[prompts]["prompt"]
        with open(notice.partition("<output-file>")[2].partition("<")[0]) as output:
            return output.read()

    claude.say(seat, "/rename river")
    wait_for(lambda: (bindings()[-1]["name"] or {}).get("name") == "river", "the rename")
    assert bindings()[-1]["episode"]["id"] == world.episode_name(0)

    listen = f'"{cached["mia-episode-companion"]}/launch" mia-listen await'
    assert "The water is high." in wake_on(listen, lambda: chronicle.push_take(sandbox, "The water is high."))

    def prompt_it():
        wait_for(lambda: "claude" in room.cards(), "the join")
        room.ask("claude", "Is the cut ready?")

    mpn = f'"{cached["miadi-pi-network"]}/launch" mpn'
    assert "Is the cut ready?" in wake_on(f"{mpn} join && {mpn} inbox --wait 300", prompt_it)

    model.on("Ava, are you there", says("💕 : I am here."))
    model.on("END OF THE SESSION", says(ANSWER))
    turn("Ava, are you there?")
    assert not model.heard(CARD)
    claude.say(seat, "/compact")
    wait_for(lambda: len(ledger("session_starts")) == 2, "the compaction", 60)
    seat.wait_for("Compacted")
    turn("Remember the heron.")
    assert model.heard(CARD)

    leaving = claude.wait_until("idle").process
    claude.say(seat, "/exit")
    wait_for(lambda: not leaving.alive, "its exit, which waits for its hooks")
    wait_for(lambda: ava.subjects()[0] == "[diary] The beans can wait", "the diary entry", 60)
    counts = {
        "session_starts": 2,
        "PreToolUse": 2,
        "PostToolUse": 2,
        "PreCompact": 1,
        "SessionEnd": 1,
        "Stop": 6,
    }
    assert {stem: len(ledger(stem)) for stem in counts} == counts
    assert Counter(line["prompt"] for line in ledger("user_inputs"))["Remember the heron."] == 1

    seat.type(f"clear; claude --permission-mode manual --resume {session}\r")
    claude.wait_until("idle")
    turn("And the bridge.")
    terminals.dead_server(sandbox)
    SandboxTerminal(sandbox, "/bin/sh", session="after")
    assert terminals.restore(sandbox, "--yes")[session]["outcome"] == "relaunched"
    back = terminals.terminals()["seat:0.0"]
    assert (back.session_id, back.name) == (session, "river")
    wait_for(lambda: "And the bridge." in terminals.screen(sandbox, back.pane.pane_id), "the conversation")
    assert causes() == []
