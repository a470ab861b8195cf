"""`miadi-console open`: go where a Miadi reference leads."""

import sys
from contextlib import suppress

import click

from miadi_tui.backends.chronicle import episodes
from miadi_tui.backends.platform import child, resident, tmux, tmux_status
from miadi_tui.backends.platform.problem import Problem, explain
from miadi_tui.backends.platform.source import NotInUse
from miadi_tui.backends.platform.text import one_line
from miadi_tui.backends.references import clicks, opening, spelling
from miadi_tui.cli import output


def _has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _in_chronicle(number: int) -> bool:
    with suppress(NotInUse, Problem):
        return bool(episodes.numbered(episodes.root(), number))
    return False


def _show_pane(pane: tmux.Pane, client: str) -> None:
    if tmux.inside() or not _has_terminal():
        tmux.jump(pane, client=client)
    else:
        tmux.select(pane)
        child.in_terminal(tmux.attach_command(pane))


def _show_episode(number: int, client: str) -> None:
    """In the resident console; else in a console in this terminal; else in a resident one started for it."""
    if _has_terminal() and not (tmux.inside() and resident.running()):
        from miadi_tui.app import open_console

        open_console("takes", episode=number)
    from miadi_tui.backends.setup import console_window, resident_start

    if not resident.running():
        resident_start.start()
        resident_start.wait_until_running()
    resident.ask_for_episode(number)
    tmux.jump(console_window.ensure(), client=client)


def follow(reference: str, client: str = "") -> None:
    number, inside = spelling.episode(reference) or (None, True)
    if pane := opening.session_here(reference):
        _show_pane(pane, client)
    elif number is not None and ((not inside and _in_chronicle(number)) or not opening.can_browse()):
        _show_episode(number, client)
    else:
        opening.browse(reference)


def follow_click(pane_id: str, column: int, line: int, client: str) -> None:
    """A click has no terminal, so a failure goes to the status line."""
    try:
        if (reference := clicks.reference_at(pane_id, column, line)) and not clicks.is_repeat(reference):
            follow(reference, client)
    except (Problem, OSError) as error:
        tmux_status.show(one_line(explain(error), 400))


@click.command("open", context_settings=output.HELP)
@click.argument("reference")
def command(reference: str) -> None:
    """Open a Miadi reference, such as miadi-chronicle:349.

    An episode opens in the console, a tmux session of this host in tmux, and the rest in the browser.
    """
    if len(found := spelling.within(reference)) != 1:
        fix = "Give one, such as miadi-chronicle:349."
        raise Problem(f"{one_line(reference, 80)} is not a Miadi reference", fix, exit_code=2)
    follow(found[0])
