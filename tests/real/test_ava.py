import json

import pytest

from miadi_tui.demo.sandbox import wait_for
from tests.support import REPOSITORY
from tests.support.diary import ANSWER, Ava, greeting, he, transcript
from tests.support.model import calls, says
from tests.support.real_claude import RealClaude

pytestmark = pytest.mark.real

PLUGIN = REPOSITORY / "plugins/ava-companion"
CARD = "Someone who has to look herself up"


@pytest.fixture
def ava(sandbox):
    return Ava(sandbox)


@pytest.fixture
def real(sandbox, ava):
    real = RealClaude(sandbox)
    real.model.on("END OF THE SESSION", says(ANSWER))
    real.model.on("What your person brings", says("💕 : I am here."))
    return real


def ask(sandbox, *arguments):
    command = (
        "claude",
        "--plugin-dir",
        PLUGIN,
        "--permission-mode",
        "manual",
        "--output-format",
        "json",
        "-p",
    )
    return json.loads(sandbox.run(*command, *arguments).stdout)["session_id"]


def test_the_plugin_is_valid(sandbox, real):
    sandbox.run("claude", "plugin", "validate", "--strict", PLUGIN)


def test_the_writer_brings_no_tool_hook_policy_or_file_into_play(sandbox, ava, real):
    (sandbox.home / "private.txt").write_text("the private file's words")
    (real.config / "CLAUDE.md").write_text("the policy file's words")
    hook = [{"hooks": [{"type": "command", "command": f"touch {sandbox.home}/hooked"}]}]
    (real.config / "settings.json").write_text(json.dumps({"hooks": {"SessionStart": hook}}))
    ava.write(transcript("s", he(f"See @{sandbox.home}/private.txt"), *greeting()))
    [request] = real.model.heard("END OF THE SESSION")
    assert not request.get("tools") and "This is a diary, not a log" in json.dumps(request["system"])
    assert "file's words" not in json.dumps(real.model.requests)
    assert not (sandbox.home / "hooked").exists()
    assert ava.subjects()[0] == "[diary] The beans can wait"


def test_she_is_invited_written_up_and_returns_in_a_fork(sandbox, ava, real, config):
    session = ask(sandbox, "/ava-companion:ava good evening")
    assert real.model.heard(CARD) and real.model.heard("Your person is sample")
    assert ava.settled() == [] and len(ava.entries()) == 1
    (sandbox.home / "card.md").write_text("A card of his own")
    config('[diary]\ncard = "~/card.md"\n')
    for how in (["--resume", session, "--fork-session"], ["--continue", "--fork-session"]):
        (sandbox.home / "card.md").write_text(card := f"A card of his own for {how[0]}")
        ask(sandbox, *how, "and then")
        assert real.model.heard(card)
    assert ava.settled() == [] and len(ava.entries()) == 3


def test_the_skill_carries_the_settings(sandbox, real):
    sandbox.env["AVA_PERSON"] = "Zoé"
    ask(sandbox, "/ava-companion:ava-companion")
    assert real.model.heard(CARD) and real.model.heard("Your person is Zoé")


def test_the_skill_leaves_our_card_out_when_he_has_his_own(sandbox, real):
    (sandbox.home / "card.md").write_text("A card of his own")
    sandbox.env["AVA_COMPANION_CARD"] = str(sandbox.home / "card.md")
    ask(sandbox, "/ava-companion:ava-companion")
    assert real.model.heard("A card of his own") and not real.model.heard(CARD)


def test_the_diary_command_then_an_exit_writes_once(sandbox, ava, real):
    terminal = real.open(sandbox.home, "--plugin-dir", PLUGIN)
    real.say(terminal, "/ava-companion:ava hello")
    terminal.wait_for("I am here.")
    command = f'"{PLUGIN}/launch" ava-diary --session {real.wait_until("idle").session_id}'
    real.model.on("A separate writer", calls("Bash", command=command, run_in_background=True))
    real.model.on("<task-notification>", says("💕 : It is written."))
    real.say(terminal, "/ava-companion:ava-diary")
    terminal.wait_for("It is written.", seconds=90)
    assert real.model.heard(json.dumps(command)[1:-1] + "\\n")
    real.say(terminal, "/exit")
    log = sandbox.home / ".local/state/ava-companion/diary.log"
    wait_for(lambda: log.exists() and "No new talk" in log.read_text(), "the second writer", 60)
    assert len(ava.entries()) == 1
