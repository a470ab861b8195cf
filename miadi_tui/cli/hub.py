"""`miadi-console hub`."""

import click

from miadi_tui.backends.hub.settings import HUB
from miadi_tui.cli import output


@click.command("hub")
def command() -> None:
    """Run the peer network's hub in the foreground.

    \b
    MIADI_PI_NETWORK_TOKEN  the token that peers must present (required)
    MIADI_PI_NETWORK_HOST   the address to listen on (127.0.0.1)
    MIADI_PI_NETWORK_PORT   the port (8787)
    MIADI_PI_NETWORK_STORE  messages go to this path plus .sqlite3
                            (~/.miadi/pi-network/hub-state.json), or :memory:

    The message lifetime, other timers and limits are under [hub] in config.toml.
    """
    from miadi_tui.servers.hub_server import serve  # `--help` loads every command, and need not load a server

    output.heed_settings(HUB)
    serve()
