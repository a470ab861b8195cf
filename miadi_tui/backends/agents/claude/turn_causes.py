"""Who is behind a prompt that Claude Code takes. Hooks import this: keep its imports light."""

import re

from miadi_tui.backends.agents.claude import transcripts
from miadi_tui.backends.platform import fields, files
from miadi_tui.backends.platform.problem import Problem

_LISTEN = r"(<command-message>|/)([\w-]+:)?mia-listen\b"
_LISTENER = r"\bmia-listen\b|\bmpn\b"
_SEARCHED = 4 * files.MIB


def _launched(notification: str, transcript: str) -> str:
    """The command whose end a notification reports."""
    call = notification.partition("<tool-use-id>")[2].partition("<")[0]
    try:
        for record in transcripts.records(transcript, (call.encode(),), _SEARCHED) if call else ():
            for block in transcripts.blocks(transcripts.content(record), "tool_use"):
                if block.get("id") == call:
                    return fields.text(block.get("input"), "command")
    except (OSError, Problem):
        pass
    return notification.partition("<summary>")[2].partition("</summary>")[0]


def cause(prompt: str, transcript: str) -> str:
    """`user`; `wake` for a take or a peer; `work` when a task of the agent's own reports back."""
    prompt = prompt.lstrip()
    if prompt.startswith(transcripts.NOTIFICATION):
        return "wake" if re.search(_LISTENER, _launched(prompt, transcript)) else "work"
    if transcripts.relayed(prompt) or re.match(_LISTEN, prompt):
        return "wake"
    return "user"
