"""`miadi-agent`: start Claude Code or Pi as a named peer in a shared room."""

import os
import shutil

import click

from miadi_tui import __version__
from miadi_tui.backends.network import client, membership, profiles, settings
from miadi_tui.backends.network.message_log import me
from miadi_tui.backends.network.peer_text import labelled
from miadi_tui.backends.platform import places
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.cli import output
from miadi_tui.cli.mpn import room_verbs

PLUGIN = "miadi-pi-network"
PI_EXTENSION = "pi/miadi-pi-network/extensions/miadi-pi-network.ts"


@click.command(context_settings={**output.HELP, "allow_interspersed_args": False})
@click.argument("mode", type=click.Choice(("check", "claude", "pi")))
@click.argument("agent")
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@click.version_option(__version__)
@click.pass_context
def launcher(context: click.Context, mode: str, agent: str, arguments: tuple[str, ...]) -> int:
    """Load the room and AGENT's profile, check the hub, then start Claude Code or Pi with ARGUMENTS.

    The room is the dotenv file that MIADI_PI_NETWORK_ENV names. The profile is the nearest
    .miadi/agents/AGENT.env. `check` starts nothing.
    """
    if agent in context.help_option_names:
        output.say(context.get_help())
        return 0
    if not profiles.AGENT_NAME.fullmatch(agent):
        raise click.BadParameter("use letters, digits, dots, dashes and underscores.", param_hint="AGENT")
    output.heed_settings(settings.NETWORK)
    loaded = profiles.load(agent)
    for line in loaded.warnings:
        output.warn(f"miadi-agent: {line}")
    for inherited in (
        settings.SESSION_VARIABLE,
        settings.HOPS_VARIABLE,
        *(() if mode == "check" else ("CLAUDE_PID",)),
    ):
        os.environ.pop(inherited, None)
    os.environ.update(loaded.variables)
    command = [] if mode == "check" else _claude() if mode == "claude" else _pi()
    output.say(labelled("profile", loaded.profile))
    output.say(labelled("identity", f"{settings.NAME()}@{settings.PROJECT()}"))
    output.say(labelled("purpose", settings.PURPOSE()))
    if failed := room_verbs.show_status(settings.NAME()):
        return failed
    room_verbs.show_peers(settings.NAME(), beat=False)
    if mode == "claude":
        _join()
    if command:
        os.execv(command[0], [*command, *arguments])
    return 0


def _program(name: str) -> str:
    if not (found := shutil.which(name)):
        raise Problem(f"{name} is not on PATH", "Install it, or add its folder to PATH.")
    return found


def _claude() -> list[str]:
    return [_program("claude"), "--plugin-dir", places.plugin_file(PLUGIN)]


def _pi() -> list[str]:
    if not (kit := settings.KIT_ROOT()):
        raise Problem(
            "Pi's extension comes with the kit", f"Set {settings.KIT_ROOT.how}, to the kit's folder."
        )
    if not os.path.exists(extension := os.path.join(kit, PI_EXTENSION)):
        raise Problem(f"Pi's extension is not at {extension}", f"Correct {settings.KIT_ROOT.how}.")
    shared = (settings.URL, settings.PROJECT, settings.NAME, settings.PURPOSE)
    flags = (word for setting in shared for word in (f"--miadi-network-{setting.key}", setting()))
    return [_program("pi"), "-e", extension, *flags]


def _join() -> None:

    # This very process becomes Claude Code, so the keepalive ends when that does.
    own = membership.join(client.configured(), settings.NAME(), keepalive=settings.KEEPALIVE(), agent=me())
    room_verbs.show_joined(own, settings.NAME())


def main() -> None:
    output.run(launcher, "miadi-agent")
