"""`miadi-console completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from miadi_tui.backends.platform import places

_SHELLS = {shell.name: shell for shell in (BashComplete, ZshComplete, FishComplete)}


@click.command("completion")
@click.argument("shell", type=click.Choice(_SHELLS))
def command(shell: str) -> None:
    """Print a script with which Tab completes all five commands.

    Save it once. It asks the commands at each Tab, so it outlasts an upgrade.

    \b
    bash  miadi-console completion bash > ~/.miadi.bash
          and add `. ~/.miadi.bash` to ~/.bashrc
    zsh   miadi-console completion zsh > ~/.miadi.zsh
          and add `. ~/.miadi.zsh` to ~/.zshrc, after compinit
    fish  miadi-console completion fish > ~/.config/fish/conf.d/miadi.fish
    """
    for name in places.PROGRAMS:
        variable = f"_{name}_COMPLETE".replace("-", "_").upper()
        print(_SHELLS[shell](command, {}, name, variable).source())
