"""The keys for reading an agent: what its preview shows, and what it has changed."""

import re
from collections.abc import Iterator

from miadi_tui.backends.platform import git_changes, places
from miadi_tui.backends.platform.git_changes import Changed, Hunk
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count, visible
from miadi_tui.backends.terminals.terminal_records import Terminal
from miadi_tui.items import agent_panes
from miadi_tui.items.actions import Action
from miadi_tui.items.dialogue import Dialogue
from miadi_tui.items.preview import Block, diff, heading, text
from miadi_tui.items.terminals import agent_preview
from miadi_tui.items.terminals.agent_item import kind

TIMELINE, CHANGES = Action("timeline", "t"), Action("changes", "d")
COPY_SESSION = Action("copy_session", "Y")
QUOTED_LINES = 40  # a longer hunk is quoted a part at a time
LISTED_FILES = 200


@kind.action(
    CHANGES,
    "changes",
    "Show what has changed in its folder since the last commit",
    unless=lambda terminal: "" if terminal.cwd else "its folder is not known",
)
def show_changes(ui: Dialogue, terminal: Terminal) -> str | None:
    folder = places.shorten(terminal.cwd)
    if (found := git_changes.diffstat(terminal.cwd)) is None:
        raise Problem(f"{folder} is not in a git repository")
    if not found.files:
        return f"Nothing has changed in {folder} since the last commit on {found.branch}."
    hunks = git_changes.hunks(terminal.cwd, found)
    shown = {hunk.path for hunk in hunks}
    blocks = [_file_line(each, each.path in shown) for each in found.files[:LISTED_FILES]]
    if rest := found.files[LISTED_FILES:]:
        blocks.append(text(f"and {count(len(rest), 'more file')}", "dim"))
    quotes, path = {}, ""
    for hunk in hunks:
        if hunk.path != path:
            blocks.append(heading(path := hunk.path, "plain"))
        for line, part in _parts(hunk):
            quotes[len(blocks)] = (f"{path}:{line}", part)
            blocks.append(diff(part))
    title = f"{terminal.label} · {folder} · {found.branch} {found.summary}"
    if agent_panes.unwritable(terminal):
        ui.page(title, blocks)
        return None
    at = ui.front.quote(title, blocks, {at: place for at, (place, _) in quotes.items()})
    return agent_panes.compose(ui, [terminal], "" if at is None else _quotation(*quotes[at]))


def _file_line(file: Changed, shown: bool) -> Block:
    left_out = file.unread or (file.added + file.removed > 0 and not shown)
    notes = ("new" * file.new, file.was and f"was {file.was}", "binary or too big to show" * left_out)
    note = ", ".join(filter(None, notes))
    size = "" if file.unread else f"+{file.added} −{file.removed}"
    return text(f"{size:<12} {file.path}" + (f" ({note})" if note else ""))


def _parts(hunk: Hunk) -> Iterator[tuple[int, str]]:
    """Each with the number that its first line has in the file."""
    lines = hunk.text.split("\n")
    number = int(re.findall(r" \+(\d+)", lines[0])[0])
    for start in range(0, len(lines), QUOTED_LINES):
        part = lines[start : start + QUOTED_LINES]
        yield number, "\n".join(part)
        number += sum(line[:1] in "+ " for line in part)


def _quotation(place: str, part: str) -> str:
    lines = [line if len(line) <= 300 else f"{line[:300]}…" for line in part.split("\n")]
    fence = "`" * max([2, *map(len, re.findall("`+", part))]) + "`"
    return visible("\n".join([f"In {place}:", f"{fence}diff", *lines, fence, ""]))


def _no_session(terminal: Terminal) -> str:
    return "" if terminal.session_id else "this pane has held no session"


@kind.action(COPY_SESSION, "copy id", "Copy its session id", unless=_no_session, footer=False, needs="copy")
def copy_session(ui: Dialogue, terminal: Terminal) -> str:
    ui.front.copy(terminal.session_id)
    return "Copied the session id."


@kind.action(
    TIMELINE,
    "view",
    "Show the conversation, the live pane or the timeline, each in turn",
    unless=_no_session,
)
def next_view(ui: Dialogue, terminal: Terminal) -> None:
    views = agent_preview.views(terminal)
    shown = agent_preview.chosen(ui, views)
    following = views[(views.index(shown) + 1) % len(views)]
    ui.options.agent_view = "" if following == views[0] else following
