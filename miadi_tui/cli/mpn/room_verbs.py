"""Being in the room: status, join, peers, leave and the keepalive."""

import click

from miadi_tui.backends.agents.claude import own_agent
from miadi_tui.backends.network import calling_peer, client, membership, peer_status, peer_text, settings
from miadi_tui.backends.network.identity import Identity
from miadi_tui.backends.network.membership import lifetime_minutes
from miadi_tui.backends.network.peer_text import labelled
from miadi_tui.backends.network.protocol import WrongToken
from miadi_tui.backends.platform import clock, processes
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.cli.mpn import shared_options
from miadi_tui.cli.output import json_option, say, say_json, warn

watch_option = click.option(
    "--watch-pid", type=click.IntRange(min=1), help="End with this process.  [default: Claude Code's]"
)


def show_status(name: str | None, as_json: bool = False) -> int:

    found = peer_status.read(name)
    if as_json:
        say_json(found._asdict() | {"health": found.health and found.health._asdict()})
    else:
        say("\n".join(found.lines()))
    return 0 if found.health else shared_options.EXIT_WAIT_ENDED


@click.command("status")
@shared_options.name_option
@json_option
def status_command(name: str | None, as_json: bool) -> int:
    """Show the hub, the token and this identity."""
    return show_status(name, as_json)


def show_joined(own: Identity, asked: str) -> None:

    profile = own.profile
    say(f"joined as {profile.name} @ {profile.project} (session {profile.session_id})")
    say(labelled("state", own.path))
    if profile.name != asked:
        say(labelled("note", f'"{asked}" is taken, so peers know you as "{profile.name}"'))
    ends = ["mpn leave", *([f"pid {own.watch_pid} ends"] if own.watch_pid else [])]
    ends += [f"{minutes:g} min have passed"] if (minutes := lifetime_minutes(bool(own.watch_pid))) else []
    running = f"pid {own.keepalive_pid} (until {' or '.join(ends)})"
    say(labelled("keepalive", running if own.keepalive_pid else "off (you go stale 40 s after each command)"))


@click.command()
@click.option("--name", help="The name to ask for.  [default: MIADI_PI_NETWORK_NAME, or claude]")
@click.option("--purpose", help="What other peers should come to you for.")
@click.option("--model", help="The model to show on your card.")
@click.option("--no-keepalive", is_flag=True, help="Leave no process behind to send heartbeats.")
@watch_option
@json_option
def join(
    name: str | None,
    purpose: str | None,
    model: str | None,
    no_keepalive: bool,
    watch_pid: int | None,
    as_json: bool,
) -> None:
    """Enter the room, and stay online until this session ends."""
    hub, asked = client.configured(), (name or settings.NAME()).strip()
    watched = processes.find(watch_pid) if watch_pid else None
    if watch_pid and not watched:
        raise Problem(f"there is no process {watch_pid} to watch")
    own = membership.join(
        hub,
        asked,
        purpose=purpose,
        model=model,
        keepalive=settings.KEEPALIVE() and not no_keepalive,
        agent=own_agent.process(),
        watched=watched,
    )
    if as_json:
        keeper = {"keepalive_pid": own.keepalive_pid, "keepalive_watch_pid": own.watch_pid}
        say_json(own.profile._asdict() | {"state": own.path} | keeper)
    else:
        show_joined(own, asked)


def show_peers(name: str | None, as_json: bool = False, *, beat: bool = True) -> None:
    hub, own = client.configured(), calling_peer.named(name)
    project = own.profile.project if own else settings.PROJECT()
    if own and beat:
        own.peer(hub).beat()
    cards = [card for card in hub.agents(project) if not own or card.session_id != own.profile.session_id]
    if as_json:
        say_json(list(map(shared_options.as_json, cards)))
    else:
        say("\n".join(map(peer_text.peer, cards)) or f'no peers online in project "{project}"')


@click.command()
@shared_options.name_option
@json_option
def peers(name: str | None, as_json: bool) -> None:
    """List the other peers in the room."""
    show_peers(name, as_json)


@click.command()
@shared_options.name_option
@json_option
def leave(name: str | None, as_json: bool) -> int:
    """Leave the room. Prompts to you wait for your next join."""
    hub, own = client.configured(), calling_peer.required(name)
    stopped, untold = membership.leave(hub, own)
    if as_json:
        say_json({"name": own.profile.name, "keepalive_stopped": stopped, "hub_told": not untold})
    else:
        say(
            f"left the network ({own.profile.name})"
            + (f", keepalive pid {stopped} stopped" if stopped else "")
        )
    if untold:
        warn(f"mpn: {untold.cause}. It drops a silent peer after four minutes.")
    return untold.exit_code if isinstance(untold, WrongToken) else 0


@click.command()
@shared_options.name_option
@watch_option
def keepalive(name: str | None, watch_pid: int | None) -> None:
    """Send heartbeats. `join` runs this in the background."""
    hub = client.configured(timeout=5)
    with membership.lock():  # `join` may still be writing the identity
        own = calling_peer.required(name)
    if not watch_pid and (agent := own_agent.process()):
        watch_pid = agent.pid
    membership.keep_alive(hub, own, watch_pid, lambda line: warn(f"{clock.iso()} {line}"))
