"""Prompts that wait for their agent to be idle.

Each step of typing one is on disk before it is taken, and its lock dies with whoever holds it. So any
process can take over from one that was killed, and no prompt is typed twice.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from miadi_tui.backends.platform import files, places
from miadi_tui.backends.platform.problem import Problem, damaged
from miadi_tui.backends.platform.store import Document
from miadi_tui.backends.terminals import prompting, seen_marks
from miadi_tui.backends.terminals.terminal_records import Terminal


class StoredPrompt(NamedTuple):
    key: str
    session_id: str
    name: str  # of its agent, when it was queued
    text: str
    at: float
    shell_allowed: bool = False
    stage: str = ""  # the step of typing it that has begun: `pasting` or `entering`
    mark: dict[str, int] | None = None  # where the agent's records ended before that
    obstacle: str = ""  # why it could not be typed, though the agent was idle
    obstacle_since: float = 0
    doubt: str = ""  # why it may have arrived or not. It then waits for the user, as do those behind it.


def document() -> Document:
    return Document(places.state("prompts", "queue.json"))


def _prompts(content: dict[str, Any]) -> list[StoredPrompt]:
    try:
        return [StoredPrompt(**each) for each in content.get("prompts", [])]
    except TypeError as error:
        raise damaged(document().path, error) from None


def read() -> list[StoredPrompt]:
    """In the order in which they are typed."""
    return _prompts(document().read())


@contextmanager
def _editing() -> Iterator[list[StoredPrompt]]:
    with document().edit() as content:
        yield (prompts := _prompts(content))
        content["prompts"] = [prompt._asdict() for prompt in prompts]


def _change(key: str, **changes: Any) -> None:
    with _editing() as prompts:
        prompts[:] = [each._replace(**changes) if each.key == key else each for each in prompts]


def _lock_path(key: str) -> str:
    return places.state("locks", "prompts", f"{key}.lock")


def _new(terminal: Terminal, text: str, shell_allowed: bool) -> StoredPrompt:
    text, name = prompting.cleaned(terminal, text, shell_allowed), terminal.name or terminal.address
    return StoredPrompt(os.urandom(8).hex(), terminal.session_id, name, text, time.time(), shell_allowed)


def add(terminal: Terminal, text: str, *, shell_allowed: bool = False, doubt: str = "") -> None:
    with _editing() as prompts:
        prompts.append(_new(terminal, text, shell_allowed)._replace(doubt=doubt))


def _successor(terminal: Terminal) -> str:
    """What was typed may have been a command that starts another session."""
    session = terminal.kind.session(terminal.pid or 0, terminal.config)
    return session.session_id if session else ""


def _type_now(prompt: StoredPrompt, terminal: Terminal) -> None:
    """It heads the queue while it is typed, or a kill would leave it in the input, blocking all others."""
    noted, successor = False, ""

    def note(step: prompting.Step) -> None:
        nonlocal noted
        with _editing() as prompts:
            others = [each for each in prompts if each.key != prompt.key]
            prompts[:] = [prompt._replace(stage=step.stage, mark=step.mark), *others]
        noted = True

    with files.Lock(_lock_path(prompt.key)):
        try:
            prompting.send(terminal, prompt.text, shell_allowed=prompt.shell_allowed, note=note)
            successor = _successor(terminal)
        finally:
            if noted:
                with suppress(Problem, OSError):  # whoever takes it over finds that it has arrived
                    remove(prompt, successor)
            files.remove(_lock_path(prompt.key))


def write(terminal: Terminal, text: str, *, shell_allowed: bool = False) -> bool:
    """True if the agent has the text; False if it is queued, since the agent is at work or others wait."""
    if not any(prompt.session_id == terminal.session_id for prompt in read()):
        with suppress(prompting.AtWork):
            _type_now(_new(terminal, text, shell_allowed), terminal)
            return True
    add(terminal, text, shell_allowed=shell_allowed)
    seen_marks.mark([terminal])
    return False


@contextmanager
def holding(key: str, wait: float = 1) -> Iterator[StoredPrompt]:
    """The prompt as it is now. Nobody else types or changes it meanwhile, nor types those behind it."""
    try:
        with files.Lock(_lock_path(key), wait):
            if (prompt := next((each for each in read() if each.key == key), None)) is None:
                files.remove(_lock_path(key))
                raise Problem("that prompt has left the queue")
            yield prompt
    except files.Busy:
        raise Problem("that prompt is being typed, or edited in another console") from None


def renew(held: StoredPrompt, terminal: Terminal | None = None, **changes: Any) -> None:
    """As if it had never been tried. With `terminal`, it goes to that agent."""
    if terminal:
        changes |= {"session_id": terminal.session_id, "name": terminal.name or terminal.address}
    _change(held.key, stage="", mark=None, obstacle="", obstacle_since=0, doubt="", **changes)


def remove(held: StoredPrompt, successor: str = "") -> int:
    """Returns the place it had. Those behind it go to the `successor` of its session."""
    with _editing() as prompts:
        prompts.pop(place := [each.key for each in prompts].index(held.key))
        for at, each in enumerate(prompts):
            if successor and each.session_id == held.session_id:
                prompts[at] = each._replace(session_id=successor)
    files.remove(_lock_path(held.key))
    return place


def put_back(prompt: StoredPrompt, place: int) -> None:
    with _editing() as prompts:
        prompts.insert(place, prompt)


def firsts(prompts: Sequence[StoredPrompt]) -> dict[str, StoredPrompt]:
    """The next of each session."""
    return {prompt.session_id: prompt for prompt in reversed(prompts)}


def deliver(key: str, terminal: Terminal) -> None:
    """Type that prompt if it is this agent's next, or finish what a killed process began."""

    def note(step: prompting.Step) -> None:
        _change(key, stage=step.stage, mark=step.mark, obstacle="", obstacle_since=0)

    with holding(key, wait=0) as prompt:
        if prompt.doubt or firsts(read()).get(terminal.session_id) != prompt:
            return
        begun = prompting.Step(prompt.stage, prompt.mark or {}) if prompt.stage else None
        try:
            prompting.send(terminal, prompt.text, shell_allowed=prompt.shell_allowed, note=note, begun=begun)
        except prompting.AtWork:
            _change(key, obstacle="", obstacle_since=0)
        except prompting.NotTyped as refusal:
            _change(key, obstacle=str(refusal), obstacle_since=prompt.obstacle_since or time.time())
        except prompting.Unconfirmed as doubt:
            _change(key, doubt=str(doubt))
        else:
            remove(prompt, _successor(terminal))
