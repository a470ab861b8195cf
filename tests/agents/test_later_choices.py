"""An agent comes back with the mode, model, flags and provider that it last had."""

import shlex
import time

import pytest

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform import clock, jsonl
from miadi_tui.backends.restore import restore_plan
from tests.support.terminals import DAY, folder, past, settings

EDITS, BYPASS = "--permission-mode acceptEdits", "--dangerously-skip-permissions"
MANUAL = "--permission-mode manual"


def mode(name):
    return {"type": "permission-mode", "permissionMode": name}


def reply(model):
    return {"type": "assistant", "message": {"model": model, "content": "Done."}}


def switch(typed, shown):
    said = (
        f"<command-name>/model</command-name><command-args>{typed}</command-args>",
        f"<local-command-stdout>Set model to `{shown}`</local-command-stdout>",
    )
    return [{"type": "user", "message": {"content": each}} for each in said]


def resumed_with(sandbox, flags, records=(), **fields):
    settings(sandbox)
    transcript = past(sandbox, "abc", argv=["claude", *shlex.split(flags)], **fields)
    for record in records:
        jsonl.append(transcript, record)
    (step,) = restore_plan.plan(restore_plan.RestoreChoice()).steps
    return step.candidate.launch.command.partition(" && ")[2].removesuffix(" --resume abc")


@pytest.mark.parametrize(
    ("flags", "records", "kept"),
    [
        (EDITS, [mode("acceptEdits")], EDITS),
        (EDITS, [mode("acceptEdits"), mode("default"), *[reply("x" * 9000)] * 200], MANUAL),
        (BYPASS, [mode("bypassPermissions")], BYPASS),
        (MANUAL, [mode("auto"), reply("m") | {"timestamp": clock.iso(time.time() - DAY)}], MANUAL),
        ("--model 'opus[1m]'", [reply("claude-opus-5-6")], "--model 'opus[1m]'"),
        ("--model opusplan", [reply("claude-sonnet-5-6")], "--model opusplan"),
        ("--model=opus", [reply("claude-opus-5-6"), reply("claude-haiku-5-5")], "--model claude-haiku-5-5"),
        ("--model opus", [reply("claude-opus-5-6"), *switch("haiku", "Haiku 5.5")], "--model haiku"),
        ("", [reply("claude-opus-5-6"), *switch("", "Sonnet 5.6 (1M context)")], "--model 'sonnet[1m]'"),
        ("--tools ''", [], "--tools ''"),
        ("--tools", [], "--tools ''"),
        ("--setting-sources --verbose", [], "--setting-sources '' --verbose"),
        ("--channels a b", [], "--channels a b"),
    ],
)
def test_the_flags_follow_the_session(sandbox, flags, records, kept):
    assert resumed_with(sandbox, flags, records) == f"claude {kept}"


def test_a_mode_narrowed_in_the_middle_of_a_turn_counts(sandbox):
    log = capture_paths.event_log(capture_paths.session_folder("abc"), "PreToolUse")
    jsonl.append(log, {"permission_mode": "default"})
    assert resumed_with(sandbox, "", [mode("acceptEdits")]) == f"claude {MANUAL}"


def test_an_alias_that_skips_permissions_is_not_used_once_the_user_has_narrowed_them(sandbox):
    (sandbox.home / ".bashrc").write_text(f"alias yolo='A=b claude {BYPASS}'\n")
    line = resumed_with(sandbox, BYPASS, [mode("default")], launch_alias="yolo")
    assert line == f"A=b command claude --allow-dangerously-skip-permissions {MANUAL}"


def test_paths_given_beside_a_worktree_are_those_of_the_launch(sandbox):
    tree = folder(sandbox, "app/.claude/worktrees/feat")
    (settings_file := sandbox.home / "app/local.json").touch()
    line = resumed_with(sandbox, "--settings local.json --agents {} --worktree feat", cwd=tree)
    assert line == f"claude --settings {settings_file} --agents '{{}}'"


def test_a_line_can_set_no_variable_but_a_providers(sandbox):
    env = {"CLAUDE_CODE_USE_BEDROCK": "1", "AWS_PROFILE": "work", "LD_PRELOAD": "x"}
    assert resumed_with(sandbox, "", env=env) == "CLAUDE_CODE_USE_BEDROCK=1 AWS_PROFILE=work claude"
