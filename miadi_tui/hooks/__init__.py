"""Claude Code events. `miadi-console hook NAME` calls `handle(payload)` in the module NAME.

A handler returns the JSON object to print, or None. Whatever goes wrong, the hook exits 0 and
prints nothing: exit code 2 would block the agent, and only a `ToolRefusal` asks for that.
"""

import json
import os
import sys

from miadi_tui.backends.platform import problem
from miadi_tui.backends.platform.text import decode

LARGEST_PAYLOAD = 128 * 1024 * 1024


class ToolRefusal(Exception):
    """Stop the tool call, and tell the model why."""


def _record(where: str, error: Exception) -> None:
    from miadi_tui.backends.platform import hook_failures

    hook_failures.record(where, error)


def run(name: str) -> None:
    code = 0
    problem.on_mention(lambda mistake: _record(f"{name} settings", mistake))
    try:
        raw = sys.stdin.buffer.read(LARGEST_PAYLOAD + 1)
        if len(raw) > LARGEST_PAYLOAD:
            raise ValueError(f"the payload is over the limit of {LARGEST_PAYLOAD:,} bytes")
        payload = json.loads(decode(raw))
        del raw
        if not isinstance(payload, dict):
            raise ValueError("the payload is not a JSON object")
        answer = __import__(f"{__name__}.{name}", fromlist=["handle"]).handle(payload)
        if answer is not None:
            print(json.dumps(answer), flush=True)
    except ToolRefusal as refusal:
        sys.stderr.buffer.write(f"{refusal}\n".encode(errors="replace"))
        sys.stderr.flush()
        code = 2
    except Exception as error:
        _record(f"{name} hook", error)
    os._exit(code)  # the agent is waiting, and the interpreter's clean-up has nothing left to do
