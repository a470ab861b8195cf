"""`mia-listen`: hear an episode's takes, and answer them.

What wakes, sends or commits is imported by its verb, to keep `status` within its budget.
"""

import os
import signal
import sys
from collections.abc import Callable
from typing import Any

import click

from miadi_tui import __version__
from miadi_tui.backends.agents.claude import own_agent
from miadi_tui.backends.chronicle import episodes, listener_records, replies, transcriptions
from miadi_tui.backends.chronicle.episode_reader import EpisodeReader
from miadi_tui.backends.chronicle.settings import TAKES
from miadi_tui.backends.chronicle.take import Take
from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.problem import Problem
from miadi_tui.backends.platform.text import count
from miadi_tui.backends.takes import all_episodes, heard_marks, kit_listeners, take_report
from miadi_tui.backends.takes.fetcher import read_fetched
from miadi_tui.cli import output

TIMED_OUT = 4
_WITH_VALUE = ("--episode", "--interval", "--timeout", "--related")


class Verbs(output.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Flags may come before the verb, and no verb means `status`."""
        for at, word in enumerate(args):
            if not word.startswith("-") and not (at and args[at - 1] in _WITH_VALUE):
                return super().parse_args(ctx, [word, *args[:at], *args[at + 1 :]])
        verbless = ctx.resilient_parsing or {"-h", "--help", "--version"} & {*args}  # Tab lists the verbs
        return super().parse_args(ctx, args if verbless else ["status", *args])


@click.group(cls=Verbs, context_settings=output.HELP)
@click.version_option(__version__)
def verbs() -> None:
    """Hear the takes recorded in an episode, and answer them. With no verb: status.

    Every verb takes --episode and --no-fetch. Exit codes: 0 done, 1 failed, 2 wrong usage or no such
    episode or take, 3 reply stored but not delivered, 4 timed out.
    """
    output.heed_settings(TAKES)


def verb(name: str) -> Callable[[Callable[..., None]], click.Command]:
    where = "A folder in the episode, or its name or number. Default: the current folder."
    episode = click.option("--episode", default=".", metavar="DIR", help=where)
    no_fetch = click.option("--no-fetch", is_flag=True, help="Read upstream as it was last fetched.")
    return lambda run: verbs.command(name)(episode(no_fetch(run)))


def _read(episode: str, no_fetch: bool) -> tuple[EpisodeReader, list[Take]]:
    reader = EpisodeReader(episodes.find(episode))
    return reader, reader.read() if no_fetch else read_fetched(reader.clone, reader.read)


def _warn(warning: str) -> None:
    output.warn(f"warning: {warning}")


def _explained(takes: list[Take]) -> list[Take]:
    return transcriptions.explained(takes, transcriptions.read_all())


def _versions(
    episode: str, no_fetch: bool, name: str, *, valid: bool = True
) -> tuple[EpisodeReader, list[Take]]:
    """The work tree and upstream may each hold their own text of one take."""
    reader, takes = _read(episode, no_fetch)
    for warning in reader.warnings:
        _warn(warning)
    if not (named := [take for take in takes if take.name == name]):
        fix = "`mia-listen list` shows its takes."
        raise Problem(f"no valid take {name} in {reader.episode.name}", fix, exit_code=2)
    if valid and not named[0].key:
        raise Problem(f"no valid take {name}: it is waiting ({_explained(named)[0].reason})", exit_code=2)
    return reader, named


@verb("status")
def status(episode: str, no_fetch: bool) -> None:
    """Say what is unheard, unanswered or waiting. Marks nothing."""
    reader, takes = _read(episode, no_fetch)
    output.say("\n".join(take_report.status(reader, _explained(takes))))


@verb("list")
@click.option("--all", "everywhere", is_flag=True, help="The whole chronicle.")
@output.json_option
def list_takes(episode: str, no_fetch: bool, everywhere: bool, as_json: bool) -> None:
    """List takes, oldest first. Marks nothing."""
    if everywhere:
        root = episodes.root() if episode == "." else os.path.dirname(episodes.find(episode).path)
        takes, warnings = all_episodes.read_all(root, fetch=not no_fetch)
    else:
        reader, takes = _read(episode, no_fetch)
        warnings = reader.warnings
    for warning in warnings:
        _warn(warning)
    if as_json:
        output.say_json([take_report.record(take) for take in _explained(takes)])
    elif takes:
        output.say_table(_row(take) for take in _explained(takes))
    else:
        output.warn("No takes yet.")


def _row(take: Take) -> tuple[str, ...]:
    return (
        take.shown,
        take.episode.label,
        take.name,
        clock.age(take.when) if take.when else "",
        take.reason or take.text,
    )


@verb("show")
@click.argument("take")
def show(episode: str, no_fetch: bool, take: str) -> None:
    """Print a take's wake, without marking it."""
    from miadi_tui.backends.takes import wake_text

    reader, versions = _versions(episode, no_fetch, take)
    output.say(
        wake_text.compose(reader, [min(versions, key=lambda each: each.state != "unheard")], rearm=None)
    )


@verb("heard")
@click.argument("take")
def heard(episode: str, no_fetch: bool, take: str) -> None:
    """Mark a take heard, so that no listener wakes on it."""
    reader, versions = _versions(episode, no_fetch, take)
    heard_marks.hear(reader, [each.key for each in versions])
    output.say(f"heard: {take}. Mia will no longer wake on it.")


@verb("unhear")
@click.argument("take")
def unhear(episode: str, no_fetch: bool, take: str) -> None:
    """Hand a take over again: the next listener wakes on it."""
    reader, versions = _versions(episode, no_fetch, take)
    heard_marks.unhear(reader, [versions[0].key])
    output.say(f"unheard: {take}. The next listener wakes on it.")


def _seconds(_: click.Context, option: click.Parameter, value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1e9:
        raise click.BadParameter("give a number of seconds, 0 or more")
    return value


def _terminated(*_: Any) -> None:
    sys.exit(128 + signal.SIGTERM)


@verb("await")
@click.option("--interval", type=float, callback=_seconds, help="Seconds between fetches. Default: 2 to 20.")
@click.option("--timeout", type=float, callback=_seconds, default=0, help="Seconds to wait. 0 is for ever.")
def await_takes(episode: str, no_fetch: bool, interval: float | None, timeout: float) -> None:
    """Wait for unheard takes, print them as one wake, and end."""
    from miadi_tui.backends.takes import wake_text
    from miadi_tui.backends.takes.listening import Listening, ListenOptions

    if sys.stdout is None:
        raise Problem("standard output is closed, so a wake would reach nobody")
    signal.signal(signal.SIGTERM, _terminated)
    signal.signal(signal.SIGHUP, _terminated)
    reader = EpisodeReader(episodes.find(episode))
    options = ListenOptions(not no_fetch, None if interval is None else max(interval, 1), timeout)
    rearm = ["--no-fetch"] if no_fetch else []
    rearm += ["--interval", f"{options.interval:g}"] if options.interval else []
    rearm += ["--timeout", f"{timeout:g}"] if timeout else []
    if not Listening(reader, options, _warn).run(
        lambda takes: output.say(wake_text.compose(reader, takes, rearm))
    ):
        raise Problem(f"no new take in {timeout:g} s", exit_code=TIMED_OUT)
    os._exit(0)  # it is the exit that wakes the agent, and the interpreter's clean-up would delay it


def _links(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[dict[str, str]]:
    from miadi_tui.backends.takes import related_links

    if not all(pairs := [related_links.parse(each) for each in given]):
        raise click.BadParameter("give LABEL=URL, such as 'The map=https://example.com/map'")
    return [related_links.card(*pair) for pair in pairs if pair]


@verb("reply")
@click.argument("take", required=False)
@click.option(
    "--related", multiple=True, metavar="LABEL=URL", callback=_links, help="Add a link. Repeatable."
)
def reply(episode: str, no_fetch: bool, take: str | None, related: list[dict[str, str]]) -> None:
    """Send standard input to the phone, as the answer to TAKE or to the last wake."""
    from miadi_tui.backends.phone import reply_delivery

    if sys.stdin is None or sys.stdin.isatty():
        raise Problem("the reply is read from standard input", "Pipe it in, or use <<'END'.", exit_code=2)
    found = episodes.find(episode)
    text = sys.stdin.read(replies.LONGEST * 50).removeprefix("\ufeff").replace("\r\n", "\n")
    written = replies.new(
        found.name,
        take,
        text,
        seat=f"claude-code@{os.uname().nodename}",
        session=own_agent.session_id(),
        extra={"related": related} if related else {},
    )
    reader = EpisodeReader(found)
    named = [each for each in reader.read() if each.name == take] if take else []
    if take and not named:  # it may be upstream, and not fetched yet
        reader, named = _versions(episode, no_fetch, take, valid=False)
    if any(reader.bundle(each).labelling for each in named):  # that may have come just after the wake
        raise Problem(f"{take} is a labelling note, which gets no answer", "Go on listening.", exit_code=2)
    output.say(f"reply {written.id} is {reply_delivery.send(written)}")


@verb("commit")
@click.argument("take")
@click.option("--push", is_flag=True, help="Then push, if only takes and entries would go out.")
def commit(episode: str, no_fetch: bool, take: str, push: bool) -> None:
    """Commit a take's text files, and nothing else."""
    from miadi_tui.backends.takes import committing

    found = _versions(episode, True, take, valid=False)[1][0]
    if found.git in ("uncommitted", "none"):
        output.say(f"committed {take} as {committing.commit(found, then_push=push)}")
    else:
        output.say(f"{take} is already committed")
    if push and found.git not in ("pushed", "upstream"):
        output.say(f"pushed to {committing.publish(found)}")


@verb("stop")
def stop(episode: str, no_fetch: bool) -> None:
    """End this session's listener; outside a session, all of the episode's."""
    found, session = episodes.find(episode), own_agent.session_id()
    stopped = listener_records.stop(found.path, session) + kit_listeners.stop(found.name, session)
    output.say(f"stopped {count(stopped, 'listener')}" if stopped else "no listener to stop")
    others = [each.process for each in listener_records.living(found.name)]
    if others := others + [each.process for each in kit_listeners.of(found.name)]:
        output.warn(f"still listening, for another session or clone: pid {others[0].pid}")


@verb("phone")
def phone(episode: str, no_fetch: bool) -> None:
    """Start the phone service if it is down, and print the recorder's link."""
    from miadi_tui.backends.phone import service_start

    episodes.root()
    found = episodes.around(episode) if episode == "." else episodes.find(episode)
    ensured = service_start.serving(found.name if found else "")
    output.say("\n".join(filter(None, (ensured.notice, ensured.context))))


def main() -> None:
    output.run(verbs, "mia-listen")
