import json
import re

from miadi_tui.backends.phone import running_service
from miadi_tui.demo.sandbox import wait_for
from tests.support import REPOSITORY
from tests.support.plugins import fire

PLUGIN = REPOSITORY / "plugins/mia-episode-companion"


def session_start(sandbox, source="startup", session="seat", cwd=None, **options):
    payload = {"hook_event_name": "SessionStart", "source": source, "session_id": session, "cwd": str(cwd)}
    done = fire(sandbox, PLUGIN.name, payload, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout) if done.stdout else None


def test_the_hook_is_silent_without_a_chronicle(sandbox):
    assert session_start(sandbox) is None and not (sandbox.home / ".local").exists()


def test_the_hook_starts_the_service_and_gives_the_episodes_link(studio, sandbox):
    first = session_start(sandbox, cwd=studio.episode / "ceremonies")
    assert f"?episode={studio.episode.name}" in first["hookSpecificOutput"]["additionalContext"]
    assert "Phone service start" in first["systemMessage"]
    wait_for(lambda: running_service.health() == "ours", "the service")
    assert "Phone service start" not in session_start(sandbox, cwd=studio.episode).get("systemMessage", "")


def test_outside_an_episode_the_hook_starts_the_service_without_a_word(studio, sandbox):
    assert session_start(sandbox, cwd=sandbox.home) is None
    wait_for(lambda: running_service.health() == "ours", "the service")


def test_a_resumed_seat_is_told_that_its_listener_is_gone(studio, sandbox):
    seat, no_phone = {"CLAUDE_CODE_SESSION_ID": "seat"}, {"env": {"MIADI_CHRONICLE_ROOT": None}}
    listener = studio.listen(env=seat)
    assert session_start(sandbox, "resume", **no_phone) is None
    listener.terminate(), listener.wait(30)
    told = session_start(sandbox, "resume", **no_phone)
    assert f"{studio.episode} is gone" in told["hookSpecificOutput"]["additionalContext"]
    assert "/mia-listen" in told["systemMessage"]
    assert session_start(sandbox, "resume", "another", **no_phone) is None
    studio.mia("stop", env=seat)
    assert session_start(sandbox, "resume", **no_phone) is None


def test_every_command_in_the_slash_command_runs_through_the_launcher(studio, sandbox):
    take, text = studio.record(), (PLUGIN / "commands/mia-listen.md").read_text()
    commands = re.findall(r'^ *("\$\{CLAUDE_PLUGIN_ROOT}/launch" mia-listen (\w+))$', text, re.MULTILINE)
    assert {verb for _, verb in commands} == {"status", "await", "show", "stop", "phone"}
    for command, verb in commands:
        line = f"{command} {take}" if verb == "show" else command
        assert sandbox.run(
            "sh", "-c", line, cwd=studio.episode, env={"CLAUDE_PLUGIN_ROOT": str(PLUGIN)}
        ).stdout
