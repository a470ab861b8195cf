"""`miadi-console tmux`: what the tmux files and the units from `setup` run."""

import click

from miadi_tui.backends.platform import tmux
from miadi_tui.backends.setup import console_window, resident_start, resurrect
from miadi_tui.backends.terminals import source
from miadi_tui.cli import output


@click.group("tmux", hidden=True, context_settings=output.HELP)
def command() -> None:
    """What the tmux files and the units from `setup` run."""
    tmux.be_patient()


@command.command("window")
@click.option("--behind", is_flag=True, help="Stay where you are.")
@click.option("--restored", is_flag=True, help="After tmux-resurrect, if the window is set up.")
def open_window(behind: bool, restored: bool) -> None:
    """Go to the console's window, opening it if need be."""
    if behind or restored:
        console_window.open_behind(restored=restored)
    else:
        tmux.jump(console_window.ensure())


@command.command("resident")
@click.option("--now", is_flag=True, help="Even if it is not set up.")
@click.option("--ended", type=(float, int), help="The last one's start; how many ended early.")
def start_resident(now: bool, ended: tuple[float, int] | None) -> None:
    """Start the resident console, unless it is running."""
    if ended:
        resident_start.start_again(*ended)
    elif now:
        resident_start.start()
    else:
        resident_start.start_if_wanted()


@command.command()
def started() -> None:
    """Bring the last saved layout back into a server that has just started."""
    resurrect.restore_layout()


@command.command()
def save() -> None:
    """Save the layout with tmux-resurrect, and note which agents have died, if a server is running."""
    resurrect.save()
    source.witness()


@command.command()
def keep() -> None:
    """Keep what was said in each session, before its agent removes the transcript."""
    from miadi_tui.backends.search import index_update

    for problem in index_update.update(only=["sessions"]):
        output.warn(problem)


@command.command("click")
@click.argument("pane")
@click.argument("column", type=int)
@click.argument("line", type=int)
@click.argument("client", default="")
def clicked(pane: str, column: int, line: int, client: str) -> None:
    """Open the reference at that cell, if there is one."""
    from miadi_tui.cli.open import follow_click

    follow_click(pane, column, line, client)
