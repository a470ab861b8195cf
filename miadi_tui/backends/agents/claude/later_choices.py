"""What has changed in a session since its launch: its model, its mode and its folder."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.agents.claude import permission_mode, transcripts
from miadi_tui.backends.agents.flags import Option, without
from miadi_tui.backends.platform import clock, fields, files, jsonl
from miadi_tui.backends.platform.problem import Problem

_Record = dict[str, Any]
_SPANS = (files.MIB // 16, files.MIB, None)
_FAMILY = re.compile(r"opus(?!plan)|sonnet|haiku|fable")
_SWITCHED = re.compile(r"<local-command-stdout>Set model to \W*(?:\[1m)?([A-Za-z]+)(.*)")
_WORKTREES = "/.claude/worktrees/"


def _last(transcript: str, holding: tuple[bytes, ...], said: Callable[[_Record], str]) -> str:
    with suppress(Problem, OSError):
        for span in _SPANS:
            records = transcripts.records(transcript, holding, span)
            if found := [word for each in records if not each.get("isSidechain") and (word := said(each))]:
                return found[-1]
    return ""


def _value(options: Sequence[Option], flag: str) -> str:
    given = ["=".join(option) for option in options if option[0].partition("=")[0] == flag]
    return given[-1].partition("=")[2] if given else ""


def _words(record: _Record) -> str:
    return transcripts.text_of(transcripts.content(record)) if record.get("type") == "user" else ""


def _model_asked_for(record: _Record) -> str:
    if "<command-name>/model<" not in (words := _words(record)):
        return ""
    return words.partition("<command-args>")[2].partition("<")[0].strip() or " "


def _model_of(record: _Record) -> str:
    """A reply's, or after `>` the one that a switch names."""
    if found := _SWITCHED.match(_words(record)):
        return f">{found[1].lower()}{'[1m]' * ('1M' in found[2])}"
    model = fields.text(record, "requestedModel") or fields.text(record.get("message"), "model")
    return model if record.get("type") == "assistant" and model != transcripts.FILLER else ""


def with_model(options: Sequence[Option], transcript: str) -> Sequence[Option]:
    """A resume takes the last reply's model, unless a flag names another. It forgets a switch made since."""
    model = _last(transcript, (b'"assistant"', b"Set model to"), _model_of)
    given = _value(options, "--model")
    if not given and not model.startswith(">"):
        return options
    asked = _last(transcript, (b"<command-name>/model<",), _model_asked_for)
    if model.startswith(">"):
        model = asked.strip() or model[1:]
    elif not asked:  # the picker's own key leaves no command in the transcript
        had, has = _FAMILY.findall(given), _FAMILY.findall(model)
        if not had or not has or had == has:
            return options
    others = without(options, "--model")
    return [*others, ("--model", model)] if re.fullmatch(r"\w[\w.:/@\[\]-]*", model) else others


def _mode_told_to_hooks(transcript: str) -> str:
    """In the middle of a turn, only they hear of a change."""
    with suppress(Problem, OSError):
        folder = capture_paths.session_folder(transcripts.session_of(transcript))
        logs = [capture_paths.event_log(folder, stem) for stem in ("user_inputs", "PreToolUse", "Stop")]
        for event in jsonl.read(max(logs, key=transcripts.modified), last=files.MIB // 4)[-1:]:
            return "" if event.get("agent_id") else fields.text(event, "permission_mode")
    return ""


def _with_last_mode(options: Sequence[Option], transcript: str, seen: str) -> Sequence[Option]:
    """A resume takes the transcript's mode, unless a flag names another. The other witnesses only narrow."""
    recorded = _last(transcript, (b'"permissionMode"',), lambda each: fields.text(each, "permissionMode"))
    bypass = "bypassPermissions" * ((permission_mode.BYPASS,) in options)
    given = bypass or _value(options, permission_mode.FLAG)
    mode = permission_mode.narrowest(recorded or given, _mode_told_to_hooks(transcript), seen)
    if mode == permission_mode.narrowest(given or recorded) or not (given or recorded):
        return options
    return permission_mode.pinned(options, mode)


def last_options(options: Sequence[Option], transcript: str, began: float, seen: str) -> Sequence[Option]:
    spoken = _last(transcript, (b'"user"', b'"assistant"'), lambda each: fields.text(each, "timestamp"))
    if (clock.parse(spoken) or began) < began:  # it was resumed, and the records may be older than its flags
        seen = permission_mode.narrowest(seen, _value(options, permission_mode.FLAG))
    else:
        options = with_model(options, transcript)
    return _with_last_mode(options, transcript, seen)


def launch_folder(argv: Sequence[str], cwd: str, transcript: str) -> str:
    """`--worktree` moves the session, after the other flags' paths have been read."""
    if not any(word.partition("=")[0] in ("--worktree", "-w") for word in argv):
        return cwd
    with suppress(OSError, ValueError):
        for record in jsonl.follow(transcript, 0, files.MIB)[0]:
            if before := fields.text(record.get("worktreeSession"), "preEnterOriginalCwd", "originalCwd"):
                return before
    return cwd.rpartition(_WORKTREES)[0] or cwd
