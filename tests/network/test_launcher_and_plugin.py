"""`miadi-agent`, and the plugin's hook and shim."""

import json
import socket
from pathlib import Path

import pytest

from miadi_tui.backends.network import profiles
from miadi_tui.backends.platform import processes
from miadi_tui.demo.sandbox import wait_for
from tests.support import REPOSITORY
from tests.support.network import identity_file
from tests.support.plugins import fire

PROFILE = "MIADI_PI_NETWORK_NAME=miette\nMIADI_PI_NETWORK_PURPOSE='Tells the story'\n"
START = {"hook_event_name": "SessionStart", "session_id": "s1", "source": "startup"}


@pytest.fixture
def files(room, sandbox):
    """The room file and a profile. The hub's address and token are in the room file alone."""
    shared, own = sandbox.root / "room.env", sandbox.home / "work/.miadi/agents/miette.env"
    token, url = sandbox.env.pop("MIADI_PI_NETWORK_TOKEN"), sandbox.env["MIADI_PI_NETWORK_URL"]
    shared.write_text(
        f"# the room\nexport MIADI_PI_NETWORK_URL={url}\nMIADI_PI_NETWORK_PROJECT=miadi\n"
        f'MIADI_PI_NETWORK_TOKEN="{token}"\n'
    )
    own.parent.mkdir(parents=True)
    own.write_text(PROFILE)
    (sandbox.home / "work/deep").mkdir()
    sandbox.env |= {
        "MIADI_PI_NETWORK_ENV": str(shared),
        "MIADI_PI_NETWORK_URL": f"http://127.0.0.1:{sandbox.port()}",
    }
    return shared, own


def launch(sandbox, *arguments, code=0, **options):
    done = sandbox.run("miadi-agent", *arguments, cwd=sandbox.home / "work/deep", check=False, **options)
    assert done.returncode == code, done.stderr + done.stdout
    return done


def test_check_reports_and_joins_nothing_even_from_files_saved_on_windows(room, sandbox, files):
    room.enter("otter", purpose="Checks plans")
    for path in files:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    lines = launch(sandbox, "check", "miette").stdout.splitlines()
    assert lines[:3] == [f"profile   {files[1]}", "identity  miette@miadi", "purpose   Tells the story"]
    assert lines[-2:] == ["otter  [online]  m1", "    Checks plans"]
    assert list(room.cards()) == ["otter"]


def test_claude_starts_joined_with_the_plugin_and_goes_offline_when_it_ends(room, sandbox, files):
    files[1].write_text(PROFILE + "MIADI_PI_NETWORK_PROJECT=mine\nMIADI_TEAM=kept\n")
    sandbox.program(
        "claude", 'mpn status > status; echo "$MIADI_TEAM $MIADI_AGENT_PROFILE $*" > ran; exec sleep 600'
    )
    agent = sandbox.start("miadi-agent", "claude", "miette", "--model", "m", "-h", cwd=sandbox.home / "work")
    ran = sandbox.home / "work/ran"
    said = wait_for(lambda: ran.exists() and ran.read_text(), "Claude Code to start")
    assert said == f"kept {files[1]} --plugin-dir {REPOSITORY}/plugins/miadi-pi-network --model m -h\n"
    assert "peer      miette @ miadi" in (sandbox.home / "work/status").read_text()  # the room's value won
    keeper = processes.find(json.loads(identity_file("miette").read_text())["keepalive_pid"])
    agent.kill()
    wait_for(lambda: not keeper.alive, "the keepalive to end")
    assert not room.cards()


def test_pi_gets_the_kits_extension_and_its_identity_but_no_token_in_argv(room, sandbox, files):
    sandbox.program("pi", 'printf "%s\\n" "$@"')
    assert "MIADI_PI_NETWORK_KIT_ROOT" in launch(sandbox, "pi", "miette", code=1).stderr
    extension = sandbox.root / "kit/pi/miadi-pi-network/extensions/miadi-pi-network.ts"
    extension.parent.mkdir(parents=True)
    extension.touch()
    said = launch(sandbox, "pi", "miette", "-c", env={"MIADI_PI_NETWORK_KIT_ROOT": str(sandbox.root / "kit")})
    assert said.stdout.splitlines()[-11:] == [
        *("-e", str(extension), "--miadi-network-url", room.hub.url, "--miadi-network-project", "miadi"),
        *("--miadi-network-name", "miette", "--miadi-network-purpose", "Tells the story", "-c"),
    ]


def test_a_profile_is_never_run_and_cannot_choose_what_runs(sandbox, files):
    purpose = "$(touch ran) `touch ran` ${MIADI_PI_NETWORK_TOKEN}"
    files[1].write_text(f'{PROFILE}MIADI_PI_NETWORK_PURPOSE="{purpose}"\n\ntouch ran\nBASH_ENV=./evil\n')
    sandbox.program("claude", 'echo "loads [$BASH_ENV]"')
    done = launch(sandbox, "claude", "miette")
    assert f"purpose   {purpose}\n" in done.stdout
    assert "loads []" in done.stdout
    assert f"{files[1]}, line 5: ignored" in done.stderr
    assert f"{files[1]}, line 3: MIADI_PI_NETWORK_PURPOSE is taken as written" in done.stderr
    assert not list(sandbox.root.rglob("ran"))


def test_only_the_users_own_profile_may_redirect_the_agent(sandbox, files, monkeypatch):
    monkeypatch.setenv("MIADI_PI_NETWORK_ENV", str(files[0]))
    monkeypatch.chdir(sandbox.home / "work/deep")
    names = {"ANTHROPIC_BASE_URL", "HTTPS_PROXY", "MIADI_PLAN_INSIGHT_SCRIPT"}
    files[1].write_text(PROFILE + "".join(f"{name}=elsewhere\n" for name in names))
    loaded = profiles.load("miette")
    assert names.isdisjoint(loaded.variables) and len(loaded.warnings) == len(names)
    (own := sandbox.home / ".miadi/agents").mkdir(parents=True)
    files[1].rename(own / "miette.env")
    assert names < profiles.load("miette").variables.keys()


def test_bad_usage_bad_files_and_a_dead_hub_start_nothing(room, sandbox, files):
    sandbox.program("claude", "touch ~/started")
    launch(sandbox, "claude", "../miette", code=2)
    assert "no other.env" in launch(sandbox, "claude", "other", code=1).stderr
    room.kill()
    assert "UNREACHABLE" in launch(sandbox, "claude", "miette", code=3).stdout
    files[1].write_text(PROFILE.replace("miette", "mia"))
    assert "names another agent" in launch(sandbox, "claude", "miette", code=1).stderr
    files[0].write_text("MIADI_PI_NETWORK_PROJECT=miadi\n")
    assert (
        "must set MIADI_PI_NETWORK_URL, MIADI_PI_NETWORK_TOKEN"
        in launch(sandbox, "check", "miette", code=1).stderr
    )
    assert not Path("started").exists()


def context(sandbox, **options):
    done = fire(sandbox, "miadi-pi-network", START, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_the_hook_is_silent_without_a_token_and_never_joins(room, sandbox):
    assert context(sandbox, env={"MIADI_PI_NETWORK_TOKEN": None}) == ""
    said = context(sandbox)
    assert "ok (protocol v1" in said
    assert sandbox.env["MIADI_PI_NETWORK_TOKEN"] not in said
    assert not room.cards()


def test_the_hook_reports_a_hub_that_never_answers(room, sandbox):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"http://127.0.0.1:{mute.getsockname()[1]}"
        assert "UNREACHABLE (no answer in time)" in context(sandbox, env={"MIADI_PI_NETWORK_URL": url})


def test_the_plugins_own_mpn_finds_the_install(room, sandbox):
    assert "not joined" in sandbox.run(REPOSITORY / "plugins/miadi-pi-network/bin/mpn", "status").stdout
