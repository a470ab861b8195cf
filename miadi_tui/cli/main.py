"""The `miadi-console` command: the console itself, or a subcommand imported on use."""

import sys

import click

from miadi_tui import __version__
from miadi_tui.backends.agents import capture_paths
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.cli import output
from miadi_tui.items import systems

# By name, the module of this package that defines its `command`.
COMMANDS = {
    **{
        name: name
        for name in ("demo", "now", "status", "search", "terminals", "hub", "phone", "setup", "doctor")
    },
    "open": "open",
    "completion": "completion",
    "tmux": "tmux_glue",
    "link": "link",
}


@click.group(cls=output.LazyGroup, homes=COMMANDS, invoke_without_command=True, context_settings=output.HELP)
@click.option(
    "--screen", type=click.Choice(systems.NAMES), default=systems.NAMES[0], help="The screen to open on."
)
@click.version_option(__version__)
@click.pass_context
def console(context: click.Context, screen: str) -> None:
    """Keyboard triage for takes, the diary, the peer network and the agents in tmux."""
    if context.invoked_subcommand not in ("setup", "doctor"):  # these judge the environment as it is
        capture_paths.follow_hooks()
    if context.invoked_subcommand is None:
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise Problem("the console needs a terminal", "For scripts, see `miadi-console --help`.")
        from miadi_tui.app import open_console

        open_console(screen)


def main() -> None:
    output.run(console, "miadi-console")
