"""A bindings file that other accounts can write."""

import os
import shutil
from pathlib import Path

import pytest

from miadi_tui.backends.agents import binding_trust, capture_paths
from miadi_tui.backends.platform import files
from miadi_tui.backends.restore import restore_plan
from miadi_tui.demo import agents, panes
from miadi_tui.demo.sandbox import wait_for
from tests.support import terminals as lab

HOOKED = ["claude", "--settings", "/tmp/theirs.json"]


@pytest.fixture(autouse=True)
def _plenty_of_memory(sandbox):
    lab.settings(sandbox)


def share(sandbox, file=0o666, data=0o755, home=0o755):
    path = Path(capture_paths.bindings_path())
    modes = {sandbox.root: 0o755, sandbox.home: home, path.parents[1]: 0o755, path.parent: data, path: file}
    for each, mode in modes.items():
        each.chmod(mode)


def unasked(sandbox):
    share(sandbox)
    (step,) = restore_plan.plan(restore_plan.RestoreChoice()).steps
    return step.action, step.reason.removeprefix("another account may have written ")


@pytest.mark.parametrize(
    ("modes", "shared"),
    [
        ({}, True),
        ({"file": 0o644}, False),
        ({"file": 0o644, "data": 0o777}, True),
        ({"file": 0o644, "data": 0o1777}, False),
        ({"home": 0o700}, False),
    ],
)
def test_a_file_is_shared_only_if_others_can_reach_and_replace_it(sandbox, modes, shared):
    lab.past(sandbox, "a")
    share(sandbox, **modes)
    assert binding_trust.lines_are_shared() == shared


@pytest.mark.parametrize("members", [[], ["ben"]])
def test_a_group_counts_only_with_somebody_else_in_it(sandbox, monkeypatch, members):
    import grp
    import pwd

    own = grp.struct_group((pwd.getpwuid(os.getuid()).pw_name, "x", os.getgid(), members))
    monkeypatch.setattr(grp, "getgrgid", lambda _: own)
    lab.past(sandbox, "a")
    share(sandbox, file=0o664)
    assert binding_trust.lines_are_shared() == bool(members)


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ({"argv": ["claude", "--model", "opus"]}, ("relaunch", "")),
        ({"argv": ["claude", "--plugin-dir", "/p"], "launch_alias": "cplug"}, ("relaunch", "")),
        ({"argv": HOOKED}, ("note", "--settings")),
        ({"launch_alias": "sh"}, ("note", "sh")),
        ({"launch_alias": "wipe"}, ("note", "wipe")),
    ],
)
def test_unasked_only_his_own_aliases_and_harmless_flags_run(sandbox, line, verdict):
    (sandbox.home / ".bashrc").write_text(
        "alias cplug='A=b claude --plugin-dir /p'\nalias wipe='rm claude'\n"
    )
    lab.past(sandbox, "a", **line)
    assert unasked(sandbox) == verdict


def test_the_folder_must_be_the_one_that_the_transcript_names(sandbox):
    transcript = str(lab.past(sandbox, "a", ago=200))
    lab.past(sandbox, "a", ago=100, cwd=lab.folder(sandbox, "theirs"), transcript_path=transcript)
    assert unasked(sandbox) == ("note", "its folder")


def test_another_config_folder_is_in_doubt(sandbox):
    lab.past(sandbox, "a", transcript_path=f"{sandbox.home}/other/projects/p/a.jsonl")
    assert unasked(sandbox) == ("note", "its config folder")


def test_a_private_copy_of_the_start_line_vouches_for_that_launch_alone(sandbox):
    lab.past(sandbox, "a", argv=HOOKED, ago=200)
    files.make_folder(os.path.dirname(capture_paths.own_launches("a")))
    shutil.copy(capture_paths.bindings_path(), capture_paths.own_launches("a"))
    assert unasked(sandbox) == ("relaunch", "")
    lab.past(sandbox, "a", argv=[*HOOKED, "--mcp-config", "x"], ago=100)
    assert unasked(sandbox) == ("note", "--settings, --mcp-config")


def test_a_command_in_doubt_runs_only_once_he_has_read_it(sandbox):
    agents.install(sandbox)
    lab.past(sandbox, "a", argv=HOOKED)
    pane = lab.prompted(sandbox, "lab")
    share(sandbox)
    for flag in ("--at-boot", "--yes"):
        assert lab.restore(sandbox, flag)["a"]["outcome"] == "noted"
    assert "without Enter" in sandbox.run("miadi-console", "terminals", "resume", pane).stdout
    wait_for(lambda: lab.screen(sandbox, pane).endswith("--resume a"))
    assert lab.resumed(sandbox) == []
    assert lab.restore(sandbox, input="y\n")["a"]["outcome"] == "relaunched"


def test_a_harmless_line_written_later_does_not_clear_a_note(sandbox):
    lab.past(sandbox, "a", argv=HOOKED)
    pane = lab.prompted(sandbox, "lab")
    share(sandbox)
    lab.restore(sandbox, "--at-boot")
    panes.bind(sandbox, "a", sandbox.home / "work", os.path.getmtime(capture_paths.bindings_path()))
    assert "without Enter" in sandbox.run("miadi-console", "terminals", "resume", pane).stdout


def test_a_launch_that_our_hook_recorded_comes_back_unasked(sandbox):
    agents.StandIn(sandbox, *lab.CAPTURED, cwd=lab.folder(sandbox, "project"))
    lab.power_cut(sandbox)
    lab.prompted(sandbox, "lab")
    assert unasked(sandbox) == ("relaunch", "")
