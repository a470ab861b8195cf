"""An agent's conversation and changes."""

from collections import defaultdict

import pytest
from rich.console import Console
from rich.style import Style

from miadi_tui.backends.agents import registry
from miadi_tui.backends.platform import jsonl
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.demo import panes
from miadi_tui.demo.agents import StandIn
from miadi_tui.items.kinds import kind_of
from miadi_tui.items.preview import GAP, markdown, speech
from miadi_tui.items.terminals import exchange_blocks
from miadi_tui.widgets import typeset
from tests.support.diary import chained, he, reply, tool, transcript
from tests.support.user import at_live_sources


@pytest.fixture
def folder(sandbox):
    folder = sandbox.home / "api"
    folder.mkdir()
    sandbox.git(folder, "init", "-qb", "main")
    (folder / "upload.py").write_text("send()\n")
    sandbox.git(folder, "add", ".")
    sandbox.git(folder, "commit", "-qm", "Start")
    (folder / "upload.py").write_text("retry(send)\n")
    (folder / "words.txt").write_text("".join(f"word {number}\n" for number in range(1, 81)))
    return folder


def talking(sandbox, folder, *records):
    agent = StandIn(sandbox, "--name", "api", cwd=folder)
    for record in records:
        jsonl.append(panes.transcript(sandbox, agent.session_id, folder), record)
    return agent


def test_scrolling_back_gives_every_piece_once_and_in_order():
    turns = [each for n in range(100) for each in (he(f"ask {n}"), reply(f"tell {n} " + "w" * 2000))]
    steps = [reply(f"step {n}") for n in range(150)]
    path = transcript("s", *chained(None, *turns, he("Go"), *steps))
    latest = exchange_blocks.latest(
        Terminal("t", None, "", agent=registry.DEFAULT.name, transcript=str(path))
    )
    shown = [block.text for block in [*reversed(list(latest.earlier)), *latest.blocks] if block.text]
    assert shown == [said.text for said in registry.DEFAULT.conversation(str(path))]
    assert len(shown) == 351


def test_a_conversation_is_set_from_the_foot_up_as_it_would_be_from_the_top(monkeypatch):
    monkeypatch.setattr(typeset, "STYLES", defaultdict(Style))
    monkeypatch.setattr(typeset, "_console", Console)
    prose = "\n\n".join(f"Point **{n}**." for n in range(200))
    blocks = [speech("you", "one\n\n" + "long " * 2000), GAP, markdown(prose), markdown("x " * 9000)]
    assert list(typeset.upwards(blocks[::-1], 60, 20))[::-1] == list(typeset.typeset(blocks, 60, 20))


def test_the_views_the_copied_reply_and_a_quoted_hunk(sandbox, folder):
    agent = talking(sandbox, folder, he("Add retries"), *(tool("Edit") for _ in range(9)), reply("**In.**"))
    with at_live_sources() as user:
        terminal = user.sees(Terminal, lambda each: each.state == "idle", screen="terminals")
        assert [block.text for block in user.preview(terminal).blocks if block.text] == [
            *("Add retries", "· 6 earlier tool calls", "· Edit", "· Edit", "· Edit", "**In.**")
        ]
        assert kind_of(terminal).copy(terminal) == "**In.**"
        for expected in ("pane", "timeline, newest first", "Add retries"):
            user.does("timeline", terminal, screen="terminals")
            assert expected in [block.text for block in user.preview(terminal).blocks]
        user.does("changes", terminal, answers=["+retry", "Why?"], screen="terminals")
    assert user.shown[0].startswith(
        "api · ~/api · main +81 −1\n+1 −1        upload.py\n+80 −0       words.txt (new)"
    )
    assert user.drafts[0].startswith("In upload.py:1:\n```diff\n@@ -1 +1 @@\n-send()\n+retry(send)\n```\n")
    assert agent.prompts == ["Why?"]


def test_by_keys(sandbox, console, folder):
    last = [he("Add retries"), reply("Retries are **in**.")]
    agent = talking(sandbox, folder, he("Sow the beans"), reply("Sown."), *last)
    screen = console("terminals")
    assert "Sown." not in screen.wait_for("you   Add retries", "Retries are in.")
    screen.press("K")
    screen.wait_for("Sow the beans", "Sown.")
    screen.press("J")
    long = reply("\n\n".join(f"Point {n}." for n in range(60)))
    jsonl.append(panes.transcript(sandbox, agent.session_id, folder), long)
    screen.wait_for("Point 59.", "more ↑")
    screen.press("d")
    screen.wait_for("main +81 −1", "quoting upload.py:1")
    screen.press("Tab")
    screen.wait_for("quoting words.txt:1 ")
    screen.press("G")
    screen.wait_for("quoting words.txt:40")
    screen.press("r")
    screen.wait_for("To api", "+word 79")
    screen.press("C-s")
    screen.wait_for("Sent to api")
    assert agent.prompts[0].startswith("In words.txt:40:\n```diff\n+word 40\n")
