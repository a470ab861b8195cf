import click

from miadi_tui.items import systems


@click.command("demo")
@click.option(
    "--screen", type=click.Choice(systems.NAMES), default=systems.NAMES[0], help="The screen to open on."
)
def command(screen: str) -> None:
    """Open the console on a throwaway world of sample data."""
    from miadi_tui.demo.show import show  # `--help` loads every command, and need not load the console

    show(screen)
