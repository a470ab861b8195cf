"""`miadi-console now`: the queue, for a script or a glance. It changes nothing."""

from importlib import import_module

import click

from miadi_tui.backends.platform import clock
from miadi_tui.backends.platform.source import Need
from miadi_tui.backends.platform.text import one_line
from miadi_tui.cli import output
from miadi_tui.items import feeds, systems
from miadi_tui.items.kinds import row_of
from miadi_tui.items.queue import queue_of


def _fields(need: Need) -> dict[str, object]:
    row = row_of(need.item)
    return {
        "id": need.item.id,
        "kind": need.kind,
        "why": need.why,
        "who": row.label,
        "text": row.text,
        "since": clock.iso(need.since) if need.since else None,
        "host": need.host or None,
    }


def _line(need: Need) -> tuple[str, ...]:
    row = row_of(need.item)
    return (
        need.why,
        one_line(row.label, 40),
        clock.age(need.since) if need.since else "-",
        one_line(row.text, 200),
    )


@click.command("now")
@output.json_option
def command(as_json: bool) -> None:
    """List what the Now screen holds, in its order, with or without a running console."""
    output.heed_settings()
    readings = feeds.read_once()
    for screen in systems.NAMES:  # each gives its items their rows
        import_module(f"miadi_tui.items.{screen}")
    for name, problems in feeds.problems(readings).items():
        for problem in problems:
            output.warn(f"{name}: {problem}")
    waiting = queue_of(readings).waiting
    if as_json:
        output.say_json([_fields(need) for need in waiting])
    elif waiting:
        output.say_table([_line(need) for need in waiting])
    else:
        output.say("Nothing awaits you.")
