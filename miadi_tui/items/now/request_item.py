"""An agent's permission request or question, answered from here."""

import json
import os
from collections.abc import Callable
from contextlib import ExitStack
from difflib import unified_diff
from typing import Any

from miadi_tui.backends.approvals.requests import Decision, Question, Request
from miadi_tui.backends.approvals.source import ApprovalsSource
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count
from miadi_tui.items import actions
from miadi_tui.items.actions import Role
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Kind
from miadi_tui.items.preview import Block, Preview, diff, fact, heading, text
from miadi_tui.items.rows import Row
from miadi_tui.items.viewer import Viewer

DENY = actions.Action("deny", "d", role=Role.WRITE)
_GIST = ("command", "file_path", "url", "plan", "pattern", "query", "description")
_OTHER, _DONE = "Something else…", "Done"


def _gist(request: Request) -> str:
    if questions := request.questions:
        return questions[0].text
    return f"{request.tool}: {next((request.input[key] for key in _GIST if key in request.input), '')}"


def _row(request: Request) -> Row:
    return Row(
        "◆",
        request.form,
        "warn",
        request.name or os.path.basename(request.cwd),
        request.since,
        _gist(request),
    )


def _exact(value: Any) -> str:
    """Even a carriage return at the end of a line shows: it changes what a shell runs."""
    return (
        value.replace("\r", "␍")
        if isinstance(value, str)
        else json.dumps(value, indent=2, ensure_ascii=False)
    )


def _whole(request: Request) -> list[Block]:
    """Every field of the tool's input, as plain text: rendering could hide part of it."""
    blocks: list[Block] = []
    for question in request.questions:
        blocks += [
            heading("choose any" if question.several else "question", "accent"),
            text(question.text, "strong"),
        ]
        blocks += [
            text(f"• {label}: {about}" if about else f"• {label}") for label, about in question.options
        ]
    if blocks:
        return blocks
    fields = dict(request.input)
    if isinstance(fields.get("old_string"), str) and isinstance(fields.get("new_string"), str):
        old, new = (_exact(fields.pop(key)).split("\n") for key in ("old_string", "new_string"))
        changes = list(unified_diff(old, new, lineterm="", n=len(old) + len(new)))[3:]
        blocks = [heading("edit", "accent"), diff("\n".join(changes or new))]
    return [
        part for key, value in fields.items() for part in (heading(key, "accent"), text(_exact(value)))
    ] + blocks


def _preview(ui: Viewer, request: Request) -> Preview:
    asker = f"{request.tool}, for its subagent {request.subagent}" if request.subagent else request.tool
    facts = [fact("tool", asker, "strong"), fact("in", places.shorten(request.cwd))]
    return Preview(f"{_row(request).label} asks", [*facts, *_whole(request)])


kind = Kind(
    Request,
    "now",
    row=_row,
    preview=_preview,
    words=lambda request: _exact(request.input),
    copy=lambda request: str(request.input.get("command") or _exact(request.input)),
)


def _is_question(request: Request) -> str:
    return "this is a question" if request.questions else ""


def _is_permission(request: Request) -> str:
    return (
        ""
        if request.questions
        else f"this is a permission request: {actions.ALLOW.key} allows it, {DENY.key} denies it"
    )


def _named(requests: list[Request]) -> str:
    return count(len(requests), "request") if requests[1:] else _gist(requests[0])[:200]


def _decide(ui: Dialogue, requests: list[Request], decision: Callable[[Request], Decision], done: str) -> str:
    """One that has been withdrawn does not hold up the others."""
    taken, missed = [], []
    for request in requests:
        try:
            ui.source(ApprovalsSource).socket.answer(request, decision(request))
            taken.append(request)
        except Problem as problem:
            if not requests[1:]:
                raise
            missed.append(f"{_gist(request)[:60]}: {problem}")
    if missed:
        raise Problem("\n".join([f"{done} {len(taken)} of {len(requests)}.", *missed]))
    return f"{done} {_named(taken)}"


@kind.batch(actions.ALLOW, "allow", "Allow it, or all those selected, this once", unless=_is_question)
def allow(ui: Dialogue, requests: list[Request]) -> str:
    first = requests[0]
    if ui.has_selection:
        blocks: list[Block] = []
        for number, preview in enumerate((_preview(ui, request) for request in requests), 1):
            blocks += [heading(f"{number} of {len(requests)} · {preview.title}", "warn"), *preview.blocks]
        ui.confirm(f"Allow {count(len(requests), 'request')}?", blocks, "allow", careful=True)
    elif not ui.front.has_read(first):
        ui.confirm(f"Allow {first.tool}? It is longer than the reader showed", _whole(first), "allow")
    return _decide(ui, requests, Request.allow, "Allowed")


@kind.action(actions.REPLY, "answer", "Answer the question", unless=_is_permission)
def answer(ui: Dialogue, request: Request) -> str:
    with ExitStack() as drafts:  # the user's own words are kept until the answer is taken
        answers = {question.text: _choose(ui, request, question, drafts) for question in request.questions}
        ui.source(ApprovalsSource).socket.answer(request, request.answer(answers))
    return "Answered: " + "; ".join(answers.values())


def _choose(ui: Dialogue, request: Request, question: Question, drafts: ExitStack) -> str:
    chosen: list[str] = []
    while True:
        options = [*([(_DONE, ", ".join(chosen))] if chosen else []), *question.options, (_OTHER, "")]
        rows = [
            (Row("✓" if label in chosen else "·", "", "good", "", None, f"{label}  {about}"), label)
            for label, about in options
        ]
        label = ui.choose(question.text, rows)
        if label is _DONE:
            return ", ".join(chosen)
        if label is _OTHER:
            about = f"answer:{request.session_id}:{question.text}"
            label = drafts.enter_context(ui.compose(about, question.text))
        if not question.several:
            return label
        chosen = [each for each in chosen if each != label] if label in chosen else [*chosen, label]


@kind.batch(DENY, "deny", "Deny it, or all those selected, with a message if you wish")
def deny(ui: Dialogue, requests: list[Request]) -> str:
    title = f"Deny {_named(requests)[:60]} · a message is optional"
    with ui.compose(f"deny:{requests[0].session_id}", title, optional=True) as message:
        return _decide(ui, requests, lambda request: request.deny(message), "Denied")


@kind.action(actions.OPEN, "jump", "Jump to the agent's pane, where the same dialog is open", needs="jump")
def jump(ui: Dialogue, request: Request) -> str | None:
    from miadi_tui.items import agent_panes  # Now's first rows do not wait for the terminals

    if not (agent := agent_panes.of_process(ui, request.pid)):
        raise Problem("that agent is not in a pane of this tmux server")
    return agent_panes.jump(ui, agent)
