"""The whole cycle, asking, and what an undo leaves."""

import json
import resource
import subprocess
import tomllib

import pytest

from miadi_tui.backends.platform import files, places, tmux
from miadi_tui.backends.setup import plugins_part, setup_parts
from miadi_tui.backends.setup.change import Wishes
from miadi_tui.demo import chronicle
from miadi_tui.demo.terminal import SandboxTerminal
from miadi_tui.demo.world import Size
from tests.support.host import KIT_HOOK, OWN_HOOK, SETTINGS

CONFIG = ".config/miadi-console/config.toml"
BOM = b"\xef\xbb\xbf"
FORMS = {
    "plain": lambda text: text.encode(),
    "crlf, bom and no final newline": lambda text: BOM + text.rstrip("\n").replace("\n", "\r\n").encode(),
}


def furnish(host, form=FORMS["plain"]):
    return [
        host.write(".claude/settings.json", form(json.dumps(SETTINGS, indent="\t") + "\n")),
        host.write(".tmux.conf", form("# à moi\nset -g mouse on\n")),
        host.write(
            CONFIG, form('# mine\n[diary]\nmodel   = "sonnet"  # cheaper\n\n[console]\nbell = false\n')
        ),
    ]


def cycle(host):
    before = host.tree()
    host.setup("--yes")
    after = host.tree()
    assert host.plugins_on() == sorted(map(plugins_part.ours, plugins_part.NAMES))
    assert not [each for each in host.doctor() if each["state"] == "broken"]
    assert "Nothing was changed" in host.setup("--yes").stdout
    assert host.tree() == after
    host.setup("--undo", "--yes")
    assert host.tree() == before
    assert not list(host.enabled_units.iterdir())
    return after


def test_an_empty_home_is_set_up_checked_and_left_empty_with_no_tmux_started(host):
    after = cycle(host)
    assert {mode & 0o077 for name, (mode, _) in after.items() if "miadi" in name} == {0}
    assert "Nothing to undo" in host.setup("--undo", "--yes").stdout
    with pytest.raises(tmux.NoServer):
        tmux.server()
    calls = (host.sandbox.root / "systemctl.log").read_text().split("\n")
    assert all(call.endswith(".timer") for call in calls if "--now" in call or "start" in call)


@pytest.mark.parametrize("form", FORMS)
def test_existing_files_keep_their_form_link_and_mode_and_come_back_byte_for_byte(host, form):
    (host.home / "dotfiles").mkdir()
    for path in (paths := furnish(host, FORMS[form])):
        path.rename(kept := host.home / "dotfiles" / path.name).chmod(0o664)
        path.symlink_to(kept)
    after = cycle(host)
    for path in paths:
        mode, data = after[f"dotfiles/{path.name}"]
        assert isinstance(after[str(path.relative_to(host.home))], str)
        assert mode & 0o777 == 0o664
        assert data != path.read_bytes()
        assert data == FORMS[form](data.decode("utf-8-sig").replace("\r\n", "\n"))
    assert b'model   = "sonnet"  # cheaper' in after["dotfiles/config.toml"][1]
    assert b'\n\t"model"' in after["dotfiles/settings.json"][1]


def test_a_dry_run_and_a_run_with_nobody_to_ask_change_nothing(host):
    furnish(host)
    before = host.tree()
    assert "Install ava-companion@miadi-console" in host.setup("--dry-run", "--yes").stdout
    refused = host.setup(input="y\n", check=False)
    assert refused.returncode == 1
    assert "nothing was changed" in refused.stderr and "--yes" in refused.stderr
    assert host.tree() == before
    host.setup("--yes", "tmux")
    after = host.tree()
    assert "Remove the line" in host.setup("--undo", "--dry-run").stdout
    assert host.setup("--undo", check=False).returncode == 1
    assert host.tree() == after


@pytest.mark.parametrize("answer", ["y", "n"])
def test_a_terminal_is_offered_the_switch_then_asked_about_the_plan(host, sandbox, answer):
    host.install_kit("ava-companion")
    terminal = SandboxTerminal(sandbox, "sh", "-c", "miadi-console setup plugins; echo exit $?; cat")
    terminal.wait_for("You would lose the command /close-screenwalk", "Switch?")
    terminal.type("y\r")
    terminal.wait_for("disable ava-companion@miadi-orchestration-kit", "Apply these?")
    assert host.plugins_on() == ["ava-companion@miadi-orchestration-kit"]
    terminal.type(answer + "\r")
    terminal.wait_for(f"exit {int(answer == 'n')}")
    assert ("ava-companion@miadi-console" in host.plugins_on()) == (answer == "y")


def test_undo_removes_only_our_part_of_what_he_has_changed_since(host):
    settings_file, tmux_conf, config = furnish(host)
    host.setup("--yes")
    settings, newer = host.settings(), {"type": "command", "command": "newer"}
    settings["hooks"]["Stop"].append({"hooks": [newer]})
    del settings["hooks"]["Notification"]
    settings_file.write_text(json.dumps(settings | {"model": "haiku"}))
    tmux_conf.write_text(tmux_conf.read_text() + "set -g history-limit 9\n")
    config.write_text(
        config.read_text().replace("[hub]\nport = ", "[hub]\nport = 9 # was ") + "# a thought\n"
    )
    timer = host.home / ".config/systemd/user/miadi-tmux-save.timer"
    timer.write_text(edited := timer.read_text().replace("15min", "5min"))

    assert "You have edited ~/.config/systemd/user/miadi-tmux-save.timer" in host.setup("--yes").stdout
    assert "~/.tmux.conf keeps what was changed" in host.setup("--undo", "--yes").stdout
    assert tmux_conf.read_text() == "# à moi\nset -g mouse on\nset -g history-limit 9\n"
    assert timer.read_text() == edited
    assert tomllib.loads(config.read_text()) == {
        "diary": {"model": "sonnet"},
        "console": {"bell": False},
        "hub": {"port": 9},
        "terminals": {},  # the comment is in it
    }
    assert "# a thought" in config.read_text()
    hooks = host.settings()["hooks"]
    assert (host.settings()["model"], host.plugins_on()) == ("haiku", [])
    assert [each for group in hooks["Stop"] for each in group["hooks"]] == [OWN_HOOK, newer, KIT_HOOK]
    assert (hooks["SessionEnd"], "Notification" in hooks) == (SETTINGS["hooks"]["SessionEnd"], False)


def test_a_line_he_appends_to_an_unfinished_last_line_survives_the_undo(host):
    conf = host.write(".tmux.conf", b"set -g mouse on # \xe9")
    host.setup("--yes", "tmux")
    conf.write_bytes(conf.read_bytes() + b"set -g status off\n")
    host.setup("--undo", "--yes")
    assert conf.read_bytes() == b"set -g mouse on # \xe9\nset -g status off\n"


def test_parts_are_undone_one_at_a_time_in_any_order(host):
    before = host.tree()
    host.setup("--yes", "tmux", "boot")
    assert not host.settings_file.exists()
    host.setup("--yes", "tmux", "--popup-key", "C-g")
    host.setup("--undo", "--yes", "tmux")
    assert (host.home / ".tmux.conf").read_text().endswith("# miadi-console boot\n")
    assert not (host.home / ".config/miadi-console/tmux.conf").exists()
    host.setup("--undo", "--yes", "boot")
    assert host.tree() == before


@pytest.mark.parametrize("moment", ["marketplace add", "disable", "install miadi-session"])
@pytest.mark.parametrize("repeated", [True, False])
def test_a_run_killed_half_way_is_repeated_or_undone(host, moment, repeated):
    furnish(host)
    host.install_kit("miadi-session-observability")
    before = host.tree()
    assert (
        host.setup("--yes", "--switch", "plugins", env={"KILL_AFTER": moment}, check=False).returncode == -9
    )
    if repeated:
        host.setup("--yes", "--switch", "plugins")
        assert host.plugins_on() == sorted(map(plugins_part.ours, plugins_part.NAMES))
        assert "claude_hooks" not in host.settings_file.read_text()
        assert host.setup("--undo", "--yes", env={"KILL_AFTER": "uninstall"}, check=False).returncode == -9
    host.setup("--undo", "--yes")
    assert host.tree() == before


def test_a_full_disk_loses_nothing(host):
    conf = host.write(".tmux.conf", "# padding\n" * 1000)
    before = host.tree()
    full = subprocess.run(
        ["miadi-console", "setup", "--yes", "tmux"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_050, 10_050)),
    )
    assert (full.returncode, conf.read_text()) == (1, "# padding\n" * 1000)
    assert ".tmux.conf: File too large" in full.stderr
    host.setup("--undo", "--yes")
    assert host.tree() == before


def test_two_runs_do_not_overlap(host):
    with files.Lock(places.state("setup.json.lock")):
        refused = host.setup("--yes", "tmux", check=False)
    assert refused.returncode == 1 and "another process" in refused.stderr
    assert not (host.home / ".tmux.conf").exists()


def test_a_broken_file_fails_its_own_part_with_its_line(host):
    host.write(".claude/settings.json", broken := '{\n"model": "opus",\noops\n}\n')
    done = host.setup("--yes", check=False)
    assert done.returncode == 1 and "settings.json, line 3" in done.stdout
    assert host.settings_file.read_text() == broken
    assert (host.home / ".tmux.conf").exists()


def test_a_part_the_host_cannot_have_is_skipped_unless_named(host, sandbox):
    sandbox.program("systemctl", "exit 1")
    assert "Skipped: no systemd user manager" in host.setup("--yes").stdout
    assert host.setup("--yes", "boot", check=False).returncode == 1


def test_exported_settings_are_written_but_no_secret_and_no_agents_name(host, sandbox, config):
    chronicle.build(sandbox, Size(1, 0, 0, 0, 0))
    path = config('[diary]\ngit = "off"\n')
    exported = {
        "AVA_DIARY_GIT": "push",
        "AVA_PERSON": 'Zoé "Z"',
        "MIADI_GIT_GUARD": "0",
        "MIADI_PI_NETWORK_NAME": "otter",
        "MIADI_PI_NETWORK_TOKEN": "invented-token-0123456789",
        "MIADI_PI_NETWORK_URL": sandbox.env["MIADI_PI_NETWORK_URL"].replace("//", "//zoe:invented-pass-123@"),
    }
    host.setup("--yes", "settings", "boot", env=exported)
    content = tomllib.loads(path.read_text())
    assert content["takes"]["chronicle_root"] == str(chronicle.root(sandbox))
    assert (content["diary"]["git"], content["diary"]["person"]) == ("off", 'Zoé "Z"')
    assert (content["capture"]["git_guard"], list(content["network"])) == (False, ["room_file"])
    assert not any(b"invented" in (data or b"") for _, data in host.tree().values())


def test_a_named_chronicle_replaces_the_earlier_one_until_undone(host, config):
    path = config(text := "[takes]\nchronicle_root = '~/old'  # here\n")
    (host.home / "new one").mkdir()
    assert "not a folder" in host.setup("--yes", "settings", "--chronicle", "nowhere", check=False).stdout
    host.setup("--yes", "settings", "--chronicle", "new one")
    assert tomllib.loads(path.read_text())["takes"] == {"chronicle_root": f"{host.home}/new one"}
    assert "  # here" in path.read_text()
    host.setup("--undo", "--yes")
    assert path.read_text() == text


@pytest.mark.parametrize(
    "text",
    [
        'diary.model = "sonnet"\nconsole.bell = false\n',
        'diary = { model = "sonnet" }\n',
        "# nothing yet",
        '["diary"]\n  model = "sonnet"\n  dir = ""\n\n# about the hub\n[hub]\n',
    ],
)
def test_any_way_of_writing_the_config_keeps_its_meaning(config, text):
    path = config(text)
    assert not setup_parts.apply(setup_parts.plan(["settings"], Wishes()))
    before, after = tomllib.loads(text), tomllib.loads(path.read_text())
    assert all(after[name].items() >= table.items() for name, table in before.items())
    assert "sacredava_dir" in after["diary"] and "port" in after["hub"]
    assert not setup_parts.undo(setup_parts.plan_undo([]), pytest.fail)
    assert path.read_text() == text
