"""What a request shows: what led to it, then all of it."""

import json
import os
from typing import Any

from miadi_tui.backends.agents.asking import Asked
from miadi_tui.backends.approvals.requests import Request
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.text import one_line
from miadi_tui.items.now import edit_diff
from miadi_tui.items.preview import Block, Preview, diff, fact, heading, markdown, text
from miadi_tui.items.viewer import Viewer

LEAD_UP = 160  # characters


def asker(request: Request) -> str:
    return request.name or os.path.basename(request.cwd)


def exact(value: Any) -> str:
    """Even a carriage return at the end of a line shows: it changes what a shell runs."""
    if isinstance(value, str):
        return value.replace("\r", "␍")
    return json.dumps(value, indent=2, ensure_ascii=False)


def whole(asked: Asked) -> list[Block]:
    """Every field of the tool's input, in forms that hide no part of it."""
    blocks: list[Block] = []
    for question in asked.questions:
        blocks.append(heading("choose any" if question.several else "question", "accent"))
        blocks.append(text(question.text, "strong"))
        blocks += [
            text(f"{number}. {label}: {about}" if about else f"{number}. {label}")
            for number, (label, about) in enumerate(question.options, 1)
        ]
    if asked.edit:
        remark, patch = edit_diff.describe(asked.edit)
        blocks += [heading("edit", "accent"), text(exact(places.shorten(asked.edit.path)), "strong")]
        blocks += [text(remark, "dim")] if remark else []
        blocks.append(diff(patch) if patch else text("No line changes.", "dim"))
    if asked.plan:
        blocks += [heading("plan", "accent"), markdown(asked.plan, whole=True)]
    for key, value in asked.details.items():
        blocks += [heading(key, "accent"), text(exact(value))]
    return blocks


def _lead_up(request: Request) -> list[Block]:
    """Short, so that the request itself stays in sight: the prompt's start, and the end of the last words."""
    from miadi_tui.backends.agents import registry  # the first rows do not wait for the kinds of agent

    agent = registry.named(request.agent)
    exchange = agent.last_exchange(request.transcript)
    words = " ".join(exchange.reply[-4 * LEAD_UP :].split())
    said = {
        "you": one_line(exchange.prompt, LEAD_UP),
        "it said": words if len(words) <= LEAD_UP else "…" + words[-LEAD_UP:].partition(" ")[2],
    }
    return [fact(who, what) for who, what in said.items() if what]


def preview(ui: Viewer, request: Request) -> Preview:
    asked = request.asked
    tool = f"{asked.tool}, for its subagent {asked.subagent}" if asked.subagent else asked.tool
    facts = [fact("tool", tool, "strong"), fact("in", places.shorten(request.cwd))]
    return Preview(f"{asker(request)} asks", [*_lead_up(request), *facts, *whole(asked)])
