"""`miadi-console link`: what another host's console runs here, through ssh."""

import os
import sys

import click

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.platform.problem import Problem


@click.command("link", hidden=True)
@click.option("--once", is_flag=True, help="Read each system once, and start none.")
@click.option("--attach", metavar="PANE", help="Attach this terminal to a pane.")
def command(once: bool, attach: str | None) -> None:
    """Serve another host's console on standard input and output."""
    if attach:
        if not (pane := next((each for each in tmux.panes() if each.pane_id == attach), None)):
            raise Problem("that pane has closed")
        tmux.select(pane)
        os.execvp("tmux", tmux.attach_command(pane))
    if sys.stdin.isatty():
        raise Problem("this is for another host's console to run", "List this host under `hosts` there.")
    from miadi_tui.servers import ssh_link

    ssh_link.serve(once=once)
    os._exit(0)  # threads that only read are not waited for
