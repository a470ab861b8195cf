"""An agent's permission request or question, answered from here."""

import re
from contextlib import ExitStack

from miadi_tui.backends.agents.asking import Answer, Question
from miadi_tui.backends.approvals.requests import Request
from miadi_tui.backends.approvals.source import ApprovalsSource
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count, one_line
from miadi_tui.items import actions
from miadi_tui.items.actions import Role
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.kinds import Kind
from miadi_tui.items.now.request_preview import asker, exact, preview, whole
from miadi_tui.items.preview import GAP, Block, heading, text
from miadi_tui.items.rows import Row

DENY = actions.Action("deny", "d", role=Role.WRITE)
ALWAYS, AUTO = actions.Action("always_allow", "+"), actions.Action("auto_mode", "M")


def _gist(request: Request) -> str:
    asked = request.asked
    subject = asked.subject.removeprefix(f"{request.cwd}/") if asked.edit and request.cwd else asked.subject
    return subject if asked.questions else f"{'Plan' if asked.plan else asked.tool}: {subject}"


def _row(request: Request) -> Row:
    return Row("◆", request.asked.form, "warn", asker(request), request.since, _gist(request))


def _words(request: Request) -> str:
    asked = request.asked
    parts = [asked.command, asked.plan, asked.edit and asked.edit.new, asked.questions, asked.details]
    return "\n".join(exact(part) for part in parts if part)


kind = Kind(
    Request,
    "now",
    row=_row,
    preview=preview,
    words=_words,
    copy=lambda request: request.asked.command or request.asked.plan or _words(request),
)


def _pane_only(request: Request) -> str:
    return "" if request.answerable else f"only its pane takes the answer: {actions.OPEN.key} jumps there"


def _not_allowable(request: Request) -> str:
    return _pane_only(request) or ("this is a question" if request.asked.questions else "")


def _nothing_lasting(request: Request) -> str:
    return _not_allowable(request) or ("" if request.asked.lasting else "the agent offers no rule for this")


def _no_auto(request: Request) -> str:
    return _not_allowable(request) or ("" if request.asked.auto_choice else "the agent offers no auto mode")


def _no_question(request: Request) -> str:
    keys = f"this is a permission request: {actions.ALLOW.key} allows it, {DENY.key} denies it"
    return _pane_only(request) or ("" if request.asked.questions else keys)


def _named(requests: list[Request]) -> str:
    return count(len(requests), "request") if requests[1:] else one_line(_gist(requests[0]), 60)


def _decide(ui: Dialogue, requests: list[Request], answer: Answer, done: str) -> str:
    """One that has been withdrawn does not hold up the others."""
    taken, missed = [], []
    for request in requests:
        try:
            ui.source(ApprovalsSource).answer(request, answer)
            taken.append(request)
        except Problem as problem:
            if not requests[1:]:
                raise
            missed.append(f"{_named([request])}: {problem}")
    if missed:
        raise Problem("\n".join([f"{done} {len(taken)} of {len(requests)}.", *missed]))
    return f"{done} {_named(taken)}"


def _in_full(ui: Dialogue, requests: list[Request], *, lasting: bool = False) -> list[Block]:
    blocks: list[Block] = []
    for number, request in enumerate(requests, 1):
        shown = preview(ui, request)
        blocks.append(heading(f"{number} of {len(requests)} · " * bool(requests[1:]) + shown.title, "warn"))
        blocks += [text(exact(change), "warn") for change in request.asked.lasting if lasting]
        blocks += shown.blocks
    return blocks


@kind.batch(actions.ALLOW, "allow", "Allow it, or all those selected, this once", unless=_not_allowable)
def allow(ui: Dialogue, requests: list[Request]) -> str:
    if ui.has_selection:
        ui.confirm(f"Allow {count(len(requests), 'request')}?", _in_full(ui, requests), "allow", careful=True)
    elif not ui.front.has_read(requests[0]):
        asked = requests[0].asked
        ui.confirm(f"Allow {asked.tool}? It is longer than the preview showed", whole(asked), "allow")
    return _decide(ui, requests, Answer("allow"), "Allowed")


@kind.batch(ALWAYS, "always", "Allow it and do not ask again; shows the rule first", unless=_nothing_lasting)
def always_allow(ui: Dialogue, requests: list[Request]) -> str:
    blocks = _in_full(ui, requests, lasting=True)
    if actions.keys_apply.get() and all(_offers_auto(ui, request) for request in requests):
        blocks += [GAP, text(f"To switch to auto mode instead, cancel and press {AUTO.key}.", "dim")]
    ui.confirm("Allow, and do not ask again?", blocks, "allow", careful=True)
    return _decide(ui, requests, Answer("always"), "Allowed from now on:")


def _offers_auto(ui: Dialogue, request: Request) -> bool:
    from miadi_tui.items import agent_panes  # Now's first rows do not wait for the terminals

    pattern = request.asked.auto_choice
    return bool(pattern and re.search(pattern, agent_panes.shown_by(ui, request.pid)))


@kind.batch(AUTO, "auto mode", "Allow it and switch to auto mode; asks first", unless=_no_auto, footer=False)
def auto_mode(ui: Dialogue, requests: list[Request]) -> str:
    if lacking := [request for request in requests if not _offers_auto(ui, request)]:
        raise Problem(f"no dialog in sight offers auto mode for {_named(lacking)}, so nothing was allowed")
    effect = text("For the rest of its session, the agent decides most such requests without you.", "warn")
    ui.confirm("Allow, and switch to auto mode?", [effect, *_in_full(ui, requests)], "allow", careful=True)
    return _decide(ui, requests, Answer("auto"), "Allowed, with a switch to auto mode:")


@kind.action(actions.REPLY, "answer", "Answer the question", unless=_no_question)
def answer(ui: Dialogue, request: Request) -> str:
    with ExitStack() as drafts:  # the user's own words are kept until the answer is taken
        choices = {each.text: _choose(ui, request, each, drafts) for each in request.asked.questions}
        ui.source(ApprovalsSource).answer(request, Answer("allow", choices=choices))
    return "Answered: " + one_line("; ".join(choices.values()), 60)


def _choose(ui: Dialogue, request: Request, question: Question, drafts: ExitStack) -> str:
    def words(at: int) -> str:
        if at < len(question.options):
            return question.options[at][0]
        return drafts.enter_context(ui.compose(f"answer:{request.session_id}:{question.text}", question.text))

    lines = [*(f"{label}  {about}" for label, about in question.options), "Something else…"]
    rows = [Row("", "", "good", "", None, line) for line in lines]
    return ", ".join(map(words, ui.front.pick(question.text, rows, several=question.several)))


@kind.batch(DENY, "deny", "Deny it with a message, or with none to stop the agent too", unless=_pane_only)
def deny(ui: Dialogue, requests: list[Request]) -> str:
    title = f"Deny {one_line(_named(requests), 30)} · with no message, the agent stops"
    with ui.compose(f"deny:{requests[0].session_id}", title, optional=True) as message:
        if message:
            return _decide(ui, requests, Answer("deny", message), "Denied")
        return _decide(ui, requests, Answer("stop"), "Denied and stopped")


@kind.action(actions.OPEN, "jump", "Jump to the agent's pane, where the same dialog is open", needs="jump")
def jump(ui: Dialogue, request: Request) -> str | None:
    from miadi_tui.items import agent_panes  # Now's first rows do not wait for the terminals

    if not (agent := agent_panes.of_process(ui, request.pid)):
        raise Problem("that agent is not in a pane of this tmux server")
    return agent_panes.jump(ui, agent)
